package fold_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"foldin/internal/fold"
	"foldin/internal/learn"
	"foldin/internal/model"
	"foldin/internal/plays"
	"foldin/internal/sim"
)

var kinds = model.KindNames(nil)

// eachModel runs a test on every kind of model, on a small catalogue and a large
// one, with new games of every sort.
func eachModel(t *testing.T, test func(t *testing.T, m *model.Model)) { eachModelOf(t, kinds, test) }

func eachModelOf(t *testing.T, kinds []string, test func(t *testing.T, m *model.Model)) {
	for _, games := range []int{60, 1100} {
		platform := sim.New(sim.Config{Players: 1000, Games: games, Pairs: 1000 * (8 + games/40)})
		d, c := platform.Dataset(), platform.Catalogue()
		c["released"] = plays.Game{Category: c[d.Games[1]].Category, Released: time.Now().Unix()}
		c["unplayed"] = plays.Game{}
		players := map[string][]plays.History{"played": historiesOf(platform)[:10]}
		for _, kind := range kinds {
			t.Run(fmt.Sprint(kind, games), func(t *testing.T) {
				s := model.Defaults(kind)
				s.Factors, s.Iterations = 12, 3
				test(t, learn.NewGames(fit(t, d, s), c, players, time.Now().Unix()))
			})
		}
	}
}

func play(game string, seconds float32) plays.Play {
	return plays.Play{Game: game, Rounds: 1, Millis: int64(seconds) * 1000}
}

// drawHistory returns a history in random order, and the same as a row.
func drawHistory(t *rapid.T, m *model.Model) (h plays.History, row []int32, seconds []float32) {
	random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
	row, seconds = randomRow(random, len(m.Games), rapid.IntRange(0, len(m.Games)).Draw(t, "games"))
	for i, g := range row {
		seconds[i] = float32(int(seconds[i]) + 1)
		h = append(h, play(m.Games[g], seconds[i]))
	}
	return append(h, play("unknown", 5)), row, seconds
}

func clone(l fold.List) fold.List {
	return fold.List{Games: slices.Clone(l.Games), Scores: slices.Clone(l.Scores), Personal: l.Personal}
}

func near(a, b float32) bool { return math.Abs(float64(a-b)) <= 2e-4*(1+math.Abs(float64(b))) }

func TestListsAreTheBestEligibleGames(t *testing.T) {
	eachModel(t, func(t *testing.T, m *model.Model) {
		ranker := fold.New(m).Ranker()
		rapid.Check(t, func(t *rapid.T) {
			h, row, seconds := drawHistory(t, m)
			include := rapid.Bool().Draw(t, "include played")
			q := fold.Query{
				Size: rapid.SampledFrom([]int{0, 1, 20, 600, math.MaxInt}).Draw(t, "size"), Popular: rapid.IntRange(0, 4).Draw(t, "popular") == 4,
				IncludePlayed: include,
				Exclude:       append(rapid.SliceOfN(rapid.SampledFrom(m.Games), 0, 5).Draw(t, "exclude"), "unknown"),
			}
			outOf12 := rapid.SampledFrom([]int32{12, 12, 9, 1, 0}).Draw(t, "eligible games out of 12")
			allow := func(g int32) bool { return g%12 < outOf12 }
			if outOf12 < 12 {
				q.Eligible = ranker.Eligible(allow)
			}
			scores := m.Share
			if !q.Popular {
				scores = slices.Clone(ranker.Scores(row, seconds))
			}
			eligible := map[int32]bool{}
			var best []float32
			for g, id := range m.Games {
				if allow(int32(g)) && !slices.Contains(q.Exclude, id) && (include || !slices.Contains(row, int32(g))) {
					eligible[int32(g)], best = true, append(best, scores[g])
				}
			}
			slices.Sort(best)
			slices.Reverse(best)

			list := ranker.Rank(h, q)
			if want := min(cmp.Or(q.Size, fold.DefaultSize), len(best)); len(list.Games) != want {
				t.Fatalf("got %d games, want %d", len(list.Games), want)
			}
			for i, g := range list.Games {
				if !eligible[g] || !near(list.Scores[i], best[i]) || !near(scores[g], best[i]) {
					t.Fatalf("place %d has %s (eligible: %t) at %g, want %g", i, m.Games[g], eligible[g], list.Scores[i], best[i])
				}
				delete(eligible, g)
			}
		})
	})
}

func TestListsIgnoreOrderEarlierCallsAndStorage(t *testing.T) {
	eachModel(t, func(t *testing.T, m *model.Model) {
		loaded, err := model.Decode(m.Encode())
		if err != nil {
			t.Fatal(err)
		}
		used, other := fold.New(m).Ranker(), fold.New(loaded)
		rapid.Check(t, func(t *rapid.T) {
			h, _, _ := drawHistory(t, m)
			used.Similar(m.Games[0], fold.Query{})
			got := clone(used.Rank(h, fold.Query{}))
			slices.SortFunc(h, func(a, b plays.Play) int { return strings.Compare(a.Game, b.Game) })
			if want := other.Ranker().Rank(h, fold.Query{}); !slices.Equal(got.Games, want.Games) || !slices.Equal(got.Scores, want.Scores) {
				t.Fatalf("got %v, want %v", got, want)
			}
		})
	})
}

