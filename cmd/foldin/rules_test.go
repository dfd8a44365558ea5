package main

import (
	"slices"
	"strings"
	"testing"

	"foldin/internal/control"
	"foldin/internal/testbed"
)

func TestRulesAreTriedAppliedAndOutliveRedis(t *testing.T) {
	o := newOperator(t)
	o.retrain(1)
	var before, after recommendation
	o.read(&before, "recommend", "p001")
	if shown := o.run("rules", "show"); !strings.Contains(o.run("rules", "apply", o.write(shown), "--dry-run"), "0 of 300 stored lists would change, and 0 of the 300") {
		t.Errorf("the defaults change lists:\n%s", shown)
	}
	pinned := before.Games[len(before.Games)-1]
	file := o.write("version: 1\npins:\n- {name: launch, game: " + pinned + ", place: 1}\n- {name: later, game: " + before.Games[0] + ", place: 5, from: 2099-01-01}")
	var preview, future control.RulesPreview
	o.read(&preview, "rules", "apply", file, "--dry-run")
	o.read(&future, "rules", "apply", file, "--dry-run", "--at=2099-01-01")
	if o.read(&after, "recommend", "p001"); !slices.Equal(after.Games, before.Games) || preview.Rules[1].Lists != 0 || future.Rules[1].Lists == 0 {
		t.Errorf("dry runs gave %+v and %+v, and left %q", preview, future, after.Games)
	}

	old := o.run("export", "lists")
	o.run("rules", "apply", file)
	changed := map[string]bool{}
	for line := range strings.Lines(o.run("export", "lists")) {
		if cells := strings.Split(line, ","); !strings.Contains(old, strings.Join(cells[:3], ",")+",") {
			changed[cells[0]] = true
		}
	}
	if len(changed) == 0 || len(changed) != preview.ListsChanged {
		t.Errorf("%d lists have changed, and the dry run said %d", len(changed), preview.ListsChanged)
	}
	if table := o.run("recommend", "p001", "-k1"); !strings.Contains(table, pinned) || !strings.Contains(table, "[pin launch]") {
		t.Errorf("got\n%s", table)
	}

	if _, err := foldin(t, "rules", "apply", o.write("version: 1\nboosts: [{name: b, category: slost, factor: 2}]")); err == nil || !strings.Contains(err.Error(), `"slost"`) {
		t.Errorf("a mistyped category gave %v", err)
	}

	// Any change to the catalogue first takes up what the control topic has and Redis lacks, as a consumer does.
	shown := o.run("rules", "show")
	t.Setenv("FOLDIN_REDIS", testbed.StartRedis(t).URL)
	if o.run("catalogue", "--partial"); o.run("rules", "show") != shown || !strings.Contains(shown, "launch") {
		t.Errorf("an empty Redis has got\n%s\nwant\n%s", o.run("rules", "show"), shown)
	}
}

func TestSameAsMustLeadToAGame(t *testing.T) {
	o := newOperator(t)
	for file, want := range map[string]string{"a,b\nb,a": "circle", "a,c": `"c"`} {
		if _, err := foldin(t, "import", "games", o.write("game_id,same_as\n"+file)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v", file, err)
		}
	}
	out := o.run("import", "games", o.write("game_id,same_as,markets,family\na,a,SE,x\nb,a,DE,x"))
	if !strings.Contains(out, "no market in common") {
		t.Errorf("a game that can be offered nowhere gave %q", out)
	}
}
