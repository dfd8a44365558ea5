package playtime

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

var learners = []string{KNNPearson, KNNCosine, SVD, BoostedSVD, NeighborSVD}

func TestModelsFindPlantedTastes(t *testing.T) {
	split := must(planted(300).HoldOut(0.1, 1))
	for _, scale := range scales {
		rmse := func(kind string) float64 { return must(split.Run(t.Context(), kind, quick(scale), nil)).RMSE }
		plain := must(split.Run(t.Context(), Biases, quick(scale), nil))
		if draw := rmse(Gaussian); plain.RMSE >= plain.MeanRMSE || draw <= plain.MeanRMSE {
			t.Errorf("%s: biases %.3f, the mean %.3f and a draw %.3f are out of order", scale, plain.RMSE, plain.MeanRMSE, draw)
		}
		for _, kind := range learners {
			if got := rmse(kind); got > 0.8*plain.RMSE {
				t.Errorf("%s on %s: RMSE %.3f, against %.3f for biases", kind, scale, got, plain.RMSE)
			}
		}
	}
}

func TestANewPlayerIsFoldedIn(t *testing.T) {
	d := planted(300)
	newcomer := History{"g00": 9, "g01": 1, "g02": 25, "g03": 1, "g04": 15, "g05": 3, "g06": 9, "g07": 2, "unheard of": 500}
	for _, kind := range learners {
		p := must(d.Fit(t.Context(), kind, quick(Log), nil)).Predictor()
		top := p.Top(newcomer, 5, func(game string) bool { return game != "g08" })
		if len(top) != 5 || !slices.IsSortedFunc(top, func(a, b Prediction) int { return cmp.Compare(b.Amount, a.Amount) }) {
			t.Errorf("%s: not five games, longest first: %+v", kind, top)
		}
		for _, got := range top {
			if even := got.Game[2]%2 == 0; !even || got.Game <= "g08" || got.Source != Personal || got.Amount < 7 || got.Amount > 40 {
				t.Errorf("%s offers %+v", kind, got)
			}
			if alone := p.Predict(newcomer, []string{got.Game})[0]; alone != got {
				t.Errorf("%s: %+v in the list, and %+v alone", kind, got, alone)
			}
		}
		if all := p.Top(newcomer, 99, everyGame); len(all) != 22 {
			t.Errorf("%s lists %d of 22 unplayed games", kind, len(all))
		}
	}
}

func TestFallbacksAreLabelled(t *testing.T) {
	d := hours(map[string]History{"ann": {"a": 1, "b": 5}, "bob": {"a": 3, "b": 7}}) // μ = 4
	for _, kind := range Kinds {
		m := must(d.Fit(t.Context(), kind, quick(None), nil))
		pairs := []Pair{{"eve", "b"}, {"ann", "z"}, {"eve", "z"}, {"ann", "a"}}
		got := must(m.PredictPairs(t.Context(), pairs, d.History))
		for i, want := range []Prediction{
			{Source: GameAverage, Amount: (12 + 10*4) / 12.0},
			{Source: PlayerAverage, Amount: (6 + 10*4) / 12.0},
			{Source: OverallAverage, Amount: 4},
			{Source: Personal, Amount: m.Predictor().Predict(d.History("ann"), []string{"a"})[0].Amount},
		} {
			if got[i].Game != pairs[i].Game || got[i].Source != want.Source || !near(got[i].Amount, want.Amount, 1e-6) {
				t.Errorf("%s, %v: got %+v, want %+v", kind, pairs[i], got[i], want)
			}
		}
	}
}

func TestAnyDataGivesPredictionsInRange(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		o := quick(rapid.SampledFrom(scales).Draw(t, "scale"))
		o.Factors = rapid.IntRange(1, 20).Draw(t, "factors")
		amounts := []float32{1e-6, 1, 1, 80_000}
		if o.Scale == None {
			amounts = append(amounts, 0, -1e30)
		}
		d := tiny(amounts...).Draw(t, "data")
		m, err := d.Fit(context.Background(), rapid.SampledFrom(Kinds).Draw(t, "kind"), o, nil)
		if err != nil {
			t.Fatal(err)
		}
		stranger := tiny(amounts...).Draw(t, "strangers")
		for _, got := range m.Predictor().Predict(stranger.History(stranger.Players[0]), append([]string{"new"}, d.Games...)) {
			if !(got.Value >= m.scale.Low && got.Value <= m.scale.High && got.Amount >= m.scale.Least && got.Amount <= 80_000) {
				t.Fatalf("got %+v", got)
			}
		}
	})
}

