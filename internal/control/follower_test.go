package control

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"foldin/internal/decision"
	"foldin/internal/files"
	"foldin/internal/namespace"
	"foldin/internal/player"
	"foldin/internal/store"
	"foldin/internal/stream"
	"foldin/internal/testbed"
)

type rig struct {
	*testing.T
	Operator
	brokers string
	redis   store.Config
}

func newRig(t *testing.T) *rig {
	r := &rig{T: t, brokers: testbed.Kafka(t), redis: store.Config{URL: testbed.Redis(t), Namespace: testbed.Namespace(t)}}
	r.Namespace, r.Actor = r.open(), "ann"
	r.Topic = r.dial()
	return r
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) open() *namespace.Namespace {
	n, err := namespace.Open(r.Context(), r.redis)
	r.must(err)
	r.Cleanup(func() { n.Close() })
	return n
}

func (r *rig) dial() *stream.ControlTopic {
	topic, err := Dial(r.Context(), stream.Config{Brokers: []string{r.brokers}}, "", r.Namespace)
	r.must(err)
	r.Cleanup(topic.Close)
	return topic
}

// follow runs a Follower, as of another process, until stop is called.
func (r *rig) follow() (f *Follower, stop func()) {
	ctx, cancel := context.WithCancel(r.Context())
	f, done := NewFollower(r.dial(), r.open(), slog.New(slog.NewTextHandler(r.Output(), nil))), make(chan struct{})
	go func() {
		defer close(done)
		if err := f.Run(ctx); err != nil {
			r.Error(err)
		}
	}()
	stop = func() { cancel(); <-done }
	r.Cleanup(stop)
	testbed.Eventually(r.T, "the follower", f.Ready)
	return f, stop
}

// wipe deletes the namespace's keys at one moment.
func (r *rig) wipe() {
	r.must(r.client().Eval(r.Context(), `for _, key in ipairs(redis.call('KEYS', ARGV[1])) do redis.call('DEL', key) end return 1`, nil, r.redis.Namespace+":*").Err())
}

func (r *rig) feed(values ...string) {
	client := testbed.Client(r.T, r.brokers, kgo.DefaultProduceTopic(r.Topic.Topic()))
	for _, value := range values {
		r.must(client.ProduceSync(r.Context(), kgo.StringRecord(value)).FirstErr())
	}
}

func (r *rig) importGames(text string) {
	path := filepath.Join(r.TempDir(), "games.csv")
	r.must(os.WriteFile(path, []byte(text), 0o600))
	file, err := files.ReadCatalogue(path, files.Options{})
	r.must(err)
	_, err = r.ImportGames(r.Context(), file)
	r.must(err)
}

// state describes all that decisions have made of the namespace.
func (r *rig) state() string {
	e, err := r.Namespace.Edition(r.Context())
	r.must(err)
	text := fmt.Sprintf("%+v", e.Catalogue)
	for _, id := range []string{"a", "b", "c"} {
		record, _, err := r.Namespace.Player(r.Context(), id)
		r.must(err)
		text += fmt.Sprint(" ", id, record.Suppressions(0), record.ErasedAt)
	}
	return text
}

func (r *rig) awaitState(want string) {
	r.Helper()
	testbed.Eventually(r.T, "the decisions", func() error {
		if got := r.state(); got != want {
			return fmt.Errorf("got %.500s, want %.500s", got, want)
		}
		return nil
	})
}

func (r *rig) decideSome() (state string) {
	ctx := r.Context()
	r.importGames("game_id,markets\nkeno,US-NJ\ncraps,\nbingo,\n")
	_, err := r.SetGameEnabled(ctx, "craps", false)
	r.must(errors.Join(err, r.Suppress(ctx, []string{"a", "b"}, player.Forever, "self"), r.Suppress(ctx, []string{"a"}, player.Forever, "fraud"), r.Erase(ctx, []string{"c"})))
	_, err = r.Restore(ctx, []string{"a"}, "self")
	r.must(err)
	r.importGames("game_id,name,enabled\ncraps,Craps,true\n")
	return r.state()
}

