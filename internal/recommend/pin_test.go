package recommend_test

import (
	"slices"
	"testing"

	"foldin/internal/player"
	"foldin/internal/plays"
	"foldin/internal/recommend"
	"foldin/internal/rules"
)

// regular returns a player of one game, and the first game of their list under no rules.
func regular(t *testing.T) (r *player.Record, played, best string) {
	t.Helper()
	r, played = new(player.Record), models()[3].Games[0]
	player.Apply(r, &player.Round{Game: played, Rounds: 5, Millis: 300_000, Time: now - day, Stamp: now - day}, now)
	return r, played, recommend.List(prepare(t, models()[3], listedGames(), rules.Set{}), r, recommend.Query{Player: "p"}, now).Games()[0]
}

func listedGames() plays.Catalogue {
	c := plays.Catalogue{}
	for _, id := range models()[3].Games {
		c[id] = plays.Game{}
	}
	return c
}

func TestAPinThatCannotHoldInARowTakesNothingFromTheLobby(t *testing.T) {
	r, played, best := regular(t)
	set := rules.Set{
		Rows: []rules.Row{{Name: "featured", Source: rules.Fixed, Games: rules.Names{played}}, {Name: "for_you", Source: rules.Recommended}},
		Pins: []rules.Pin{{Name: "played", Game: played, Place: 1}, {Name: "deep", Game: best, Place: 30}},
	}
	e, q := prepare(t, models()[3], listedGames(), set), recommend.Query{Player: "p"}
	if rows := recommend.Lobby(e, r, q, nil, now).Rows; !slices.Equal(rows[0].Games, []string{played}) || rows[1].Games[0] != best {
		t.Errorf("got %v, want %s featured and then %s", rows, played, best)
	}
	if v := recommend.Why(e, r, best, q, nil, now); v.Listed || v.Reason != recommend.TermPin || v.Rule != "deep" {
		t.Errorf("a list of 20 says %+v", v)
	}
	if moved := recommend.List(e, r, q, now).Rules(); !slices.Equal(moved, []string{"deep"}) {
		t.Errorf("the rules %q have changed the list", moved)
	}
}

func TestPassesFromBeforeTwoIDsWereJoinedCount(t *testing.T) {
	r, _, best := regular(t)
	for i := range int64(6) {
		player.Apply(r, &player.Impression{Shown: []string{"mobile"}, At: now - hour + i}, now)
	}
	c := listedGames()
	c["mobile"] = plays.Game{SameAs: best}
	if place := recommend.List(prepare(t, models()[3], c, rules.Set{}), r, recommend.Query{Player: "p"}, now).Place(best); place == 0 {
		t.Error("the game has not sunk")
	}
}
