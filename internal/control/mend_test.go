package control

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"foldin/internal/events"
	"foldin/internal/format"
	"foldin/internal/namespace"
	"foldin/internal/player"
	"foldin/internal/store"
	"foldin/internal/testbed"
)

func (r *rig) client() *redis.Client {
	options, err := redis.ParseURL(r.redis.URL)
	r.must(err)
	client := redis.NewClient(options)
	r.Cleanup(func() { client.Close() })
	return client
}

func (r *rig) reasons(id string) (reasons []string) {
	held, err := Suppressions(r.Context(), r.Namespace, []string{id}, nil)
	r.must(err)
	for _, s := range held {
		reasons = append(reasons, s.Reason)
	}
	return reasons
}

func (r *rig) showsNothing(id string) bool {
	lists, err := r.Namespace.Lists(r.Context(), id)
	r.must(err)
	return strings.Contains(lists[0], `"suppressed"`)
}

func TestRecordFromABackupGetsItsDecisionsBeforeAList(t *testing.T) {
	r := newRig(t)
	ctx, n, client := t.Context(), r.Namespace, r.client()
	r.must(r.SetMarket(ctx, []string{"a", "b"}, "US-NJ"))
	// Applied again beside the later decision, this restore must still lift its suppression.
	r.feed(`{"action":"suppress","player_id":"b"}`, `{"action":"restore","player_id":"b"}`)
	r.must(Replay(ctx, r.Topic, n))
	r.feed(`{"action":"restore","player_id":"b","reason":"other"}`)
	r.must(Replay(ctx, r.Topic, n))
	keys := []string{n.RecordKey("a"), n.RecordKey("b")}
	backup := client.MGet(ctx, keys...).Val()
	r.must(client.MSet(ctx, keys[0], "junk", keys[1], "junk").Err())
	r.feed(`{"action":"suppress","player_id":"a","reason":"self"}`)
	r.must(Replay(ctx, r.Topic, n))
	if _, err := r.Restore(ctx, []string{"a", "b"}, player.EveryReason); !errors.Is(err, format.ErrDamaged) {
		t.Errorf("restoring damaged players gave %v", err)
	}

	r.must(client.MSet(ctx, keys[0], backup[0], keys[1], backup[1]).Err())
	other := r.open()
	r.must(other.Apply(ctx, []string{"a"}, player.SetMarket{Market: "US-PA", At: player.Forever}))
	_, err := other.CurrentPlayers(ctx, []string{"a"}, new(player.Record), func(string) error { return nil })
	if !errors.Is(err, store.ErrBehind) || !r.showsNothing("a") {
		t.Errorf("before it is mended, a read gives %v, or the player has a list", err)
	}
	_, _, err = other.Player(ctx, "a")
	if _, listing := Suppressions(ctx, other, []string{"a"}, nil); !errors.Is(err, format.ErrDamaged) || !errors.Is(listing, format.ErrDamaged) {
		t.Errorf("before it is mended, commands get %v and %v", err, listing)
	}
	r.follow()
	testbed.Eventually(t, "the decisions", func() error {
		if _, err := Suppressions(ctx, n, []string{"a", "b"}, nil); err != nil {
			return err
		}
		if a, b := r.reasons("a"), r.reasons("b"); fmt.Sprint(a, b) != "[self] []" || !r.showsNothing("a") || r.showsNothing("b") {
			return fmt.Errorf("got %q and %q, or a wrong list", a, b)
		}
		return nil
	})
}

func TestRoundOutlastsTheErasureThatABackupLacks(t *testing.T) {
	r := newRig(t)
	ctx, n, client, a := t.Context(), r.Namespace, r.client(), []string{"a"}
	r.must(r.SetMarket(ctx, a, "US-NJ"))
	backup := client.Get(ctx, n.RecordKey("a")).Val()
	r.must(errors.Join(r.Erase(ctx, a), Replay(ctx, r.Topic, n), client.Set(ctx, n.RecordKey("a"), "junk", 0).Err()))
	if _, _, err := n.Player(ctx, "a"); !errors.Is(err, format.ErrDamaged) {
		t.Fatalf("got %v", err)
	}
	r.must(client.Set(ctx, n.RecordKey("a"), backup, 0).Err())

	counter := r.open()
	tally, err := counter.OpenTally(ctx, []store.Partition{{Topic: "rounds"}})
	r.must(err)
	part := namespace.PartitionBatch{End: 1}
	part.Messages.Add(&events.Round{Player: "a", Game: "keno", Rounds: 1, Untimed: 1}, time.Now().UnixMilli()+2, 0)
	counted := make(chan error)
	go func() {
		_, err := tally.Count(ctx, []namespace.PartitionBatch{part}, 0)
		counted <- err
	}()
	time.Sleep(50 * time.Millisecond) // the round comes first
	_, err = mend(ctx, r.Topic, n, r.Operator.open)
	r.must(errors.Join(err, <-counted))
	if record, _, err := n.Player(ctx, "a"); err != nil || record.Market != "" || len(record.Streamed) != 1 {
		t.Errorf("got %+v, %v", record, err)
	}
}

func TestErasingADamagedRecordKeepsItsSuppressions(t *testing.T) {
	r := newRig(t)
	ctx, a := t.Context(), []string{"a"}
	r.must(errors.Join(r.Suppress(ctx, a, player.Forever, "self"), Replay(ctx, r.Topic, r.Namespace)))
	r.must(r.client().Set(ctx, r.Namespace.RecordKey("a"), "junk", 0).Err())
	r.must(r.Erase(ctx, a))
	if left, err := r.Restore(ctx, a, player.Damaged); err != nil || len(left) != 1 || left[0].Reason != "self" || !r.showsNothing("a") {
		t.Errorf("got %v, %v", left, err)
	}
}

func TestErasureThatFailsHalfwayIsRecordedAndFinished(t *testing.T) {
	r := newRig(t)
	ctx, n, client := t.Context(), r.Namespace, r.client()
	firstPlayers := n.Name() + ":first-players"
	r.must(client.Set(ctx, firstPlayers, "no set", 0).Err())
	if err := r.Erase(ctx, []string{"a"}); err == nil || !strings.Contains(err.Error(), "1 of 1 decisions are recorded") {
		t.Errorf("got %v", err)
	}
	if Replay(ctx, r.Topic, n) == nil {
		t.Error("the replay passed over the failure")
	}
	r.must(errors.Join(client.Del(ctx, firstPlayers).Err(), client.SAdd(ctx, firstPlayers, `["keno","a"]`).Err(), Replay(ctx, r.Topic, n)))
	if left := client.SMembers(ctx, firstPlayers).Val(); len(left) > 0 {
		t.Errorf("left are %q", left)
	}
}
