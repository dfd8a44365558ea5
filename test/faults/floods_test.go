//go:build faults

package faults

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"foldin/internal/namespace"

	"github.com/twmb/franz-go/pkg/kgo"
)

const (
	mb           = 1_000_000
	consumerRoom = 512 * mb
	retrainRoom  = 2000 * mb
)

// redisBytes is the memory that Redis's data takes, without clients' buffers.
func (w *world) redisBytes() int {
	w.t.Helper()
	info := w.server.Client.InfoMap(w.t.Context(), "memory")
	number := func(name string) int {
		n, err := strconv.Atoi(info.Item("Memory", name))
		w.must(err)
		return n
	}
	return number("used_memory") - number("mem_clients_normal")
}

// fits checks the most memory that a program has had.
func (w *world) fits(program string, peak, room int) {
	w.t.Helper()
	if peak == 0 {
		w.t.Skip("measuring memory needs Linux")
	}
	if w.t.Logf("%s: memory peaked at %d MB", program, peak/mb); peak > room {
		w.t.Errorf("that is more than %d MB", room/mb)
	}
}

func (w *world) stopWithinRoom(c *consumer) {
	w.t.Helper()
	_, peak := c.Memory()
	if code := c.Stop(); code != 0 {
		w.t.Fatalf("the consumer exits with %d", code)
	}
	w.dismiss(c)
	w.fits("consumer", peak, consumerRoom)
}

// measure runs a program that must succeed, and returns its time and peak memory.
func (w *world) measure(program string, args ...string) (took time.Duration, peak int) {
	w.t.Helper()
	start := time.Now()
	job := w.start(program, args...)
	for job.Running() {
		_, most := job.Memory()
		peak = max(peak, most)
		time.Sleep(5 * time.Millisecond)
	}
	if code := job.Wait(); code != 0 {
		w.t.Fatalf("%s %v exits with %d", program, args, code)
	}
	return time.Since(start), peak
}

// Each wave is a backlog that compresses well, so that one fetch unpacks to far more than it weighs.
func TestFloodOfJunk(t *testing.T) {
	junk := [][]byte{
		nil, []byte("[]"), []byte(`{"player_id":"p1"}`), bytes.Repeat([]byte{0xff}, 2000),
		[]byte(`{"a":` + strings.Repeat("[", 2000)),
		[]byte(`{"player_id":"` + strings.Repeat("p", 2000) + `","game_id":"g1","rounds":-1.5}`),
	}
	w := trainedWorld(t, setup{})
	client := w.producer(kgo.ProducerBatchCompression(kgo.ZstdCompression()))
	var sizes []int
	for range 2 {
		batch := make([]*kgo.Record, times(100_000, 500_000))
		for i := range batch {
			if batch[i] = (&kgo.Record{Value: junk[w.random.IntN(len(junk))]}); i%2000 == 0 {
				batch[i].Value = bytes.Repeat([]byte("x"), 900_000)
			}
		}
		w.must(client.ProduceSync(t.Context(), batch...).FirstErr())
		c := w.consumer()
		w.probe()
		w.verify()
		if lines := strings.Count(c.Output(), "\n"); lines > 200 {
			t.Errorf("the junk made %d lines of log", lines)
		}
		w.stopWithinRoom(c)
		sizes = append(sizes, w.redisBytes())
	}
	if t.Logf("Redis holds %d MB after the first wave, and %d MB after the second", sizes[0]/mb, sizes[1]/mb); sizes[1] > sizes[0]+2*mb {
		t.Error("junk keeps filling Redis")
	}
}

// A producer puts the round's id in game_id. The first wave reaches the limit on games,
// and then that on kept rejects, of which one of the 8 buckets holds 10,000.
func TestFloodOfInventedGames(t *testing.T) {
	const first, second = namespace.MaxSeenGames + 90_000, 120_000
	w := trainedWorld(t, setup{})
	c := w.consumer()
	var sizes []int
	for turn, wave := range []int{first, second} {
		events := w.plays(wave)
		for i := range events {
			events[i].Game = fmt.Sprintf("%08x-%d", w.random.Uint32(), turn*first+i)
		}
		w.send(w.keyed, events...)
		w.probe()           // real games still count
		w.stopWithinRoom(c) // it writes its last notes on games
		models, err := w.redis.MemoryUsage(t.Context(), w.namespace+":edition", 0).Result()
		w.must(err)
		sizes = append(sizes, w.redisBytes()-int(models))
		c = w.consumer()
	}
	if t.Logf("beside the models, Redis holds %d MB after the first wave, and %d MB after the second", sizes[0]/mb, sizes[1]/mb); sizes[1] > sizes[0]+2*mb {
		t.Error("invented games keep filling Redis")
	}
	r, err := w.status()
	w.must(err)
	if got, want := r.Counts.Rejected["too_many_games"], int64(first+second-(namespace.MaxSeenGames-games)); got != want {
		t.Errorf("%d events were refused, want %d", got, want)
	}
	if n := len(w.edition().Served().Games); n != games {
		t.Errorf("the served model has %d games, and %d are real", n, games)
	}
	_, peak := w.measure("retrain")
	w.fits("retrain", peak, retrainRoom)
	w.probe()
	w.stopWithinRoom(c)
}
