package stream

import (
	"errors"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kversion"

	"foldin/internal/testbed"
)

// brokerOf starts a broker that speaks only what that release of Kafka does.
func brokerOf(t *testing.T, release *kversion.Versions) string {
	t.Helper()
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.MaxVersions(release))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(cluster.Close)
	return cluster.ListenAddrs()[0]
}

func TestTheOldestSupportedKafkaIsCounted(t *testing.T) {
	r := newRigOn(t, brokerOf(t, kversion.V2_8_0()))
	r.send(r.client(), 0, rounds(3)...)
	c, _ := r.start()
	r.expect(3)
	testbed.Eventually(t, "readiness", c.Ready)
}

func TestAnOlderKafkaIsRefusedByVersion(t *testing.T) {
	r := newRigOn(t, brokerOf(t, kversion.V2_7_0()))
	c := NewConsumer(r.kafka, r.store, Options{Group: "g", SessionTimeout: 6 * time.Second}, slog.New(slog.DiscardHandler))
	if err := c.Run(t.Context()); err == nil || !strings.Contains(err.Error(), "Kafka 2.8 or later") {
		t.Errorf("the consumer ended with %v", err)
	}
}

// A fetch may come between a topic's recreation and the session's next look at it.
func TestAFetchNeverAnswersFromARecreatedTopic(t *testing.T) {
	for name, release := range map[string]*kversion.Versions{"by name": kversion.V2_8_0(), "by id": kversion.Stable()} {
		t.Run(name, func(t *testing.T) {
			r := newRigOn(t, brokerOf(t, release))
			old, err := r.kafka.describe(t.Context())
			r.check(err)
			f := &fetcher{kafka: r.kafka, broker: r.kafka.reader.Broker(int(old.logs[0].leader)), limit: maxFetchBytes}
			fetch := func() ([]byte, error) {
				r.send(r.client(), 0, rounds(3)...)
				answers, err := f.send(t.Context(), []partitionFetch{{topic: r.topic, topicID: old.id}}, 0)
				if answers[0] == nil {
					return nil, err
				}
				return answers[0].RecordBatches, errors.Join(err, kafkaError(answers[0].ErrorCode))
			}
			if data, err := fetch(); err != nil || len(data) == 0 {
				t.Fatalf("the first topic gave %d bytes (%v)", len(data), err)
			}
			_, err = testbed.Admin(t, r.brokers).DeleteTopic(t.Context(), r.topic)
			r.check(err)
			testbed.CreateTopic(t, r.brokers, r.topic, 2)
			if data, err := fetch(); err == nil || len(data) > 0 {
				t.Errorf("the second topic gave %d bytes (%v)", len(data), err)
			}
		})
	}
}
