package namespace

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"runtime"
	"time"

	"foldin/internal/progress"
	"foldin/internal/recommend"
	"foldin/internal/store"
)

// newListChange returns the change that makes players' lists again. A list is only replaced if
// the record that it was made from is still the stored one, so a newer list is never overwritten.
func (n *Namespace) newListChange(bucket int, players []string) *store.Change {
	c := n.newChange(bucket, players, nil)
	c.SkipChanged = true
	return &c.Change
}

func (n *Namespace) refreshWalk(edition int64, buckets []int) *store.Walk {
	return &store.Walk{Source: store.RefreshSource, Epoch: edition, Enough: edition, Buckets: buckets, Players: n.PlayersByBucket, NewChange: n.newListChange}
}

// Refresh makes every stored list again under the current edition, and returns how many
// there are, or 0 if all were fresh. Running consumers take a share of the work. When it
// returns, no list of an earlier edition is left and none can be written.
func (n *Namespace) Refresh(ctx context.Context, report progress.Func) (lists int, err error) {
	if err := n.writeDefaults(ctx); err != nil {
		return 0, err
	}
	if fresh, err := n.refreshWalk(n.Serving().Number, n.AllBuckets()).Finished(ctx, n.Store); fresh || err != nil {
		return 0, err
	}
	players, err := n.CountPlayers(ctx)
	if err != nil {
		return 0, err
	}
	if err := n.newSharedRefresh(players, report).finish(ctx, allCores()); err != nil {
		return 0, err
	}
	return players, n.writeDefaults(ctx)
}

// allCores is how many goroutines keep the cores busy, as each spends some time waiting for Redis.
func allCores() int { return runtime.GOMAXPROCS(0) + 1 }

// JoinRefresh has a consumer take its share of a refresh, if a sample of the lists is not of the
// current edition. Each turn has another sample. It returns how many lists it made itself.
func (n *Namespace) JoinRefresh(ctx context.Context, turn int) (lists int, err error) {
	if fresh, err := n.sampleIsFresh(ctx, n.Serving(), turn); fresh || err != nil {
		return 0, err
	}
	return n.RefreshGently(ctx)
}

// RefreshGently is Refresh for a consumer, which leaves half of its cores to the stream. It returns how
// many lists it made itself.
func (n *Namespace) RefreshGently(ctx context.Context) (lists int, err error) {
	n.refreshing.Lock()
	defer n.refreshing.Unlock()
	if err := cmp.Or(n.upgrade(ctx), n.writeDefaults(ctx)); err != nil {
		return 0, err
	}
	r := n.newSharedRefresh(0, nil)
	r.yieldsUntil = time.Now().Add(longestYield)
	err = r.finish(ctx, max(1, runtime.GOMAXPROCS(0)/2))
	return r.made, err
}

// RefreshDecided is JoinRefresh for lists that lack a decision about games, as after a
// register's decision or a Redis that went back in time.
func (n *Namespace) RefreshDecided(ctx context.Context, turn int) (lists int, err error) {
	e, err := n.CurrentEdition(ctx)
	if err != nil || e.DecidedIn == 0 {
		return 0, err
	}
	if behind, err := n.Unrefreshed(ctx, n.SomeBuckets(turn, checkedBuckets), e.DecidedIn); err != nil || !behind {
		return 0, err
	}
	return n.RefreshGently(ctx)
}

// Fresh reports whether the lists are all of edition e. On a Cluster it checks
// a sample of slots that reaches every master.
func (n *Namespace) Fresh(ctx context.Context, e *recommend.Edition) (bool, error) {
	return n.sampleIsFresh(ctx, e, rand.N(n.Buckets()))
}

func (n *Namespace) sampleIsFresh(ctx context.Context, e *recommend.Edition, turn int) (bool, error) {
	return n.refreshWalk(e.Number, nil).DoneIn(ctx, n.Store, n.SomeBuckets(turn, checkedBuckets))
}

// RepairLists writes what a stopped command or a failover may have left undone, and what falls
// due with time: the default lists, and the lists of players whose cool-off has ended.
func (n *Namespace) RepairLists(ctx context.Context) error {
	if err := n.upgrade(ctx); err != nil {
		return err
	}
	relist := func(players []string) error { return n.editPlayers(ctx, players, nil) }
	return errors.Join(n.writeDefaults(ctx), n.EndCoolOffs(ctx, time.Now().UnixMilli(), relist))
}
