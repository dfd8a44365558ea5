package fold

import "foldin/internal/kernel"

// taste is the player's vector x, as a fold-in gives it. A short history is solved
// for z instead, where x = Σ z[i]·Factors.Row(rows[i]), and x is nil until needed.
type taste struct {
	x, z  []float32
	parts kernel.Matrix // the unweighted x, split by played game; empty until a reason needs it
}

// solveTaste sets the taste, times weight, by the fold-in that fits the model's
// factors. BPR's taste always has a weight of 1.
func (r *Ranker) solveTaste(weight float32) {
	if r.bpr != nil {
		r.taste = taste{x: r.bpr.Vector(r.rows)}
	} else {
		r.taste = r.als.solve(r.rows, r.times, &r.model.Confidence, weight)
	}
}

// tasteParts splits the player's vector into a row for each row of the evidence.
func (r *Ranker) tasteParts() kernel.Matrix {
	if r.bpr != nil {
		return r.bpr.Parts(r.rows)
	}
	return r.als.parts(r.rows)
}

// vector returns the taste's x.
func (r *Ranker) vector() []float32 {
	if r.taste.x == nil {
		r.taste.x = r.als.vector(r.rows, r.taste.z)
	}
	return r.taste.x
}

// Vector returns the player's folded-in vector, or nil if the row gives the
// model nothing to go on. It is valid until the next call, and may be changed.
func (r *Ranker) Vector(games []int32, seconds []float32) []float32 {
	if !r.gather(games, seconds) {
		return nil
	}
	r.solveTaste(1)
	return r.vector()
}
