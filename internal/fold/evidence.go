package fold

import (
	"slices"

	"foldin/internal/plays"
)

// Row returns the history's games that the model has, and their active time. The
// result is valid until the Ranker is given another history.
func (r *Ranker) Row(h plays.History) (played []int32, seconds []float32) {
	played, seconds, speeds := r.played[:0], r.seconds[:0], r.model.Speeds
	for i := range h {
		if g, known := r.index[h[i].Game]; known {
			if t := float32(h[i].Seconds(speeds[g])); t > 0 {
				played, seconds = append(played, g), append(seconds, t)
			}
		}
	}
	r.played, r.seconds = played, seconds
	return played, seconds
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
		if g >= r.trained {
			g = r.standIn[g-r.trained]
		}
		if g >= 0 && rule.Keeps(seconds[i]) {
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