func TestThreadsDoNotChangeAModel(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	d, o := planted(1800), quick(ZScore) // several chunks
	o.Iterations = 2
	for _, kind := range []string{SVD, BoostedSVD, NeighborSVD} {
		fit := func(threads int) []byte {
			runtime.GOMAXPROCS(threads)
			return must(must(d.Fit(t.Context(), kind, o, nil)).Encode())
		}
		if !bytes.Equal(fit(1), fit(4)) {
			t.Errorf("%s differs between one thread and four", kind)
		}
	}
}

func TestFitRefuses(t *testing.T) {
	d := planted(50)
	steep, empty := quick(ZScore), quick(ZScore)
	steep.LearningRate, empty.Factors, empty.Subsample = 1, 0, math.NaN()
	for want, err := range map[string]error{
		"lower --learning-rate": second(d.Fit(t.Context(), SVD, steep, nil)),
		"--factors is 0":        second(d.Fit(t.Context(), SVD, empty, nil)),
		"--subsample is NaN":    second(d.Fit(t.Context(), SVD, empty, nil)),
		`unknown model "als"`:   second(d.Fit(t.Context(), "als", Defaults(), nil)),
		`unknown scale "stars"`: second(d.Fit(t.Context(), SVD, quick("stars"), nil)),
		"no play":               second(hours(nil).Fit(t.Context(), SVD, Defaults(), nil)),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func second[T any](_ T, err error) error { return err }

func TestFitStopsWhenCancelled(t *testing.T) {
	for _, kind := range []string{SVD, BoostedSVD, NeighborSVD} {
		ctx, cancel := context.WithCancel(t.Context())
		_, err := planted(700).Fit(ctx, kind, quick(Log), func(string, int, int) { cancel() })
		if cancel(); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: got %v", kind, err)
		}
	}
}

func TestDefaultsAreThePapers(t *testing.T) {
	want := Options{
		Scale: ZScore, Factors: 100, Iterations: 20, Regularization: 0.02, LearningRate: 0.005,
		Neighbors: 50, Pool: 500_000, Learners: 5, Subsample: 0.7, GameNeighbors: 10, Shrinkage: 100, Seed: 1,
	}
	if got := Defaults(); got != want {
		t.Fatalf("got %+v, want %+v", got, want)
	}
}

func TestGaussianDrawsFromThePlayersDistribution(t *testing.T) {
	wide := History{}
	for g := range 100 {
		wide[gameID(g)] = float32(g)
	}
	m := must(hours(map[string]History{"ann": wide}).Fit(t.Context(), Gaussian, quick(None), nil))
	p, draws := m.Predictor(), make([]float32, 2000)
	for i := range int32(20) {
		p.Scores([]int32{i, i + 1}, []float32{47, 53}, draws[100*i:][:100])
	}
	if mean, deviation := moments(draws); !near(mean, 50, 0.3) || !near(deviation, 3, 0.2) {
		t.Errorf("mean %v and deviation %v, want 50 and 3", mean, deviation)
	}
}

func TestBiasesReachTheLeastSquares(t *testing.T) {
	d := generated(40, func(p, g int, random *rand.Rand) float64 { return float64(p%3+g%2)/3 + random.Float64() })
	b := fitBiases(d.Dataset, 15, 10)
	sums := make([]float64, len(d.Games))
	for p := range d.Players {
		games, values := d.Row(p)
		residuals := make([]float32, len(games))
		bias := b.residuals(games, values, residuals) - b.Mean
		if sum := meanOf(residuals) * float64(len(games)); !near(sum, 15*bias, 1e-3) {
			t.Errorf("player %d: residuals sum to %v, want λ·b = %v", p, sum, 15*bias)
		}
		for i, g := range games {
			sums[g] += float64(residuals[i])
		}
	}
	for g, sum := range sums {
		if want := 10 * float64(b.Games[g]); !near(sum, want, 1e-3) {
			t.Errorf("game %d: residuals sum to %v, want λ·b = %v", g, sum, want)
		}
	}
}
