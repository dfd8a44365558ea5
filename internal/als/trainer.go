package als

import (
	"context"
	"math"
	"math/rand/v2"

	"foldin/internal/kernel"
	"foldin/internal/plays"
)

// trainer holds each side only in the other's whitened space, where it is solved.
// Those spaces settle as the fit does, so a vector's last value is as good a start
// as that value moved to the new space. The games as they are, Y, are never formed.
type trainer struct {
	lambda   float64
	steps    int // of conjugate gradient, in each half
	byPlayer kernel.Sparse
	byGame   shards

	x, white kernel.Matrix // the players, and the same whitened if they are few
	v, w     kernel.Matrix // the games, and the same whitened

	// The players' factor is reversed, which makes all of these upper triangular.
	players, games whitening     // white = x·players.inverse.lower, and w = v·games.inverse.upper
	toV, toW       kernel.Matrix // v = Y·toV, and w = Y·toW
	fromW          triangle      // Y = w·fromW.upper

	sums                       *gram
	playerSolvers, gameSolvers solvers
}

// leastLambda keeps the vectors bounded. With no penalty at all, a direction that
// the data does not fix can drift until it overflows.
const leastLambda = 1e-6

func newTrainer(d *plays.Dataset, c Config, k int) *trainer {
	t := &trainer{
		lambda: max(c.Regularization, leastLambda), byPlayer: weigh(d, c.Confidence),
		x: newMatrix(len(d.Players), k), v: newMatrix(len(d.Games), k), w: newMatrix(len(d.Games), k),
		players: newWhitening(k, true), games: newWhitening(k, false),
		toV: newMatrix(k, k), toW: newMatrix(k, k), fromW: newTriangle(k), sums: newGram(k),
	}
	// Whitening a player costs one product, and spares each game about five.
	players := t.x
	if len(d.Players) < 4*len(d.Games) {
		t.white = newMatrix(len(d.Players), k)
		players = t.white
	}
	t.byGame = transpose(t.byPlayer, players, t.v.Rows)

	// At the optimum, YᵀY is near the singular values of the data. Start at that scale.
	scale := math.Sqrt(math.Sqrt(float64(len(d.Game))/float64(k)) / float64(t.v.Rows))
	// Past t.steps the loss falls little faster. High confidences make the systems
	// harder, and fit a start's noise so closely that it lingers, so that starts small.
	if t.steps = 2; high(t.byPlayer.Confidence) {
		t.steps, scale = 3, scale/200
	}
	random := rand.New(rand.NewPCG(c.Seed, 0))
	for g := range t.v.Rows {
		for f := range k {
			t.v.Row(g)[f] = float32(scale * random.NormFloat64())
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

// start whitens the games as they are, and then has their solves start from zero.
func (t *trainer) start(ctx context.Context) error {
	for i := range t.toV.Rows {
		t.toV.Row(i)[i] = 1
	}
	defer clear(t.v.Data)
	return t.whitenGames(ctx)
}

func (t *trainer) iterate(ctx context.Context, balance bool) error {
	t.improvePlayers(ctx)
	t.sums.of(ctx, t.x).add(ctx, t.lambda, t.fromW.lower)
	if err := t.players.factor(ctx, t.sums); err != nil {
		return err
	}
	t.improveGames(ctx)
	apply(t.toV, t.toW, kernel.NewTransform(t.players.root.upper))
	if err := t.whitenGames(ctx); err != nil || !balance {
		return err
	}
	return t.balance(ctx)
}

// whitenGames sets w, toW and fromW from v and toV.
func (t *trainer) whitenGames(ctx context.Context) error {
	t.sums.of(ctx, t.v).add(ctx, t.lambda, t.toV)
	if err := t.games.factor(ctx, t.sums); err != nil {
		return err
	}
	inverse := kernel.NewTransform(t.games.inverse.upper)
	apply(t.w, t.v, inverse)
	apply(t.toW, t.toV, inverse)
	return t.fromW.invert(t.toW)
}

func (t *trainer) improvePlayers(ctx context.Context) {
	batch := min(32, max(8, t.x.Rows/16)) // few players still make enough pieces for the cores
	t.playerSolvers.each(ctx, t.x, batch, func(s *solver, from, to int) {
		s.improve(playerRows{t.byPlayer.Slice(from, to), t.w}, t.steps)
	})
}

// improveGames may use w as scratch space.
func (t *trainer) improveGames(ctx context.Context) {
	var leave kernel.Transform
	inverse := kernel.NewTransform(t.players.inverse.lower)
	if t.white.Rows > 0 {
		apply(t.white, t.x, inverse)
	} else {
		leave = kernel.NewTransform(t.players.inverse.upper)
	}
	t.gameSolvers.each(ctx, t.v, t.byGame.batch(), func(s *solver, from, to int) {
		if pairs := (gameRows{ctx, t.byGame, from}); t.white.Rows > 0 {
			s.improve(pairs, t.steps)
		} else {
			s.improve(movedRows{pairs, t.w.Slice(from, to), leave, inverse}, t.steps)
		}
	})
}

// balance lowers the penalty and changes no score. The players X·T⁻ᵀ and games Y·T
// fit equally for any T, and are smallest when their Gram matrices are equal. The
// halves of ALS approach that point only by about λ/σ an iteration, for a
// direction of strength σ, so without this step the effect of λ would depend on
// the number of iterations.
//
// With U the games' factor, the players' Gram matrix with its penalty is UUᵀ in
// the games' whitened space. Let that be QΣ²Qᵀ. Any R with RᵀR = QΣ⁻¹Qᵀ balances
// the games, as W·R⁻¹, and the triangular one keeps toV triangular.
func (t *trainer) balance(ctx context.Context) error {
	k := t.v.Cols
	axes, squares := eigen(t.sums.of(ctx, t.games.root.lower).Symmetric)
	scaled := newMatrix(k, k)
	for j, square := range squares {
		scale := math.Pow(max(square, 1e-7*squares[k-1]), -0.25) // the floor is the rounding
		for i := range k {
			scaled.Row(j)[i] = float32(axes[i*k+j] * scale)
		}
	}
	r := newWhitening(k, false)
	if err := r.factor(ctx, t.sums.of(ctx, scaled)); err != nil {
		return err
	}
	apply(t.toV, r.root.upper, kernel.NewTransform(t.games.root.upper))
	return t.whitenGames(ctx)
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
