package plays

import (
	"math/rand/v2"
	"slices"
)

// Partition deals d's pairs into two datasets. It asks held about each pair
// once, in order. Both parts keep d's numbering, so their rows may be empty.
func (d *Dataset) Partition(held func(pair int) bool) (kept, out *Dataset) {
	isHeld := make([]bool, len(d.Game))
	for i := range isHeld {
		isHeld[i] = held(i)
	}
	return d.where(func(_, i int) bool { return !isHeld[i] }), d.where(func(_, i int) bool { return isHeld[i] })
}

// where returns the pairs that keep accepts, in d's numbering. It asks about each twice.
func (d *Dataset) where(keep func(player, pair int) bool) *Dataset {
	s, pairs := *d, 0
	s.Start, s.Whole = make([]int, len(d.Start)), nil
	for p := range d.Players {
		for i := d.Start[p]; i < d.Start[p+1]; i++ {
			if keep(p, i) {
				pairs++
			}
		}
		s.Start[p+1] = pairs
	}
	s.Game, s.Seconds = make([]int32, 0, pairs), make([]float32, 0, pairs)
	if d.Last != nil {
		s.First, s.Last = make([]uint32, 0, pairs), make([]uint32, 0, pairs)
	}
	for p := range d.Players {
		for i := d.Start[p]; i < d.Start[p+1]; i++ {
			if !keep(p, i) {
				continue
			}
			s.Game, s.Seconds = append(s.Game, d.Game[i]), append(s.Seconds, d.Seconds[i])
			if d.Last != nil {
				s.First, s.Last = append(s.First, d.First[i]), append(s.Last, d.Last[i])
			}
		}
	}
	if d.VisitStart != nil {
		s.keepVisits(d)
	}
	return &s
}

// keepVisits gives d those visits of whole that are to its own pairs.
func (d *Dataset) keepVisits(whole *Dataset) {
	d.VisitStart, d.Visits = make([]int, len(d.Start)), nil
	for p := range d.Players {
		games, _ := d.Row(p)
		for _, v := range whole.VisitsOf(p) {
			if _, kept := slices.BinarySearch(games, v.Game()); kept {
				d.Visits = append(d.Visits, v)
			}
		}
		d.VisitStart[p+1] = len(d.Visits)
	}
}

// Subset returns the pairs that keep accepts, without the players and games that
// are left with none. number gives each of d's games its number in the subset,
// or -1. keep must give the same answer each time.
func (d *Dataset) Subset(keep func(player, pair int) bool) (subset *Dataset, number []int32) {
	s := d.where(keep)
	s.Players, s.Games, s.Speeds = make([]string, 0, len(d.Players)), nil, nil
	for p, player := range d.Players {
		if s.Start[p+1] > s.Start[p] {
			s.Players = append(s.Players, player)
			if s.VisitStart != nil {
				s.VisitStart[len(s.Players)] = s.VisitStart[p+1]
			}
		}
	}
	if s.VisitStart != nil {
		s.VisitStart = s.VisitStart[:len(s.Players)+1]
	}
	s.Start = slices.Compact(s.Start)
	number = slices.Repeat([]int32{-1}, len(d.Games))
	for _, g := range s.Game {
		number[g] = 0
	}
	for g, game := range d.Games {
		if number[g] == 0 {
			number[g] = int32(len(s.Games))
			s.Games, s.Speeds = append(s.Games, game), append(s.Speeds, d.Speeds[g])
		}
	}
	for i, g := range s.Game {
		s.Game[i] = number[g]
	}
	s.renumberVisits(number)
	return s, number
}

// HoldOut holds out each pair with the probability share.
func (d *Dataset) HoldOut(share float64, seed uint64) (kept, out *Dataset) {
	random := rand.New(rand.NewPCG(seed, 0))
	return d.Partition(func(int) bool { return random.Float64() < share })
}

// Fold holds out the k-th of n random parts, counting from 0. With one seed,
// every pair is in exactly one part.
func (d *Dataset) Fold(k, n int, seed uint64) (kept, out *Dataset) {
	random := rand.New(rand.NewPCG(seed, uint64(n)))
	return d.Partition(func(int) bool { return random.IntN(n) == k })
}

// Counts returns how many players each game has.
func (d *Dataset) Counts() []int {
	counts := make([]int, len(d.Games))
	for _, g := range d.Game {
		counts[g]++
	}
	return counts
}

// Columns returns d with players and games exchanged: its Row(g) gives game g's
// players, in rising order, and their seconds.
func (d *Dataset) Columns() *Dataset {
	t := &Dataset{
		Players: d.Games, Games: d.Players,
		Start: make([]int, len(d.Games)+1), Game: make([]int32, len(d.Game)), Seconds: make([]float32, len(d.Game)),
	}
	for g, count := range d.Counts() {
		t.Start[g+1] = t.Start[g] + count
	}
	next := slices.Clone(t.Start)
	for p := range d.Players {
		games, seconds := d.Row(p)
		for i, g := range games {
			t.Game[next[g]], t.Seconds[next[g]] = int32(p), seconds[i]
			next[g]++
		}
	}
	return t
}
