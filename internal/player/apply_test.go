package player

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestNeitherOrderNorStoringChangesARecord(t *testing.T) {
	const now = 1_800_000_000_000
	for seed := range uint64(50) {
		random := rand.New(rand.NewPCG(seed, 1))
		log := make([]Round, 1+random.IntN(200))
		for i := range log {
			log[i] = Round{Stamp: now,
				Player: "p", Game: fmt.Sprint("g", random.IntN(30)), Market: fmt.Sprint("M", random.IntN(3)), Voided: random.IntN(6) == 0,
				Rounds: 1, Millis: 1 + random.Int64N(90_000), Time: now - 1000*random.Int64N(900_000) - int64(i)}
		}
		var want, got Record
		for _, round := range log {
			Apply(&want, &round, now)
		}
		random.Shuffle(len(log), func(i, j int) { log[i], log[j] = log[j], log[i] })
		for _, round := range log {
			if Apply(&got, &round, now); random.IntN(3) == 0 {
				if err := got.Decode(got.Append(nil, 1, nil), nil); err != nil {
					t.Fatal(err)
				}
			}
		}
		if !slices.Equal(got.Streamed, want.Streamed) || !slices.Equal(got.Visits, want.Visits) || got.Market != want.Market {
			t.Fatalf("seed %d: in order the record is\n%+v\nand shuffled\n%+v", seed, want, got)
		}
	}
}
