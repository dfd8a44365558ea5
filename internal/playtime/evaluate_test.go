package playtime

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// predictions returns a split's predicted values and hours, by pair.
func predictions(t *testing.T, split *Split, kind string, o Options) map[Pair][2]float64 {
	t.Helper()
	data, o := split.taught(o)
	outcomes := must(split.predict(t.Context(), must(data.Fit(t.Context(), kind, o, nil)), nil))
	byPair := map[Pair][2]float64{}
	for p, id := range split.Test.Players {
		for i := split.Test.Start[p]; i < split.Test.Start[p+1]; i++ {
			byPair[Pair{id, split.Test.Games[split.Test.Game[i]]}] = [2]float64{outcomes[i].value, outcomes[i].amount}
		}
	}
	return byPair
}

// If a test row reached a scale, a neighbourhood or anything else that a
// prediction rests on, then other test rows would give other predictions. The
// scale of the whole data does leak, and shows that this test can tell.
func TestNoTestRowReachesAPrediction(t *testing.T) {
	d := planted(60)
	kept, held := d.Dataset.HoldOut(0.2, 1)
	random := rand.New(rand.NewPCG(3, 4))
	rewritten := map[string]History{"a newcomer": {"g00": 9000, "g01": 1}}
	for _, id := range held.Players {
		h := d.with(held).History(id)
		for _, game := range held.Games {
			if _, ok := h[game]; ok {
				h[game] = 1 + 5000*random.Float32()
			}
		}
		h["a new game"] = 7000
		rewritten[id] = h
	}
	changed := func(kind, scale string, whole bool) (count int) {
		a, b := must(NewSplit(d.with(kept), d.with(held))), must(NewSplit(d.with(kept), hours(rewritten)))
		if whole {
			a.ScaleWhole(scale)
			b.ScaleWhole(scale)
		}
		after := predictions(t, b, kind, quick(scale))
		for pair, before := range predictions(t, a, kind, quick(scale)) {
			if after[pair] != before {
				count++
			}
		}
		return count
	}
	for _, kind := range Kinds {
		for _, scale := range scales {
			if count := changed(kind, scale, false); count > 0 {
				t.Errorf("%s on %s: test rows changed %d predictions", kind, scale, count)
			}
		}
		for _, scale := range []string{ZScore, Bins} {
			if changed(kind, scale, true) == 0 {
				t.Errorf("%s: the whole data's %s ignores the test rows", kind, scale)
			}
		}
	}
}

// Independent times cannot be predicted, so any gain over their mean is a leak,
// on the way from one file through the hold-out or through cross-validation.
func TestNoModelPredictsNoise(t *testing.T) {
	split := must(generated(400, func(_, _ int, random *rand.Rand) float64 { return random.NormFloat64() }).HoldOut(0.2, 1))
	grid := Grid{Folds: 2, TryNeighbors: []int{50}}
	for _, kind := range Kinds {
		if s := must(split.Run(t.Context(), kind, quick(Log), nil)); s.RMSE < 0.99*s.MeanRMSE {
			t.Errorf("%s: RMSE %.3f, against %.3f for the mean", kind, s.RMSE, s.MeanRMSE)
		}
	}
	if got := must(split.Search(t.Context(), KNNPearson, quick(Log), grid, nil))[0].RMSE; got < 0.97 {
		t.Errorf("cross-validated RMSE %.3f on noise of 1", got)
	}
}

func TestScoreOnAWorkedExample(t *testing.T) {
	train := hours(map[string]History{"ann": {"a": 120}, "bob": {"b": 120}})
	test := hours(map[string]History{"ann": {"a": 1, "b": 300}, "bob": {"a": 60, "c": 5e6}, "eve": {"a": 120}})
	train.PerHour, test.PerHour = 60, 60
	split := must(NewSplit(train, test))
	s := must(split.Run(t.Context(), SVD, quick(None), nil)) // predicts 120 minutes, and misses by 180, 60 and 0
	got := []float64{s.RMSE, s.MAE, *s.RMSEHours, *s.MAEHours, float64(s.Fallbacks), float64(split.Repeated)}
	want := []float64{math.Sqrt(12000), 80, math.Sqrt(12000) / 60, 80.0 / 60, 1, 1}
	if !slices.EqualFunc(got, want, func(a, b float64) bool { return near(a, b, 1e-9) }) {
		t.Errorf("got %v, want %v", got, want)
	}
	if _, err := NewSplit(train, train); err == nil {
		t.Error("tested on the training pairs")
	}
}

func TestSearchFindsTheBetterSettings(t *testing.T) {
	split := must(planted(200).HoldOut(0.1, 1))
	grid := Grid{Folds: 3, TryNeighbors: []int{1, 20}, TryFactors: []int{2, 4}, TryRegularization: []float64{5, 0.02}}
	search := func(kind string) []Point { return must(split.Search(t.Context(), kind, quick(Log), grid, nil)) }
	if points := search(SVD); len(points) != 4 || Best(points).Options.Regularization != 0.02 {
		t.Errorf("got %+v", points)
	}
	if points := search(KNNCosine); Best(points).Options.Neighbors != 20 {
		t.Errorf("got %+v", points)
	}
	if points := search(Biases); points != nil {
		t.Errorf("biases have nothing to vary, and got %+v", points)
	}
}

// Z-scores of the whole data sum to zero, which would predict even noise.
func TestCalibrationDoesNotReadTestRowsOffTheScale(t *testing.T) {
	noise := generated(3000, func(_, _ int, random *rand.Rand) float64 { return random.NormFloat64() })
	short, _ := noise.Dataset.HoldOut(0.7, 2)
	split := must(noise.with(short).HoldOut(0.1, 1))
	split.ScaleWhole(ZScore)
	o := Defaults()
	o.Factors = 4
	if s := must(split.Run(t.Context(), NeighborSVD, o, nil)); s.RMSE < 0.98*s.MeanRMSE {
		t.Errorf("RMSE %.3f, against %.3f for the mean", s.RMSE, s.MeanRMSE)
	}
}
