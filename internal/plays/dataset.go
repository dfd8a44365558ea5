package plays

import (
	"cmp"
	"slices"
	"strings"
)

// Dataset is the players × games matrix of active time, by rows. It holds only
// pairs with time above zero, and only players and games that have such a pair.
// Player p's pairs are the indexes Start[p] to Start[p+1] of Game, Seconds,
// First and Last, in rising order of game.
type Dataset struct {
	Players   []string  // sorted
	Games     []string  // sorted
	Speeds    []float64 // seconds per round of each game
	Catalogue Catalogue

	Start   []int
	Game    []int32
	Seconds []float32

	// Unix seconds of the earliest and the latest round, or 0 if unknown. Both may be nil.
	First, Last []uint32

	// Player p's latest visits are the indexes VisitStart[p] to VisitStart[p+1] of
	// Visits, oldest first, and each is to a game of their row. Both may be nil.
	VisitStart []int
	Visits     []Stop

	Whole *Census // nil unless the players are a sample
}

// Row returns the games that player p has played, and for how many seconds.
func (d *Dataset) Row(p int) (games []int32, seconds []float32) {
	from, to := d.Start[p], d.Start[p+1]
	return d.Game[from:to], d.Seconds[from:to]
}

// Builder collects histories into a Dataset.
type Builder struct {
	data  Dataset
	speed func(string) float64
	index map[string]int32
	names []string  // every game met, in the order met
	rates []float64 // their speeds

	aliases Aliases
	joined  History
	visits  Visits

	sampler *sampler // nil keeps every player
}

// NewBuilder returns a Builder that takes speeds and Aliases from catalogue. It reserves
// room for pairs pairs, which may be a guess or 0.
func NewBuilder(catalogue Catalogue, pairs int) *Builder {
	return &Builder{
		data: Dataset{
			Catalogue:  catalogue,
			Start:      []int{0},
			Game:       make([]int32, 0, pairs),
			Seconds:    make([]float32, 0, pairs),
			VisitStart: []int{0},
			First:      make([]uint32, 0, pairs),
			Last:       make([]uint32, 0, pairs),
		},
		speed: catalogue.Speeds(),
		index: map[string]int32{},

		aliases: catalogue.Aliases(),
	}
}

// Add appends a player, and keeps neither history nor visits. Call it in rising
// order of id. A play with no first time is taken to have begun at its last.
func (b *Builder) Add(player string, history History, visits ...Visit) {
	if b.aliases.IsIn(history) {
		b.joined, b.visits = b.aliases.Join(append(b.joined[:0], history...)), b.aliases.JoinVisits(b.visits, visits)
		history, visits = b.joined, b.visits
	}
	d := &b.data
	for _, p := range history {
		g, ok := b.index[p.Game]
		if !ok {
			g = int32(len(b.names))
			name := strings.Clone(p.Game)
			b.index[name] = g
			b.names, b.rates = append(b.names, name), append(b.rates, b.speed(name))
		}
		if seconds := p.Standing().Seconds(b.rates[g]); seconds > 0 {
			d.Game = append(d.Game, g)
			d.Seconds = append(d.Seconds, float32(seconds))
			d.First, d.Last = append(d.First, unix32(min(cmp.Or(p.First, p.Last), p.Last))), append(d.Last, unix32(p.Last))
		}
	}
	if from := d.Start[len(d.Players)]; b.sampler != nil && !b.sampler.keeps(player, d.Game[from:]) {
		d.Game, d.Seconds, d.First, d.Last = d.Game[:from], d.Seconds[:from], d.First[:from], d.Last[:from]
		return
	}
	for _, v := range visits {
		if i, found := history.Find(v.Game); found {
			if g := b.index[v.Game]; history[i].Standing().Seconds(b.rates[g]) > 0 {
				d.Visits = append(d.Visits, NewStop(g, v.At))
			}
		}
	}
	if len(d.Game) > d.Start[len(d.Players)] {
		d.Players, d.Start = append(d.Players, player), append(d.Start, len(d.Game))
		d.VisitStart = append(d.VisitStart, len(d.Visits))
	}
}

// Dataset numbers the games by id and returns the result. It ends b's use.
func (b *Builder) Dataset() *Dataset {
	d := &b.data
	played := make([]bool, len(b.names))
	for _, g := range d.Game {
		played[g] = true
	}
	for g, name := range b.names {
		if played[g] {
			d.Games = append(d.Games, name)
		}
	}
	slices.Sort(d.Games)
	number := make([]int32, len(b.names))
	for i, name := range d.Games {
		number[b.index[name]] = int32(i)
		d.Speeds = append(d.Speeds, b.rates[b.index[name]])
	}
	for i, g := range d.Game {
		d.Game[i] = number[g]
	}
	d.renumberVisits(number)
	if b.sampler != nil {
		d.Whole = b.sampler.census(number, len(d.Games))
	}
	return d
}

func (d *Dataset) renumberVisits(number []int32) {
	for i, v := range d.Visits {
		d.Visits[i] = NewStop(number[v.Game()], v.At())
	}
}
