package eval_test

import (
	"slices"
	"testing"

	"foldin/internal/eval"
	"foldin/internal/plays"
)

func TestLastHidesTheLastNewGameAndAllAfterIt(t *testing.T) {
	l := new(eval.Log)
	for _, row := range []struct {
		player, game string
		at           int64
	}{{"ada", "a", 90_000}, {"ada", "c", 50_000}, {"ada", "a", 10_000}, {"ada", "b", 20_000}, {"bob", "c", 0}, {"bob", "a", 0}, {"cy", "c", 5}} {
		l.Add(row.player, plays.Play{Game: row.game, Rounds: 1, Millis: 1000, Last: row.at})
	}
	cases := l.Last().Tests[0].Cases
	if len(cases) != 2 {
		t.Fatalf("got %+v, want ada and bob", cases)
	}
	ada, bob := cases[0], cases[1]
	stops := []plays.Stop{plays.NewStop(0, 10_000), plays.NewStop(1, 20_000)}
	if !slices.Equal(ada.Hidden, []int32{2}) || !slices.Equal(ada.Seconds, []float32{1, 1}) || !slices.Equal(ada.Timeline.Stops, stops) {
		t.Errorf("got %+v with %+v", ada, ada.Timeline)
	}
	if !slices.Equal(bob.Hidden, []int32{0}) || !slices.Equal(bob.Games, []int32{2}) {
		t.Errorf("got %+v", bob)
	}
}
