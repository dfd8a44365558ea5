package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"foldin/internal/cli"
	"foldin/internal/control"
	"foldin/internal/testbed"
)

// newRegistrar is an operator of an empty namespace.
func newRegistrar(t *testing.T) operator {
	t.Setenv("FOLDIN_REDIS", testbed.Redis(t))
	t.Setenv("FOLDIN_BROKERS", testbed.Kafka(t))
	t.Setenv("FOLDIN_NAMESPACE", testbed.Namespace(t))
	return operator{T: t, dir: t.TempDir(), redis: cli.Redis{URL: os.Getenv("FOLDIN_REDIS"), Namespace: os.Getenv("FOLDIN_NAMESPACE")}}
}

func (o operator) suppressed() (held []string) {
	var list []control.Suppressed
	o.read(&list, "player", "list")
	for _, s := range list {
		held = append(held, fmt.Sprint(s.Player, " ", s.Reason, " ", strings.TrimSuffix(timeOr(s.Until, "never"), "T00:00:00Z")))
	}
	return held
}

func (o operator) refuses(want string, args ...string) {
	o.Helper()
	if _, err := foldin(o.T, args...); err == nil || !strings.Contains(err.Error(), want) {
		o.Errorf("%q gave %v, want %q", args, err, want)
	}
}

func TestPlayerIsSuppressedForMonthsAndYears(t *testing.T) {
	o := newRegistrar(t)
	for _, unclear := range []string{"6m", "6M"} {
		o.refuses("6mo or 6min", "player", "suppress", "p", "--for", unclear)
	}
	for term, want := range map[string]func(time.Time) time.Time{
		"6mo":   func(t time.Time) time.Time { return t.AddDate(0, 6, 0) },
		"1y":    func(t time.Time) time.Time { return t.AddDate(1, 0, 0) },
		"6min":  func(t time.Time) time.Time { return t.Add(6 * time.Minute) },
		"1h30m": func(t time.Time) time.Time { return t.Add(90 * time.Minute) },
	} {
		before := time.Now().UTC().Truncate(time.Millisecond)
		o.run("player", "suppress", term, "--for", term)
		var held []control.Suppressed
		if o.read(&held, "player", "list", term); len(held) != 1 || held[0].Until.Before(want(before)) || held[0].Until.After(want(time.Now().UTC())) {
			t.Errorf("--for %s gave %v", term, held)
		}
	}
}

func TestPlayerFileGivesEachRowItsEndAndReason(t *testing.T) {
	const want = "a self 2090-06-30|b exclusion never|c fraud never"
	for _, text := range []string{
		"player_id,until,reason\na,2090-06-30,self\nb,,\nc,9999-12-31,fraud\nd,2020-01-31,self\n",
		"\ufeffRegister\r\n\r\nReason;Player ID;Until\r\nSelf;a;30.06.2090\r\n;b;NULL\r\n;;\r\nFraud;c;31.12.9999\r\nself;d;31.01.2020\r\n",
		`{"player_id":"a","until":"2090-06-30T00:00:00Z","reason":"self"}` + "\n" + `{"player_id":"b"}` + "\n" +
			`{"player_id":"c","until":"permanent","reason":"fraud"}` + "\n" + `{"player_id":"d","until":1580428800}`,
	} {
		o := newRegistrar(t)
		o.refuses("line 3", "player", "suppress", "--file", o.write("player_id,until\nx,2090-01-01\ny,180\n"))
		out := o.run("player", "suppress", "--file", o.write(text))
		if got := strings.Join(o.suppressed(), "|"); got != want || !strings.Contains(out, "1 row whose end has passed") {
			t.Errorf("%q gave %s and said %q", text, got, out)
		}
	}
}

func TestPlayerWhoWasNearlyNamedIsPointedOut(t *testing.T) {
	o := newRegistrar(t)
	o.run("import", "history", o.write(`{"player_id":"pad1  ","game_id":"g","rounds":1}`+"\n"+`{"player_id":"Ann","game_id":"g","rounds":1}`))
	for range 2 { // also once the wrong id has a record
		o.refuses(`"pad1  "`, "player", "suppress", "--file", o.write("pad1  \n"))
		o.refuses(`"Ann"`, "player", "suppress", "ann")
	}
	o.run("player", "suppress", "Ann")
	o.run("player", "suppress", "ann")
}

func TestErasingAPlayerWhoHasPlayedIsNoNearMiss(t *testing.T) {
	o := newRegistrar(t)
	o.run("import", "history", o.write("player_id,game_id,rounds\nann,g,1\nAnn,g,1\n"))
	o.run("player", "erase", "ann")
}

