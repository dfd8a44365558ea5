package control

import (
	"context"
	"errors"
	"maps"
	"math/rand/v2"
	"time"

	"foldin/internal/clock"
	"foldin/internal/decision"
	"foldin/internal/edition"
	"foldin/internal/namespace"
	"foldin/internal/store"
	"foldin/internal/stream"
)

// Replay brings a namespace up to the end of a control topic, lists included.
func Replay(ctx context.Context, topic *stream.ControlTopic, n *namespace.Namespace) error {
	log, err := topic.Look(ctx)
	if err != nil {
		return err
	}
	h, err := readHistory(ctx, topic, log, n)
	if err != nil {
		return err
	}
	if err := h.replay(ctx, topic, n); err != nil {
		return err
	}
	_, err = n.Refresh(ctx, nil)
	return err
}

// restoreDecisions gives Redis the decisions that it lacks, if the topic can be reached.
// An import calls it first: after a loss of Redis it may run before any consumer does,
// and would give a suppressed player games.
func (o Operator) restoreDecisions(ctx context.Context) error {
	h, unreachable := o.history(ctx)
	if unreachable != nil {
		return ctx.Err()
	}
	return h.replay(ctx, o.Topic, o.Namespace)
}

// replay gives a namespace all of h that it lacks.
func (h *history) replay(ctx context.Context, topic *stream.ControlTopic, n *namespace.Namespace) error {
	r := replayer{history: h, topic: topic, namespace: n}
	if _, err := r.replayEntries(ctx); err != nil {
		return err
	}
	if err := r.replayPlayers(ctx, h.touched()); err != nil {
		return err
	}
	_, err := mend(ctx, topic, n, topic.Look)
	return err
}

// A replayer puts what a history has into a Redis that lacks it.
type replayer struct {
	*history
	topic     *stream.ControlTopic
	namespace *namespace.Namespace
	ambiguous func(*decision.Decision) // may be nil
	matched   *matchedEntries          // may be nil
}

// matchedEntries is an edition that has all the entries of a history. It spares comparing a whole catalogue again.
type matchedEntries struct {
	edition *edition.Edition
	history *history
}

func (r replayer) isFollowedBy(e *edition.Edition) bool {
	if r.matched == nil {
		return e.Follows(r.entries)
	}
	if pair := (matchedEntries{e, r.history}); *r.matched != pair && e.Follows(r.entries) {
		*r.matched = pair
	}
	return *r.matched == matchedEntries{e, r.history}
}

// replayEntries reports whether the edition lacked any.
func (r replayer) replayEntries(ctx context.Context) (lacked bool, err error) {
	e, err := r.namespace.Edition(ctx)
	if lacked = err == nil && !r.isFollowedBy(e.Edition); lacked {
		err = r.namespace.Amend(ctx, func(d *edition.Draft) error { return d.Decide(r.entries) })
	}
	if err != nil {
		return false, err
	}
	return lacked, r.namespace.TakeNotes(ctx, r.notes)
}

// behind returns those of buckets that lack a decision, with where each stands.
func (r replayer) behind(ctx context.Context, buckets []int) (map[int]int64, error) {
	offsets, err := r.namespace.Reached(ctx, r.source(), buckets)
	at := map[int]int64{}
	for i, offset := range offsets {
		if offset < r.last[buckets[i]] {
			at[buckets[i]] = offset
		}
	}
	return at, err
}

// replayPlayers returns once the buckets have every decision about their players.
// Every consumer tries; one that finds another at work waits until that one stops.
func (r replayer) replayPlayers(ctx context.Context, buckets []int) error {
	var before map[int]int64
	for overtaken := false; ; {
		at, err := r.behind(ctx, buckets)
		if err != nil || len(at) == 0 {
			return err
		}
		if overtaken && !maps.Equal(at, before) {
			if before, err = at, clock.Sleep(ctx, 100*time.Millisecond+rand.N(100*time.Millisecond)); err != nil {
				return err
			}
			continue
		}
		if err = r.replayFrom(ctx, at); !errors.Is(err, store.ErrMoved) {
			return err
		}
		before, overtaken = nil, true
	}
}

// replayFrom reads the topic again for the buckets in at, and commits what they lack.
func (r replayer) replayFrom(ctx context.Context, at map[int]int64) error {
	n, from := r.namespace, r.log.End
	for b, offset := range at {
		from = min(from, max(offset, r.first[b]))
	}
	var batch, decoded []decision.Decision
	commit := func() error {
		ambiguous, err := n.Replay(ctx, r.source(), at, batch)
		for i := 0; i < len(ambiguous) && err == nil; i++ {
			d := &ambiguous[i]
			if r.ambiguous != nil {
				r.ambiguous(d)
			}
			err = n.TakeNotes(ctx, edition.Entries{ambiguousKey: Refusal{d.Offset, ambiguousRestore}.entry(d.At)})
		}
		batch = batch[:0]
		return err
	}
	err := r.topic.Read(ctx, r.log, from, func(records []stream.ControlRecord, _ int64) error {
		for _, record := range records {
			decoded, _ = decision.Decode(decoded[:0], record.Value, record.Offset, record.Stamp) // the history has reported it
			for _, d := range decoded {
				if offset, lacks := at[n.Bucket(d.Player)]; d.IsAboutPlayer() && lacks && d.Offset >= offset {
					batch = append(batch, d)
				}
			}
			if len(batch) >= n.DecisionsInBatch() {
				if err := commit(); err != nil {
					return err
				}
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return commit()
}

const ambiguousRestore = "restore has no reason, and the player has several suppressions, so none was lifted"
