package eval

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"testing"

	"gonum.org/v1/gonum/integrate"
	"gonum.org/v1/gonum/stat"
	"pgregory.net/rapid"

	"foldin/internal/plays"
)

// measure gives every case the same scores.
func measure(t rapid.TB, k int, scores []float32, cases ...Case) *Result {
	t.Helper()
	s := &Split{Train: &plays.Dataset{Games: make([]string, len(scores))}, Tests: []Test{{Cases: cases}}, Games: len(scores)}
	for _, c := range cases {
		s.Games = max(s.Games, len(scores)+c.Unseen)
	}
	r, err := s.Measure(context.Background(), k, func() Scorer { return OneByOne(func(*Case) []float32 { return scores }) }, nil)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func near(a, b float64) bool { return math.Abs(a-b) < 1e-6 }

// falling ranks 12 games by number.
var falling = []float32{12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1}

func TestMetricsOfWorkedExamples(t *testing.T) {
	// At k = 4 the first list is 1, 2*, 3, 4*, and 8* comes eighth. The second is 0*, 1, 2, 3.
	first := Case{Games: []int32{0}, Hidden: []int32{2, 4, 8}}
	second := Case{Games: []int32{11}, Hidden: []int32{0}, Unseen: 5}
	gain := func(place float64) float64 { return 1 / math.Log2(place+1) }
	for name, example := range map[string]struct {
		scores []float32
		cases  []Case
		want   map[Metric]float64
	}{
		"one player": {falling, []Case{first}, map[Metric]float64{
			AUC: (7 + 6 + 3) / 24.0, Precision: 2 / 4.0, Recall: 2 / 3.0, Coverage: 4 / 12.0,
			MAP5: (1/2.0 + 2/4.0) / 3, MAP10: (1/2.0 + 2/4.0 + 3/8.0) / 3,
			NDCG:              (gain(2) + gain(4)) / (gain(1) + gain(2) + gain(3)),
			ImplicitPrecision: 2 / 3.0, ImplicitAUC: (1 + (2+3)/2.0*(9-2)) / (3 * 9),
		}},
		"games that no model knows": {falling, []Case{second}, map[Metric]float64{
			AUC: 1, Precision: 1 / 4.0, Recall: 1 / 6.0, MAP5: 1 / 5.0, MAP10: 1 / 6.0,
			NDCG: 1 / (gain(1) + gain(2) + gain(3) + gain(4)),
		}},
		"two players": {falling, []Case{first, second}, map[Metric]float64{
			Precision: 3 / 8.0, Recall: (2/3.0 + 1/6.0) / 2, ImplicitPrecision: (2 + 1) / (3 + 4.0), Coverage: 5 / 12.0,
		}},
		"equal scores":     {make([]float32, 12), []Case{first}, map[Metric]float64{AUC: 0.5, Precision: 2 / 4.0}},
		"nothing unplayed": {[]float32{1, 2}, []Case{{Games: []int32{0}, Hidden: []int32{1}}}, map[Metric]float64{AUC: 0.5, Precision: 1 / 4.0, NDCG: 1}},
	} {
		got := measure(t, 4, example.scores, example.cases...).Summary(Everyone)
		for m, want := range example.want {
			if !near(got.Metrics[m].Mean, want) {
				t.Errorf("%s: %s is %v, want %v", name, m.Name(4), got.Metrics[m].Mean, want)
			}
		}
	}
}

func TestPrecisionFallsAsListsGrowPastTheHits(t *testing.T) {
	for _, k := range []int{1, 2, 10, 1000} {
		got := measure(t, k, falling, Case{Hidden: []int32{0}}).Summary(Everyone).Metrics
		if !near(got[Precision].Mean, 1/float64(k)) || got[Recall].Mean != 1 {
			t.Errorf("at %d: precision %v and recall %v", k, got[Precision].Mean, got[Recall].Mean)
		}
	}
}

// randomCase deals games into shown, hidden and unplayed.
func randomCase(random *rand.Rand, games int) (c Case) {
	for g := range int32(games) {
		switch random.IntN(4) {
		case 0:
			c.Games = append(c.Games, g)
		case 1:
			c.Hidden = append(c.Hidden, g)
		}
	}
	if c.Light = random.IntN(4) == 0; len(c.Hidden) == 0 {
		c.Unseen = 1
	}
	return c
}

func TestAnyRankingHasFiguresInRangeAndGonumsAUC(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		scores := make([]float32, rapid.IntRange(1, 70).Draw(t, "games"))
		for g := range scores {
			scores[g] = float32(random.IntN(9) - 4)
		}
		c := randomCase(random, len(scores))
		r := measure(t, rapid.IntRange(1, 100).Draw(t, "k"), scores, c)
		for group := range Groups {
			for m, e := range r.Summary(group).Metrics {
				if !(0 <= e.Low && e.Low <= e.Mean && e.Mean <= e.High && e.High <= 1) {
					t.Fatalf("%s is %+v", Metric(m).Name(0), e)
				}
			}
		}
		var values []float64
		var hidden []bool
		for g, v := range scores {
			if !slices.Contains(c.Games, int32(g)) {
				values, hidden = append(values, float64(v)), append(hidden, slices.Contains(c.Hidden, int32(g)))
			}
		}
		if len(c.Hidden) == 0 || len(c.Hidden) == len(values) {
			return
		}
		stat.SortWeightedLabeled(values, hidden, nil)
		truePositives, falsePositives, _ := stat.ROC(nil, values, hidden, nil)
		s, want := r.Summary(Everyone), integrate.Trapezoidal(falsePositives, truePositives)
		if !near(s.Metrics[AUC].Mean, want) {
			t.Fatalf("AUC is %v, want %v", s.Metrics[AUC].Mean, want)
		}
		if area := stat.Mean(s.ROC[:], nil); math.Abs(area-want) > 0.02 {
			t.Fatalf("the curve's area is %v, want %v", area, want)
		}
	})
}

func TestTheQuarterIsMeasuredApartAndThreadsDoNotMatter(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var all, light []Case
	for range 10 * chunk {
		c := randomCase(random, len(falling))
		if all = append(all, c); c.Light {
			light = append(light, c)
		}
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	want := measure(t, 3, falling, light...).Summary(Everyone)
	runtime.GOMAXPROCS(5)
	if got := measure(t, 3, falling, all...).Summary(Light); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v\nwant %+v", got.Metrics, want.Metrics)
	}
}

func TestMeasureStopsWhenAsked(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	s := Mask(platform(20), 0.2, 1)
	if _, err := s.Measure(ctx, 10, func() Scorer { return nil }, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want cancellation", err)
	}
}

func TestIntervalsHoldTheTruthNineteenTimesInTwenty(t *testing.T) {
	const runs, truth = 2000, 0.3
	random, held := rand.New(rand.NewPCG(1, 2)), 0
	for range runs {
		var r Ratio
		for range 200 { // one player's plays are all hits or all misses
			plays := float64(1 + random.IntN(9))
			r.Add(plays*math.Floor(random.Float64()+truth), plays)
		}
		if e := r.Estimate(0, 0); e.Low <= truth && truth <= e.High {
			held++
		}
	}
	if share := float64(held) / runs; share < 0.93 || share > 0.97 {
		t.Errorf("%.3f of the intervals hold the truth", share)
	}
}

func ExampleDifference() {
	e := Difference([]float64{0.5, 0.9, 0.3, 0.6}, []float64{0.4, 0.7, 0.2, 0.4})
	fmt.Printf("%.3f, from %.3f to %.3f\n", e.Mean, e.Low, e.High)
	// Output: 0.150, from 0.058 to 0.242
}
