package als

import (
	"fmt"
	"testing"

	"foldin/internal/plays"
	"foldin/internal/sim"
)

func simulated(players, games, pairs int) *plays.Dataset {
	p := sim.New(sim.Config{Players: players, Games: games, Pairs: pairs, Seed: 1})
	b := plays.NewBuilder(p.Catalogue(), pairs)
	for player, history := range p.Histories() {
		b.Add(player, history)
	}
	return b.Dataset()
}

func BenchmarkIteration(b *testing.B) {
	for _, shape := range [][4]int{{105_680, 333, 3_600_000, 60}, {105_680, 333, 3_600_000, 256}, {105_680, 5000, 3_600_000, 60}, {105_680, 50_000, 3_600_000, 60}, {100, 333, 3400, 60}} {
		b.Run(fmt.Sprintf("players=%d/games=%d/factors=%d", shape[0], shape[1], shape[3]), func(b *testing.B) {
			c := Config{Regularization: 30, Confidence: logRule}
			t := newTrainer(simulated(shape[0], shape[1], shape[2]), c, shape[3])
			if err := t.start(b.Context()); err != nil {
				b.Fatal(err)
			}
			for b.Loop() {
				if err := t.iterate(b.Context(), false); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
