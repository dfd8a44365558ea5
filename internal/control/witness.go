package control

import (
	"context"
	"errors"
	"maps"
	"time"

	"foldin/internal/edition"
	"foldin/internal/namespace"
	"foldin/internal/store"
)

// Witness stands in for a Follower in a server that may not contact Kafka. It cannot
// mend Redis. It remembers how far Redis has been in the control topic, so that the
// server refuses calls while Redis is behind that.
//
// At its start it remembers nothing. So if Redis has restarted or failed over since a
// consumer last checked it, the server refuses calls until one has.
type Witness struct {
	namespace *namespace.Namespace

	began    bool // it has seen a Redis that it could believe
	followed store.Followed
	rested   time.Time
	edition  *edition.Edition
	entries  edition.Entries
}

var errUnchecked = errors.New("Redis has restarted or failed over, and may lack decisions about players: start a consumer, which checks it") //nolint:staticcheck // a name

// NewWitness returns a Witness. The namespace answers no call until it has looked.
func NewWitness(n *namespace.Namespace) *Witness {
	n.Floors.RefuseReads(errors.New("looking at what Redis holds"))
	return &Witness{namespace: n}
}

// Look raises the namespace's Floors to what Redis holds now. Call it often.
func (w *Witness) Look(ctx context.Context) error {
	if w.began {
		return w.raiseFloors(ctx)
	}
	err := w.believe(ctx)
	if err == nil {
		err = w.raiseFloors(ctx)
	}
	w.began = err == nil
	w.namespace.Floors.RefuseReads(err)
	return err
}

// believe returns errUnchecked if Redis is not the one that a consumer last checked. If none
// ever has, it is new or empty, or it has no control topic that could hold more.
func (w *Witness) believe(ctx context.Context) error {
	followed, err := w.namespace.Followed(ctx)
	if err != nil || followed.Checked == "" {
		return err
	}
	incarnation, err := w.namespace.Incarnation(ctx)
	if err == nil && incarnation != "" && incarnation != followed.Checked {
		return errUnchecked
	}
	return err
}

func (w *Witness) raiseFloors(ctx context.Context) error {
	n := w.namespace
	if _, err := n.LoadDamaged(ctx); err != nil {
		return err
	}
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
	if err != nil || e.Edition == w.edition {
		return err
	}
	// A decision that is unsent may be lost for good, and must not be waited for.
	if unsent, err := n.CountUnsent(ctx); err != nil || unsent > 0 {
		return err
	}
	w.edition, w.entries = e.Edition, maps.Clone(w.entries)
	w.entries.Merge(e.Times())
	n.Floors.SetEntries(w.entries)
	return nil
}
