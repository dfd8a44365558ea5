package main

import (
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"foldin/internal/files"
	"foldin/internal/plays"
)

func TestSimulatedFilesImportAndExportUnchanged(t *testing.T) {
	ownRedis(t)
	dir := t.TempDir()
	history, games := filepath.Join(dir, "history.csv.gz"), filepath.Join(dir, "games.csv")
	simulate := []string{"simulate", "--players=50", "--games=20", "--pairs=200"}
	succeed(t, append(slices.Clip(simulate), "--history", history, "--catalogue", games)...)
	succeed(t, "import", "games", games)
	succeed(t, "import", "history", history)
	got, want := succeed(t, "export", "history"), succeed(t, append(simulate, "--history=-")...)
	exportOnly := regexp.MustCompile(`(?m)^((?:[^,\n]*,){5})(?:untimed_rounds,timed_ms|,),(.*),(?:market)?$`)
	if got = exportOnly.ReplaceAllString(got, "$1$2"); got != want || strings.Count(got, "\n") != 1+200 {
		t.Errorf("exported\n%s\nwant the 200 pairs of\n%s", got, want)
	}
}

func TestSimulatedEventsRepeatWithTheirSeed(t *testing.T) {
	simulate := func(seed string) string {
		return succeed(t, "simulate", "--players=50", "--jsonl=-", "--events=300", "--seed="+seed)
	}
	out := simulate("1")
	if strings.Count(out, "\n") != 300 || out != simulate("1") || out == simulate("2") {
		t.Errorf("want 300 events that depend on the seed alone, got\n%s", out)
	}
}

func TestSimulateRefusals(t *testing.T) {
	kept := textFile(t, "real data")
	for want, args := range map[string][]string{
		"add --force":             {"--history", kept},
		"two outputs":             {"--history=-", "--catalogue=-"},
		"--players is 0":          {"--history=-", "--players=0"},
		"must be from 10 to 30":   {"--history=-", "--players=10", "--games=3", "--pairs=31"},
		"--events does not apply": {"--history=-", "--events=5"},
		"--rate must be":          {"--jsonl=-", "--events=1", "--rate=-1"},
	} {
		if _, err := foldin(t, append([]string{"simulate"}, args...)...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", args, err, want)
		}
	}
}

func TestSimulatedLogAddsUpToTheHistory(t *testing.T) {
	read := func(flag string) *plays.Dataset {
		totals, err := files.ReadHistory(textFile(t, succeed(t, "simulate", "--players=50", "--games=20", "--pairs=200", flag+"=-")), files.Options{})
		if err != nil {
			t.Fatal(err)
		}
		return totals.Dataset(nil)
	}
	if log, history := read("--log"), read("--history"); !reflect.DeepEqual(log, history) || len(history.Visits) < 2*200 {
		t.Errorf("the log, with %d visits, differs from the history, with %d", len(log.Visits), len(history.Visits))
	}
}
