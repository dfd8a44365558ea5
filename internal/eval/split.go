// Package eval measures how well models rank: it splits play into what a model
// may see and what it must predict, and scores the rankings.
package eval

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/cespare/xxhash/v2"

	"foldin/internal/plays"
)

// Case is one player under test. Games are numbered as in the split's Train.
type Case struct {
	Player string

	// What the model is shown, in rising order of game, like a Dataset's row.
	Games   []int32
	Seconds []float32
	// The same with its times, if what is hidden came after it. Otherwise it is nil.
	Timeline *plays.Timeline

	Hidden []int32 // what it must predict, in rising order
	Unseen int     // further hidden games, which Train lacks and no model can list

	Time  float64 // all of the player's active seconds, shown and hidden
	Light bool    // whether Time is in the test's lowest quarter
}

// Test is a set of players, each with at least one hidden game.
type Test struct {
	Name  string
	Cases []Case
}

// Split is data to fit on and the tests of the fit. Every test holds the same
// players in the same order; only the amount that is shown differs.
type Split struct {
	Train *plays.Dataset
	Tests []Test
	Games int // the games of Train, and those that occur only outside it
}

// Players is the number of players under test.
func (s *Split) Players() int { return len(s.Tests[0].Cases) }

// Mask hides a random share of each player's games, rounded to the nearest
// whole game: at least one and never all. A player with one game is not tested.
func Mask(d *plays.Dataset, share float64, seed uint64) *Split {
	hidden := make([]bool, len(d.Game))
	var shuffle shuffler
	for p := range d.Players {
		if n := d.Start[p+1] - d.Start[p]; n > 1 {
			for _, i := range shuffle.first(d, p, part(share, n), seed) {
				hidden[i] = true
			}
		}
	}
	return hide(d, hidden)
}

// part is share of n things, but at least one and, of several, never all.
func part(share float64, n int) int { return max(min(int(math.Round(share*float64(n))), n-1), 1) }

// hide trains on d's pairs but the hidden ones, and tests the players of those.
func hide(d *plays.Dataset, hidden []bool) *Split {
	train, number := d.Subset(func(_, pair int) bool { return !hidden[pair] })
	cases := make([]Case, 0, len(d.Players))
	games := make([]int32, 0, len(d.Game)-len(train.Game))
	row := 0
	for p, player := range d.Players {
		c, from := Case{Player: player}, len(games)
		for i := d.Start[p]; i < d.Start[p+1]; i++ {
			c.Time += float64(d.Seconds[i])
			if !hidden[i] {
				continue
			}
			if g := number[d.Game[i]]; g >= 0 {
				games = append(games, g)
			} else {
				c.Unseen++
			}
		}
		c.Hidden = games[from:len(games):len(games)]
		if row < len(train.Players) && train.Players[row] == player {
			c.Games, c.Seconds = train.Row(row)
			row++
		}
		if len(c.Hidden)+c.Unseen > 0 {
			cases = append(cases, c)
		}
	}
	MarkLight(cases)
	return &Split{Train: train, Tests: []Test{{Name: "all", Cases: cases}}, Games: len(d.Games)}
}

// A newcomer has enough games if all three tests differ. A platform with few
// such players lends anyone who has a game to show and a game to hide.
const (
	newcomerGames = 5
	fewNewcomers  = 50
)

// Newcomers holds players out of training altogether: a share of those with
// five or more games, and at most limit. Each one's games are put in random
// order, and three tests show the first, the first three and the first 80%.
// Who is chosen depends on seed and ids alone, so it barely changes as d grows.
// The tests are empty if fewer than two players have two games.
func Newcomers(d *plays.Dataset, share float64, limit int, seed uint64) *Split {
	chosen := playersWith(d, newcomerGames)
	if len(chosen) < fewNewcomers {
		chosen = playersWith(d, 2)
	}
	lot := make([]uint64, len(d.Players))
	for _, p := range chosen {
		lot[p] = rand.NewPCG(xxhash.Sum64String(d.Players[p]), ^seed).Uint64()
	}
	slices.SortFunc(chosen, func(a, b int) int { return cmp.Or(cmp.Compare(lot[a], lot[b]), a-b) })
	chosen = chosen[:max(min(part(share, len(chosen)), len(chosen)-1, limit), 0)]
	slices.Sort(chosen)

	var shuffle shuffler
	orders := make([][]int, len(chosen))
	for i, p := range chosen {
		orders[i] = slices.Clone(shuffle.first(d, p, d.Start[p+1]-d.Start[p], seed))
	}
	held := make([]bool, len(d.Players))
	for _, p := range chosen {
		held[p] = true
	}
	train, number := d.Subset(func(player, _ int) bool { return !held[player] })
	return &Split{Train: train, Tests: reveal(d, chosen, orders, number), Games: len(d.Games)}
}

