package fold_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"foldin/internal/fold"
	"foldin/internal/model"
	"foldin/internal/network"
	"foldin/internal/plays"
	"foldin/internal/trend"
)

// eachModelInTime is eachModel for the models that rank in time, with hidden units of random weights.
func eachModelInTime(t *testing.T, test func(t *testing.T, m *model.Model)) {
	eachModelOf(t, model.KindNames(model.Kind.KnowsTime), func(t *testing.T, m *model.Model) {
		const units = 6
		random, stage := rand.New(rand.NewPCG(4, 4)), model.DefaultStage()
		normal := func(n int) (values []float32) {
			for range n {
				values = append(values, float32(random.NormFloat64())/3)
			}
			return values
		}
		n := &stage.Network
		n.Hidden, n.Bias, n.Output = normal(units*int(model.Features)), normal(units), normal(units)
		test(t, m.WithStages(model.Stages{New: stage, Any: stage}))
	})
}

// drawPlay returns a history of a few games with its visits, and a query. One visit is to a game whose rounds were voided.
func drawPlay(t *rapid.T, m *model.Model) (h plays.History, visits plays.Visits, q fold.Query) {
	games := rapid.SliceOfN(rapid.SampledFrom(m.Games), 1, 20).Draw(t, "games")
	random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
	for range rapid.IntRange(1, 70).Draw(t, "rounds") {
		p := play(games[random.IntN(len(games))], float32(1+random.IntN(5000)))
		p.First = 1_700_000_000 + 3000*random.Int64N(100)
		p.Last = p.First
		h, visits = h.Add(p), visits.Add(plays.Visit{Game: p.Game, At: p.Last})
	}
	visits = visits.Add(plays.Visit{Game: m.Games[5], At: 1_700_100_000})
	return h, visits, fold.Query{IncludePlayed: rapid.Bool().Draw(t, "include played")}
}

func TestListsInTimeAreWholeOrderedAndRepeatable(t *testing.T) {
	eachModelInTime(t, func(t *testing.T, m *model.Model) {
		loaded, err := model.Decode(m.Encode())
		if err != nil {
			t.Fatal(err)
		}
		used, other := fold.New(m).Ranker(), fold.New(loaded)
		rapid.Check(t, func(t *rapid.T) {
			h, visits, q := drawPlay(t, m)
			outOf12 := rapid.SampledFrom([]int32{12, 9, 1, 0}).Draw(t, "eligible games out of 12")
			allow := func(g int32) bool { return g%12 < outOf12 }
			var want []int32
			for g, id := range m.Games {
				if _, played := h.Find(id); allow(int32(g)) && (q.IncludePlayed || !played) {
					want = append(want, int32(g))
				}
			}
			q.Size, q.Eligible = len(m.Games), used.Eligible(allow)
			all := clone(used.Rank(h, q, visits...))
			if !slices.Equal(slices.Sorted(slices.Values(all.Games)), want) {
				t.Fatalf("got %v, want each of %v once", all.Games, want)
			}
			if slices.Reverse(all.Scores); !slices.IsSorted(all.Scores) {
				t.Fatalf("the scores are out of order: %v", all.Scores)
			}
			q.Size, q.Eligible = rapid.SampledFrom([]int{1, 20, 70}).Draw(t, "size"), other.Eligible(allow)
			if short := other.Ranker().Rank(h, q, visits...).Games; !slices.Equal(short, all.Games[:min(q.Size, len(want))]) {
				t.Fatalf("a stored model's short list is %v, and the long one %v", short, all.Games)
			}
			list := clone(used.Rank(h, fold.Query{Size: 70}, visits...))
			scores := used.TimelineScores(used.Timeline(h, visits...))
			for i, g := range list.Games {
				if !near(scores[g], list.Scores[i]) {
					t.Fatalf("place %d scores %g in a list, and %g in an evaluation", i, list.Scores[i], scores[g])
				}
			}
		})
	})
}

// Popularity is whatever the other reasons leave, so their sum alone would prove nothing.
// It must be what the network gives with no trend and nothing of the player's own games.
func TestReasonsInTimeAccountForTheScore(t *testing.T) {
	eachModelInTime(t, func(t *testing.T, m *model.Model) {
		ranker, other := fold.New(m).Ranker(), fold.New(m).Ranker()
		n := &m.Sequence.Stages.New.Network
		rapid.Check(t, func(t *rapid.T) {
			h, visits, q := drawPlay(t, m)
			list := ranker.Rank(h, q, visits...)
			other.Shortlist(other.Timeline(h, visits...), q)
			x := other.Features(list.Games)
			for f := range model.Feature(x.Rows) {
				if f < model.FeaturePopularity || f >= model.FeatureRecentTaste || f >= model.FeatureTrendDay && f <= model.FeatureTrendMonth {
					clear(x.Row(int(f)))
				}
			}
			want := make([]float32, x.Stride)
			new(network.Scorer).Score(want, n, x)
			for i, reasons := range ranker.Explain(h, list, visits...) {
				var sum float32
				for _, r := range reasons {
					sum += r.Score
					if _, played := h.Find(r.Game); played != (r.Term == fold.TermPlayed) || r.Term == "popularity" && !near(r.Score/20, want[i]/20) {
						t.Fatalf("place %d has the reason %+v, and a popularity of %g", i, r, want[i])
					}
				}
				if !near(sum, list.Scores[i]) {
					t.Fatalf("%v sum to %g, want %g", reasons, sum, list.Scores[i])
				}
			}
		})
	})
}

func TestRankingInTimeAllocatesNothing(t *testing.T) {
	eachModelInTime(t, func(t *testing.T, m *model.Model) {
		ranker := fold.New(m).Ranker()
		var h plays.History
		var visits plays.Visits
		for i, id := range m.Games[len(m.Games)-50:] {
			p := play(id, 600)
			p.Last = int64(1 + i)
			h, visits = h.Add(p), visits.Add(plays.Visit{Game: id, At: p.Last})
		}
		if n := testing.AllocsPerRun(5, func() {
			ranker.Rank(h, fold.Query{}, visits...)
			ranker.Rank(h[:9], fold.Query{IncludePlayed: true}, visits...)
		}); n > 0 {
			t.Errorf("%g allocations", n)
		}
	})
}

// The counts of an old history have decayed to nothing by the time of the first live play.
func TestAfterALongPauseTrendsAreThePopularity(t *testing.T) {
	eachModelInTime(t, func(t *testing.T, m *model.Model) {
		var counts trend.Counts
		counts.Merge(m.Sequence.Trends)
		at, everybody := counts.At()+5*365*24*3600, 0.0
		counts.Add(m.Games[0], at)
		for _, share := range m.Share {
			everybody += float64(share)
		}
		engine := fold.New(m)
		ranker := engine.Ranker()
		h := plays.History{{Game: m.Games[0], Rounds: 30, Millis: 600_000, First: at, Last: at}}
		games := ranker.Shortlist(ranker.Timeline(h), fold.Query{Trends: engine.LiveTrends(&counts)})
		games = append(slices.Clone(games[1:]), 0)
		for i, got := range ranker.Features(games).Row(int(model.FeatureTrendWeek))[:len(games)] {
			want, leeway := math.Log1p(1000*float64(m.Share[games[i]])/everybody), 0.2
			if games[i] == 0 { // its one play counts, but does not make it all the rage
				leeway = 1.5
			}
			if math.Abs(float64(got)-want) > leeway {
				t.Fatalf("game %s has the trend %v, want %v", m.Games[games[i]], got, want)
			}
		}
	})
}
