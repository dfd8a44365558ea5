package control

import (
	"context"
	"maps"
	"time"

	"foldin/internal/edition"
	"foldin/internal/namespace"
	"foldin/internal/recommend"
	"foldin/internal/store"
)

// Witness stands in for a Follower in a server that may not contact Kafka. It cannot
// mend Redis. It remembers how far Redis has been in the control topic, so that the
// server refuses calls while Redis is behind that.
type Witness struct {
	Namespace *namespace.Namespace

	followed store.Followed
	rested   time.Time
	edition  *recommend.Edition
	entries  edition.Entries
}

// Look raises the namespace's Floors to what Redis holds now. Call it often.
func (w *Witness) Look(ctx context.Context) error {
	n := w.Namespace
	followed, err := n.Followed(ctx)
	if err != nil || followed.ID == "" {
		return err
	}
	if followed.ID != w.followed.ID {
		w.entries, w.edition = edition.Entries{}, nil
	}
	if started := time.Now(); followed != w.followed && started.After(w.rested) {
		offsets, err := n.Reached(ctx, sourceOf(followed.ID), n.AllBuckets())
		if err != nil {
			return err
		}
		n.Floors.RaiseBuckets(sourceOf(followed.ID), offsets)
		w.followed, w.rested = followed, time.Now().Add(10*time.Since(started)) // a Cluster has many buckets
	}
	e, err := n.Edition(ctx)
	if err != nil || e == w.edition {
		return err
	}
	// A decision that is unsent may be lost for good, and must not be waited for.
	if unsent, err := n.CountUnsent(ctx); err != nil || unsent > 0 {
		return err
	}
	w.edition, w.entries = e, maps.Clone(w.entries)
	w.entries.Merge(e.Times())
	n.Floors.SetEntries(w.entries)
	return nil
}
