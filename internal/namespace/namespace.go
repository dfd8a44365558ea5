// Package namespace joins the store to the meaning of what it holds. It reads a
// record, has player.Apply change it and recommend.List rank it, and commits both.
// Records from Kafka (Tally), files (Import), impressions (Impress), decisions (Decide),
// rebuilds (ForgetStream) and new editions (Refresh) all go that one way, in update.go.
package namespace

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/singleflight"

	"foldin/internal/edition"
	"foldin/internal/format"
	"foldin/internal/player"
	"foldin/internal/recommend"
	"foldin/internal/store"
)

// Namespace is one brand's players, lists and models. It is safe for concurrent use.
type Namespace struct {
	*store.Store

	loading    singleflight.Group
	serving    atomic.Pointer[loadedEdition]
	numbering  atomic.Pointer[player.Numbering]
	damaged    atomic.Pointer[[]string] // see LoadDamaged
	refreshing sync.Mutex               // see RefreshGently
	unshared   unsharedTrends
	exposure   exposureBuffer

	// Floors is what this process knows to have been decided. Tally and the readers
	// whose names begin with Current do not act on a Redis that lacks any of it.
	Floors Floors
}

type loadedEdition struct {
	*recommend.Edition
	format int
	trends string // the revision that it ranks by
}

// Open connects to Redis. It writes nothing.
func Open(ctx context.Context, c store.Config) (*Namespace, error) {
	s, err := store.Open(ctx, c)
	if err != nil {
		return nil, err
	}
	return &Namespace{Store: s}, nil
}

// Prepare readies the namespace for writing. It refuses a server that may evict
// keys, since that would drop totals without an error.
func (n *Namespace) Prepare(ctx context.Context) error {
	if err := n.CheckEviction(ctx); err != nil {
		return err
	}
	return n.upgrade(ctx)
}

// PrepareJob is Prepare for an import, a retrain or a rebuild. It refuses a namespace
// that has moved, where the job's work would be left behind.
func (n *Namespace) PrepareJob(ctx context.Context) error {
	if err := n.Prepare(ctx); err != nil {
		return err
	}
	return n.checkInPlace(ctx)
}

// upgrade gives an empty namespace its first edition, and one of an earlier format
// an edition of today's. That is the whole migration: a record is read in any format,
// and written in today's when it next changes.
//
// It must come before any record is written. A program of an earlier release stops
// when it reads the new edition, and each bucket refuses that program's commits from
// the first one made under the new edition, so it never meets a record that it cannot read.
func (n *Namespace) upgrade(ctx context.Context) error {
	if e, err := n.current(ctx); err != nil || e.format == edition.Format {
		return err
	}
	return n.Amend(ctx, func(*edition.Draft) error { return nil })
}

// stopIfLater makes a SetupError of data from a later release, which waiting cannot mend.
func stopIfLater(err error) error {
	if _, later := errors.AsType[*format.LaterError](err); later {
		return store.SetupError{Err: err}
	}
	return err
}