func playersWith(d *plays.Dataset, games int) (players []int) {
	for p := range d.Players {
		if d.Start[p+1]-d.Start[p] >= games {
			players = append(players, p)
		}
	}
	return players
}

// reveal makes the three tests of d's newcomers, whose pairs are shown in the
// given orders. number gives d's games their numbers in the training data.
func reveal(d *plays.Dataset, newcomers []int, orders [][]int, number []int32) []Test {
	tests := []Test{{Name: "1 game"}, {Name: "3 games"}, {Name: "80%"}}
	shown := make([]bool, len(d.Game))
	for i, p := range newcomers {
		order := orders[i]
		if len(order) < 2 {
			continue
		}
		for t, n := range []int{1, min(3, len(order)-1), len(order) * 4 / 5} {
			for place, pair := range order {
				shown[pair] = place < n
			}
			tests[t].Cases = append(tests[t].Cases, newcomer(d, p, shown, number))
		}
	}
	for _, t := range tests {
		MarkLight(t.Cases)
	}
	return tests
}

func newcomer(d *plays.Dataset, p int, shown []bool, number []int32) Case {
	c := Case{Player: d.Players[p]}
	for i := d.Start[p]; i < d.Start[p+1]; i++ {
		c.Time += float64(d.Seconds[i])
		switch g := number[d.Game[i]]; {
		case shown[i] && g >= 0:
			c.Games, c.Seconds = append(c.Games, g), append(c.Seconds, d.Seconds[i])
		case !shown[i] && g >= 0:
			c.Hidden = append(c.Hidden, g)
		case !shown[i]:
			c.Unseen++
		}
	}
	return c
}

// MarkLight marks the quarter of cases, rounded up, with the least play time.
// Of those that tie at the edge, the first are marked.
func MarkLight(cases []Case) {
	if len(cases) == 0 {
		return
	}
	times := make([]float64, len(cases))
	for i := range cases {
		times[i] = cases[i].Time
	}
	slices.Sort(times)
	quarter := (len(cases) + 3) / 4
	edge := times[quarter-1]
	below, _ := slices.BinarySearch(times, edge)
	ties := quarter - below
	for i := range cases {
		c := &cases[i]
		c.Light = c.Time < edge
		if c.Time == edge && ties > 0 {
			c.Light, ties = true, ties-1
		}
	}
}

// shuffler draws a player's pairs in an order that depends on their id and a seed.
type shuffler struct {
	source rand.PCG
	pairs  []int
}

// first returns n of player p's pairs, valid until the next call.
func (s *shuffler) first(d *plays.Dataset, p, n int, seed uint64) []int {
	s.source.Seed(xxhash.Sum64String(d.Players[p]), seed)
	random := rand.New(&s.source)
	s.pairs = s.pairs[:0]
	for i := d.Start[p]; i < d.Start[p+1]; i++ {
		s.pairs = append(s.pairs, i)
	}
	for i := range n {
		j := i + random.IntN(len(s.pairs)-i)
		s.pairs[i], s.pairs[j] = s.pairs[j], s.pairs[i]
	}
	return s.pairs[:n]
}

// WithoutOutliers is the thesis's preparation: it drops the pairs whose number
// of rounds, taken as time over speed, is above that quantile.
func WithoutOutliers(d *plays.Dataset, quantile float64) *plays.Dataset {
	rounds := &plays.Dataset{Seconds: make([]float32, len(d.Game))}
	for i, g := range d.Game {
		rounds.Seconds[i] = float32(float64(d.Seconds[i]) / d.Speeds[g])
	}
	limit := rounds.Quantile(quantile) * (1 + 1e-6) // equal counts at different speeds round differently
	kept, _ := d.Subset(func(_, pair int) bool { return float64(rounds.Seconds[pair]) <= limit })
	return kept
}
