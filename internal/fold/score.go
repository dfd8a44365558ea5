package fold

import (
	"foldin/internal/kernel"
	"foldin/internal/model"
)

// unproven is the score of an added game that nothing speaks for. It is below
// that of any game that a player might want.
const unproven = -10

// taste is what a fold-in gives: game g's taste score is x·Factors.Row(g). After
// a short history it comes as z, where x = Σ z[i]·Factors.Row(rows[i]).
type taste struct{ x, z []float32 }

// Scores returns every game's score for a row of a data set, eligible or
// not. The result is valid until the next call.
func (r *Ranker) Scores(games []int32, seconds []float32) []float32 {
	if r.gather(games, seconds) {
		r.foldIn()
		r.scoreAll()
	} else {
		copy(r.scores, r.share)
	}
	return r.scores[:len(r.model.Games)]
}

// blend returns the weights of the terms for the evidence. A model that is no
// blend has its taste alone.
func (r *Ranker) blend() [model.Terms]float32 {
	if r.weights == nil {
		return [model.Terms]float32{model.Taste: 1}
	}
	return r.weights[min(len(r.rows), model.LastKnot)]
}

// foldIn sets taste, with its weight, and sets scores to the other terms.
func (r *Ranker) foldIn() {
	if r.bpr != nil {
		r.taste = taste{x: r.bpr.Vector(r.rows)}
		copy(r.scores, r.prior)
		return
	}
	w := r.blend()
	r.taste = r.als.solve(r.rows, r.times, &r.model.Confidence, w[model.Taste])
	if r.weights == nil {
		clear(r.scores)
		return
	}
	r.sumNeighbors(r.als.extra)
	kernel.Mix(r.scores[:kernel.Pad(int(r.trained))], r.sums.Links, r.sums.Squares, r.sums.Lifts, r.prior,
		w[model.Neighbors], w[model.Closest], w[model.CoPlay], w[model.Popularity])
}

// sumNeighbors sets attention and sums, and turns the sums' Lifts into the co-play
// term. extra is each row's confidence, less 1.
func (r *Ranker) sumNeighbors(extra []float32) {
	var total float32
	for _, e := range extra {
		total += e
	}
	even, perExtra := float32(1), float32(0)
	if focus := float32(r.model.Settings.Focus); total > 1e-20 {
		even, perExtra = 1-focus, focus*float32(len(extra))/total
	}
	r.attention = kernel.Resize(r.attention, len(extra))
	for i, e := range extra {
		r.attention[i] = even + perExtra*e
	}
	r.model.CoPlay.Sum(r.sums, r.rows, r.attention)
	kernel.Log1p(r.sums.Lifts, 1/float32(len(r.rows)))
}

// vector returns the taste's x.
func (r *Ranker) vector() []float32 {
	if r.taste.x == nil {
		r.taste.x = r.als.vector(r.rows, r.taste.z)
	}
	return r.taste.x
}

// scoreAll completes the scores of all games.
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
	r.launch()
}

// launch scores the games that training saw little or nothing of, once their
// peers' scores are complete.
func (r *Ranker) launch() {
	for g := int(r.trained); g < len(r.model.Games); g++ {
		r.scores[g] = unproven
	}
	for i := range r.model.Launches {
		if l := &r.model.Launches[i]; l.Reach > 0 {
			mean := l.Mean(r.scores)
			r.scores[l.Game] = max(r.scores[l.Game], min(l.Reach*mean, mean))
		}
	}
}

// Vector returns the player's folded-in vector, or nil if the row gives the
// model nothing to go on. It is valid until the next call, and may be changed.
func (r *Ranker) Vector(games []int32, seconds []float32) []float32 {
	if !r.gather(games, seconds) {
		return nil
	}
	if r.bpr != nil {
		return r.bpr.Vector(r.rows)
	}
	r.taste = r.als.solve(r.rows, r.times, &r.model.Confidence, 1)
	return r.vector()
}
