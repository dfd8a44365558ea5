package als

import (
	"context"
	"math"
	"math/rand/v2"

	"foldin/internal/kernel"
	"foldin/internal/plays"
)

// trainer holds the players only in the games' whitened space, so that their
// matrix, which is the big one, is multiplied once in an iteration.
type trainer struct {
	lambda   float64
	steps    int // of conjugate gradient, in each half
	byPlayer kernel.Sparse
	byGame   shards

	y, w  kernel.Matrix // the games, as they are and whitened
	space whitening     // w = y·space.inverse
	x     kernel.Matrix // the players: x·carry scores against w
	carry kernel.Matrix
	white kernel.Matrix // the players in their own whitened space, if they are few

	sums                       *gram
	players, before            whitening // the players' space, and the games' last
	playerSolvers, gameSolvers solvers
}

// leastLambda keeps the vectors bounded. With no penalty at all, a direction that
// the data does not fix can drift until it overflows.
const leastLambda = 1e-6

func newTrainer(d *plays.Dataset, c Config, k int) *trainer {
	t := &trainer{
		lambda: max(c.Regularization, leastLambda), byPlayer: weigh(d, c.Confidence),
		x: newMatrix(len(d.Players), k), y: newMatrix(len(d.Games), k), w: newMatrix(len(d.Games), k), carry: newMatrix(k, k),
		sums: newGram(k), space: newWhitening(k), players: newWhitening(k), before: newWhitening(k),
	}
	// Whitening a player costs one product, and spares each game about five.
	players := t.x
	if len(d.Players) < 4*len(d.Games) {
		t.white = newMatrix(len(d.Players), k)
		players = t.white
	}
	t.byGame = transpose(t.byPlayer, players, t.y.Rows)

	// At the optimum, YᵀY is near the singular values of the data. Start at that scale.
	scale := math.Sqrt(math.Sqrt(float64(len(d.Game))/float64(k)) / float64(t.y.Rows))
	// Past t.steps the loss falls little faster. High confidences make the systems
	// harder, and fit a start's noise so closely that it lingers, so that starts small.
	if t.steps = 2; high(t.byPlayer.Confidence) {
		t.steps, scale = 3, scale/200
	}
	random := rand.New(rand.NewPCG(c.Seed, 0))
	for g := range t.y.Rows {
		for f := range k {
			t.y.Row(g)[f] = float32(scale * random.NormFloat64())
		}
	}
	return t
}

func high(confidences []float32) bool {
	var sum float64
	for _, c := range confidences {
		sum += float64(c)
	}
	return sum > 16*float64(len(confidences))
}

func (t *trainer) iterate(ctx context.Context, balance bool) error {
	t.improvePlayers(ctx)
	t.sums.of(ctx, t.x).add(ctx, t.lambda, t.space.root.lower)
	if err := t.players.factor(ctx, t.sums); err != nil {
		return err
	}
	t.improveGames(ctx)
	t.space, t.before = t.before, t.space
	if err := t.whitenGames(ctx, t.before.inverse.lower); err != nil || !balance {
		return err
	}
	return t.balance(ctx)
}

// whitenGames sets w from y, and carry to suit. x·plain is the players as they are.
func (t *trainer) whitenGames(ctx context.Context, plain kernel.Matrix) error {
	sums := t.sums.of(ctx, t.y)
	for i := range sums.N {
		sums.Data[i*sums.Stride+i] += t.lambda
	}
	if err := t.space.factor(ctx, sums); err != nil {
		return err
	}
	apply(t.carry, plain, kernel.NewTransform(t.space.root.lower))
	apply(t.w, t.y, kernel.NewTransform(t.space.inverse.upper))
	return nil
}

func (t *trainer) improvePlayers(ctx context.Context) {
	const batch = 32
	carry := kernel.NewTransform(t.carry)
	t.playerSolvers.each(ctx, t.x, batch, func(s *solver, from, to int) {
		x := t.x.Slice(from, to)
		carry.Apply(s.x, x)
		s.improve(playerRows{t.byPlayer.Slice(from, to), t.w}, t.steps)
		copy(x.Data, s.x.Data)
	})
}

