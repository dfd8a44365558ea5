package fold

import (
	"foldin/internal/kernel"
	"foldin/internal/model"
	"foldin/internal/plays"
)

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

// TimelineScores is Scores for a player whose play may have times. The scores of
// played games then mean nothing.
func (r *Ranker) TimelineScores(t *plays.Timeline) []float32 {
	if r.ranksInTime(t) {
		return r.inTime.scoreEvery(t)
	}
	return r.Scores(t.Games, t.Seconds)
}

// BoostFor returns the boost that would give a launch the last place in a player's
// list of that size. It reports false if they have no such personal list.
func (r *Ranker) BoostFor(l *model.Launch, t *plays.Timeline, size int) (float32, bool) {
	var last float32
	if r.ranksInTime(t) {
		games := r.Shortlist(t, Query{})
		if len(games) < size {
			return 0, false
		}
		last = r.scores[games[size-1]]
	} else {
		list := r.RankRow(t.Games, t.Seconds, Query{Size: size})
		if !list.Personal || len(list.Games) < size {
			return 0, false
		}
		last = list.Scores[size-1]
		r.Scores(t.Games, t.Seconds)
	}
	if mean := l.Mean(r.scores); last > 0 && mean > last {
		return last / mean, true
	}
	return 1, true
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
	r.promoted = r.promote(r.promoted[:0])
}

// promote lifts each boosted game to its share of its peers' mean score, and
// appends those that this raised.
func (r *Ranker) promote(raised []int32) []int32 {
	for _, l := range r.boosted {
		mean := l.Mean(r.scores)
		if score := min(l.Boost*mean, mean); score > r.scores[l.Game] {
			r.scores[l.Game], raised = score, append(raised, l.Game)
		}
	}
	return raised
}
