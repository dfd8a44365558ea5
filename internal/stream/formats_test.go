package stream

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sr"
	"github.com/twmb/franz-go/pkg/sr/srfake"

	"foldin/internal/namespace"
	"foldin/internal/serde"
	"foldin/internal/testbed"
)

// Records of schema 1: a round of player p, and one with no game.
const avroRound, avroReject = "\x00\x00\x00\x00\x01\x02p\x02g", "\x00\x00\x00\x00\x01\x02p\x00"

func (r *rig) useRegistry() *srfake.Registry {
	fake := srfake.New()
	r.Cleanup(fake.Close)
	fake.SeedSchema("rounds-value", 1, 1, sr.Schema{Schema: `{"type":"record","name":"R","fields":[{"name":"player_id","type":"string"},{"name":"game_id","type":"string"}]}`})
	var err error
	r.registry, err = serde.NewRegistry(serde.RegistryConfig{URLs: []string{fake.URL()}})
	r.check(err)
	return fake
}

func (r *rig) awaitNotReady(c *Consumer, words string) {
	r.Helper()
	testbed.Eventually(r, words, func() error {
		if err := c.Ready(); err == nil || !strings.Contains(err.Error(), words) {
			return fmt.Errorf("readiness says %w", err)
		}
		return nil
	})
}

func (r *rig) onlyReject() namespace.Reject {
	r.Helper()
	rejects, err := r.store.Rejects(r.Context(), 10)
	if err != nil || len(rejects) != 1 {
		r.Fatalf("the rejects are %+v (%v), want one", rejects, err)
	}
	return rejects[0]
}

func TestAnUnreachableRegistryIsWaitedFor(t *testing.T) {
	r := newRig(t)
	fake := r.useRegistry()
	fake.Intercept(func(w http.ResponseWriter, _ *http.Request) bool {
		w.WriteHeader(http.StatusServiceUnavailable)
		return true
	})
	r.send(r.client(), 0, rounds(1)[0], avroRound, avroReject, avroRound)
	r.send(r.client(), 1, rounds(1)...)
	c, _ := r.start()
	r.awaitNotReady(c, "partition 0 cannot be read: the Schema Registry at "+fake.URL())
	if counts, _, err := r.store.Counts(t.Context()); err != nil || counts.Events != 2 || len(counts.Rejected) > 0 {
		t.Errorf("while it waits, the counts are %+v (%v)", counts, err)
	}
	fake.ClearInterceptors()
	r.expect(4)
	testbed.Eventually(t, "readiness", c.Ready)
	if got := r.onlyReject(); got.Record != `{"game_id":"","player_id":"p"}` || got.Player != "p" {
		t.Errorf("the reject is %+v", got)
	}
}

func TestAConsumerWithoutTheRegistryLosesNothingUnseen(t *testing.T) {
	r := newRig(t)
	client := r.client()
	r.send(client, 0, avroRound, avroRound[:5]+rounds(1)[0])
	r.check(client.ProduceSync(t.Context(), &kgo.Record{Key: []byte("a tombstone")}).FirstErr())
	_, stop := r.start()
	r.expect(1)
	if got := r.onlyReject(); got.Reason != serde.NeedsRegistry {
		t.Errorf("the reject is %+v", got)
	}
	stop()

	r.useRegistry()
	r.send(client, 0, avroRound)
	_, stop = r.start()
	r.expect(2)
	stop()

	r.registry = nil // now the namespace knows better
	r.send(client, 0, avroRound)
	c, _ := r.start()
	r.awaitNotReady(c, "give it --schema-registry")
	r.onlyReject()
}

func (r *rig) sendTo(topic string, values ...string) {
	r.Helper()
	r.send(testbed.Client(r, r.brokers, kgo.DefaultProduceTopic(topic), kgo.RecordPartitioner(kgo.ManualPartitioner())), 0, values...)
}

func TestEachTopicHasItsOwnStartAndGaps(t *testing.T) {
	r := newRig(t)
	other := testbed.Topic(t, r.brokers, 1)
	r.kafka = r.kafka.on(r.topic, other)
	r.sendTo(r.topic, rounds(3)...)
	r.sendTo(other, rounds(5)...)
	r.check(r.from.UnmarshalText(fmt.Appendf(nil, "%s/0=1,%[1]s/1=0,%s/0=2", r.topic, other)))
	_, stop := r.start()
	r.expect(5)
	stop()

	r.sendTo(r.topic, rounds(1)...)
	r.sendTo(other, rounds(4)...)
	r.sendTo(other, rounds(1)...)
	var before kadm.Offsets
	before.AddOffset(other, 0, 9, -1)
	deleted, err := testbed.Admin(t, r.brokers).DeleteRecords(t.Context(), before)
	r.check(errors.Join(err, deleted.Error()))
	c, _ := r.start()
	r.awaitNotReady(c, "foldin resume "+other+"/0")
	if _, err := r.kafka.Resume(t.Context(), r.store, []string{r.topic + "/0"}); err == nil {
		t.Error("a partition of the other topic was resumed")
	}
	_, err = r.kafka.Resume(t.Context(), r.store, []string{other + "/0"})
	r.check(err)
	r.expect(7)

	r.check(r.from.UnmarshalText([]byte("0=1")))
	if r.from.Check([]string{"a", "b"}) == nil {
		t.Error("offsets with no topic were taken for two topics")
	}
}

func TestImpressionsComeThroughATopic(t *testing.T) {
	r := newRig(t)
	r.sendTo(r.topic, rounds(1)...)
	_, stop := r.start()
	r.expect(1)
	stop()

	r.impressions = testbed.Topic(t, r.brokers, 1)
	r.sendTo(r.impressions, `{"player_id":"p","shown":["keno",7],"row":"new"}`, `{"player_id":42,"shown":["keno"]}`, `{"player_id":"p","shown":"keno"}`)
	for range 2 {
		_, stop = r.start()
		testbed.Eventually(t, "two impressions", func() error {
			if counts, _, err := r.store.Counts(t.Context()); err != nil || counts.Impressions != 2 || counts.Events == 0 {
				return fmt.Errorf("the counts are %+v (%w)", counts, err)
			}
			return nil
		})
		stop()
		r.impressions = "" // the namespace remembers it
	}
	record, _, err := r.store.Player(t.Context(), "p")
	r.check(err)
	reject := r.onlyReject()
	if row, shown := record.Impressions.ShownIn("7", reject.Stamp/1000+1); !shown || row != "new" || reject.Reason != "bad_impression" || reject.Player != "p" {
		t.Errorf("game 7 was shown in %q (%v), and the reject is %+v", row, shown, reject)
	}
}