func TestPlayerListFailsForADamagedRecord(t *testing.T) {
	o := newRegistrar(t)
	o.run("player", "suppress", "a", "b")
	o.setKey("player:{b}", "junk")
	for id, want := range map[string]string{"a": "exclusion", "b": ""} {
		if out, err := foldin(t, "player", "list", id, "b"); err == nil || !strings.Contains(err.Error(), `"b"`) || !strings.Contains(out, want) || strings.Contains(out, "Nobody") {
			t.Errorf("got %q and %v", out, err)
		}
	}
}

func TestPlayerWithSeveralSuppressionsLosesOnlyTheOneMeant(t *testing.T) {
	o := newRegistrar(t)
	o.run("player", "suppress", "p", "--for", "72h", "--actor", "support")
	o.run("player", "suppress", "p", "--actor", "register")
	o.refuses(`"cool-off" and "exclusion"`, "player", "restore", "p")
	o.refuses(`"cooloff"`, "player", "restore", "p", "--reason", "cooloff")
	out := o.run("player", "restore", "p", "--reason", "Cool-off", "--actor", "manager")
	if got := o.suppressed(); fmt.Sprint(got) != "[p exclusion never]" || !strings.Contains(out, "Still suppressed") {
		t.Errorf("got %q, and %q", got, out)
	}
	o.run("player", "restore", "p", "--actor", "manager")
	var actions []control.Action
	o.read(&actions, "audit", "--player", "p")
	var got []string
	for _, a := range actions {
		got = append(got, a.Actor+" "+a.Action+" "+a.Reason)
	}
	if want := "support suppress cool-off|register suppress exclusion|manager restore cool-off|manager restore exclusion"; strings.Join(got, "|") != want || len(o.suppressed()) > 0 {
		t.Errorf("the audit is %q, and %q hold", got, o.suppressed())
	}
}

func TestIdlePlayersAreErasedAndMayReturnInAFile(t *testing.T) {
	o := newRegistrar(t)
	t.Setenv("FOLDIN_TOPIC", testbed.Topic(t, os.Getenv("FOLDIN_BROKERS"), 1))
	importRows := func(rows string) {
		path := filepath.Join(o.dir, "history.csv")
		if err := os.WriteFile(path, []byte("player_id,game_id,rounds,timestamp\n"+rows), 0o600); err != nil {
			t.Fatal(err)
		}
		o.run("import", "history", path)
	}
	ago := func(days int) string { return time.Now().AddDate(0, 0, -days).UTC().Format(time.RFC3339) }
	old := "idle,keno,5," + ago(900) + "\nidle,keno,6," + ago(800) + "\n"
	importRows(old + "excluded,keno,1," + ago(800) + "\nactive,keno,1," + ago(900) + "\nactive,craps,1," + ago(700) + "\nundated,keno,1,\n")
	o.run("player", "suppress", "excluded")
	o.refuses("neither ids nor --file", "player", "erase", "--idle", "2y", "active")
	o.refuses("only with --idle", "player", "erase", "--dry-run", "active")
	o.refuses("a day or more", "player", "erase", "--idle", "2h")
	for _, step := range []struct {
		flag   string
		erased int
	}{{"--dry-run", 2}, {"--dry-run=false", 2}, {"--dry-run=false", 0}} {
		var idle control.Idle
		if o.read(&idle, "player", "erase", "--idle", "2y", step.flag); idle.Erased != step.erased || idle.Undated != 1 || idle.Players != 4 {
			t.Errorf("%s gave %+v, want %d erased", step.flag, idle, step.erased)
		}
	}
	if held := o.suppressed(); fmt.Sprint(held) != "[excluded exclusion never]" {
		t.Errorf("the suppressions are %q", held)
	}
	importRows(old + "idle,keno,7," + ago(1) + "\nexcluded,keno,1," + ago(800) + "\n")
	var totals []string
	export, err := foldin(t, "export", "history")
	for line := range strings.Lines(export) {
		totals = append(totals, strings.Join(strings.Split(line, ",")[:3], " "))
	}
	if want := "[player_id game_id rounds active craps 1 active keno 1 idle keno 7 undated keno 1]"; err != nil || fmt.Sprint(totals) != want {
		t.Errorf("the totals are %v, want %s (%v)", totals, want, err)
	}
}

// After a loss of Redis, "Nobody is suppressed" must not pass for the whole truth.
func TestPlayerListWarnsUntilAConsumerHasRun(t *testing.T) {
	newOperator(t)
	var warnings strings.Builder
	args := []string{"player", "list"}
	if err := program(args...).Run(t.Context(), args, t.Output(), &warnings); err != nil || !strings.Contains(warnings.String(), "may lack suppressions") {
		t.Errorf("got %v and %q", err, &warnings)
	}
}
