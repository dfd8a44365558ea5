//go:build faults

package faults

import (
	"bytes"
	"context"
	"flag"
	"fmt"

	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	"foldin/internal/namespace"
	"foldin/internal/testbed"
)

// A platform is a simulated one, with 333 games.
type platform struct{ players, pairs int }

var (
	thesis  = platform{105_680, 3_600_000}
	tenfold = platform{1_056_800, 36_000_000}
)

func (p platform) simulate(args ...string) []string {
	return append([]string{"simulate", "--players", strconv.Itoa(p.players), "--pairs", strconv.Itoa(p.pairs), "--seed", fmt.Sprint(*seed)}, args...)
}

// A cost is what one step took.
type cost struct {
	took time.Duration
	peak int
}

// load imports a platform's history and trains on it, with default settings.
func (w *world) load(p platform) (importing, training cost) {
	w.t.Helper()
	dir := w.t.TempDir()
	history, catalogue := filepath.Join(dir, "history.csv"), filepath.Join(dir, "games.csv")
	w.measure("foldin", p.simulate("--history", history, "--catalogue", catalogue)...)
	w.run("foldin", "import", "games", catalogue)
	importing.took, importing.peak = w.measure("foldin", "import", "history", history)
	w.must(os.Remove(history))
	training.took, training.peak = w.measure("retrain")
	if info := w.edition().Trained.Info; info.Players != p.players || info.Pairs != p.pairs {
		w.t.Fatalf("retrain saw %d players and %d pairs of %+v", info.Players, info.Pairs, p)
	}
	return importing, training
}

// lineCounter is an io.Writer.
type lineCounter int

func (n *lineCounter) Write(text []byte) (int, error) {
	*n += lineCounter(bytes.Count(text, []byte{'\n'}))
	return len(text), nil
}

// BenchmarkScale times each job at the thesis's size and at ten times that. It
// fails if a job's time grows much faster than its size, or passes a limit.
func BenchmarkScale(b *testing.B) {
	var runs []map[string]time.Duration
	for _, p := range []platform{thesis, tenfold} {
		b.Run(fmt.Sprint(p.players), func(b *testing.B) { runs = append(runs, scale(b, p)) })
	}
	if len(runs) < 2 {
		return
	}
	for job, small := range runs[0] {
		if growth := runs[1][job].Seconds() / small.Seconds(); growth > 15 {
			b.Errorf("%s takes %.1f times as long at ten times the size", job, growth)
		}
	}
}

func scale(b *testing.B, p platform) map[string]time.Duration {
	w := newWorld(b, setup{})
	empty := w.redisBytes()
	importing, training := w.load(p)
	w.fits("retrain", training.peak, retrainRoom)
	b.ReportMetric(float64(importing.peak/mb), "import-MB")
	b.ReportMetric(float64(w.redisBytes()-empty)/float64(p.players), "redis-B/player")
	times := map[string]time.Duration{"import": importing.took, "retrain": training.took}

	var rows lineCounter
	export, start := w.command(b.Context(), "foldin", "export", "history"), time.Now()
	export.Stdout = &rows
	w.must(export.Run())
	if times["export"] = time.Since(start); int(rows) != 1+p.pairs {
		b.Errorf("the export has %d lines for %d pairs", rows, p.pairs)
	}

	// A backlog fills every buffer of the consumer at once.
	const backlog = 2_000_000
	w.measure("foldin", p.simulate("--events", strconv.Itoa(backlog), "--online", strconv.Itoa(p.players/4))...)
	c := w.consumer()
	w.awaitEvents(backlog)

	simulator := w.start("foldin", p.simulate("--rate", "10000", "--events", "3000000")...)
	w.awaitEvents(backlog + 10_000)
	lists, err := w.lists("")
	w.must(err)
	times["disable"], _ = w.measure("foldin", "game", "disable", lists[0].Games[0])
	if p == thesis && times["disable"] > 5*time.Second {
		b.Errorf("foldin game disable took %v", times["disable"])
	}
	simulator.Stop()
	w.stopWithinRoom(c)
	for job, took := range times {
		b.ReportMetric(took.Seconds(), job+"-s")
	}
	b.ReportMetric(0, "ns/op")
	return times
}

// awaitEvents waits until at least n events have been counted, and returns how many have.
func (w *world) awaitEvents(n int64) (events int64) {
	w.t.Helper()
	testbed.Eventually(w.t, fmt.Sprint(n, " events"), func() error {
		return w.inStore(func(ctx context.Context, s *namespace.Namespace) error {
			counts, _, err := s.Counts(ctx)
			if events = counts.Events; err == nil && events < n {
				err = fmt.Errorf("%d are counted", events)
			}
			return err
		})
	})
	return events
}

var soak = flag.Duration("soak", 20*time.Minute, "length of BenchmarkSoak")

// BenchmarkSoak watches one consumer's memory. Every player is online, so
// nearly each event brings a record into the cache and pushes another out.
func BenchmarkSoak(b *testing.B) {
	const rate, parts = 1000, 10
	w := newWorld(b, setup{})
	w.load(tenfold)
	c := w.consumer("--session-timeout", "10s")
	w.awaitReadiness(c, http.StatusOK)
	events := int64(soak.Seconds() * rate)
	simulator := w.start("foldin", tenfold.simulate("--rate", strconv.Itoa(rate), "--events", fmt.Sprint(events), "--online", strconv.Itoa(tenfold.players))...)
	var peaks [parts]int // in MB, within each part
	for part := range peaks {
		for end := time.Now().Add(*soak / parts); time.Now().Before(end); time.Sleep(time.Second) {
			now, _ := c.Memory()
			peaks[part] = max(peaks[part], now/mb)
		}
		_, err := c.get("/metrics", http.StatusOK)
		w.must(err)
		fmt.Printf("after %v: %d MB\n", *soak/parts*time.Duration(part+1), peaks[part]) // b.Log would keep it to the end
	}
	if code := simulator.Wait(); code != 0 {
		b.Fatalf("the simulator exits with %d", code)
	}
	if counted := w.awaitEvents(events); counted != events {
		b.Errorf("%d of %d events were counted", counted, events)
	}
	w.stopWithinRoom(c)
	if warm, last := slices.Max(peaks[:parts/2]), slices.Max(peaks[parts/2:]); last > warm+warm/10 {
		b.Errorf("memory grew from %d MB in the first half to %d MB in the second", warm, last)
	}
	b.ReportMetric(0, "ns/op")
}
