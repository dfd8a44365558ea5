package experiment

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"foldin/internal/edition"
	"foldin/internal/player"
)

const day = 86_400_000

var (
	twoArms = &edition.Experiment{Name: "x", Started: 1, Arms: []edition.Arm{{Name: "a"}, {Name: "b"}}}
	later   = time.UnixMilli(10 * day)
)

func report(t *testing.T, a, b []player.ExperimentPlay) *Report {
	t.Helper()
	r, err := summarize(twoArms, [][]player.ExperimentPlay{a, b}, later, Options{})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func significant(r *Report) bool {
	return slices.ContainsFunc(Metrics, func(m Metric) bool { return m.Of(&r.Arms[1]).Significant })
}

func TestWorkedExample(t *testing.T) {
	a := report(t, []player.ExperimentPlay{
		{FirstPlays: 4, Hits: 1, Millis: 60_000, First: day, Last: 2 * day},
		{FirstPlays: 1, Hits: 1, Millis: 120_000, First: day, Last: day + 5},
		{Millis: 360_000, First: 10*day - 5, Last: 10*day - 1}, // too new to have returned
	}, nil).Arms[0]
	if a.Players != 3 || a.HitRate.Players != 2 || a.HitRate.Estimate.Value != 0.4 || a.ReturnRate.Players != 2 || a.ReturnRate.Estimate.Value != 0.5 {
		t.Errorf("got %+v, with %+v and %+v", a, a.HitRate.Estimate, a.ReturnRate.Estimate)
	}
	// 1, 2 and 6 minutes have mean 3 and variance 7, and t is 4.3027 at two degrees of freedom.
	if got := *a.Minutes.Estimate; got.Value != 3 || got.Low != 0 || math.Abs(got.High-(3+4.3027*math.Sqrt(7.0/3))) > 1e-3 {
		t.Errorf("the minutes are %+v", got)
	}
}

func TestLittleDataDecidesNothing(t *testing.T) {
	none, all := player.ExperimentPlay{FirstPlays: 1, First: 1, Last: 1}, player.ExperimentPlay{FirstPlays: 1, Hits: 1, First: 1, Last: 1}
	for _, n := range []int{0, 1, 2, LeastPlayers - 1} {
		r := report(t, slices.Repeat([]player.ExperimentPlay{none}, 500), slices.Repeat([]player.ExperimentPlay{all}, n))
		if significant(r) || len(r.Findings) != 1 || !strings.Contains(r.Findings[0], "not yet significant") {
			t.Errorf("%d players: %q", n, r.Findings)
		}
	}
	same := slices.Repeat([]player.ExperimentPlay{none}, 40)
	if m := report(t, same, same).Arms[1].HitRate; m.Estimate.High < 0.02 || m.Difference.High < 0.02 || m.Significant {
		t.Errorf("no hits among 40 players gave %+v and %+v", m.Estimate, m.Difference)
	}
}

// population draws players who differ a great deal: in play time, in their
// number of first plays, and in their own hit rate, which is 0.3 on average.
func population(r *rand.Rand, n int) []player.ExperimentPlay {
	trials := make([]player.ExperimentPlay, n)
	for i := range trials {
		t := player.ExperimentPlay{First: day, Last: day, FirstPlays: int64(8 * r.ExpFloat64()), Millis: int64(60_000 * math.Exp(2+1.5*r.NormFloat64()))}
		rate := []float64{0.05, 0.05, 0.8}[r.IntN(3)]
		for range t.FirstPlays {
			if r.Float64() < rate {
				t.Hits++
			}
		}
		if r.Float64() < 0.4 {
			t.Last += day
		}
		trials[i] = t
	}
	return trials
}

func TestIntervalsCoverTheTruth(t *testing.T) {
	const runs = 1000
	r := rand.New(rand.NewPCG(1, 1))
	var hits, returns int
	for range runs {
		a := report(t, population(r, 300), nil).Arms[0]
		if e := a.HitRate.Estimate; e.Low <= 0.3 && 0.3 <= e.High {
			hits++
		}
		if e := a.ReturnRate.Estimate; e.Low <= 0.4 && 0.4 <= e.High {
			returns++
		}
	}
	t.Logf("of %d intervals, %d held the hit rate and %d the return rate", runs, hits, returns)
	if min(hits, returns) < 925 || max(hits, returns) > 975 {
		t.Error("want about 95%")
	}
}

func TestWatchingIdenticalArmsSeldomFindsADifference(t *testing.T) {
	const runs, looks = 100, 20
	r := rand.New(rand.NewPCG(2, 2))
	for _, step := range [][2]int{{50, 50}, {10, 90}} {
		alarms := 0
		for range runs {
			a, b := population(r, looks*step[0]), population(r, looks*step[1])
			for look := 1; look <= looks; look++ {
				if significant(report(t, a[:look*step[0]], b[:look*step[1]])) {
					alarms++
					break
				}
			}
		}
		t.Logf("split %v: %d of %d experiments had a finding at any of %d looks", step, alarms, runs, looks)
		if alarms > runs*alpha {
			t.Error("want 5% at most")
		}
	}
}

func TestAnyTwoArmsCanBeCompared(t *testing.T) {
	x := &edition.Experiment{Name: "x", Started: 1, Arms: []edition.Arm{{Name: "a"}, {Name: "b"}, {Name: "c"}}}
	arm := func(hits int64) []player.ExperimentPlay {
		return slices.Repeat([]player.ExperimentPlay{{FirstPlays: 10, Hits: hits, First: 1, Last: 1}}, 500)
	}
	first, err := summarize(x, [][]player.ExperimentPlay{arm(1), arm(5), arm(3)}, later, Options{})
	if err != nil {
		t.Fatal(err)
	}
	r, err := first.Against("b")
	if err != nil || r.Arms[1].HitRate.Difference != nil || !slices.Contains(r.Findings, "c against b: hit rate is lower by 20.0 points, which is significant.") {
		t.Errorf("got %+v and %v", r, err)
	}
	if first.Baseline != "a" || first.Arms[0].HitRate.Difference != nil || first.Arms[1].HitRate.Difference == nil {
		t.Errorf("the shared report has become %+v", first)
	}
	if _, err := first.Against("d"); err == nil {
		t.Error("an arm that does not exist is a baseline")
	}
}

func TestRowsCountHitsForEachImpression(t *testing.T) {
	counts := rowCounts{}
	counts.add([]player.RowPlay{{Name: "new", Impressions: 4, Hits: 1}, {Name: "for_you", Impressions: 6, Hits: 3}})
	counts.add([]player.RowPlay{{Name: "for_you", Impressions: 4}, {Name: "before", Hits: 1}})
	rows := counts.rows()
	if len(rows) != 2 || rows[0].Name != "for_you" || rows[0].Players != 2 || rows[0].HitRate.Value != 0.3 || rows[1].Hits != 1 || rows[1].HitRate != nil {
		t.Errorf("got %+v", rows)
	}
}
