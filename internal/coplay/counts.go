package coplay

import (
	"cmp"
	"context"
	"math"
	"slices"

	"foldin/internal/kernel"
	"foldin/internal/plays"
)

const (
	damping   = 20   // games added to a player's own, to give their weight
	shrinkage = 10   // players' worth of belief that a game is played at its usual rate
	ridge     = 50   // players added to a game's own, to give its penalty
	longest   = 1024 // a longer history is counted by an even sample of this size
)

// limits bound time and memory for any catalogue.
type limits struct {
	dense int // games up to which a table has every pair
	head  int // the most played games, among which the regression is exact
	row   int // pairs in one row of a sparse table
	pairs int // pairs in a whole sparse table
}

var standard = limits{dense: 1024, head: 4096, row: 384, pairs: 3 << 20}

// inTime is for data with an order of play. The tables of that order then say most
// of what comes next, and a larger regression or longer rows add only cost.
var inTime = limits{dense: 1024, head: 1024, row: 128, pairs: 3 << 20}

// Counts is how often games are played together. It makes tables.
type Counts struct {
	dense bool
	keep  int // pairs in a row

	own   []float32 // C[g,g]
	rates []float32

	head     []int32       // the most played games, in rising order
	place    []int32       // of each game in head, or -1
	together kernel.Matrix // C among head
	others   [][]count     // by game, its strongest pairs that together lacks
}

type count struct {
	game   int32
	weight float32
}

// Count counts d's pairs of games, on all cores.
func Count(ctx context.Context, d *plays.Dataset) (*Counts, error) {
	if d.Ordered() {
		return countWithin(ctx, d, inTime)
	}
	return countWithin(ctx, d, standard)
}

func countWithin(ctx context.Context, d *plays.Dataset, l limits) (*Counts, error) {
	games := len(d.Games)
	c := &Counts{dense: games <= l.dense, keep: min(l.row, l.pairs/max(games, 1)), others: make([][]count, games)}
	a := newAudience(d)
	c.own, c.rates = a.totals(d)
	c.chooseHead(l.head)
	kernel.Parallel(games, 8, func() func(from, to int) {
		row, strengths := kernel.Floats(kernel.Pad(games)), []float32(nil)
		var top kernel.Top
		return func(from, to int) {
			for j := from; j < to && ctx.Err() == nil; j++ {
				a.addRow(row, j)
				if place := c.place[j]; place >= 0 {
					dst := c.together.Row(int(place))
					for i, g := range c.head {
						dst[i], row[g] = row[g], 0
					}
				}
				row[j] = 0
				met := top.AtLeast(row, math.SmallestNonzeroFloat32)
				others := make([]count, len(met))
				for i, g := range met {
					others[i], row[g] = count{g, row[g]}, 0
				}
				strengths = kernel.Resize(strengths, kernel.Pad(len(others)))[:0]
				for _, o := range others {
					strengths = append(strengths, strength(0, c.excess(int32(j), o)))
				}
				c.others[j] = strongest(&top, others, strengths, c.keep)
			}
		}
	})
	return c, ctx.Err()
}

func (c *Counts) chooseHead(size int) {
	c.head, c.place = make([]int32, len(c.own)), make([]int32, len(c.own))
	for g := range c.head {
		c.head[g], c.place[g] = int32(g), -1
	}
	slices.SortStableFunc(c.head, func(a, b int32) int { return cmp.Compare(c.own[b], c.own[a]) })
	c.head = c.head[:min(size, len(c.head))]
	slices.Sort(c.head)
	for i, g := range c.head {
		c.place[g] = int32(i)
	}
	c.together = kernel.NewMatrix(kernel.Pad(len(c.head)), kernel.Pad(len(c.head)))
}

// excess is P(g | j) − rate[g].
func (c *Counts) excess(j int32, with count) float32 {
	return (with.weight - c.own[j]*c.rates[with.game]) / (c.own[j] + shrinkage)
}

// strength says how much a pair is worth its place in a sparse row. A link weighs
// about ten times as much in a score as an excess does.
func strength(link, excess float32) float32 {
	return float32(10*math.Abs(float64(link)) + math.Abs(float64(excess)))
}

// strongest returns a copy of the n strongest items, in their own order.
// strengths has room for padding.
func strongest[T any](top *kernel.Top, items []T, strengths []float32, n int) []T {
	for len(strengths)%kernel.Lanes != 0 {
		strengths = append(strengths, kernel.Out)
	}
	best := top.Of(strengths, n)
	slices.Sort(best)
	kept := make([]T, len(best))
	for i, at := range best {
		kept[i] = items[at]
	}
	return kept
}

// audience lists the players of each game. A player with one game has no pair
// to offer, and is left out.
type audience struct {
	rows    [][]int32 // each player's games
	weights []float32 // by player
	start   []int     // of each game in players
	players []int32
}

func newAudience(d *plays.Dataset) *audience {
	a := &audience{rows: make([][]int32, 0, len(d.Players)), start: make([]int, len(d.Games)+1)}
	var pairs, weighted float64
	for p := range d.Players {
		games, _ := d.Row(p)
		if len(games) < 2 {
			continue
		}
		weight := 1 / float64(len(games)+damping)
		games = sample(games, p)
		a.rows, a.weights = append(a.rows, games), append(a.weights, float32(weight))
		pairs, weighted = pairs+float64(len(games)), weighted+weight*float64(len(games))
		for _, g := range games {
			a.start[g+1]++
		}
	}
	for g := range d.Games {
		a.start[g+1] += a.start[g]
	}
	a.players = make([]int32, a.start[len(d.Games)])
	next := slices.Clone(a.start)
	for p, games := range a.rows {
		a.weights[p] *= float32(pairs / weighted) // the average pair weighs 1
		for _, g := range games {
			a.players[next[g]] = int32(p)
			next[g]++
		}
	}
	return a
}

// sample thins a long history, differently for each player.
func sample(games []int32, player int) []int32 {
	if len(games) <= longest {
		return games
	}
	kept := make([]int32, longest)
	for i := range kept {
		kept[i] = games[(i*len(games)+player*997%len(games))/longest]
	}
	return kept
}

// totals returns each game's weight, and its rate. The rate is shrunk towards
// its share of all players, which is all there is where nobody has two games.
func (a *audience) totals(d *plays.Dataset) (own, rates []float32) {
	var total float64
	for _, w := range a.weights {
		total += float64(w)
	}
	own, rates = make([]float32, len(d.Games)), make([]float32, len(d.Games))
	for g, players := range d.Counts() {
		var sum float64
		for _, p := range a.players[a.start[g]:a.start[g+1]] {
			sum += float64(a.weights[p])
		}
		share := float64(players) / float64(len(d.Players))
		own[g], rates[g] = float32(sum), float32((sum+shrinkage*share)/(total+shrinkage))
	}
	return own, rates
}

// addRow adds C[j,g] to row[g].
func (a *audience) addRow(row []float32, j int) {
	for _, p := range a.players[a.start[j]:a.start[j+1]] {
		weight := a.weights[p]
		for _, g := range a.rows[p] {
			row[g] += weight
		}
	}
}
