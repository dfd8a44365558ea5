package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"foldin/internal/status"
	"foldin/internal/testbed"
)

func (o operator) says(want string, args ...string) {
	o.Helper()
	if out := o.run(args...); !strings.Contains(out, want) {
		o.Errorf("%v said %q, want %q", args, out, want)
	}
}

func TestACatalogueWithNewIDsSaysWhatStays(t *testing.T) {
	o := newOperator(t)
	player := o.somebody()
	pulled := o.recommend(player).Games[0]
	o.run("game", "disable", pulled)
	o.says("lacks 60 games", "import", "games", o.write("game_id\nnew-1\n"))
	o.says("lacks 59 of the games that have been played", "import", "games", "--replace", o.write("game_id\nnew-1\n"))
	if got := o.recommend(player).Games; !slices.Equal(got, []string{"new-1"}) {
		t.Errorf("the list is %q, want only the new id", got)
	}
	o.says(`"TYPO"`, "import", "history", o.write("player_id,game_id,rounds\nnew,TYPO,1\n"))
	o.says("TYPO", "catalogue")
	o.run("catalogue", "--partial")
	o.run("import", "games", o.write("game_id\n"+pulled+"\n"))
	if got := o.recommend(player).Games; len(got) != 20 || slices.Contains(got, pulled) {
		t.Errorf("with a partial catalogue and %s disabled, the list is %q", pulled, got)
	}
}

func TestAnEmptyListOpensNoGame(t *testing.T) {
	o := newOperator(t)
	o.run("import", "games", o.write(`{"game_id":"g","markets":["US-NJ"],"blocked_markets":[]}`))
	for _, file := range []string{`{"game_id":"g","markets":[]}`, `{"game_id":"g","markets":[""]}`, "game_id,markets\ng,[]", "game_id,markets\ng,{}"} {
		if _, err := foldin(t, "import", "games", o.write(file)); err == nil || !strings.Contains(err.Error(), "every market or none") {
			t.Errorf("%s gave %v", file, err)
		}
	}
	o.says(`every market that is not blocked: 1 game, such as ["g"]`, "import", "games", o.write("game_id,markets\ng,\n"))
}

func TestStatusSaysWhyListsAreEmpty(t *testing.T) {
	o := newOperator(t)
	t.Setenv("FOLDIN_BROKERS", testbed.Kafka(t))
	o.run("import", "games", "--replace", o.write("game_id,markets\nonly,US-PA\n"))
	for market, want := range map[string]string{"": "market is not known", "PA": `market, "PA", allows no game`, "us-pa": ""} {
		o.run("catalogue", "--default-market="+market)
		var r status.Report
		o.read(&r, "status")
		problems := fmt.Sprint(r.Problems)
		if !strings.Contains(problems, want) || strings.Contains(problems, "empty list") != (want != "") || len(r.UnlistedGames) != 60 || len(r.Warnings) != 1 {
			t.Errorf("with the default market %q, status has %s and %q", market, problems, r.Warnings)
		}
	}
}