func TestReasonsSumToTheServedScore(t *testing.T) {
	eachModel(t, func(t *testing.T, m *model.Model) {
		ranker := fold.New(m).Ranker()
		rapid.Check(t, func(t *rapid.T) {
			h, _, _ := drawHistory(t, m)
			h = h[:min(len(h), 40)]
			list := ranker.Rank(h, fold.Query{Size: 58})
			for i, reasons := range ranker.Explain(h, list) {
				var sum float32
				for _, r := range reasons {
					sum += r.Score
					var parts float32
					for _, part := range r.Parts {
						parts += part
					}
					if r.Term == fold.TermPlayed && !near(parts, r.Score) {
						t.Fatalf("the parts of %+v sum to %g", r, parts)
					}
					played := slices.ContainsFunc(h, func(p plays.Play) bool { return p.Game == r.Game })
					if played == (r.Term == "popularity" || r.Term == fold.TermNew) || r.Term == fold.TermNew && m.Learned(m.Games[list.Games[i]]) {
						t.Fatalf("%s has the reason %+v", m.Games[list.Games[i]], r)
					}
				}
				if !near(sum, list.Scores[i]) {
					t.Fatalf("%v sum to %g, want %g", reasons, sum, list.Scores[i])
				}
			}
		})
	})
}

func TestNothingToGoOnGivesThePopularList(t *testing.T) {
	eachModel(t, func(t *testing.T, m *model.Model) {
		ranker := fold.New(m).Ranker()
		want := clone(ranker.Rank(nil, fold.Query{Popular: true}))
		for _, h := range []plays.History{nil, {play("unknown", 60)}, {play("unplayed", 60)}, {play(m.Games[want.Games[0]], -60)}} {
			if got := ranker.Rank(h, fold.Query{}); got.Personal || !slices.Equal(got.Games, want.Games) {
				t.Errorf("%v: got %v, want %v", h, got, want)
			}
		}
		for _, game := range []string{m.Games[0], "released", "played"} {
			if got := ranker.Rank(plays.History{play(game, 60)}, fold.Query{}); got.Personal != (m.Kind != model.KindPopular) {
				t.Errorf("after %s, Personal is %t", game, got.Personal)
			}
		}
	})
}

func TestRankingAllocatesNothing(t *testing.T) {
	eachModel(t, func(t *testing.T, m *model.Model) {
		ranker := fold.New(m).Ranker()
		even := ranker.Eligible(func(g int32) bool { return g%2 == 0 })
		var h plays.History
		for _, id := range m.Games[len(m.Games)-50:] {
			h = append(h, play(id, 600))
		}
		if n := testing.AllocsPerRun(5, func() {
			for _, games := range []int{0, 1, 9, 50} {
				ranker.Rank(h[:games], fold.Query{Eligible: even})
				ranker.Rank(h[:games], fold.Query{Popular: true})
			}
		}); n > 0 {
			t.Errorf("%g allocations", n)
		}
	})
}

func TestRankersShareAnEngine(t *testing.T) {
	platform := sim.New(sim.Config{Players: 100, Games: 50})
	engine := fold.New(model.Popular(platform.Dataset()))
	even := engine.Eligible(func(g int32) bool { return g%2 == 0 })
	var all sync.WaitGroup
	for range 4 {
		all.Go(func() {
			games := engine.Ranker().Rank(nil, fold.Query{Eligible: even}).Games
			if len(games) != fold.DefaultSize || slices.ContainsFunc(games, func(g int32) bool { return g%2 != 0 }) {
				t.Errorf("got %v, want a full list of even games", games)
			}
		})
	}
	all.Wait()
}

// Two groups of players keep to ten games each, and each player misses a few.
func TestEveryKindFindsThePlantedGroups(t *testing.T) {
	random, b := rand.New(rand.NewPCG(3, 3)), plays.NewBuilder(nil, 0)
	for p := range 400 {
		var h plays.History
		for _, g := range random.Perm(10)[:6] {
			h = h.Add(play(fmt.Sprint("ab"[p%2:][:1], g), 600))
		}
		b.Add(fmt.Sprintf("%03d", p), h)
	}
	d := b.Dataset()
	for _, kind := range model.KindNames(model.Kind.Personal) {
		s := model.Defaults(kind)
		s.Factors = 2
		m := fit(t, d, s)
		ranker := fold.New(m).Ranker()
		for _, game := range []string{"a3", "b7"} {
			similar, _ := ranker.Similar(game, fold.Query{Size: 9})
			for _, g := range append(slices.Clone(similar.Games), ranker.Rank(plays.History{play(game, 600)}, fold.Query{Size: 9}).Games...) {
				if got := m.Games[g]; got[0] != game[0] || got == game {
					t.Errorf("%s offers %s after %s", kind, got, game)
				}
			}
		}
		if _, known := ranker.Similar("c1", fold.Query{}); known {
			t.Errorf("%s knows a game that does not exist", kind)
		}
	}
}
