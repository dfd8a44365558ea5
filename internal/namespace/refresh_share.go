package namespace

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	mathrand "math/rand/v2"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"foldin/internal/clock"
	"foldin/internal/progress"
	"foldin/internal/store"
)

const (
	mostParts = 64 // and so the most goroutines, in all processes, that one refresh can use
	partLease = time.Second

	// longestYield keeps one Withdraw after another from putting off a refresh, which may itself be removing a game.
	longestYield = 10 * time.Second
)

// parts returns the ranges of buckets by which work on all lists is shared out.
func (n *Namespace) parts() [][]int {
	return slices.Collect(slices.Chunk(n.AllBuckets(), max(1, n.Buckets()/mostParts)))
}

// A sharedRefresh is one process's side of a refresh. Each part is walked by whoever has its
// lease. The leases only save doubled work: it is the walk's positions that keep it right.
type sharedRefresh struct {
	namespace   *Namespace
	holder      string
	parts       []*refreshPart
	yieldsUntil time.Time // to a Withdraw

	mu      sync.Mutex // guards the rest, and the parts' progress
	made    int        // lists, by this process
	players int
	report  progress.Func
}

type refreshPart struct {
	*store.Walk
	number int
	done   float64 // from 0 to 1, as far as this process knows
	ended  bool
}

func (n *Namespace) newSharedRefresh(players int, report progress.Func) *sharedRefresh {
	r := &sharedRefresh{namespace: n, holder: rand.Text(), players: players, report: report}
	edition := n.Serving().Number
	for number, buckets := range n.parts() {
		r.parts = append(r.parts, &refreshPart{Walk: n.refreshWalk(edition, buckets), number: number})
	}
	// A Cluster's masters each have a range of slots, and all should be busy at once.
	mathrand.Shuffle(len(r.parts), func(i, j int) { r.parts[i], r.parts[j] = r.parts[j], r.parts[i] })
	return r
}

// finish returns once every part has been done, by this process or another.
func (r *sharedRefresh) finish(ctx context.Context, workers int) error {
	for {
		err := r.takeFreeParts(ctx, workers)
		if err != nil || !slices.ContainsFunc(r.parts, func(p *refreshPart) bool { return !p.ended }) {
			return err
		}
		if err := clock.Sleep(ctx, 50*time.Millisecond); err != nil {
			return err
		}
	}
}

// takeFreeParts walks each unfinished part that nobody else has.
func (r *sharedRefresh) takeFreeParts(ctx context.Context, workers int) error {
	running, ctx := errgroup.WithContext(ctx)
	running.SetLimit(workers)
	for _, p := range r.parts {
		if !p.ended {
			running.Go(func() error { return r.take(ctx, p) })
		}
	}
	return running.Wait()
}

func (r *sharedRefresh) take(ctx context.Context, p *refreshPart) (err error) {
	n := r.namespace
	if time.Now().Before(r.yieldsUntil) {
		if wait, err := n.IsLed(ctx, withdrawalLease); wait || err != nil {
			return err
		}
	}
	if p.ended, err = p.Finished(ctx, n.Store); p.ended || err != nil {
		r.advance(p, 1, 0)
		return err
	}
	p.Epoch = max(p.Epoch, n.Serving().Number)
	release, free := n.hold(ctx, fmt.Sprint("refresh:", p.Epoch, ":", p.number), r.holder)
	if !free {
		return nil
	}
	defer release()
	made, err := p.Run(ctx, n.newWriter(0).Serial(), func(_ string, done, total int) { r.advance(p, float64(done)/float64(max(total, 1)), 0) })
	if p.ended = err == nil; p.ended {
		r.advance(p, 1, made)
	} else if errors.Is(err, store.ErrSuperseded) { // it is taken up again under the later edition
		return nil
	}
	return err
}

func (r *sharedRefresh) advance(p *refreshPart, done float64, made int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if p.done, r.made = done, r.made+made; r.players == 0 {
		return
	}
	var sum float64
	for _, p := range r.parts {
		sum += p.done
	}
	r.report.Report("refreshing lists", int(sum/float64(len(r.parts))*float64(r.players)), r.players)
}

// hold takes a lease, unless another has it, and renews it until release is called. It then
// lapses. A Redis that gives none, as when it is full, holds up nobody.
func (n *Namespace) hold(ctx context.Context, chore, holder string) (release func(), free bool) {
	if leads, err := n.Lead(ctx, chore, holder, partLease); err == nil && !leads {
		return func() {}, false
	}
	renewing, release := context.WithCancel(ctx)
	go func() {
		for clock.Sleep(renewing, partLease/3) == nil {
			_, _ = n.Lead(renewing, chore, holder, partLease) // a lost lease only doubles some work
		}
	}()
	return release, true
}
