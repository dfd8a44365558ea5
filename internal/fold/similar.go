package fold

import (
	"math"

	"foldin/internal/kernel"
)

// Similar returns the games most like the given one, if the model has it. Where
// nothing is known of what it is like, that is the popular list.
//
// Likeness is the cosine between factors, less for a game with few players, whose
// direction is mostly chance. A blend adds the links and the co-play lift.
func (r *Ranker) Similar(game string, q Query) (List, bool) {
	g, known := r.index[game]
	if !known {
		return List{}, false
	}
	r.barred = append(r.barred[:0], g)
	eligible, size := r.narrow(&q)
	if q.Popular || !r.gather([]int32{g}, []float32{float32(r.model.Confidence.Cap)}) {
		return r.popular(eligible, size), true
	}
	m, like := r.model, r.rows[0]
	kernel.Dots(r.scores, m.Factors, r.counting[:r.trained], m.Factors.Row(int(like)))
	perNorm := 1 / (r.norms[like] + 1e-10)
	for other, weight := range r.cosineWeights {
		r.scores[other] *= weight * perNorm
	}
	if m.CoPlay != nil {
		r.sumNeighbors([]float32{1})
		trained := r.scores[:kernel.Pad(int(r.trained))]
		kernel.AddScaled(trained, trained, 5, r.neighbors.Links)
		kernel.AddScaled(trained, trained, 0.25, r.neighbors.Lifts)
	}
	r.scoreLaunches()
	return r.best(eligible, size), true
}

// prepareLikeness works out what Similar multiplies each game's product by.
func (e *Engine) prepareLikeness() {
	const fewPlayers = 10
	for g := range e.trained {
		players := float64(e.share[g]) * float64(e.model.Info.Players)
		e.cosineWeights = append(e.cosineWeights, float32(math.Sqrt(players/(players+fewPlayers)))/(e.norms[g]+1e-10))
	}
}

// KnowsLikeness reports whether Similar gives more than the popular list for a game, which is
// an index into the model's Games.
func (e *Engine) KnowsLikeness(game int32) bool { return e.personal && e.rowOf(game) >= 0 }
