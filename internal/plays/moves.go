package plays

import "slices"

// Moves appends to dst[:0] the times at which player p went to a game, oldest
// first: each first play, and each return that the record still shows.
func (d *Dataset) Moves(dst []Stop, p int) []Stop {
	dst = dst[:0]
	if d.Last == nil {
		return dst
	}
	games, _ := d.Row(p)
	first := d.First[d.Start[p]:d.Start[p+1]]
	for i, at := range first {
		if at != 0 {
			dst = append(dst, NewStop(games[i], int64(at)))
		}
	}
	for _, v := range d.VisitsOf(p) {
		if i, _ := slices.BinarySearch(games, v.Game()); int64(first[i]) < v.At()-v.At()%VisitSeconds {
			dst = append(dst, v)
		}
	}
	slices.Sort(dst)
	return dst
}

// Ordered reports whether some player is known to have gone to one game after
// another. A file that gives every row one date has times, but no order.
func (d *Dataset) Ordered() bool {
	var moves []Stop
	for p := range d.Players {
		if moves = d.Moves(moves, p); len(moves) > 1 && moves[0].At() < moves[len(moves)-1].At() {
			return true
		}
	}
	return false
}

// Only returns the players whom keep accepts, with d's numbering of games.
func (d *Dataset) Only(keep func(player string) bool) *Dataset {
	s := &Dataset{Games: d.Games, Speeds: d.Speeds, Catalogue: d.Catalogue, Start: []int{0}, VisitStart: []int{0}}
	for p, id := range d.Players {
		if !keep(id) {
			continue
		}
		from, to := d.Start[p], d.Start[p+1]
		s.Game, s.Seconds = append(s.Game, d.Game[from:to]...), append(s.Seconds, d.Seconds[from:to]...)
		if d.Last != nil {
			s.First, s.Last = append(s.First, d.First[from:to]...), append(s.Last, d.Last[from:to]...)
		}
		s.Players, s.Visits = append(s.Players, id), append(s.Visits, d.VisitsOf(p)...)
		s.Start, s.VisitStart = append(s.Start, len(s.Game)), append(s.VisitStart, len(s.Visits))
	}
	return s
}
