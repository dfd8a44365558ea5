package control

import (
	"cmp"
	"context"
	"fmt"

	"foldin/internal/namespace"
	"foldin/internal/stream"
)

// Migrate moves the namespace to another Redis, and returns how many players it has
// there. The lists come last, after the decisions that were made during the copy, so
// that a suppressed player never has one there.
func (o Operator) Migrate(ctx context.Context, counter stream.Counter, to *namespace.Namespace) (players int64, err error) {
	if err := o.Namespace.CheckExists(ctx); err != nil {
		return 0, err
	}
	if err := o.catchUp(ctx); err != nil {
		return 0, err
	}
	if to.Buckets() < o.Namespace.Buckets() { // only then may it have to count
		in, err := o.Namespace.Intake(ctx)
		if err := cmp.Or(err, counter.Check(in.Source)); err != nil {
			return 0, err
		}
	}
	if err := o.Namespace.MoveTo(ctx, to, counter.Level, o.Progress); err != nil {
		return 0, err
	}
	if err = o.Flush(ctx); err == nil {
		err = Replay(ctx, o.Topic, to)
	}
	if err != nil {
		return 0, fmt.Errorf("the namespace is copied, but lacks some lists or the latest decisions (run foldin migrate again): %w", err)
	}
	_, players, err = to.Counts(ctx)
	return players, err
}
