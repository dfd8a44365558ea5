package plays

import (
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestHistoryDoesNotDependOnOrder(t *testing.T) {
	amount := rapid.Int64Range(-1e12, 1e12)
	play := rapid.Custom(func(t *rapid.T) Play {
		return Play{
			Game:  rapid.StringMatching("[a-d]").Draw(t, "game"),
			Total: Total{amount.Draw(t, "rounds"), amount.Draw(t, "untimed"), amount.Draw(t, "millis")},
			Last:  rapid.Int64Range(0, 2e9).Draw(t, "last"),
		}
	})
	rapid.Check(t, func(t *rapid.T) {
		all := rapid.SliceOf(play).Draw(t, "plays")
		sums := map[string]Play{}
		for _, p := range all {
			s := sums[p.Game]
			sums[p.Game] = Play{p.Game, Total{s.Rounds + p.Rounds, s.Untimed + p.Untimed, s.Millis + p.Millis}, 0, max(s.Last, p.Last)}
		}
		var h History
		for _, p := range rapid.Permutation(all).Draw(t, "order") {
			h = h.Add(p)
		}
		if len(h) != len(sums) {
			t.Fatalf("got %v, want %v", h, sums)
		}
		for i, p := range h {
			if at, found := h.Find(p.Game); p != sums[p.Game] || !found || at != i || i > 0 && h[i-1].Game >= p.Game {
				t.Fatalf("got %v, want %v in order", h, sums)
			}
		}
	})
}

func TestTotalsStopAtTheEndsOfTheirRange(t *testing.T) {
	got := Total{math.MaxInt64 - 1, math.MinInt64 + 1, math.MaxInt64}.Add(Total{2, -2, math.MinInt64})
	if want := (Total{math.MaxInt64, math.MinInt64, -1}); got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestSpeedAppliesToUntimedRoundsOnly(t *testing.T) {
	total := Total{Rounds: 10, Untimed: 4, Millis: 1500}
	if got := total.Seconds(30); got != 121.5 {
		t.Errorf("got %v seconds, want 121.5", got)
	}
	if got := total.Add(total.Neg()); got != (Total{}) {
		t.Errorf("a void leaves %v", got)
	}
}

func TestAVoidOfAnotherKindLeavesOtherRoundsTheirTime(t *testing.T) {
	for total, want := range map[Total]float64{
		{Rounds: 1, Untimed: -1, Millis: 60_000}:  30,  // two timed rounds, and a void with no time
		{Rounds: 1, Untimed: -1, Millis: 250_000}: 150, // which takes the speed, if there is that much
		{Rounds: 1, Untimed: 2, Millis: -900_000}: 100, // two untimed rounds, and a void with a time
	} {
		if got := total.Seconds(100); got != want {
			t.Errorf("%+v is %g s, want %g", total, got, want)
		}
	}
}

func TestMissingSpeedsFallBack(t *testing.T) {
	speed := Catalogue{
		"a": {Category: "slots", Speed: 4}, "b": {Category: "slots", Speed: 8}, "c": {Speed: 30},
		"slot": {Category: "slots"}, "dice": {Category: "dice"}, "bare": {},
	}.Speeds()
	for game, want := range map[string]float64{"a": 4, "slot": 6, "dice": 14, "bare": 14, "unknown": 14} {
		if got := speed(game); got != want {
			t.Errorf("%s: got %v, want %v", game, got, want)
		}
	}
	if got := Catalogue(nil).Speeds()("a"); got != DefaultSpeed {
		t.Errorf("got %v with no catalogue", got)
	}
}

func TestRoundsOfNoTimeCountAsPlayed(t *testing.T) {
	if got := (Total{Rounds: 200}).Seconds(3); got != 600 {
		t.Errorf("got %v seconds, want 200 rounds at the game's speed", got)
	}
}

func TestDatasetHoldsOnlyWhatWasPlayed(t *testing.T) {
	c := Catalogue{"b": {Speed: 10}, "z": {Speed: 2}}
	b := NewBuilder(c, 0)
	b.Add("p", History{{"m", Total{Millis: -1}, 0, 0}, {"z", Total{3, 3, 0}, 0, 7}})
	b.Add("q", History{{"a", Total{}, 0, 0}})
	b.Add("r", History{{"b", Total{2, 1, 500}, 0, math.MaxInt64}, {"z", Total{Millis: 1000}, 0, -1}})
	got := b.Dataset()
	want := &Dataset{
		Players: []string{"p", "r"}, Games: []string{"b", "z"}, Speeds: []float64{10, 2}, Catalogue: c,
		Start: []int{0, 1, 3}, Game: []int32{1, 0, 1}, Seconds: []float32{6, 10.5, 1}, Last: []uint32{7, math.MaxUint32, 0},
		First: []uint32{7, math.MaxUint32, 0}, VisitStart: []int{0, 0, 0},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if games, seconds := got.Row(1); !slices.Equal(games, []int32{0, 1}) || !slices.Equal(seconds, []float32{10.5, 1}) {
		t.Errorf("got the row %v, %v", games, seconds)
	}
}

func TestIDRules(t *testing.T) {
	for id, valid := range map[string]bool{
		"007": true, "a, {b} c": true, strings.Repeat(" a ", 2): true, "玩家": true, strings.Repeat("x", MaxIDBytes): true,
		"": false, "Caf\xe9": false, strings.Repeat("x", MaxIDBytes+1): false,
	} {
		if err := CheckID(id); (err == nil) != valid {
			t.Errorf("%q: got %v", id, err)
		}
	}
	got := []string{GameID("Cafe\u0301 ２"), Category(" Ｓlots\u00a0"), Market(" us-pa ")}
	if want := []string{"Café ２", "slots", "US-PA"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
