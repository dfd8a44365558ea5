//go:build faults

package faults

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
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
	w.touchMemory(p.players * 5000)
	importing.took, importing.peak = w.measure("foldin", "import", "history", history)
	w.must(os.Remove(history))
	training.took, training.peak = w.measure("retrain")
	if info := w.edition().Trained.Info; info.Players != p.players || info.Pairs != p.pairs {
		w.t.Fatalf("retrain saw %d players and %d pairs of %+v", info.Players, info.Pairs, p)
	}
	return importing, training
}

// touchMemory uses that many bytes once, and frees them. A virtual machine's host may have taken
// idle memory back, and its first use is then several times slower. That would fall on the
// larger platform alone, and pass for a job that grows faster than its input.
func (w *world) touchMemory(bytes int) {
	memory, err := syscall.Mmap(-1, 0, bytes, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_ANON|syscall.MAP_PRIVATE)
	w.must(err)
	for at := 0; at < bytes; at += os.Getpagesize() {
		memory[at] = 1
	}
	w.must(syscall.Munmap(memory))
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
	fmt.Printf("%d players: the import peaks at %d MB, and Redis has %d bytes a player\n", p.players, importing.peak/mb, (w.redisBytes()-empty)/p.players)
	times := map[string]time.Duration{"import": importing.took, "retrain": training.took}

	var rows lineCounter
	export, start := w.command(b.Context(), "foldin", "export", "history"), time.Now()
	export.Stdout = &rows
	w.must(export.Run())
	if times["export"] = time.Since(start); int(rows) != 1+p.pairs {
		b.Errorf("the export has %d lines for %d pairs", rows, p.pairs)
	}

	median, top := w.gamesByLists(p)
	times["disable-median"], _ = w.measure("foldin", "game", "disable", median)
	times["disable-top"], _ = w.measure("foldin", "game", "disable", top)
	times["enable"], _ = w.measure("foldin", "game", "enable", top)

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
	fmt.Printf("%d players: %v\n", p.players, times) // a metric would be lost with a failure
	if p == tenfold && *fiveMillion {
		w.retrainFivefold(b)
	}
	b.ReportMetric(0, "ns/op")
	return times
}

// gamesByLists returns the game that a median number of a sample's lists have, of those that
// are in any, and the game that most have.
func (w *world) gamesByLists(p platform) (median, top string) {
	var ids []string
	w.must(w.inStore(func(ctx context.Context, s *namespace.Namespace) (err error) {
		ids, err = s.RandomPlayers(ctx, 5000)
		return err
	}))
	lists, err := w.lists(ids...)
	w.must(err)
	counts := map[string]int{}
	for _, l := range lists {
		for _, game := range l.Games {
			counts[game]++
		}
	}
	games := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return counts[a] - counts[b] })
	median, top = games[len(games)/2], games[len(games)-1]
	fmt.Printf("%d players: the median game is in %d of %d lists, and the top one in %d\n", p.players, counts[median], len(ids), counts[top])
	return median, top
}

var fiveMillion = flag.Bool("five-million", false, "have BenchmarkScale retrain on five million players too, which needs 12 GB")

// cloneScript gives each player named in ARGV a twin, whose id is theirs with a suffix. KEYS[1] is
// their bucket's set, and a twin is in the same bucket, as its id has theirs before a brace.
const cloneScript = `
for i = 3, #ARGV do
  local twin = ARGV[i] .. '}' .. ARGV[2]
  redis.call('COPY', ARGV[1] .. ':player:{' .. ARGV[i] .. '}', ARGV[1] .. ':player:{' .. twin .. '}')
  redis.call('SADD', KEYS[1], twin)
end
return 1`

// retrainFivefold retrains on five copies of every record. That takes the memory and the time
// of as many different players, and spares a quarter of an hour of simulating them.
func (w *world) retrainFivefold(b *testing.B) {
	w.must(w.inStore(func(ctx context.Context, s *namespace.Namespace) error {
		byBucket, err := s.PlayersByBucket(ctx, s.AllBuckets())
		for bucket, ids := range byBucket {
			for some := range slices.Chunk(ids, 2000) {
				for twin := range 4 {
					args := append([]string{w.namespace, strconv.Itoa(twin)}, some...)
					w.must(w.redis.Eval(ctx, cloneScript, []string{fmt.Sprint(w.namespace, ":players:", bucket)}, args).Err())
				}
			}
		}
		return err
	}))
	start := time.Now()
	took, peak := w.measure("retrain")
	e := w.edition()
	fitting := time.UnixMilli(e.Number).Sub(start)
	if w.fits("retrain of five million", peak, retrainRoom); fitting > 2*time.Minute {
		b.Errorf("it published after %v", fitting)
	}
	fmt.Printf("%d players: retrain publishes after %v, and refreshes in %v; Redis has %d MB\n", e.Trained.Info.Players, fitting, took-fitting, w.redisBytes()/mb)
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
