package namespace

import (
	"context"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"foldin/internal/progress"
	"foldin/internal/recommend"
	"foldin/internal/store"
)

// Withdraw makes again the stored lists that have any of the given games, which the current
// edition must have disabled, and returns how many did. When it returns, no list has one of
// them and none can be written. The consumers then refresh the other lists, in which
// a game from just below the cut may deserve a place.
func (n *Namespace) Withdraw(ctx context.Context, games []string, report progress.Func) (lists int, err error) {
	if err := n.writeDefaults(ctx); err != nil {
		return 0, err
	}
	var done int
	var reporting sync.Mutex
	parts := n.parts()
	running, working := errgroup.WithContext(ctx)
	running.SetLimit(allCores())
	for _, buckets := range parts {
		running.Go(func() error {
			some, err := n.withdrawIn(working, buckets, games)
			reporting.Lock()
			defer reporting.Unlock()
			lists, done = lists+some, done+1
			report.Report("searching lists", done, len(parts))
			return err
		})
	}
	if err := running.Wait(); err != nil {
		return lists, err
	}
	return lists, n.writeDefaults(ctx)
}

const withdrawalLease = "withdraw"

// PutRefreshOff has the consumers begin no part of a refresh until a moment after resume is
// called, or for longestYield, so that a Withdraw has Redis's time.
func (n *Namespace) PutRefreshOff(ctx context.Context) (resume func()) {
	resume, _ = n.hold(ctx, withdrawalLease, "whoever withdraws")
	return resume
}

func (n *Namespace) withdrawIn(ctx context.Context, buckets []int, games []string) (lists int, err error) {
	w := n.newWriter(0).Serial()
	fences := make([]*store.Change, len(buckets)) // after which the buckets refuse earlier editions
	for i, b := range buckets {
		fences[i] = n.newListChange(b, nil)
	}
	if err := w.Write(ctx, fences); err != nil {
		return 0, err
	}
	var players []string
	if err := n.ScanPlayers(ctx, buckets, func(_ int, page []string) { players = append(players, page...) }); err != nil {
		return 0, err
	}
	mayHold := recommend.MayHold(games)
	for page := range slices.Chunk(players, 4*store.GroupSize) {
		stored, err := n.Lists(ctx, page...)
		if err != nil {
			return lists, err
		}
		var found []string
		for i, list := range stored {
			if mayHold(list) {
				found = append(found, page[i])
			}
		}
		for some := range slices.Chunk(found, store.GroupSize) {
			if err := w.Write(ctx, n.byBucket(some, n.newListChange)); err != nil {
				return lists, err
			}
		}
		lists += len(found)
	}
	return lists, nil
}
