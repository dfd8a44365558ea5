//go:build faults

package faults

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"foldin/internal/testbed"
)

// backlog writes at least that many bytes of events, uncompressed and in batches
// of a Java producer's default size. It returns the number of events.
func (w *world) backlog(bytes int) (events int) {
	w.t.Helper()
	const framing = 8 // the least that Kafka adds to a record
	client := w.producer(kgo.ProducerBatchCompression(kgo.NoCompression()), kgo.ProducerBatchMaxBytes(16<<10))
	for bytes > 0 {
		batch := records(w.plays(1000))
		for _, r := range batch {
			bytes -= len(r.Key) + len(r.Value) + framing
		}
		w.must(client.ProduceSync(w.t.Context(), batch...).FirstErr())
		events += len(batch)
	}
	return events
}

// awaitMetric waits until a metric has that sum over all its labels.
func (w *world) awaitMetric(c *consumer, name string, want int) time.Duration {
	w.t.Helper()
	sample := regexp.MustCompile(`(?m)^` + name + `(?:\{.*\})? (\S+)$`)
	return testbed.Eventually(w.t, name, func() error {
		page, err := c.get("/metrics", http.StatusOK)
		sum := 0.0
		for _, match := range sample.FindAllStringSubmatch(page, -1) {
			value, err := strconv.ParseFloat(match[1], 64)
			w.must(err)
			sum += value
		}
		if err == nil && int(sum) != want {
			err = fmt.Errorf("it is %v, want %d", sum, want)
		}
		return err
	})
}

// readUndisturbed fails the test if c has been stuck, started again or rejoined its group.
func (w *world) readUndisturbed(c *consumer) {
	w.t.Helper()
	if log := c.Output(); strings.Contains(log, "stuck") || strings.Contains(log, "reading again") || strings.Count(log, "joined the consumer group") != 1 {
		w.t.Errorf("reading was disturbed:\n%s", log)
	}
}

// slowLink passes connections on to a server, whose replies share that many bytes a second.
func (w *world) slowLink(listen, server string, bytesPerSecond int) {
	listener, err := net.Listen("tcp", listen)
	w.must(err)
	var links sync.WaitGroup
	w.t.Cleanup(func() {
		w.must(listener.Close())
		links.Wait()
	})
	var wire sync.Mutex
	relay := func(client net.Conn) {
		defer client.Close()
		broker, err := net.Dial("tcp", server)
		if err != nil {
			return
		}
		defer context.AfterFunc(w.t.Context(), func() { _ = broker.Close() })()
		links.Go(func() {
			_, _ = io.Copy(broker, client)
			_ = broker.Close()
		})
		for reply := make([]byte, 16<<10); ; {
			n, err := broker.Read(reply)
			wire.Lock()
			time.Sleep(time.Duration(n) * time.Second / time.Duration(bytesPerSecond))
			wire.Unlock()
			if _, failed := client.Write(reply[:n]); err != nil || failed != nil {
				return
			}
		}
	}
	links.Go(func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			links.Go(func() { relay(client) })
		}
	})
}

// A single fetch takes longer than any request's time limit.
func TestBacklogDrainsOverASlowLink(t *testing.T) {
	link := testbed.FreeAddr(t)
	kafka, listener := testbed.StartKafkaBehind(t, link)
	w := newWorld(t, setup{brokers: kafka.Brokers})
	w.slowLink(link, listener, 1_000_000)
	events := w.backlog(times(8, 40) * 1_000_000)
	c := w.consumer("--brokers", link)
	t.Logf("drained in %v", w.awaitMetric(c, "foldin_events_total", events))
	w.verify()
	w.readUndisturbed(c)
}

// The broker, not this machine, sets the pace: it lets the first ten seconds'
// allowance through at once, which leaves that long for a slow start.
func TestAQuotaIsUsedInFull(t *testing.T) {
	const bytesPerSecond = 300_000
	kafka := testbed.StartKafka(t, 1)
	w := newWorld(t, setup{brokers: kafka.Brokers})
	altered, err := w.admin.AlterClientQuotas(t.Context(), []kadm.AlterClientQuotaEntry{{
		Entity: kadm.ClientQuotaEntity{{Type: "client-id", Name: new("foldin")}},
		Ops:    []kadm.AlterClientQuotaOp{{Key: "consumer_byte_rate", Value: bytesPerSecond}},
	}})
	w.must(err)
	w.must(altered[0].Err)
	seconds := times(28, 60)
	events := w.backlog(seconds * bytesPerSecond)
	c := w.consumer()
	w.awaitOutput(c, "joined the consumer group")
	took := w.awaitMetric(c, "foldin_events_total", events)
	t.Logf("%d s of allowance took %v", seconds, took)
	if share := float64(seconds) / took.Seconds(); share < 0.85 || share > 2 {
		t.Errorf("%.0f%% of the quota was used", 100*share)
	}
	w.verify()
	w.readUndisturbed(c)
}

func TestLoginsExpire(t *testing.T) {
	const lifetime = 3 * time.Second
	kafka := testbed.StartSecureKafka(t, fmt.Sprint("connections.max.reauth.ms=", lifetime.Milliseconds()), "allow.everyone.if.no.acl.found=true")
	w := newWorld(t, setup{brokers: kafka.Brokers})
	w.env = append(w.env, "FOLDIN_BROKERS="+kafka.Secure, "FOLDIN_KAFKA_CA="+kafka.CA, "FOLDIN_KAFKA_SASL=scram-sha-256",
		"FOLDIN_KAFKA_USER="+testbed.User, "FOLDIN_KAFKA_PASSWORD="+testbed.Password, "FOLDIN_SESSION_TIMEOUT=6s")
	c := w.consumer()
	w.traffic(steady)
	for range times(3, 10) {
		w.probe()
		time.Sleep(lifetime)
	}
	w.verify()
	ends := w.logEnds()
	testbed.Eventually(t, "the group's offsets", func() error {
		offsets, err := w.admin.FetchOffsets(t.Context(), w.namespace)
		if at, _ := offsets.Lookup(w.topic, 0); err == nil && at.At != ends[0] {
			err = fmt.Errorf("the first is %d, want %d", at.At, ends[0])
		}
		return err
	})
	w.readUndisturbed(c)
	w.keepsSecrets(c.Output())
}

func TestLagGrowsWhileACommitWaits(t *testing.T) {
	w := trainedWorld(t, setup{})
	var stall sync.RWMutex
	c := w.consumer(impatient[0], impatient[1], "--redis", w.proxy(func([]byte) fate {
		stall.RLock()
		defer stall.RUnlock()
		return deliver
	}))
	w.probe()
	w.verify()
	func() {
		stall.Lock()
		defer stall.Unlock()
		for sent := 10; sent <= 30; sent += 10 {
			w.send(w.keyed, w.plays(10)...)
			w.awaitMetric(c, "foldin_lag_records", sent)
		}
		w.awaitVerdict(c, "Redis")
	}()
	w.verify()
	w.awaitMetric(c, "foldin_lag_records", 0)
	w.awaitHealth(c)
}
