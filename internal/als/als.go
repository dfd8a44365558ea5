// Package als is alternating least squares for implicit feedback (Hu, Koren and
// Volinsky, 2008). Over a vector x for each player and y for each game, it
// minimises
//
//	Σ c·(p − x·y)² + λ·(Σ |x|² + Σ |y|²)
//
// where p is 1 and c the confidence for a played pair, and p is 0 and c is 1 for
// every other.
//
// Each half of an iteration improves one side's vectors by conjugate gradient,
// starting from their last values (Takács, Pilászy and Tikk, 2011). It does so in
// the whitened space, where the other side's Gram matrix plus λI is the identity.
// There a step needs no k × k product, and the steps converge much sooner.
package als

import (
	"context"

	"foldin/internal/kernel"
	"foldin/internal/plays"
	"foldin/internal/progress"
)

// Config says what to train.
type Config struct {
	Factors, Iterations int
	Regularization      float64 // λ; below 1e-6 it counts as that
	Confidence          plays.Confidence
	Seed                uint64
}

// Train returns the whitened game factors W = YU⁻¹, where UᵀU = YᵀY + λI, with a
// row for each of d's games. A player who has played the games S then has the
// scores W(I + W_Sᵀ diag(c − 1) W_S)⁻¹ W_Sᵀ c.
//
// The result depends on the seed and on the CPU's kind of vectors, but not on the
// number of cores. A game with no pair gets zeros, and so do the factors beyond
// the number of players or of games, which could not lower the loss.
func Train(ctx context.Context, d *plays.Dataset, c Config, p progress.Func) (kernel.Matrix, error) {
	result := kernel.NewMatrix(len(d.Games), c.Factors)
	k := min(c.Factors, len(d.Games), len(d.Players))
	if k == 0 || len(d.Game) == 0 {
		return result, ctx.Err()
	}
	t := newTrainer(d, c, k)
	if err := t.start(ctx); err != nil {
		return kernel.Matrix{}, err
	}
	for i := range c.Iterations {
		// Balancing costs about as much as an iteration over 8·k rows, and is needed
		// less and less: it follows iterations 1, 2, 4, 8 and so on.
		balance := i&(i+1) == 0 && len(d.Players)+len(d.Games) >= 8*k
		if err := t.iterate(ctx, balance); err != nil {
			return kernel.Matrix{}, err
		}
		p.Report("training", i+1, c.Iterations)
	}
	for g := range result.Rows {
		copy(result.Row(g), t.w.Row(g)[:k])
	}
	return result, nil
}
