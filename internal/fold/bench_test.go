package fold_test

import (
	"fmt"
	"testing"
	"time"

	"foldin/internal/fold"
	"foldin/internal/learn"
	"foldin/internal/model"
	"foldin/internal/plays"
	"foldin/internal/sim"
)

func BenchmarkRank(b *testing.B) {
	for _, games := range []int{333, 5000, 50_000} {
		for _, kind := range []string{model.KindALS, model.KindBlend, model.KindBPR} {
			b.Run(fmt.Sprint(kind, "/", games), func(b *testing.B) {
				platform := sim.New(sim.Config{Players: 20_000, Games: games})
				s := model.Defaults(kind)
				s.Factors, s.Iterations = 60, 5
				ranker := fold.New(timeless(fit(b, platform.Dataset(), s))).Ranker()
				histories := historiesOf(platform)
				for i := 0; b.Loop(); i++ {
					ranker.Rank(histories[i%len(histories)], fold.Query{})
				}
			})
		}
	}
}

// BenchmarkRankInTime ranks by a retrain's model, from histories with their visits.
func BenchmarkRankInTime(b *testing.B) {
	for _, shape := range [][2]int{{333, 16}, {333, 60}, {5000, 16}, {5000, 60}} {
		games, factors := shape[0], shape[1]
		b.Run(fmt.Sprint(games, "/factors=", factors), func(b *testing.B) {
			platform := sim.New(sim.Config{Players: 10_000, Games: games})
			o := learn.Options{Budget: time.Nanosecond,
				Factors: &factors}
			m, err := learn.Retrain(b.Context(), platform.Dataset(), nil, o, nil)
			if err != nil {
				b.Fatal(err)
			}
			ranker, histories := fold.New(m).Ranker(), historiesOf(platform)
			var visits []plays.Visits
			for past := range platform.Pasts() {
				visits = append(visits, past.Tail())
			}
			for _, played := range []bool{false, true} {
				b.Run(fmt.Sprint("played=", played), func(b *testing.B) {
					for i := 0; b.Loop(); i++ {
						ranker.Rank(histories[i%len(histories)], fold.Query{IncludePlayed: played}, visits[i%len(histories)]...)
					}
				})
			}
		})
	}
}

// BenchmarkFusedTerms shows what summing the usual terms in one pass saves.
func BenchmarkFusedTerms(b *testing.B) {
	defer fold.SetFuseTerms(true)
	for _, games := range []int{333, 5000} {
		platform := sim.New(sim.Config{Players: 20_000, Games: games})
		s := model.Defaults(model.KindBlend)
		s.Factors, s.Iterations = 60, 5
		ranker, histories := fold.New(timeless(fit(b, platform.Dataset(), s))).Ranker(), historiesOf(platform)
		for _, fuse := range []bool{true, false} {
			b.Run(fmt.Sprint(games, "/fused=", fuse), func(b *testing.B) {
				fold.SetFuseTerms(fuse)
				for i := 0; b.Loop(); i++ {
					ranker.Rank(histories[i%len(histories)], fold.Query{})
				}
			})
		}
	}
}

func fit(tb testing.TB, d *plays.Dataset, s model.Settings) *model.Model {
	tb.Helper()
	m, err := model.Fit(tb.Context(), d, s, nil)
	if err != nil {
		tb.Fatal(err)
	}
	return m
}

func timeless(m *model.Model) *model.Model {
	m.Sequence = nil
	return m
}

func historiesOf(p *sim.Platform) (all []plays.History) {
	for _, h := range p.Histories() {
		all = append(all, append(plays.History(nil), h...))
	}
	return all
}
