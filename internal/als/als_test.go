package als

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"foldin/internal/kernel"
	"foldin/internal/plays"
)

var logRule = plays.Confidence{Log: true, Alpha: 3, Unit: 600, Cap: 1e5}

// dataset has the pairs for which seconds is above zero. Rows and columns may be empty.
func dataset(players, games int, seconds func(player, game int) float64) *plays.Dataset {
	d := &plays.Dataset{Players: make([]string, players), Games: make([]string, games), Start: []int{0}}
	for p := range players {
		for g := range games {
			if t := seconds(p, g); t > 0 {
				d.Game, d.Seconds = append(d.Game, int32(g)), append(d.Seconds, float32(t))
			}
		}
		d.Start = append(d.Start, len(d.Game))
	}
	return d
}

// tastes has groups of players who mostly play their own group's games.
func tastes(players, games, groups int) *plays.Dataset {
	random := rand.New(rand.NewPCG(1, 1))
	return dataset(players, games, func(p, g int) float64 {
		if chance := random.Float64(); chance < 0.03 || chance < 0.6 && p%groups == g%groups {
			return 600 * math.Exp(random.NormFloat64())
		}
		return 0
	})
}

func train(t *testing.T, d *plays.Dataset, c Config) kernel.Matrix {
	t.Helper()
	w, err := Train(t.Context(), d, c, nil)
	if err != nil {
		t.Fatal(err)
	}
	return w
}

func widen(m kernel.Matrix) *mat.Dense {
	d := mat.NewDense(m.Rows, m.Cols, nil)
	d.Apply(func(i, j int, _ float64) float64 { return float64(m.Row(i)[j]) }, d)
	return d
}

// confidences returns c for each played pair, and 0 for the others.
func confidences(d *plays.Dataset, rule plays.Confidence) *mat.Dense {
	c, extra := mat.NewDense(len(d.Players), len(d.Games), nil), make([]float32, len(d.Games))
	for p := range d.Players {
		games, seconds := d.Row(p)
		rule.Extra(extra, seconds)
		for i, g := range games {
			c.Set(p, int(g), 1+float64(extra[i]))
		}
	}
	return c
}

// solveExactly is half an iteration by the normal equations, in float64.
func solveExactly(t *testing.T, c mat.Matrix, y *mat.Dense, lambda float64) *mat.Dense {
	t.Helper()
	rows, cols := c.Dims()
	_, k := y.Dims()
	x := mat.NewDense(rows, k, nil)
	var gram mat.SymDense
	gram.SymOuterK(1, y.T())
	for j := range k {
		gram.SetSym(j, j, gram.At(j, j)+lambda)
	}
	left, right := mat.NewSymDense(k, nil), mat.NewVecDense(k, nil)
	for i := range rows {
		left.CopySym(&gram)
		right.Zero()
		for j := range cols {
			if v := c.At(i, j); v > 0 {
				left.SymRankOne(left, v-1, y.RowView(j))
				right.AddScaledVec(right, v, y.RowView(j))
			}
		}
		if err := mat.NewVecDense(k, x.RawRowView(i)).SolveVec(left, right); err != nil {
			t.Fatal(err)
		}
	}
	return x
}

// unwhiten returns Y, up to a rotation: I − WᵀW is λ(UUᵀ)⁻¹.
func unwhiten(t *testing.T, w kernel.Matrix, lambda float64) *mat.Dense {
	t.Helper()
	var rest mat.SymDense
	rest.SymOuterK(-1/lambda, widen(w).T())
	for j := range w.Cols {
		rest.SetSym(j, j, rest.At(j, j)+1/lambda)
	}
	var y mat.Dense
	if err := rest.PowPSD(&rest, -0.5); err != nil {
		t.Fatalf("the factors are not whitened: %v", err)
	}
	y.Mul(widen(w), &rest)
	return &y
}

func scores(x, y *mat.Dense) *mat.Dense {
	var s mat.Dense
	s.Mul(x, y.T())
	return &s
}

// The gradient of the loss is zero where an exact iteration changes nothing.
func TestTrainingEndsWhereExactALSStandsStill(t *testing.T) {
	for name, c := range map[string]struct {
		d    *plays.Dataset
		rule plays.Confidence
	}{
		"one shard":        {tastes(120, 40, 4), logRule},
		"many shards":      {tastes(13_000, 12, 4), logRule},
		"more games":       {tastes(30, 200, 4), logRule},
		"high confidences": {tastes(120, 40, 4), plays.Confidence{Alpha: 15, Unit: 600, Cap: 3000}},
	} {
		t.Run(name, func(t *testing.T) {
			const lambda = 5
			y := unwhiten(t, train(t, c.d, Config{Factors: 4, Iterations: 64, Regularization: lambda, Confidence: c.rule}), lambda)
			weights := confidences(c.d, c.rule)
			x := solveExactly(t, weights, y, lambda)
			var moved mat.Dense
			moved.Sub(solveExactly(t, weights.T(), x, lambda), y)
			if share := mat.Norm(&moved, 2) / mat.Norm(y, 2); share > 1e-3 {
				t.Errorf("an exact iteration moves the games by %g of their size", share)
			}
			// Standing still is not enough, because a wrong scale also moves slowly.
			if ratio := mat.Norm(x, 2) / mat.Norm(y, 2); math.Abs(ratio-1) > 0.01 || mat.Norm(y, 2) < 1 {
				t.Errorf("the players have size %g and the games %g", mat.Norm(x, 2), mat.Norm(y, 2))
			}
		})
	}
}

