//go:build faults

package faults

import (
	"context"
	"fmt"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"foldin/internal/namespace"
	"foldin/internal/testbed"
)

// Each round and impression counts once through kills, a rebuild and a move, whichever topic it came in.
func TestSeveralTopicsCountOnce(t *testing.T) {
	w := newWorld(t, setup{cluster: testbed.StartRedisCluster(t)})
	second, shown := testbed.Topic(t, w.brokers, 3), testbed.Topic(t, w.brokers, 2)
	var impressions int64
	send := func(topics ...string) {
		var records []*kgo.Record
		for i, e := range w.plays(400) {
			r := e.record()
			r.Topic, records = topics[i%len(topics)], append(records, r)
			if w.want.add(e); i%10 == 0 {
				impressions++
				records = append(records, &kgo.Record{Topic: shown, Key: r.Key, Value: fmt.Appendf(nil, `{"player_id":%q,"shown":["g1"]}`, e.Player)})
			}
		}
		w.must(w.keyed.ProduceSync(t.Context(), records...).FirstErr())
	}
	check := func() {
		t.Helper()
		w.awaitTotals()
		testbed.Eventually(t, "the impressions", func() error {
			return w.inStore(func(ctx context.Context, n *namespace.Namespace) error {
				counts, _, err := n.Counts(ctx)
				if err == nil && counts.Impressions != impressions {
					err = fmt.Errorf("%d, want %d", counts.Impressions, impressions)
				}
				return err
			})
		})
	}
	w.env = append(w.env, "FOLDIN_TOPIC=")
	w.consumer("--topic", w.topic, "--impressions-topic", shown)
	send(w.topic)
	check()
	w.stopConsumers()

	both := w.topic + "," + second
	w.refuses([]string{"consumer", "--listen", testbed.FreeAddr(t), "--topic", both}, "foldin source set")
	w.refuses([]string{"foldin", "source", "set", "--topic", both}, second, "--start-at")
	w.run("foldin", "source", "set", "--topic", both, "--start-at", "oldest")
	w.consumer()
	w.consumer()
	for turn := range times(2, 10) {
		w.awaitMembers(2)
		send(w.topic, second)
		w.consumers[turn%2].Kill()
		w.consumers[turn%2].Start()
	}
	check()
	w.mentions(w.said("foldin", "status"), second+"/2")

	w.refuses([]string{"foldin", "rebuild", "--topic", w.topic}, "another topic")
	w.run("foldin", "rebuild")
	send(w.topic, second)
	check()

	send(w.topic, second)
	for _, c := range w.consumers {
		c.Kill() // so the buckets stand at different offsets
	}
	w.consumers = nil
	single := setup{server: testbed.StartRedis(t)}
	w.run("foldin", "migrate", "--to", single.server.URL)
	w.switchTo(single)
	w.consumer()
	send(w.topic, second)
	check()
}
