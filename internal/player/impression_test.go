package player_test

import (
	"fmt"
	"testing"

	"foldin/internal/player"
)

const shownAt = 1_800_000_000_000

func show(r *player.Record, at int64, row string, games ...string) player.Outcome {
	return player.Apply(r, &player.Impression{Shown: games, Row: row, At: at}, at).Outcome
}

func TestImpressionsAreBoundedAndStored(t *testing.T) {
	r, largest := new(player.Record), 0
	for i := range int64(400) {
		var games []string
		for g := range int64(50) {
			games = append(games, fmt.Sprint("game ", 30*i+g))
		}
		show(r, shownAt+1000*(i/7), fmt.Sprint("row ", i), games...)
		stored := r.Append(nil, 1, nil)
		if err := r.Decode(stored, nil); err != nil {
			t.Fatal(err)
		}
		if largest = max(largest, len(stored)); i%7 == 0 && r.Impressions.Passes(player.HashOf(games[49]), 0) != 1 {
			t.Fatalf("the latest game of impression %d is forgotten", i)
		}
	}
	if r.Impressions.Len() != player.MostShownGames || largest > 3000 {
		t.Errorf("it remembers %d games, in up to %d bytes", r.Impressions.Len(), largest)
	}
}

func TestPassesFadeAndPlayClearsThem(t *testing.T) {
	const day = 24 * 3600 * 1000
	r := new(player.Record)
	passes := func(at int64) float32 { return r.Impressions.Passes(player.HashOf("keno"), at/1000) }
	for range 4 {
		show(r, shownAt, "", "keno", "keno")
	}
	if show(r, shownAt-day, "", "keno"); passes(shownAt) != 4 || passes(shownAt+6*day) != 1 {
		t.Errorf("four impressions and one that is read again are %v passes, and %v six days on", passes(shownAt), passes(shownAt+6*day))
	}
	for at, want := range map[int64]bool{shownAt + day - 1000: true, shownAt + day: false} {
		if row, shown := r.Impressions.ShownIn("keno", at/1000); shown != want || shown && row != player.PlainList {
			t.Errorf("%d ms on, a play counts for %q: %v", at-shownAt, row, shown)
		}
	}
	player.Apply(r, &player.Round{Game: "keno", Rounds: 1, Stamp: shownAt + 5000}, shownAt+5000)
	if show(r, shownAt+9000, "", "keno"); passes(shownAt+9000) != 1 {
		t.Errorf("after a round, it has %v passes", passes(shownAt+9000))
	}
}

func TestImpressionsGoWithThePlayer(t *testing.T) {
	r := new(player.Record)
	show(r, shownAt, "home", "keno")
	if player.Apply(r, player.EraseIdle{Since: shownAt - 1000}, shownAt); r.Impressions.Len() != 1 {
		t.Error("a player who has just looked at the lobby is idle")
	}
	player.Apply(r, player.Erase{}, shownAt+1000)
	if outcome := show(r, shownAt+500, "home", "keno"); outcome != player.Erased || r.Impressions.Len() > 0 || r.Impressions.Last() != 0 {
		t.Errorf("after an erasure, a late impression is %v, and %+v is left", outcome, r.Impressions)
	}
	player.Apply(r, player.Suppress{Until: player.Forever, At: shownAt + 2000}, shownAt+2000)
	if show(r, shownAt+3000, "home", "keno"); r.Impressions.Len() > 0 {
		t.Error("a suppressed player's impression is kept")
	}
}

func TestAVoidTakesBackItsRowsHit(t *testing.T) {
	const experiment = shownAt - 1000
	r := new(player.Record)
	apply := func(e player.Event) {
		player.Apply(r, e, shownAt+9000)
		if err := r.Decode(r.Append(nil, 1, nil), nil); err != nil {
			t.Fatal(err)
		}
	}
	play := func() {
		apply(&player.Round{Game: "keno", Rounds: 1, Stamp: shownAt + 5000})
		apply(&player.Measurement{FirstPlay: &player.FirstPlay{Game: "keno", Listed: true}, Row: "new", Experiment: experiment, At: shownAt + 5000})
	}
	void := func() { apply(&player.Round{Game: "keno", Rounds: 1, Voided: true, Stamp: shownAt + 6000}) }
	apply(&player.Impression{Shown: []string{"craps"}, Row: "home", At: shownAt, Experiment: experiment})
	apply(&player.Impression{Shown: []string{"keno"}, Row: "new", At: shownAt, Experiment: experiment})
	for i, step := range []func(){play, void, play} {
		step()
		if want, rows := int64(1-i%2), r.Impressions.RowsIn(experiment); rows[0].Hits != 0 || rows[1].Hits != want || r.Experiment.Hits != want {
			t.Errorf("after step %d, the rows are %+v and the experiment has %d hits, want %d", i, rows, r.Experiment.Hits, want)
		}
	}
}
