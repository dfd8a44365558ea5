//go:build faults

package faults

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"foldin/internal/testbed"
)

// killAfter runs a program, and kills it once the given number of its writes
// have reached Redis. It reports false if the program finished with no more.
func (w *world) killAfter(writes int, program string, args ...string) (killed bool) {
	w.t.Helper()
	ctx, kill := context.WithCancel(w.t.Context())
	defer kill()
	ended := make(chan struct{})
	var seen atomic.Int64
	url := w.proxy(func([]byte) fate {
		if seen.Add(1) <= int64(writes) {
			return deliver
		}
		kill()
		<-ended
		return cut
	})
	out, err := w.command(ctx, program, append(slices.Clone(args), "--redis", url)...).CombinedOutput()
	close(ended)
	if err != nil && ctx.Err() == nil {
		w.t.Fatalf("%s %v: %v\n%s", program, args, err, out)
	}
	return err != nil
}

// nextStep goes through every write in the full form. The short form takes each
// of the first few, which all differ, and then a seeded sample.
func (w *world) nextStep(step int) int {
	if testing.Short() && step >= 4 {
		return step + 1 + w.random.IntN(20)
	}
	return step + 1
}

func TestImportKilledAtEachStep(t *testing.T) {
	w := trainedWorld(t, setup{})
	w.consumer()
	w.traffic(steady / 4)
	step := 0
	for killed := true; killed; step = w.nextStep(step) {
		command := []string{"import", "history", "--add", w.historyFile(players)}
		killed = w.killAfter(step, "foldin", command...)
		w.run("foldin", command...)
	}
	w.verify()
	t.Logf("an import makes fewer than %d writes", step)
}

// Whoever was killed, the consumer brings the lists in line with whichever model is current.
func TestRetrainKilledAtEachStep(t *testing.T) {
	w := trainedWorld(t, setup{})
	w.consumer()
	published, abandoned := 0, 0
	for step, killed := 0, true; killed; step = w.nextStep(step) {
		w.send(w.keyed, w.plays(100)...)
		before := w.edition().Model
		killed = w.killAfter(step, "retrain", quickTraining...)
		e := w.edition()
		if e.Trained == nil || e.Trained.Version != e.Model || len(e.Damage) > 0 {
			t.Fatalf("a kill after %d writes leaves model %q unreadable: %v", step, e.Model, e.Damage)
		}
		if e.Model == before {
			abandoned++
			continue
		}
		// The consumer waits some seconds for the dead job, so most turns leave the rest to the next retrain.
		if published++; published%8 == 1 {
			w.recovered("a retrain killed while it refreshes lists", testbed.Eventually(t, "the lists", w.checkLists))
		}
	}
	if abandoned == 0 || published < 2 {
		t.Errorf("%d runs ended before publishing and %d after: want kills on both sides", abandoned, published)
	}
	w.verify()
}

func TestImportRunTwiceAtOnce(t *testing.T) {
	w := trainedWorld(t, setup{})
	w.consumer()
	w.traffic(steady)
	for range times(3, 20) {
		same, other := w.historyFile(8*players), w.historyFile(8*players)
		var imports errgroup.Group
		for _, file := range []string{same, other, same} {
			imports.Go(func() error {
				_, err := w.try("foldin", "import", "history", "--add", file)
				return err
			})
			w.upTo(10 * time.Millisecond)
		}
		w.must(imports.Wait())
	}
	w.verify()
}

func TestRetrainRunTwiceAtOnce(t *testing.T) {
	w := trainedWorld(t, setup{})
	w.consumer()
	w.traffic(steady)
	for range times(3, 20) {
		before := w.edition().Model
		var runs sync.WaitGroup
		var errs [2]error
		for i := range errs {
			runs.Go(func() { _, errs[i] = w.try("retrain", append([]string{"--seed", fmt.Sprint(i)}, quickTraining...)...) })
			w.upTo(20 * time.Millisecond)
		}
		runs.Wait()
		if errs[0] != nil && errs[1] != nil || w.edition().Model == before {
			t.Fatalf("neither run published: %v", errors.Join(errs[:]...))
		}
	}
	w.verify()
}

// The stream changes every player many times a second, so the jobs' commits conflict all the time.
func TestJobsUnderFullLoad(t *testing.T) {
	w := trainedWorld(t, setup{})
	w.consumer()
	w.consumer()
	w.awaitMembers(2)
	w.traffic(flood, unkeyed())
	for range times(2, 8) {
		w.run("foldin", "import", "history", "--add", w.historyFile(8*players))
		w.retrain()
		version := w.edition().Model
		lists, err := w.lists(everyone()...)
		w.must(err)
		for i, l := range lists {
			if l.Model != version {
				t.Fatalf("retrain has published %s and returned, and list %d is of %s", version, i, l.Model)
			}
		}
	}
	w.verify()
	t.Logf("%d records", w.want.records)
}

func TestExportImportsBack(t *testing.T) {
	w := trainedWorld(t, setup{})
	w.consumer()
	w.send(w.keyed, w.plays(10_000)...)
	w.send(w.keyed, event{Player: "-1", Game: "@game, \"two\"\nlines", Rounds: 2, Seconds: 7}, event{Player: "early", Game: gameID(1), Rounds: 1, Voided: true})
	w.verify()
	export := w.run("foldin", "export", "history")
	if strings.Contains(export, "\n=1+1") {
		t.Error("a spreadsheet would run an id as a formula")
	}
	elsewhere := []string{"--redis", testbed.StartRedisCluster(t).URL}
	w.run("foldin", append([]string{"import", "history", w.writeFile("export.csv", export)}, elsewhere...)...)
	w.must(w.want.differs(w.exported(elsewhere...)))
}

// An export has no positions, so its importer must be told where it ends.
func TestExportIsReadOnFromGivenOffsets(t *testing.T) {
	w := trainedWorld(t, setup{})
	c := w.consumer()
	w.send(w.keyed, w.plays(10_000)...)
	w.verify()
	testbed.Eventually(t, "the group's offsets", func() error {
		offsets, err := testbed.Admin(t, w.brokers).FetchOffsets(t.Context(), w.namespace)
		if err == nil && len(offsets) == 0 {
			err = errors.New("none are committed")
		}
		return err
	})
	c.Stop()
	w.dismiss(c)
	status, err := w.status()
	w.must(err)
	var offsets []string
	for _, p := range status.Partitions {
		offsets = append(offsets, fmt.Sprintf("%d=%d", p.Partition, p.Position))
	}
	export := w.writeFile("export.csv", w.run("foldin", "export", "history"))
	w.send(w.keyed, w.plays(1000)...)

	w.access.URL = testbed.StartRedisCluster(t).URL
	w.env = append(w.env, "FOLDIN_REDIS="+w.access.URL)
	w.run("foldin", "import", "history", export)
	w.refuses([]string{"consumer", "--listen", testbed.FreeAddr(t)}, "twice", "--start-at")
	w.consumer("--start-at", strings.Join(offsets, ","))
	w.countLog()
	w.awaitTotals()
}
