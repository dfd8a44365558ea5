package plays

import "slices"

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
