// Package coplay learns, for pairs of games, what having played one says about
// the other.
//
// A player with n games weighs in proportion to 1/(n + 20), because otherwise a
// few players who try everything would supply most of the pairs. C[j,g] is the
// weight of those who have played both j and g, and rate[g] is g's share of all
// weight. Two numbers are kept for a pair:
//
//   - The link is the coefficient of j in the ridge regression of g on all other
//     games (EASE: Steck, 2019), with the penalty smoothing·(C[j,j] + 50).
//   - The lift is (P(g | j) − rate[g]) / (rate[g] + Floor), where P(g | j) is
//     C[j,g]/C[j,j] shrunk towards rate[g] by 10 players.
package coplay

import (
	"errors"
	"slices"

	"foldin/internal/kernel"
)

// Floor is the rate below which games count as about equally rare.
const Floor = 0.003

// Table holds a link and a lift for pairs of games, as kernel.Pack makes them.
// Row j is what having played j says about the others.
type Table struct {
	Rates []float32 // by game
	Pairs []uint32

	// A small table has every pair, in rows of Width, and no Start. In a large
	// one, row j is the indexes Start[j] to Start[j+1] of Pairs and Columns, in
	// rising order of column, and the weaker pairs are left out.
	Start, Columns []int32
}

// Width is the number of games, padded.
func (t *Table) Width() int {
	return (len(t.Rates) + kernel.PairLanes - 1) / kernel.PairLanes * kernel.PairLanes
}

// At returns what having played j says about g.
func (t *Table) At(j, g int32) (link, lift float32) {
	if len(t.Start) == 0 {
		return kernel.Unpack(t.Pairs[int(j)*t.Width()+int(g)])
	}
	if i, found := slices.BinarySearch(t.Columns[t.Start[j]:t.Start[j+1]], g); found {
		return kernel.Unpack(t.Pairs[int(t.Start[j])+i])
	}
	return 0, 0
}

// Sums is some rows of a table, added up game by game.
type Sums struct {
	Links   []float32
	Squares []float32 // of the links above zero
	Lifts   []float32

	scatter *kernel.Scatter
}

// NewSums returns room for t's sums.
func (t *Table) NewSums() Sums {
	m := kernel.NewMatrix(3, t.Width())
	return Sums{m.Row(0), m.Row(1), m.Row(2), new(kernel.Scatter)}
}

// Prefetch asks for a large table's first rows to be brought into the cache. Call it some
// time before they are summed, and do other work meanwhile.
func (t *Table) Prefetch(played []int32) {
	if len(t.Start) > 0 {
		kernel.Prefetch(t.Pairs, t.Start, t.Columns, played)
	}
}

// Sum sets s to the sums of the played games' rows, each times its weight, which is
// not below zero.
func (t *Table) Sum(s Sums, played []int32, weights []float32) {
	if len(t.Start) == 0 {
		kernel.SumPairs(s.Links, s.Squares, s.Lifts, t.Pairs, played, weights)
	} else {
		s.scatter.SumPairs(s.Links, s.Squares, s.Lifts, t.Pairs, t.Start, t.Columns, played, weights)
	}
}

// SumPlain is Sum for a caller who has no use for Squares, and leaves anything in them.
func (t *Table) SumPlain(s Sums, played []int32, weights []float32) {
	if len(t.Start) == 0 {
		t.Sum(s, played, weights)
		return
	}
	links, lifts := s.Links, s.Lifts[:len(s.Links)]
	clear(links)
	clear(lifts)
	for i, j := range played {
		kernel.PrefetchAfter(t.Pairs, t.Start, t.Columns, played, i)
		columns, weight := t.Columns[t.Start[j]:t.Start[j+1]], weights[i]
		pairs := t.Pairs[t.Start[j]:][:len(columns)]
		for k, g := range columns {
			link, lift := kernel.Unpack(pairs[k])
			links[g] += weight * link
			lifts[g] += weight * lift
		}
	}
}

// Check says why t is not safe to use, if it is not.
func (t *Table) Check() error {
	const limit = 1e6
	if slices.ContainsFunc(t.Rates, func(r float32) bool { return !(r >= 0 && r <= 1) }) ||
		slices.ContainsFunc(t.Pairs, func(pair uint32) bool {
			link, lift := kernel.Unpack(pair)
			return !(link*link < limit*limit && lift*lift < limit*limit)
		}) {
		return errors.New("the co-play table is not finite, or out of range")
	}
	games := len(t.Rates)
	fits := len(t.Columns) == 0 && len(t.Pairs) == games*t.Width()
	if len(t.Start) > 0 {
		fits = len(t.Start) == games+1 && t.Start[0] == 0 && slices.IsSorted(t.Start) &&
			int(t.Start[games]) == len(t.Pairs) && len(t.Columns) == len(t.Pairs) &&
			!slices.ContainsFunc(t.Columns, func(g int32) bool { return g < 0 || int(g) >= games })
	}
	if !fits {
		return errors.New("the co-play table does not fit its games")
	}
	return nil
}
