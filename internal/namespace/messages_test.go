package namespace_test

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"foldin/internal/events"
	"foldin/internal/namespace"
	"foldin/internal/plays"
)

// The rounds are made by reflection, so a field that is added to them must be packed too.
func TestMessagesKeepEveryField(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rounds := rapid.SliceOf(rapid.Make[events.Round]()).Draw(t, "rounds")
		rounds = append(append(rounds, rounds...), events.Round{Player: strings.Repeat("p", plays.MaxIDBytes), ID: strings.Repeat("r", plays.MaxIDBytes)})
		var messages namespace.Messages
		for i := range rounds {
			messages.Add(&rounds[i], int64(i), int64(2*i))
		}
		all, stamps := messages.All(), slices.Collect(messages.Stamps())
		for i, want := range rounds {
			if got := all[i]; stamps[i] != int64(i) || got.Round.Round != want || got.Stamp != int64(i) || got.Offset != int64(2*i) {
				t.Fatalf("got %+v, want %+v", got, want)
			}
		}
	})
}
