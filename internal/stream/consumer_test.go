package stream

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"foldin/internal/namespace"
	"foldin/internal/serde"
	"foldin/internal/store"
	"foldin/internal/testbed"
)

// A rig is a topic of two partitions, and a namespace.
type rig struct {
	*testing.T
	brokers, topic string
	kafka          *Kafka
	store          *namespace.Namespace
	from           Start
	registry       *serde.Registry
	impressions    string // their topic
}

func newRig(t *testing.T) *rig {
	t.Helper()
	return newRigOn(t, testbed.Kafka(t))
}

func newRigOn(t *testing.T, brokers string) *rig {
	t.Helper()
	t.Parallel()
	r := &rig{T: t, brokers: brokers}
	r.topic = testbed.Topic(t, r.brokers, 2)
	var err error
	r.kafka, err = Dial(Config{Brokers: []string{r.brokers}, Topic: r.topic})
	r.check(err)
	t.Cleanup(r.kafka.Close)
	r.store, err = namespace.Open(t.Context(), store.Config{URL: testbed.Redis(t), Namespace: testbed.Namespace(t)})
	r.check(err)
	t.Cleanup(func() { _ = r.store.Close() })
	r.check(r.store.Prepare(t.Context()))
	return r
}

func (r *rig) check(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// start runs a consumer until stop is called, or the test ends.
func (r *rig) start() (c *Consumer, stop func()) {
	c = NewConsumer(r.kafka, r.store, Options{Group: r.store.Name(), Start: r.from, Registry: r.registry, Impressions: r.impressions, SessionTimeout: 6 * time.Second}, slog.New(slog.NewTextHandler(r.Output(), nil)))
	ctx, cancel := context.WithCancel(r.Context())
	done := make(chan struct{})
	go func() {
		defer close(done)
		if err := c.Run(ctx); err != nil {
			r.Error(err)
		}
	}()
	stop = func() { cancel(); <-done }
	r.Cleanup(stop)
	return c, stop
}

func (r *rig) client(options ...kgo.Opt) *kgo.Client {
	return testbed.Client(r, r.brokers, append(options, kgo.DefaultProduceTopic(r.topic), kgo.RecordPartitioner(kgo.ManualPartitioner()))...)
}

func (r *rig) send(client *kgo.Client, partition int32, values ...string) {
	r.Helper()
	var records []*kgo.Record
	for _, value := range values {
		records = append(records, &kgo.Record{Partition: partition, Value: []byte(value)})
	}
	r.check(client.ProduceSync(r.Context(), records...).FirstErr())
}

func rounds(n int) []string {
	values := make([]string, n)
	for i := range values {
		values[i] = `{"player_id":"p","game_id":"g"}`
	}
	return values
}

// expect waits until all of the topic is counted, and then checks the player's rounds.
func (r *rig) expect(want int64) {
	r.Helper()
	testbed.Eventually(r, "no lag", func() error {
		partitions, err := r.kafka.Positions(r.Context(), r.store)
		for _, p := range partitions {
			if p.Lag > 0 || p.Stopped != nil {
				return fmt.Errorf("%+v", p)
			}
		}
		return err
	})
	record, _, err := r.store.Player(r.Context(), "p")
	if h := record.History(nil); err != nil || len(h) != 1 || h[0].Rounds != want {
		r.Fatalf("the history is %+v (%v), want %d rounds", h, err, want)
	}
}

func TestEveryCodecCountsOnceThroughARestart(t *testing.T) {
	r := newRig(t)
	var want int64
	for i, codec := range []kgo.CompressionCodec{kgo.GzipCompression(), kgo.SnappyCompression(), kgo.Lz4Compression(), kgo.ZstdCompression()} {
		r.send(r.client(kgo.ProducerBatchCompression(codec)), int32(i%2), rounds(50)...)
		_, stop := r.start()
		want += 50
		r.expect(want)
		stop()
	}
}

func TestANewNamespaceStartsWhereItIsTold(t *testing.T) {
	early := time.Now().Add(-time.Hour)
	for where, want := range map[string]int64{"": 6, "0=2, 1=1": 3, early.Add(time.Minute).Format(time.RFC3339): 2} {
		t.Run(where, func(t *testing.T) {
			r := newRig(t)
			client := r.client()
			for _, partition := range []int32{0, 0, 0, 1} {
				r.check(client.ProduceSync(t.Context(), &kgo.Record{Partition: partition, Timestamp: early, Value: []byte(rounds(1)[0])}).FirstErr())
			}
			r.send(client, 0, rounds(2)...)
			r.check(r.from.UnmarshalText([]byte(where)))
			_, stop := r.start()
			r.expect(want)
			stop()

			r.send(client, 1, rounds(1)...)
			r.check(r.from.UnmarshalText([]byte("0=0,1=0"))) // only the first start counts
			r.start()
			r.expect(want + 1)
		})
	}
	for _, bad := range []string{"soon", "0=1,x", "0=-1", "0=1x", "2099-01-01"} {
		if new(Start).UnmarshalText([]byte(bad)) == nil {
			t.Errorf("%q was accepted", bad)
		}
	}
}

func TestAbortedRoundsDoNotCount(t *testing.T) {
	r := newRig(t)
	client := r.client(kgo.TransactionalID(r.topic))
	for _, end := range []kgo.TransactionEndTry{kgo.TryAbort, kgo.TryCommit, kgo.TryAbort} {
		r.check(client.BeginTransaction())
		r.send(client, 0, rounds(3)...)
		r.check(client.EndTransaction(r.Context(), end))
	}
	r.send(r.client(), 0, rounds(1)...)
	r.start()
	r.expect(4)
}

func TestJunkIsKeptAndStopsNothing(t *testing.T) {
	r := newRig(t)
	r.send(r.client(), 1, rounds(1)[0], "junk", `{"player_id":"p"}`, rounds(1)[0])
	c, _ := r.start()
	r.expect(2)
	rejects, err := r.store.Rejects(r.Context(), 5)
	if err != nil || len(rejects) != 2 || rejects[0].Offset != 2 || rejects[0].Reason != "bad_game_id" || rejects[0].Player != "p" || rejects[1].Record != "junk" || rejects[1].Partition != 1 {
		t.Errorf("the rejects are %+v (%v)", rejects, err)
	}
	testbed.Eventually(t, "readiness", c.Ready)
}

func TestDeletedRecordsStopThePartitionUntilResumed(t *testing.T) {
	r := newRig(t)
	client := r.client()
	r.send(client, 0, rounds(2)...)
	_, stop := r.start()
	r.expect(2)
	stop()

	r.send(client, 0, rounds(5)...)
	r.send(client, 0, rounds(1)...)
	var before kadm.Offsets
	before.AddOffset(r.topic, 0, 7, -1)
	deleted, err := testbed.Admin(t, r.brokers).DeleteRecords(r.Context(), before)
	r.check(errors.Join(err, deleted.Error()))
	c, _ := r.start()
	testbed.Eventually(t, "a stopped partition", func() error {
		if err := c.Ready(); err == nil || !strings.Contains(err.Error(), "5 records") {
			return fmt.Errorf("readiness says %w", err)
		}
		return nil
	})
	resumed, err := r.kafka.Resume(r.Context(), r.store, nil)
	if err != nil || len(resumed) != 1 || resumed[0].Stopped.Missing != 5 {
		t.Fatalf("resumed %+v, %v", resumed, err)
	}
	r.expect(3)
}
