package plays

import (
	"iter"
	"slices"
)

// A visit is a player's rounds of one game within one period of VisitSeconds.
// The periods are fixed, and not found from gaps between rounds, so that the
// order in which rounds arrive cannot matter.
const (
	VisitSeconds = 3 * 60 * 60
	MaxVisits    = 48 // the latest are kept
)

// Visit is one visit to a game.
type Visit struct {
	Game string
	At   int64 // Unix seconds of its latest round
}

func (v Visit) before(w Visit) bool { return v.At < w.At || v.At == w.At && v.Game < w.Game }

// Visits is a player's latest visits, oldest first.
type Visits []Visit

// Add returns v with a round added, and may reuse v. Any order of the same
// rounds, with any repeats, gives the same result. A round with no time is no visit.
func (v Visits) Add(round Visit) Visits {
	if round.At <= 0 || len(v) == MaxVisits && round.At < v[0].At {
		return v
	}
	start := round.At - round.At%VisitSeconds
	for i := len(v) - 1; i >= 0 && v[i].At >= start; i-- {
		if v[i].At < start+VisitSeconds && v[i].Game == round.Game {
			v[i].At = max(v[i].At, round.At)
			v.moveLater(i)
			return v
		}
	}
	if len(v) < MaxVisits {
		at := len(v)
		for at > 0 && round.before(v[at-1]) {
			at--
		}
		return slices.Insert(v, at, round)
	}
	if v[0].before(round) {
		v[0] = round
		v.moveLater(0)
	}
	return v
}

// moveLater restores the order after v[i] has become later.
func (v Visits) moveLater(i int) {
	for ; i+1 < len(v) && v[i+1].before(v[i]); i++ {
		v[i], v[i+1] = v[i+1], v[i]
	}
}

// Parts turns a play that sums up a longer time back into rows of a log, oldest first:
// one at its first round, one at its last, and one at each of the visits, which are
// Unix seconds. Nothing says how long each was, so they share the total equally.
// A play with a single time, or with none, is its own only part, and so is a void.
func (p Play) Parts(visits []uint32) iter.Seq[Play] {
	return func(yield func(Play) bool) {
		if p.First <= 0 || p.First >= p.Last || min(p.Rounds, p.Untimed, p.Millis) < 0 {
			yield(p)
			return
		}
		times := append([]uint32{unix32(p.First), unix32(p.Last)}, visits...)
		slices.Sort(times)
		times = slices.Compact(times)
		left := p.Total
		for i, at := range times {
			share := func(amount int64) int64 { // rounded up, so that the first part is never empty
				parts := int64(len(times) - i)
				return amount/parts + min(amount%parts, 1)
			}
			part := Total{share(left.Rounds), share(left.Untimed), share(left.Millis)}
			left = left.Add(part.Neg())
			if part != (Total{}) && !yield(Play{Game: p.Game, Total: part, First: int64(at), Last: int64(at)}) {
				return
			}
		}
	}
}