func TestSolverIsExactAfterAsManyStepsAsFactors(t *testing.T) {
	const k = 3
	d, random := tastes(20, 30, 2), rand.New(rand.NewPCG(2, 2))
	w, x := newMatrix(30, k), newMatrix(20, k)
	for cell := range 30 * k {
		w.Row(cell / k)[cell%k] = float32(0.2 * random.NormFloat64())
	}
	var pool solvers
	pool.each(t.Context(), x, 8, func(s *solver, from, to int) {
		copy(s.x.Data, w.Slice(from, to).Data) // any start will do
		s.improve(playerRows{weigh(d, logRule).Slice(from, to), w}, k)
	})
	weights, w64 := confidences(d, logRule), widen(w)
	for p := range x.Rows {
		got := widen(x).RowView(p)
		gradient := mat.VecDenseCopyOf(got)
		for g := range w.Rows {
			if c := weights.At(p, g); c > 0 {
				gradient.AddScaledVec(gradient, (c-1)*mat.Dot(got, w64.RowView(g))-c, w64.RowView(g))
			}
		}
		if size := mat.Norm(gradient, 2); size > 1e-4 {
			t.Errorf("player %d is left with a gradient of %g", p, size)
		}
	}
}

func TestUnplayedGamesOfAPlayersOwnGroupScoreHighest(t *testing.T) {
	d := tastes(200, 30, 2)
	y := unwhiten(t, train(t, d, Config{Factors: 2, Iterations: 10, Regularization: 1, Confidence: logRule}), 1)
	s := scores(solveExactly(t, confidences(d, logRule), y, 1), y)
	for p := range d.Players {
		played, _ := d.Row(p)
		for _, g := range played {
			s.Set(p, int(g), math.Inf(-1))
		}
		if row := s.RawRowView(p); slices.Index(row, slices.Max(row))%2 != p%2 {
			t.Errorf("player %d has the scores %.2f", p, row)
		}
	}
}

func TestOneSeedGivesOneModelOnAnyNumberOfCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, d := range []*plays.Dataset{tastes(7000, 50, 7), tastes(60, 2500, 9)} {
		c := Config{Factors: 40, Iterations: 2, Regularization: 5, Confidence: logRule, Seed: 7}
		runtime.GOMAXPROCS(1)
		want := train(t, d, c)
		for _, cores := range []int{2, 7} {
			runtime.GOMAXPROCS(cores)
			if !slices.Equal(train(t, d, c).Data, want.Data) {
				t.Errorf("%d games: %d cores give another model than one", len(d.Games), cores)
			}
		}
		if c.Seed++; slices.Equal(train(t, d, c).Data, want.Data) {
			t.Error("another seed gives the same model")
		}
	}
}

func TestDroppedPairsCountAsUnplayed(t *testing.T) {
	all := tastes(100, 20, 2)
	kept := dataset(100, 20, func(p, g int) float64 {
		games, seconds := all.Row(p)
		if i := slices.Index(games, int32(g)); i >= 0 && seconds[i] <= 900 {
			return float64(seconds[i])
		}
		return 0
	})
	c := Config{Factors: 2, Iterations: 40, Regularization: 3, Confidence: plays.Confidence{Alpha: 2, Unit: 600, Cap: 900, Drop: true}}
	got, want := widen(train(t, all, c)), widen(train(t, kept, c))
	if !mat.EqualApprox(scores(got, got), scores(want, want), 1e-4) {
		t.Error("the pairs above the cap changed the model")
	}
}

func TestFactorsStayFiniteAndWhitened(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(rt, "seed"), 0))
		pick := func(values ...float64) float64 { return values[random.IntN(len(values))] }
		density := random.Float64()
		shapes := []func(p, g int) bool{
			func(p, g int) bool { return p == g },
			func(int, int) bool { return true },
			func(p, g int) bool { return p == 0 || g == 0 },
			func(p, g int) bool { return p%2 == g%2 },
			func(int, int) bool { return random.Float64() < density },
		}
		played, times := shapes[random.IntN(len(shapes))], []float64{60, pick(60, 1e-3), pick(60, 2.88e8)}
		d := dataset(int(pick(0, 1, 2, 10, 10, 37, 150)), int(pick(0, 1, 2, 10, 10, 37)), func(p, g int) float64 {
			if played(p, g) {
				return pick(times...)
			}
			return 0
		})
		c := Config{
			Factors: int(pick(1, 3, 10, 20, 200)), Iterations: int(pick(1, 5, 100)), Regularization: pick(0, 0, 1e-9, 0.01, 30, 1e9),
			Confidence: plays.Confidence{Log: pick(0, 1) > 0, Alpha: pick(0, 1, 40, 1e6), Unit: pick(1e-3, 60, 1e12), Cap: pick(1, 60, 3e8), Drop: pick(0, 0, 1) > 0},
		}
		w, err := Train(t.Context(), d, c, nil)
		if err != nil || w.Rows != len(d.Games) || w.Cols != c.Factors {
			rt.Fatalf("%d players, %d games, %+v: got %d × %d, %v", len(d.Players), len(d.Games), c, w.Rows, w.Cols, err)
		}
		for g := range w.Rows {
			if length := kernel.Dot(w.Row(g), w.Row(g)); !(length < 1.1) {
				rt.Fatalf("%d players, %d games, %+v: game %d has the square length %g", len(d.Players), len(d.Games), c, g, length)
			}
		}
	})
}

func TestTrainingReportsEachIterationUntilCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var reports []int
	_, err := Train(ctx, tastes(100, 20, 2), Config{Factors: 4, Iterations: 50, Confidence: logRule}, func(_ string, done, total int) {
		if reports = append(reports, done, total); done == 3 {
			cancel()
		}
	})
	if !errors.Is(err, context.Canceled) || !slices.Equal(reports, []int{1, 50, 2, 50, 3, 50}) {
		t.Errorf("got %v after the reports %v", err, reports)
	}
}
