package namespace_test

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"foldin/internal/control"
	"foldin/internal/edition"
	"foldin/internal/events"
	"foldin/internal/files"
	"foldin/internal/model"
	"foldin/internal/namespace"
	"foldin/internal/player"
	"foldin/internal/plays"
	"foldin/internal/sim"
	"foldin/internal/store"
	"foldin/internal/testbed"
)

var platform = sim.New(sim.Config{Players: 200, Games: 40, Pairs: 1600, Seed: 1})

// A rig is one process's view of a namespace, with a client for looking behind it.
type rig struct {
	*namespace.Namespace
	operator control.Operator
	redis    *redis.Client
}

func (r *rig) key(name string) string { return r.Name() + ":" + name }

func newConfig(t *testing.T) store.Config {
	return store.Config{URL: testbed.Redis(t), Namespace: testbed.Namespace(t)}
}

// open returns a new namespace.
func open(t *testing.T) *rig {
	t.Helper()
	return connect(t, newConfig(t))
}

func connect(t *testing.T, c store.Config) *rig {
	t.Helper()
	s := connectUnprepared(t, c)
	check(t, s.Prepare(t.Context()))
	return s
}

func connectUnprepared(t *testing.T, c store.Config) *rig {
	t.Helper()
	n, client := must(namespace.Open(t.Context(), c))(t), redis.NewClient(must(redis.ParseURL(c.URL))(t))
	t.Cleanup(func() { check(t, errors.Join(n.Close(), client.Close())) })
	return &rig{n, control.Operator{Namespace: n}, client}
}

func rollBack(t *testing.T, s *rig) string {
	t.Helper()
	version, _, err := s.operator.Rollback(t.Context(), "")
	check(t, err)
	return version
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		check(t, err)
		return value
	}
}

// fit returns a model of the platform.
func fit(t *testing.T, seed uint64) *model.Model {
	t.Helper()
	settings := model.Defaults(model.KindALS)
	settings.Factors, settings.Iterations, settings.Seed = 8, 3, seed
	return must(model.Fit(t.Context(), platform.Dataset(), settings, nil))(t)
}

func publish(t *testing.T, s *rig, m *model.Model) {
	t.Helper()
	check(t, s.Amend(t.Context(), func(d *edition.Draft) error {
		d.Publish(m, false)
		return nil
	}))
	must(s.Refresh(t.Context(), nil))(t)
}

// A feed stands in for Kafka: it numbers events, and gives them to a namespace.Tally.
type feed struct {
	tally *namespace.Tally
	next  []int64
}

func newFeed(t *testing.T, s *rig, partitions int) *feed {
	t.Helper()
	all := make([]store.Partition, partitions)
	for p := range all {
		all[p] = store.Partition{Topic: "rounds", TopicID: "id", Number: int32(p)}
	}
	return &feed{must(s.OpenTally(t.Context(), all))(t), make([]int64, partitions)}
}

func (f *feed) stretch(partition int, rounds ...events.Round) namespace.PartitionBatch {
	s := namespace.PartitionBatch{Partition: partition}
	for _, r := range rounds {
		s.Messages.Add(&r, time.Now().UnixMilli(), f.next[partition])
		f.next[partition]++
	}
	s.End = f.next[partition]
	return s
}

func (f *feed) send(t *testing.T, rounds ...events.Round) namespace.Counts {
	t.Helper()
	return must(f.tally.Count(t.Context(), []namespace.PartitionBatch{f.stretch(0, rounds...)}, 0))(t)
}

func round(who, game, id string) events.Round {
	return events.Round{Player: who, Game: game, ID: id, Rounds: 1, Millis: 60_000}
}

func void(r events.Round) events.Round {
	r.Voided = true
	return r
}

type list struct {
	Games  []string  `json:"games"`
	Scores []float64 `json:"scores"`
	Source string    `json:"source"`
	Model  string    `json:"model"`
}

// listAt reads a key as a lobby would.
func listAt(t *testing.T, s *rig, key string) (l list) {
	t.Helper()
	check(t, json.Unmarshal(must(s.redis.Get(t.Context(), s.Name()+":recs:"+key).Bytes())(t), &l))
	return l
}

func listOf(t *testing.T, s *rig, player string) list {
	t.Helper()
	return listAt(t, s, "{"+player+"}")
}

// totals returns every total in the store, by player and game.
func totals(t *testing.T, s *rig) map[[2]string]plays.Total {
	t.Helper()
	all := map[[2]string]plays.Total{}
	var r player.Record
	damaged := must(s.Scan(t.Context(), must(s.Players(t.Context()))(t), &r, nil, func(id string) error {
		for _, p := range r.History(nil) {
			all[[2]string{id, p.Game}] = p.Total
		}
		return nil
	}))(t)
	if len(damaged) > 0 {
		t.Fatalf("damaged records: %q", damaged)
	}
	return all
}

func tempFile(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file.csv")
	check(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func history(t *testing.T, rows string) *files.Totals {
	t.Helper()
	return must(files.ReadHistory(tempFile(t, "player_id,game_id,minutes\n"+rows), files.Options{}))(t)
}

func importGames(t *testing.T, s *rig, csv string) {
	t.Helper()
	must(s.operator.ImportGames(t.Context(), must(files.ReadCatalogue(tempFile(t, csv), files.Options{}))(t)))(t)
}
