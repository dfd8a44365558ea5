package fold_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"foldin/internal/fold"
	"foldin/internal/model"
	"foldin/internal/sim"
)

// normalEquations returns every game's score by (I + WᵀDW)x = Wᵀc, in float64.
func normalEquations(t *testing.T, m *model.Model, games []int32, seconds []float32) []float64 {
	k, rule := m.Factors.Cols, m.Confidence
	w := mat.NewDense(m.Factors.Rows, k, nil)
	w.Apply(func(g, f int, _ float64) float64 { return float64(m.Factors.Row(g)[f]) }, w)
	left, right := mat.NewSymDense(k, nil), mat.NewVecDense(k, nil)
	for f := range k {
		left.SetSym(f, f, 1)
	}
	for i, g := range games {
		x := min(float64(seconds[i]), rule.Cap) / rule.Unit
		if rule.Log {
			x = math.Log1p(x)
		}
		left.SymRankOne(left, rule.Alpha*x, w.RowView(int(g)))
		right.AddScaledVec(right, 1+rule.Alpha*x, w.RowView(int(g)))
	}
	var x, scores mat.VecDense
	if err := x.SolveVec(left, right); err != nil {
		t.Fatal(err)
	}
	scores.MulVec(w, &x)
	return scores.RawVector().Data
}

func randomRow(random *rand.Rand, games, n int) (row []int32, seconds []float32) {
	for _, g := range random.Perm(games)[:n] {
		row, seconds = append(row, int32(g)), append(seconds, float32(math.Exp(7+2*random.NormFloat64())))
	}
	return row, seconds
}

func TestFoldInSolvesTheNormalEquations(t *testing.T) {
	rules := map[string]func(*model.Settings){
		"default": func(*model.Settings) {},
		"no time": func(s *model.Settings) { s.Alpha = 0 },
		"thesis":  func(s *model.Settings) { s.Confidence, s.Alpha, s.Unit, s.Regularization = model.Linear, 1, 60, 250 },
		"stiff": func(s *model.Settings) {
			s.Confidence, s.Alpha, s.Unit, s.Quantile, s.Regularization = model.Linear, 5, 60, 1, 0.1
		},
		"many factors": func(s *model.Settings) { s.Factors, s.Alpha = 70, 40 },
	}
	for _, games := range []int{40, 333, 7000} {
		d := sim.New(sim.Config{Players: 600, Games: games, Pairs: 600 * (10 + games/50)}).Dataset()
		for name, change := range rules {
			t.Run(fmt.Sprint(games, " games, ", name), func(t *testing.T) {
				s := model.Defaults(model.KindALS)
				s.Factors, s.Iterations = 20, 2
				change(&s)
				m, random := fit(t, d, s), rand.New(rand.NewPCG(1, 2))
				ranker := fold.New(m).Ranker()
				for _, n := range []int{1, 2, 3, 7, 15, 16, 20, 21, 25, 26, 39, 52, 65, 87, 88, 200, 5000} {
					row, seconds := randomRow(random, len(m.Games), min(n, len(m.Games)))
					want := normalEquations(t, m, row, seconds)
					tolerance := 1e-4 * floats.Norm(want, math.Inf(1))
					for g, got := range ranker.Scores(row, seconds) {
						if !(math.Abs(float64(got)-want[g]) <= tolerance) {
							t.Fatalf("after %d games, game %d scores %g, want %g ± %.2g", len(row), g, got, want[g], tolerance)
						}
					}
				}
			})
		}
	}
}

func TestExtremeSettingsGiveFullFiniteLists(t *testing.T) {
	platform := sim.New(sim.Config{Players: 100, Games: 30, Pairs: 500})
	s := model.Defaults(model.KindBlend)
	s.Factors, s.Iterations, s.Regularization = 40, 3, 0
	s.Confidence, s.Alpha, s.Unit, s.Quantile = model.Linear, 1e6, 1e-3, 1
	m := fit(t, platform.Dataset(), s)
	ranker := fold.New(m).Ranker()
	for _, h := range historiesOf(platform) {
		list := ranker.Rank(h, fold.Query{IncludePlayed: true})
		if len(list.Games) != fold.DefaultSize || slices.ContainsFunc(list.Scores, func(s float32) bool { return math.IsInf(float64(s), 0) }) {
			t.Fatalf("got %v", list)
		}
	}
}
