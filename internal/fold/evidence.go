package fold

import (
	"slices"

	"foldin/internal/plays"
)

// Timeline returns the history's games that the model has, with their active time
// and the player's visits to them. It is valid until the Ranker is given another history.
func (r *Ranker) Timeline(h plays.History, visits ...plays.Visit) *plays.Timeline {
	return r.timelineOf(h, visits, true)
}

// timelineOf is Timeline. Unless it must be whole, which only habits need, its
// stops go back no further than the recent games.
func (r *Ranker) timelineOf(h plays.History, visits []plays.Visit, whole bool) *plays.Timeline {
	t, speeds, timed := &r.timeline, r.model.Speeds, r.model.Sequence != nil
	t.Reset()
	r.numbers.touch(h)
	for i := range h {
		if g := r.numbers.of(h[i].Game); g >= 0 {
			if seconds := float32(h[i].Seconds(speeds[g])); seconds > 0 {
				t.Add(g, seconds, h[i].First, h[i].Last)
			}
		}
	}
	if !timed {
		t.Stops = t.Stops[:0]
		return t
	}
	r.mark(t.Games, true)
	r.visits = r.visits[:0]
	var since int64 // when the earliest of the recent games was last visited, once that is known
	recent := make([]int32, 0, RecentGames)
	for i := len(visits) - 1; i >= 0 && visits[i].At >= since; i-- {
		v := &visits[i]
		g := r.numbers.of(v.Game)
		if g < 0 || !r.marked[g] { // a game whose rounds were all voided keeps its visits
			continue
		}
		r.visits = append(r.visits, plays.NewStop(g, v.At))
		if !whole && since == 0 && !slices.Contains(recent, g) {
			if recent = append(recent, g); len(recent) == RecentGames {
				since = v.At
			}
		}
	}
	r.mark(t.Games, false)
	slices.Reverse(r.visits)
	t.Stops = slices.DeleteFunc(t.Stops, func(s plays.Stop) bool { return s.At() < since })
	t.Visit(r.visits)
	return t
}

// Row returns the games and the active time of the history's Timeline.
func (r *Ranker) Row(h plays.History) (played []int32, seconds []float32) {
	t := r.Timeline(h)
	return t.Games, t.Seconds
}

func (r *Ranker) mark(games []int32, to bool) {
	for _, g := range games {
		r.marked[g] = to
	}
}

// rowOf returns the trained game that g counts as, or -1.
func (e *Engine) rowOf(g int32) int32 {
	if g >= e.trained {
		return e.standIn[g-e.trained]
	}
	return g
}

// gather sets the evidence, and reports whether there is any. An added game counts
// as its closest peer if that is reliable, and otherwise not at all.
func (r *Ranker) gather(games []int32, seconds []float32) bool {
	if !r.personal {
		return false
	}
	rows, times, rule := r.rows[:0], r.times[:0], r.model.Confidence
	last, rising := int32(-1), true
	for i, g := range games {
		if g = r.rowOf(g); g >= 0 && rule.Keeps(seconds[i]) {
			rows, times = append(rows, g), append(times, seconds[i])
			last, rising = g, rising && g > last
		}
	}
	if r.rows, r.times = rows, times; !rising {
		r.sortEvidence()
	}
	return len(rows) > 0
}

// sortEvidence puts the evidence in order, so that rounding does not depend on
// the order given, and adds up the times of a game that occurs twice.
func (r *Ranker) sortEvidence() {
	total := r.ranked // as scratch space, which nothing uses before scoring
	for _, g := range r.rows {
		total[g] = 0
	}
	for i, g := range r.rows {
		total[g] += r.times[i]
	}
	slices.Sort(r.rows)
	r.rows, r.times = slices.Compact(r.rows), r.times[:0]
	for _, g := range r.rows {
		r.times = append(r.times, total[g])
	}
}
