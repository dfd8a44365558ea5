//go:build faults

package faults

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"foldin/internal/testbed"
)

// impatient spares a test the default wait before a stall counts as one.
var impatient = []string{"--health-window", "3s"}

// awaitVerdict waits until readiness, the metric that the alert reads, and foldin status all
// name a cause or, if that is "", all find the consumer healthy. It allows them a minute.
func (w *world) awaitVerdict(c *consumer, cause string) {
	w.t.Helper()
	healthy, code, metric := cause == "", http.StatusServiceUnavailable, "foldin_ready 0\n"
	if healthy {
		code, metric = http.StatusOK, "foldin_ready 1\n"
	}
	took := testbed.Eventually(w.t, fmt.Sprintf("the verdict %q", cause), func() error {
		ready, err := c.get("/readyz", code)
		if err != nil {
			return err
		}
		metrics, err := c.get("/metrics", http.StatusOK)
		r, failure := w.status()
		if !strings.Contains(ready, cause) || !strings.Contains(metrics, metric) || r.Healthy != healthy || !strings.Contains(fmt.Sprint(r.Problems), cause) {
			return errors.Join(err, failure, fmt.Errorf("/readyz says %q, and foldin status %q", ready, r.Problems))
		}
		return nil
	})
	if w.t.Logf("the verdict %q took %.1f s", cause, took.Seconds()); took > time.Minute {
		w.t.Error("that is more than a minute")
	}
}

func (w *world) awaitHealth(c *consumer) {
	w.t.Helper()
	w.awaitVerdict(c, "")
}

func TestATransactionIsLeftOpen(t *testing.T) {
	w := trainedWorld(t, setup{})
	c := w.consumer(impatient...)
	w.awaitHealth(c)
	client := w.transactor()
	w.begin(client, 40)
	w.send(w.keyed, w.plays(60)...)
	w.awaitVerdict(c, "transaction")
	w.awaitMetric(c, "foldin_lag_records", 100)
	w.awaitPage(c, "/v1/status", http.StatusOK, `"lag":100,`)
	w.awaitPage(c, "/v1/status", http.StatusOK, `"healthy":false`)
	w.end(client, kgo.TryCommit)
	w.awaitHealth(c)
	w.verify()
}

func TestAProducerSendsOnlyJunk(t *testing.T) {
	w := trainedWorld(t, setup{})
	c := w.consumer()
	w.awaitHealth(c)
	for range 20 {
		w.send(w.keyed, event{Player: "junk", Rounds: 1})
	}
	w.awaitVerdict(c, "rejected, mostly as bad_game_id")
	w.send(w.keyed, w.plays(200)...)
	w.awaitHealth(c)
	w.verify()
}

func TestTheControlTopicRefusesADecision(t *testing.T) {
	w := trainedWorld(t, setup{})
	c := w.consumer()
	w.awaitHealth(c)
	limitRecords := func(bytes string) {
		altered, err := w.admin.AlterTopicConfigs(t.Context(), []kadm.AlterConfig{{Name: "max.message.bytes", Value: &bytes}}, w.controlTopic())
		w.must(err)
		w.must(altered[0].Err)
	}
	limitRecords("1")
	testbed.Eventually(t, "a decision that is left unsent", func() error {
		if said := w.said("foldin", "player", "suppress", "p50"); !strings.Contains(said, "unsent") {
			return errors.New(said)
		}
		return nil
	})
	w.awaitVerdict(c, "writing to the control topic")
	limitRecords("1000000")
	w.awaitHealth(c)
	w.mentions(w.run("foldin", "status", "--json"), `"unsent_decisions": 0`)
}
