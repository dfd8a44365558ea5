package control

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"time"

	"foldin/internal/decision"
	"foldin/internal/store"
)

// A keeper is the loop that puts decisions into Redis.
type keeper struct {
	*Follower
	applied *history  // all of it was in Redis
	doubt   bool      // the last look failed, so Redis may have been replaced
	asked   time.Time // for Redis's incarnation
	turn    int

	touchedBy *history
	touched   []int

	matched matchedEntries
}

func (k *keeper) keep(ctx context.Context) (err error) {
	h, n := k.known.Load(), k.namespace
	if h == nil {
		return nil
	}
	defer func() { k.doubt = err != nil }()
	followed, err := n.Followed(ctx)
	if err != nil {
		return err
	}
	incarnation, err := k.unchecked(ctx, followed)
	if err != nil {
		return err
	}
	if k.applied == nil { // from then on, the reader notices a cut
		if err := checkUncut(ctx, k.topic, h.log.ID, n); err != nil {
			return err
		}
	}
	fresh, adopted := followed.ID != h.log.ID, true
	if fresh {
		// The other consumers may be dead ones of a Redis that was lost. The topic's
		// decisions do not wait for their sessions to end.
		if followed, err = k.adopt(ctx, h); errors.Is(err, errOtherRedis) {
			adopted = false
		} else if err != nil {
			return err
		}
	}
	r := replayer{h, k.topic, n, func(d *decision.Decision) {
		k.ambiguous.Add(1)
		k.log.Error("refused a record of the control topic", "offset", d.Offset, "reason", ambiguousRestore)
	}, &k.matched}
	if lacked, err := r.replayEntries(ctx); err != nil {
		return err
	} else if lacked {
		k.log.Info("applied decisions about games from the control topic")
	}
	buckets, err := k.lacking(ctx, r, fresh || incarnation != "")
	if err == nil && len(buckets) > 0 {
		if err = r.replayPlayers(ctx, buckets); err == nil && adopted {
			followed.Applied = rand.Text()
			err = n.Follow(ctx, followed)
		}
	}
	if err == nil && incarnation != "" {
		err = n.NoteChecked(ctx, incarnation)
	}
	if err != nil {
		return err
	}
	if k.applied == nil {
		close(k.caughtUp)
	}
	k.applied = h
	return nil
}

// unchecked returns Redis's incarnation if no consumer has checked all of it yet, so that
// a Witness may wait for that. It asks once a second.
func (k *keeper) unchecked(ctx context.Context, followed store.Followed) (string, error) {
	if !k.doubt && time.Since(k.asked) < time.Second {
		return "", nil
	}
	k.asked = time.Now()
	incarnation, err := k.namespace.Incarnation(ctx)
	if err != nil || incarnation == followed.Checked {
		return "", err
	}
	return incarnation, nil
}

// adopt makes h's topic the namespace's. Redis may hold decisions that the topic
// lacks: those of a release that had none, or of a topic that was deleted.
func (k *keeper) adopt(ctx context.Context, h *history) (store.Followed, error) {
	// A Redis that follows a recreated topic already must not be taken back to the old one.
	if log, err := k.topic.Look(ctx); err != nil || log.ID != h.log.ID {
		return store.Followed{}, cmp.Or(err, errors.New("the control topic was recreated"))
	}
	followed, records, err := adopt(ctx, k.topic, h, k.namespace)
	if err == nil && records > 0 {
		k.log.Info("wrote the namespace's decisions into the control topic", "topic", followed.Name, "records", records)
	}
	return followed, err
}

// lacking returns the buckets that lack a decision. It looks at all of them only
// after a sign that Redis has gone back in time.
func (k *keeper) lacking(ctx context.Context, r replayer, all bool) (buckets []int, err error) {
	if k.touchedBy != r.history {
		k.touchedBy, k.touched = r.history, r.touched()
	}
	var applied int64
	if k.applied != nil && k.applied.log.ID == r.log.ID {
		applied = k.applied.log.End
	}
	suspects := k.touched
	if all = k.namespace.Floors.Missed() || all || k.doubt; !all {
		suspects = k.suspects(r.history, applied)
	}
	at, err := r.behind(ctx, suspects)
	if err != nil {
		return nil, err
	}
	for b, offset := range at {
		if applied > 0 && offset < k.applied.last[b] {
			k.log.Warn("Redis has lost decisions about players: applying them again from the control topic")
			return k.touched, nil
		}
		buckets = append(buckets, b)
	}
	return buckets, nil
}

// suspects returns the buckets with decisions after the offset applied, those with
// the latest before it, and some of the others.
func (k *keeper) suspects(h *history, applied int64) []int {
	latest := 0
	for latest < len(k.touched) && h.last[k.touched[latest]] > applied {
		latest++
	}
	latest = min(latest+checkedBuckets, len(k.touched))
	suspects, step := k.touched[:latest:latest], max(1, (len(k.touched)-latest)/checkedBuckets)
	k.turn++
	for i := latest + k.turn%step; i < len(k.touched); i += step {
		suspects = append(suspects, k.touched[i])
	}
	return suspects
}