func TestDecisionsComeBack(t *testing.T) {
	for name, before := range map[string]func(*rig) string{
		"recorded": (*rig).decideSome,
		"unsent": func(r *rig) string {
			r.Topic = nil
			return r.decideSome()
		},
		"only in Redis, as after a release that had no topic": func(r *rig) string {
			r.Topic = nil
			state := r.decideSome()
			r.must(r.Namespace.ScanUnsent(r.Context(), func(records [][]byte) error { return r.Namespace.ForgetUnsent(r.Context(), records) }))
			return state
		},
		"in a topic that is then deleted": func(r *rig) string {
			f, _ := r.follow()
			state, old := r.decideSome(), f.known.Load().log.ID
			_, err := testbed.Admin(r.T, r.brokers).DeleteTopic(r.Context(), r.Topic.Topic())
			r.must(err)
			testbed.Eventually(r.T, "a new topic", func() error {
				if followed, err := r.Namespace.Followed(r.Context()); err != nil || followed.ID == old {
					return fmt.Errorf("it is %v, %w", followed, err)
				}
				return nil
			})
			return state
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			want := before(r)
			r.follow()
			if got := r.state(); got != want || !strings.Contains(want, "fraud") || !strings.Contains(want, "Pulled:true") {
				t.Fatalf("following changed %s to %s", want, got)
			}
			r.wipe()
			r.awaitState(want)
		})
	}
}

func TestCatalogueLargerThanAMessageComesBack(t *testing.T) {
	r := newRig(t)
	var text strings.Builder
	text.WriteString("game_id,name,markets\n")
	for g := range 6000 {
		fmt.Fprintf(&text, "g%d,%0200d,US-NJ\n", g, g)
	}
	r.importGames(text.String())
	want := r.state()
	r.wipe()
	r.must(Replay(t.Context(), r.Topic, r.Namespace))
	if got := r.state(); got != want || len(want) < 1<<20 {
		t.Errorf("%d bytes came back as %d", len(want), len(got))
	}
}

func TestImportIntoAnEmptiedRedisKeepsRecordedMarkets(t *testing.T) {
	r := newRig(t)
	r.decideSome()
	r.wipe()
	r.importGames("game_id,name\nkeno,Keno\n")
	if keno := r.Namespace.Serving().Catalogue["keno"]; keno.Name != "Keno" || len(keno.Markets) != 1 {
		t.Errorf("got %+v", keno)
	}
}

func TestBadRecordsAreLoudAndBlockNothing(t *testing.T) {
	r := newRig(t)
	r.follow()
	r.feed(`{"action":"suppress","player_id":"a","reason":"x","actor":"register"}`, `{"action":"suppress","player_id":"a"}`,
		`{"action":"restore","player_id":"a"}`, `junk`, `{"action":"disable","game_id":"unheard-of"}`, `{"action":"suppress","player_id":"b"}`)
	testbed.Eventually(t, "the last record", func() error {
		held, err := Suppressions(t.Context(), r.Namespace, []string{"a", "b"}, nil)
		_, problems, _ := ReadState(t.Context(), r.Namespace, r.Topic.Kafka)
		if err != nil || len(held) != 3 || len(problems) != 2 || !strings.Contains(problems[0], "offset 3") || !strings.Contains(problems[1], "offset 2") {
			return fmt.Errorf("got %v, %q, %w", held, problems, err)
		}
		return nil
	})
	if !strings.Contains(r.state(), "Disabled:true") {
		t.Errorf("got %s", r.state())
	}
	actions, err := r.Audit(t.Context(), func(*Action) bool { return true })
	r.must(err)
	if len(actions) != 6 || actions[0].Actor != "register" || actions[3].Record != "junk" {
		t.Errorf("the audit is %+v", actions)
	}
}

func TestAuditHasEachActionOnce(t *testing.T) {
	r := newRig(t)
	r.decideSome()
	if f, _ := r.follow(); f.known.Load().counts["suppress"] != 3 {
		t.Errorf("a first consumer makes it %v", f.known.Load().counts)
	}
	r.must(r.record(t.Context(), []decision.Decision{{Action: decision.Erase, Player: "a", At: 5}, {Action: decision.Erase, Player: "a", At: 5}}))
	actions, err := r.Audit(t.Context(), func(a *Action) bool { return a.Player == "a" || a.Game == "craps" })
	r.must(err)
	got := map[string][]string{}
	for _, a := range actions {
		got[a.Player+a.Game] = append(got[a.Player+a.Game], a.Actor+" "+a.Action+" "+a.Reason)
	}
	want := map[string][]string{"a": {"ann erase ", "ann suppress self", "ann suppress fraud", "ann restore self"}, "craps": {"ann catalogue ", "ann disable ", "ann catalogue "}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %q", got)
	}
}

