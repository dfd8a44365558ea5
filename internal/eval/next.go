package eval

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/cespare/xxhash/v2"

	"foldin/internal/plays"
)

// Move is a player's going from one game to another, which a list should have foreseen.
type Move struct {
	Player int // in the whole data
	plays.Stop
	Since  int64 // Unix seconds of the player's move before it
	Return bool  // whether they had played the game before
	// Recalled says that the record still has most of the visits that led up to the
	// move. Of earlier moves it has lost the returns, and kept the first plays.
	Recalled bool
}

// Future is data that is cut at a time, with the moves that came after.
type Future struct {
	Whole, Past *plays.Dataset // both number games and players alike
	Cut         int64          // Unix seconds
	Moves       []Move         // in order of Since
}

// CutInTime cuts d so that about the given share of its moves lie in the future,
// and keeps at most limit first plays and limit returns of those. It returns nil if
// there are none.
func CutInTime(d *plays.Dataset, share float64, limit int) *Future {
	var all []Move
	var stops []plays.Stop
	for p := range d.Players {
		stops = d.Moves(stops, p)
		games, _ := d.Row(p)
		var recalled int64
		if visits := d.VisitsOf(p); len(visits) >= plays.MaxVisits {
			recalled = visits[plays.MaxVisits/2].At()
		}
		for i, from := 1, -1; i < len(stops); i++ {
			if stops[i-1].At() < stops[i].At() {
				from = i - 1
			}
			if g := stops[i].Game(); from >= 0 && stops[from].Game() != g {
				pair, _ := slices.BinarySearch(games, g)
				all = append(all, Move{p, stops[i], stops[from].At(), int64(d.First[d.Start[p]+pair]) < stops[i].At(), stops[i].At() >= recalled})
			}
		}
	}
	// The cut goes by first plays, as records keep all of those, but only the latest returns.
	var times []int64
	for _, m := range all {
		if !m.Return {
			times = append(times, m.At())
		}
	}
	if len(times) == 0 {
		return nil
	}
	slices.Sort(times)
	f := &Future{Whole: d, Cut: times[len(times)-part(share, len(times))]}
	all = slices.DeleteFunc(all, func(m Move) bool { return m.At() < f.Cut || m.Return && !m.Recalled })
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	kept := map[bool]int{}
	for _, m := range all {
		if kept[m.Return]++; kept[m.Return] <= limit {
			f.Moves = append(f.Moves, m)
		}
	}
	slices.SortStableFunc(f.Moves, func(a, b Move) int { return cmp.Compare(a.Since, b.Since) })
	f.Past = d.Before(f.Cut)
	return f
}

// Lot returns a number below n that depends on the id of the move's player alone.
func (f *Future) Lot(m Move, n uint64) uint64 {
	return xxhash.Sum64String(f.Whole.Players[m.Player]) / 7 % n
}
