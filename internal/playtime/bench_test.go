package playtime

import (
	"testing"

	"foldin/internal/sim"
)

// BenchmarkFitAndPredict runs each model on a hold-out of about the Steam data's size.
func BenchmarkFitAndPredict(b *testing.B) {
	platform := sim.New(sim.Config{Players: 11_350, Games: 3600, Pairs: 70_000, Seed: 1})
	split := must(InSeconds(platform.Dataset()).HoldOut(0.1, 1))
	for _, kind := range Kinds {
		b.Run(kind, func(b *testing.B) {
			var s Score
			for b.Loop() {
				s = must(split.Run(b.Context(), kind, Defaults(), nil))
			}
			b.ReportMetric(s.RMSE, "rmse")
		})
	}
}