// Nothing mends Redis here, so the refusals last.
func TestNothingIsReadFromARedisThatLacksADecision(t *testing.T) {
	r := newRig(t)
	ctx := t.Context()
	r.decideSome()
	f, stop := r.follow()
	stop()
	r.must(Replay(ctx, r.Topic, r.Namespace)) // whatever it had read and not yet applied
	witness := NewWitness(r.open())
	r.must(witness.Look(ctx))
	read := func(n *namespace.Namespace) (editionErr, playerErr error) {
		_, editionErr = n.CurrentEdition(ctx)
		_, playerErr = n.CurrentPlayers(ctx, []string{"a"}, new(player.Record), func(string) error { return nil })
		return editionErr, playerErr
	}
	r.must(errors.Join(read(f.namespace)))
	r.wipe()
	r.must(witness.Look(ctx))
	for _, n := range []*namespace.Namespace{f.namespace, witness.namespace} {
		if editionErr, playerErr := read(n); !errors.Is(editionErr, store.ErrBehind) || !errors.Is(playerErr, store.ErrBehind) {
			t.Errorf("got %v and %v", editionErr, playerErr)
		}
	}
	r.must(Replay(ctx, r.Topic, r.Namespace))
	r.must(errors.Join(read(f.namespace)))
	r.must(errors.Join(read(witness.namespace)))
}

// After a loss of Redis, the operator may import the history again before a consumer runs.
func TestAnImportGivesRedisItsDecisionsFirst(t *testing.T) {
	r := newRig(t)
	ctx, want := t.Context(), r.decideSome()
	r.wipe()
	r.Namespace = r.open()
	path := filepath.Join(t.TempDir(), "history.csv")
	r.must(os.WriteFile(path, []byte("player_id,game_id,minutes\na,keno,5\nc,keno,5\nd,keno,5\ne,bingo,5\ne,craps,5\n"), 0o600))
	totals, err := files.ReadHistory(path, files.Options{})
	r.must(err)
	imported, err := r.ImportHistory(ctx, "history.csv", totals, namespace.Refuse)
	r.must(err)
	lists, err := r.Namespace.Lists(ctx, "a", "d")
	r.must(err)
	if !strings.Contains(lists[0], `"games":[]`) || !strings.Contains(lists[1], `"games":["bingo"]`) {
		t.Errorf("got %q, want no game for the suppressed player, and only the enabled one for the other", lists)
	}
	if got := r.state(); got != want || imported.Erased != 1 {
		t.Errorf("got %s and %d erased players, want %s and 1", got, imported.Erased, want)
	}
}

// A server that has seen a bucket's position must see it again after a replay in other batches.
func TestReplayReachesTheSamePositions(t *testing.T) {
	r := newRig(t)
	ctx, n := t.Context(), r.Namespace
	var crowd []string
	for i := 0; len(crowd) < n.DecisionsInBatch()+10; i++ {
		if id := fmt.Sprint(i); n.Bucket(id) != n.Bucket("a") {
			crowd = append(crowd, id)
		}
	}
	r.must(errors.Join(r.Suppress(ctx, []string{"a"}, player.Forever, ""), Replay(ctx, r.Topic, n), r.Suppress(ctx, crowd, player.Forever, "")))
	log, err := r.Topic.Look(ctx)
	r.must(err)
	positions := func() []int64 {
		r.must(Replay(ctx, r.Topic, n))
		offsets, err := n.Reached(ctx, sourceOf(log.ID), n.AllBuckets())
		r.must(err)
		return offsets
	}
	before := positions()
	r.wipe()
	after := positions()
	if held, err := Suppressions(ctx, n, crowd, nil); err != nil || len(held) != len(crowd) || !reflect.DeepEqual(before, after) {
		t.Errorf("%v became %v, with %d suppressed, %v", before, after, len(held), err)
	}
}

func TestUnsuitableTopicIsReported(t *testing.T) {
	r := newRig(t)
	testbed.CreateTopic(t, r.brokers, r.Topic.Topic(), 1)
	r.follow()
	if _, problems, err := ReadState(t.Context(), r.Namespace, r.Topic.Kafka); err != nil || len(problems) != 1 || !strings.Contains(problems[0], "retention.ms") {
		t.Errorf("got %q, %v", problems, err)
	}
	_, err := testbed.Admin(t, r.brokers).CreatePartitions(t.Context(), 1, r.Topic.Topic())
	r.must(err)
	testbed.Eventually(t, "a refusal", func() error {
		if _, err := r.Topic.Look(t.Context()); err == nil || !strings.Contains(err.Error(), "2 partitions") {
			return fmt.Errorf("got %w", err)
		}
		return nil
	})
}
