package namespace

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"foldin/internal/progress"
	"foldin/internal/recommend"
	"foldin/internal/store"
)

func (n *Namespace) refreshWalk(e *recommend.Edition) *store.Walk {
	return &store.Walk{
		Source: store.RefreshSource, Epoch: e.Number, Enough: e.Number, Buckets: n.AllBuckets(), Step: "refreshing lists", Players: n.PlayersByBucket,
		NewChange: func(bucket int, players []string) *store.Change {
			c := n.newChange(bucket, players, nil)
			c.SkipChanged = true
			return &c.Change
		},
	}
}

// Refresh makes every stored list again under the current edition, and returns
// how many it wrote. When it returns, no list of an earlier edition is left and
// none can be written. A list is only replaced if the record that it was made
// from is still the stored one, so a newer list is never overwritten.
func (n *Namespace) Refresh(ctx context.Context, report progress.Func) (lists int, err error) {
	if err := n.writeDefaults(ctx); err != nil {
		return 0, err
	}
	for walk := n.refreshWalk(n.Serving()); ; walk.Epoch = n.Serving().Number {
		visited, err := walk.Run(ctx, n.newWriter(0), report)
		if lists += visited; err == nil {
			return lists, n.writeDefaults(ctx)
		} else if !errors.Is(err, store.ErrSuperseded) {
			return lists, err
		}
	}
}

// Fresh reports whether the lists are all of edition e. On a Cluster it checks
// a sample of slots that reaches every master.
func (n *Namespace) Fresh(ctx context.Context, e *recommend.Edition) (bool, error) {
	return n.refreshWalk(e).DoneIn(ctx, n.Store, n.SomeBuckets(rand.N(n.Buckets()), checkedBuckets))
}

// RepairLists does what a stopped command or a failover may have left undone, and
// what falls due with time: a refresh, the default lists, and the lists of players
// whose cool-off has ended. It returns how many lists it refreshed.
func (n *Namespace) RepairLists(ctx context.Context) (lists int, err error) {
	if err := n.upgrade(ctx); err != nil {
		return 0, err
	}
	relist := func(players []string) error { return n.editPlayers(ctx, players, nil) }
	if err := errors.Join(n.writeDefaults(ctx), n.EndCoolOffs(ctx, time.Now().UnixMilli(), relist)); err != nil {
		return 0, err
	}
	e := n.Serving()
	if fresh, err := n.Fresh(ctx, e); fresh || err != nil {
		return 0, err
	}
	// Whoever made the edition is probably refreshing already.
	if err := n.refreshWalk(e).AwaitQuiet(ctx, n.Store, 2*time.Second); err != nil {
		return 0, err
	}
	return n.Refresh(ctx, nil)
}