// improveGames works on w, whose penalty is λ|wU|², and then sets y from it.
func (t *trainer) improveGames(ctx context.Context) {
	enter, leave := kernel.NewTransform(t.players.root.lower), kernel.NewTransform(t.players.inverse.lower)
	inverse, root := kernel.NewTransform(t.players.inverse.upper), kernel.NewTransform(t.space.root.upper)
	if t.white.Rows > 0 {
		apply(t.white, t.x, inverse)
	}
	t.gameSolvers.each(ctx, t.w, t.byGame.batch(), func(s *solver, from, to int) {
		w, pairs := t.w.Slice(from, to), gameRows{ctx, t.byGame, from}
		apply(s.x, w, enter)
		if t.white.Rows > 0 {
			s.improve(pairs, t.steps)
		} else {
			s.improve(movedRows{pairs, w, leave, inverse}, t.steps)
		}
		apply(w, s.x, leave)
		apply(t.y.Slice(from, to), w, root)
	})
}

// balance lowers the penalty and changes no score. The players X·T⁻ᵀ and games Y·T
// fit equally for any T, and are smallest when their Gram matrices are equal. The
// halves of ALS approach that point only by about λ/σ an iteration, for a
// direction of strength σ, so without this step the effect of λ would depend on
// the number of iterations.
//
// In the games' whitened space, let the players' Gram matrix with its penalty be
// QΣ²Qᵀ. Any R with RᵀR = QΣ⁻¹Qᵀ balances the players, as X·Rᵀ, with the games
// W·R⁻¹. The triangular one keeps carry triangular, which halves its cost.
func (t *trainer) balance(ctx context.Context) error {
	k := t.y.Cols
	axes, squares := eigen(t.sums.of(ctx, times(t.players.root.upper, t.carry)).Symmetric)
	scaled := newMatrix(k, k)
	for j, square := range squares {
		scale := math.Pow(max(square, 1e-7*squares[k-1]), -0.25) // the floor is the rounding
		for i := range k {
			scaled.Row(j)[i] = float32(axes[i*k+j] * scale)
		}
	}
	r := newWhitening(k)
	if err := r.factor(ctx, t.sums.of(ctx, scaled)); err != nil {
		return err
	}
	apply(t.y, t.w, kernel.NewTransform(r.inverse.upper))
	return t.whitenGames(ctx, times(t.carry, r.root.lower))
}

// playerRows is some players' pairs with the whitened games.
type playerRows struct {
	pairs kernel.Sparse
	w     kernel.Matrix
}

func (r playerRows) gradients(dst, x kernel.Matrix, target float32) {
	kernel.Gradients(dst, x, r.pairs, r.w, target)
}

func (r playerRows) curvatures(dst []float32, x kernel.Matrix) {
	kernel.Curvatures(dst, x, r.pairs, r.w)
}

// gameRows is some games' pairs with the players.
type gameRows struct {
	ctx   context.Context
	pairs shards
	first int
}

func (r gameRows) gradients(dst, v kernel.Matrix, target float32) {
	copy(dst.Data, r.pairs.gradients(r.ctx, r.first, v, target).Data)
}

func (r gameRows) curvatures(dst []float32, v kernel.Matrix) {
	r.pairs.curvatures(r.ctx, dst, r.first, v)
}

// movedRows is gameRows for players who are not whitened. It moves the games'
// vectors out of that space and back, instead of moving the players into it.
type movedRows struct {
	gameRows
	scratch        kernel.Matrix
	leave, inverse kernel.Transform
}

func (r movedRows) gradients(dst, v kernel.Matrix, target float32) {
	apply(r.scratch, v, r.leave)
	apply(dst, r.pairs.gradients(r.ctx, r.first, r.scratch, target), r.inverse)
}

func (r movedRows) curvatures(dst []float32, v kernel.Matrix) {
	apply(r.scratch, v, r.leave)
	r.gameRows.curvatures(dst, r.scratch)
}
