package main

import (
	"bytes"
	"encoding/json"
	"log/slog"
	"os/exec"
	"slices"
	"testing"

	"foldin/internal/control"
	"foldin/internal/edition"
	"foldin/internal/events"
	"foldin/internal/model"
	"foldin/internal/namespace"
	"foldin/internal/player"
	"foldin/internal/plays"
	"foldin/internal/recommend"
	"foldin/internal/sim"
	"foldin/internal/store"
	"foldin/internal/testbed"
	"foldin/internal/web"
)

const regular = "a b/c&玩家"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// serve sets up a namespace and its API, and returns a game that only US-PA may offer.
func serve(t *testing.T) (restricted string) {
	ctx, config := t.Context(), store.Config{URL: testbed.Redis(t), Namespace: testbed.Namespace(t)}
	s, err := namespace.Open(ctx, config)
	must(t, err)
	t.Cleanup(func() { s.Close() })
	data := sim.New(sim.Config{Players: 100, Games: 12, Pairs: 400}).Dataset()
	m, err := model.Fit(ctx, data, model.Defaults(model.KindALS), nil)
	must(t, err)
	must(t, s.Amend(ctx, func(d *edition.Draft) error {
		d.Catalogue[data.Games[0]] = plays.Game{Markets: []string{"US-PA"}}
		d.Offers.PartialCatalogue = true
		d.Publish(m, false)
		return nil
	}))
	tally, err := s.OpenTally(ctx, []store.Partition{{Topic: "rounds"}})
	must(t, err)
	round := events.Round{Player: regular, Game: data.Games[1], Rounds: 1, Millis: 600_000}
	batch := namespace.PartitionBatch{End: 1}
	batch.Messages.Add(&round, 0, 0)
	_, err = tally.Count(ctx, []namespace.PartitionBatch{batch}, 0)
	must(t, err)
	must(t, control.Operator{Namespace: s}.Suppress(ctx, []string{"quit"}, player.Forever, ""))
	_, err = s.Refresh(ctx, nil)
	must(t, err)

	flags := web.Flags{Listen: "127.0.0.1:0", Token: "0123456789abcdef"}
	server, err := flags.Open(slog.New(slog.DiscardHandler))
	must(t, err)
	server.Attach(web.Parts{Namespace: s})
	stopped := make(chan error)
	go func() { stopped <- server.Serve(ctx) }()
	t.Cleanup(func() { must(t, <-stopped) })
	for name, value := range map[string]string{"REDIS": config.URL, "NAMESPACE": config.Namespace, "LISTEN": server.Addr(), "TOKEN": flags.Token} {
		t.Setenv("FOLDIN_"+name, value)
	}
	return data.Games[0]
}

func TestExamples(t *testing.T) {
	restricted := serve(t)
	for _, tool := range []string{"go", "redis-cli", "curl"} {
		t.Run(tool, func(t *testing.T) {
			read := func(args ...string) ([]byte, error) {
				var out bytes.Buffer
				err := run(t.Context(), args, &out)
				return out.Bytes(), err
			}
			if tool != "go" {
				if _, err := exec.LookPath(tool); err != nil {
					t.Skip("needs " + tool)
				}
				read = func(args ...string) ([]byte, error) {
					return exec.CommandContext(t.Context(), "./"+tool+".sh", args...).Output()
				}
			}
			for _, c := range []struct {
				args   []string
				source string
				games  int
			}{
				{[]string{regular}, recommend.Personal, 10},
				{[]string{"stranger"}, recommend.Popular, 11},
				{[]string{"stranger", "us-pa"}, recommend.Popular, 12},
				{[]string{"stranger", "US-NJ"}, recommend.Popular, 11},
				{[]string{"quit", "US-PA"}, recommend.Suppressed, 0},
			} {
				out, err := read(c.args...)
				must(t, err)
				var got list
				must(t, json.Unmarshal(out, &got))
				if got.Source != c.source || len(got.Games) != c.games || slices.Contains(got.Games, restricted) != (c.games == 12) {
					t.Errorf("%q: got %+v, want %d games and %s", c.args, got, c.games, c.source)
				}
			}
			t.Setenv("FOLDIN_NAMESPACE", testbed.UniqueName())
			t.Setenv("FOLDIN_TOKEN", "wrong")
			if out, err := read(regular); err == nil {
				t.Errorf("with wrong settings it printed %s and succeeded", out)
			}
		})
	}
}
