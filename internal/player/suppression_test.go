package player

import (
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// However often and in whatever order decisions arrive, the suppressions that hold
// are those that no later restoring names.
func TestDecisionsMergeInAnyOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var made []Event
		want := map[string]int64{}
		for at := range int64(rapid.IntRange(1, 10).Draw(t, "decisions")) {
			switch reason := rapid.SampledFrom([]string{"a", "b", EveryReason}).Draw(t, "reason"); {
			case reason == EveryReason:
				made = append(made, Restore{reason, at + 1})
				clear(want)
			case rapid.Bool().Draw(t, "restore"):
				made = append(made, Restore{reason, at + 1})
				delete(want, reason)
			default:
				until := rapid.Int64Range(100, 103).Draw(t, "until")
				made, want[reason] = append(made, Suppress{Suppression: Suppression{reason, until, at + 1}}), max(want[reason], until)
			}
		}
		var r Record
		for _, e := range rapid.Permutation(slices.Concat(made, made)).Draw(t, "order") {
			Apply(&r, e, 50)
			if err := r.Decode(r.Append(nil, 1, nil), nil); err != nil {
				t.Fatal(err)
			}
		}
		got := map[string]int64{}
		for _, s := range r.Suppressions(50) {
			got[s.Reason] = s.Until
		}
		if !reflect.DeepEqual(got, want) || r.Suppressed(50) != (len(want) > 0) {
			t.Fatalf("%+v leave %v, want %v", made, got, want)
		}
	})
}

func TestRestoreWithNoReasonNeverGuesses(t *testing.T) {
	coolOff, exclusion := Suppress{Until: 20, At: 1}, Suppress{Until: Forever, At: 2}
	for name, c := range map[string]struct {
		before     []Event
		at         int64
		want       Outcome
		suppressed bool
	}{
		"one":                                {[]Event{exclusion}, 10, Applied, false},
		"none":                               {nil, 10, Unchanged, false},
		"two":                                {[]Event{coolOff, exclusion}, 10, Ambiguous, true},
		"two, of which one had ended":        {[]Event{coolOff, exclusion}, 30, Applied, false},
		"two, of which one was lifted later": {[]Event{coolOff, exclusion, Restore{CoolOff, 15}}, 10, Ambiguous, true},
		"one that was decided later":         {[]Event{exclusion}, 1, Unchanged, true},
	} {
		var r Record
		for _, e := range c.before {
			Apply(&r, e, 100)
		}
		if got := Apply(&r, Restore{At: c.at}, 100).Outcome; got != c.want || r.Suppressed(100) != c.suppressed {
			t.Errorf("%s: got the outcome %d and %+v", name, got, r.Protection)
		}
	}
}

func TestSuppressionInOrderHoldsDespiteASlowClock(t *testing.T) {
	var r Record
	Apply(&r, Restore{Exclusion, 10}, 10)
	if Apply(&r, Suppress{Suppression{Until: Forever, At: 9}, true}, 11); !r.Suppressed(11) {
		t.Errorf("got %+v", r.Protection)
	}
}

func TestErasureAppliedAgainLeavesLaterPlay(t *testing.T) {
	const at = 1_800_000_000_000
	var r Record
	Apply(&r, Erase{at}, at)
	Apply(&r, &Round{Game: "keno", Rounds: 1, Stamp: at + 5}, at+5)
	if got := Apply(&r, Erase{at}, at+9).Outcome; got != Unchanged || len(r.History(nil)) != 1 {
		t.Errorf("got the outcome %d and the history %v", got, r.History(nil))
	}
}

func TestErasureForIdlenessSparesAPlayerWhoHasComeBack(t *testing.T) {
	const since, now = 5_000_000, 9_000_000
	played := func(at int64) Event {
		return &Round{Game: "g", Time: at, Rounds: 1, Untimed: 1, Stamp: now}
	}
	for name, c := range map[string]struct {
		then   Event
		rounds int64
	}{
		"idle":      {played(since - 1000), 0},
		"played":    {played(since + 1000), 2},
		"logged in": {SetMarket{Market: "US-NJ", At: since + 1000}, 1},
	} {
		var r Record
		for _, e := range []Event{played(1000), c.then, EraseIdle{Since: since}} {
			Apply(&r, e, now)
		}
		var rounds int64
		for _, p := range r.History(nil) {
			rounds += p.Rounds
		}
		if rounds != c.rounds {
			t.Errorf("%s: %d rounds are left, want %d", name, rounds, c.rounds)
		}
	}
}
