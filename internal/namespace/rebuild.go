package namespace

import (
	"context"
	"maps"
	"slices"

	"foldin/internal/player"
	"foldin/internal/progress"
	"foldin/internal/store"
)

// rebuildSource is the position of the walk that begins a rebuild.
const rebuildSource = "rebuild"

// ForgetStream takes all that was streamed before the given rebuild out of the
// records and the counts, once. A bucket takes no round from its first step there
// until its last, and after that only rounds of this rebuild.
//
// Every Tally calls it, so a consumer finishes what a killed command or a failover has left.
func (n *Namespace) ForgetStream(ctx context.Context, rebuild int64, report progress.Func) error {
	if rebuild == 0 {
		return nil
	}
	walk := &store.Walk{
		Source: rebuildSource, Epoch: rebuild, Enough: rebuild, Buckets: n.AllBuckets(), Step: "clearing streamed play", Players: n.PlayersByBucket,
		NewChange: func(bucket int, players []string) *store.Change {
			return &n.newChange(bucket, players, func(_ int, u *recordUpdate) bool { return u.apply(player.ForgetStream{}) }).Change
		},
	}
	if done, err := walk.DoneIn(ctx, n.Store, walk.Buckets); done || err != nil {
		return err
	}
	if err := walk.BeginAfresh(ctx, n.Store, roundsPrefix, rejectedPrefix); err != nil {
		return err
	}
	if err := n.DropHourCounts(ctx); err != nil {
		return err
	}
	_, err := walk.Run(ctx, n.newWriter(0), report)
	return err
}

// ForgetUnplayedGames forgets the seen games that are in nobody's history, such as
// the ids that a wrong mapping read.
func (n *Namespace) ForgetUnplayedGames(ctx context.Context, report progress.Func) error {
	unplayed, err := n.seenGames(ctx)
	if err != nil {
		return err
	}
	players, err := n.Players(ctx)
	if err != nil {
		return err
	}
	var r player.Record
	_, err = n.Scan(ctx, players, &r, report, func(string) error {
		for _, p := range r.Streamed {
			delete(unplayed, p.Game)
		}
		for _, p := range r.Imported {
			delete(unplayed, p.Game)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return n.RemoveGames(ctx, slices.Collect(maps.Keys(unplayed)))
}
