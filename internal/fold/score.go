package fold

import "foldin/internal/kernel"

// unproven is the score of an added game that has no boost. It is below that of
// any game that a player might want.
const unproven = -10

// Scores returns every game's score for a row of a data set, eligible or not.
// The result is valid until the next call.
func (r *Ranker) Scores(games []int32, seconds []float32) []float32 {
	if r.gather(games, seconds) {
		r.sumTerms()
		r.scoreAll()
	} else {
		copy(r.scores, r.share)
	}
	return r.scores[:len(r.model.Games)]
}

// scoreAll completes the scores of all games, by the cheapest way to add taste.
func (r *Ranker) scoreAll() {
	factors := r.model.Factors
	switch {
	case r.trained > smallCatalogue:
		kernel.Dots(r.ranked, factors, r.counting[:r.trained], r.vector())
		kernel.AddScaled(r.scores, r.scores, 1, r.ranked)
	case r.taste.z != nil && len(r.rows) <= factors.Cols:
		kernel.Combine(r.scores, r.products, r.rows, r.taste.z)
	default:
		kernel.Combine(r.scores, r.byFactor, r.counting[:factors.Cols], r.vector())
	}
	r.scoreLaunches()
}

// scoreCandidates completes the scores of the candidates, and of no other games.
func (r *Ranker) scoreCandidates(candidates []int32) {
	for i, taste := range r.tastes(candidates) {
		r.scores[candidates[i]] += taste
	}
	r.scoreLaunches()
}

// scoreLaunches scores the games that training saw little or nothing of. It must
// come last, because a boosted game takes its score from its peers' whole scores.
func (r *Ranker) scoreLaunches() {
	for g := int(r.trained); g < len(r.model.Games); g++ {
		r.scores[g] = unproven
	}
	for i := range r.model.Launches {
		if l := &r.model.Launches[i]; l.Boost > 0 {
			mean := l.Mean(r.scores)
			r.scores[l.Game] = max(r.scores[l.Game], min(l.Boost*mean, mean))
		}
	}
}
