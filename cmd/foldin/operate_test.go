package main

import (
	"encoding/json"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"foldin/internal/cli"
	"foldin/internal/learn"
	"foldin/internal/namespace"
	"foldin/internal/recommend"
	"foldin/internal/status"
	"foldin/internal/testbed"
	"foldin/internal/train"
)

// An operator runs commands against a namespace that holds a simulated platform.
type operator struct {
	*testing.T
	redis cli.Redis
	dir   string
}

func newOperator(t *testing.T) operator {
	t.Helper()
	o := operator{t, cli.Redis{URL: testbed.Redis(t), Namespace: testbed.Namespace(t)}, t.TempDir()}
	t.Setenv("FOLDIN_REDIS", o.redis.URL)
	t.Setenv("FOLDIN_BROKERS", testbed.Kafka(t))
	t.Setenv("FOLDIN_NAMESPACE", o.redis.Namespace)
	history, games := filepath.Join(o.dir, "history.csv"), filepath.Join(o.dir, "games.csv")
	o.run("simulate", "--players=300", "--games=60", "--history", history, "--catalogue", games)
	o.run("import", "games", games)
	o.run("import", "history", history)
	return o
}

func (o operator) run(args ...string) string {
	o.Helper()
	out, err := foldin(o.T, args...)
	if err != nil {
		o.Fatalf("%v: %v", args, err)
	}
	return out
}

func (o operator) read(into any, args ...string) {
	o.Helper()
	if err := json.Unmarshal([]byte(o.run(append(args, "--json")...)), into); err != nil {
		o.Fatal(err)
	}
}

func (o operator) write(content string) string {
	o.Helper()
	path := filepath.Join(o.dir, "typed.csv")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		o.Fatal(err)
	}
	return path
}

func (o operator) retrain(seed uint64) (version string) {
	o.Helper()
	err := o.redis.With(o.Context(), func(s *namespace.Namespace) error {
		options := learn.Options{Budget: time.Second,
			Seed: &seed}
		result, err := train.Job{Namespace: s, Options: options, Log: slog.New(slog.DiscardHandler)}.Run(o.Context())
		version = result.Version
		return err
	})
	if err != nil {
		o.Fatal(err)
	}
	return version
}

func (o operator) somebody() string {
	player, _, _ := strings.Cut(strings.Split(o.run("export", "history"), "\n")[1], ",")
	return player
}

func (o operator) recommend(player string) (r recommendation) {
	o.Helper()
	o.read(&r, "recommend", player)
	return r
}

func TestExportImportsBackAndAFileCountsOnce(t *testing.T) {
	o := newOperator(t)
	want := o.run("export", "history")
	if out := o.run("import", "history", filepath.Join(o.dir, "history.csv")); !strings.Contains(out, "imported before") || o.run("export", "history") != want {
		t.Errorf("a second import said %q, or changed the totals", out)
	}
	t.Setenv("FOLDIN_NAMESPACE", testbed.Namespace(t))
	o.run("import", "games", filepath.Join(o.dir, "games.csv"))
	o.run("import", "history", o.write(want))
	if got := o.run("export", "history"); got != want || strings.Count(got, "\n") < 1000 {
		t.Errorf("%d bytes came back as %d", len(want), len(got))
	}
}

func TestBadFileChangesNothing(t *testing.T) {
	o := newOperator(t)
	want := o.run("export", "history")
	_, err := foldin(t, "import", "history", o.write("player_id,game_id,minutes\nnew,g,1\nnew,h,lots\n"))
	if err == nil || !strings.Contains(err.Error(), "3") || !strings.Contains(err.Error(), "lots") || o.run("export", "history") != want {
		t.Errorf("got %v, want the line and the value named, and no change", err)
	}
	if _, err := foldin(t, "import", "games", o.write("Player ID,game_id\np,g\n")); err == nil || !strings.Contains(err.Error(), "not a catalogue") {
		t.Errorf("a history as the catalogue gave %v", err)
	}
}

