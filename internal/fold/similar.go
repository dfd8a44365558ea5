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
	const fewPlayers = 10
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
	for other := range r.trained {
		players := float64(m.Share[other]) * float64(m.Info.Players)
		r.scores[other] *= float32(math.Sqrt(players/(players+fewPlayers))) / (r.norms[like]*r.norms[other] + 1e-20)
	}
	if m.CoPlay != nil {
		r.sumNeighbors([]float32{1})
		for other := range r.trained {
			r.scores[other] += 5*r.neighbors.Links[other] + r.neighbors.Lifts[other]/4
		}
	}
	r.scoreLaunches()
	return r.best(eligible, size), true
}

// KnowsLikeness reports whether Similar gives more than the popular list for a game, which is
// an index into the model's Games.
func (e *Engine) KnowsLikeness(game int32) bool { return e.personal && e.rowOf(game) >= 0 }
