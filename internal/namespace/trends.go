package namespace

import (
	"context"
	"crypto/rand"
	"errors"
	"sync"

	"foldin/internal/format"
	"foldin/internal/recommend"
	"foldin/internal/store"
	"foldin/internal/trend"
)

// unsharedTrends is the first plays that this process has committed, and has not yet
// added to the shared counts. A crash loses them, until the next retrain counts them
// again from the records.
type unsharedTrends struct {
	mu     sync.Mutex
	counts trend.Counts
}

// A firstPlay is a game that a player took up, at Unix seconds.
type firstPlay struct {
	game string
	at   int64
}

func (u *unsharedTrends) add(plays []firstPlay) {
	u.mu.Lock()
	defer u.mu.Unlock()
	for _, p := range plays {
		u.counts.Add(p.game, p.at)
	}
}

func (u *unsharedTrends) take() (taken trend.Counts) {
	u.mu.Lock()
	defer u.mu.Unlock()
	taken, u.counts = u.counts, taken
	return taken
}

func (u *unsharedTrends) putBack(taken *trend.Counts) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.counts.Merge(taken)
}

// ShareTrends adds the first plays that were counted here to the namespace's trends,
// and ranks by those from now on. It costs two small reads if nothing is new.
func (n *Namespace) ShareTrends(ctx context.Context) error {
	e, err := n.current(ctx)
	if err != nil {
		return err
	}
	fresh := n.unshared.take()
	if !e.FollowsTrends() {
		return nil
	}
	if fresh.At() == 0 {
		if revision, err := n.TrendsRevision(ctx); err != nil || revision == e.trends {
			return err
		}
	}
	counts, stored, err := n.readTrends(ctx, e.Edition)
	if err != nil {
		n.unshared.putBack(&fresh)
		return err
	}
	if fresh.At() != 0 {
		counts.Merge(&fresh)
		next := store.Trends{Revision: rand.Text(), Model: e.Trained.Version}
		next.Counts, _ = counts.MarshalBinary() // it never fails
		// After an error the plays may have been added, and losing them does less harm than adding them twice.
		switch swapped, err := n.SwapTrends(ctx, stored, next); {
		case err != nil:
			return err
		case swapped:
			stored = next.Revision
		default: // another consumer came first, so they wait for the next call
			n.unshared.putBack(&fresh)
		}
	}
	n.serving.CompareAndSwap(e, &loadedEdition{e.WithTrends(counts), e.format, stored})
	return nil
}

// readTrends returns the counts that e should rank by, or nil if it has no use for
// any, and the stored revision. Counts that are damaged, or that went on from another
// model's, give way to the trained model's own. That is how a retrain seeds them.
func (n *Namespace) readTrends(ctx context.Context, e *recommend.Edition) (counts *trend.Counts, revision string, err error) {
	if !e.FollowsTrends() {
		return nil, "", nil
	}
	stored, err := n.ReadTrends(ctx)
	if err != nil {
		return nil, "", err
	}
	if stored.Model == e.Trained.Version {
		counts = new(trend.Counts)
		err := counts.UnmarshalBinary(stored.Counts)
		if _, later := errors.AsType[*format.LaterError](err); err == nil || later {
			return counts, stored.Revision, stopIfLater(err)
		}
	}
	return e.SeedTrends(), stored.Revision, nil
}