func TestReasonsAddUpAndRulesApply(t *testing.T) {
	o := newOperator(t)
	first, player := o.retrain(1), o.somebody()
	r := o.recommend(player)
	if r.Source != recommend.Personal || r.Model != first || len(r.Games) != 20 {
		t.Fatalf("got %+v", r)
	}
	for i, reasons := range r.Reasons {
		rest := r.Scores[i]
		for _, reason := range reasons {
			rest -= reason.Score
		}
		if rest*rest > 1e-8 {
			t.Errorf("the reasons for %s miss its score by %g", r.Games[i], rest)
		}
	}

	o.run("game", "disable", r.Games[0])
	if got := o.recommend(player).Games; len(got) != 20 || slices.Contains(got, r.Games[0]) {
		t.Errorf("with %s disabled, the list is %q", r.Games[0], got)
	}
	o.run("game", "enable", r.Games[0])

	second := o.retrain(2)
	if out := o.run("model", "list"); !strings.Contains(out, first) || !strings.Contains(out, second+"  current") {
		t.Errorf("the models are:\n%s", out)
	}
	o.run("model", "rollback")
	if got := o.recommend(player); got.Model != first || !slices.Equal(got.Games, r.Games) {
		t.Errorf("after a rollback: %s %q, want %s %q", got.Model, got.Games, first, r.Games)
	}
}

func TestPlayerActions(t *testing.T) {
	o := newOperator(t)
	player := o.somebody()
	if out := o.run("player", "suppress", "--file", o.write("\ufeffPlayer_ID\r\n"+player+"\r\n\r\nmistyped\r\n")); !strings.Contains(out, `"mistyped"`) {
		t.Errorf("an unknown id is not pointed out: %s", out)
	}
	o.run("player", "erase", player)
	if r := o.recommend(player); r.Source != recommend.Suppressed || len(r.Games) != 0 || o.somebody() == player {
		t.Errorf("a suppressed and erased player has %+v", r)
	}
	o.run("player", "restore", player)
	if r := o.recommend(player); r.Source != recommend.Popular || len(r.Games) != 20 {
		t.Errorf("a restored player has %+v", r)
	}
	for end, want := range map[string]string{"--until=2020-01-01": "past", "--for=0s": "past", "--until=": "not a time", "--for=soon": "7d"} {
		if _, err := foldin(t, "player", "suppress", player, end); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v", end, err)
		}
	}
	if out := o.run("player", "suppress", player, "--for", "7d"); !strings.Contains(out, "until at least") {
		t.Errorf("a cool-off of 7d said %q", out)
	}
}

func TestStatusShowsLagAndWhatIsMissing(t *testing.T) {
	o := newOperator(t)
	brokers := testbed.Kafka(t)
	t.Setenv("FOLDIN_BROKERS", brokers)
	t.Setenv("FOLDIN_TOPIC", testbed.Topic(t, brokers, 3))
	o.run("simulate", "--players=300", "--games=60", "--events=500")
	var r status.Report
	o.read(&r, "status")
	problems := strings.Join(r.Problems, "\n")
	if r.Healthy || r.Lag != 500 || len(r.Partitions) != 3 || r.Players != 300 || !strings.Contains(problems, "no consumer") || !strings.Contains(problems, "run retrain") {
		t.Errorf("got %+v", r)
	}
	nowhere := testbed.FreeAddr(t)
	if out := o.run("status", "--brokers", nowhere); !strings.Contains(out, "Kafka at "+nowhere) {
		t.Errorf("an unreachable broker is not named:\n%s", out)
	}
	if _, err := foldin(t, "status", "--redis", "redis://:hunter2@"+nowhere); err == nil || !strings.Contains(err.Error(), nowhere) || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("an unreachable Redis gave %v", err)
	}
}

func TestCatalogueWithMarketsUnderAnotherHeadingWaitsForAFlag(t *testing.T) {
	o := newOperator(t)
	file := o.write("game_id,countries\nfresh,US\n")
	if _, err := foldin(t, "import", "games", file); err == nil || !strings.Contains(err.Error(), `has ["countries"] and no markets column`) {
		t.Errorf("with no flag, the import gave %v", err)
	}
	o.run("import", "games", file, "--column", "markets=countries")
	o.run("import", "games", file, "--ignore-other-columns")
}
