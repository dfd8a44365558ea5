package control

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"foldin/internal/decision"
	"foldin/internal/namespace"
	"foldin/internal/store"
	"foldin/internal/stream"
)

// Follower keeps a namespace in line with its control topic. Every consumer has one.
//
// It has five loops, so that none waits for a server that it does not need. The first
// reads the topic and raises the namespace's Floors, which keeps this process from
// believing a Redis that lacks a decision. The second puts such decisions into Redis.
// The third refreshes lists after decisions about games. The fourth sends unsent ones.
// The fifth mends the records that have replaced damaged ones.
type Follower struct {
	topic     *stream.ControlTopic
	namespace *namespace.Namespace
	log       *slog.Logger

	known    atomic.Pointer[history] // nil until the topic has been read to its end
	grown    chan struct{}           // has a value when known has changed
	caughtUp chan struct{}           // closed once Redis has first had all of known

	reading, applying, refreshing, sending, mending trouble
	ambiguous                                       atomic.Int64
}

const (
	checkEvery = 200 * time.Millisecond
	faultGrace = 5 * time.Second // a fault that passes sooner does not fail readiness

	// checkedBuckets is how many of the buckets with the latest decisions are checked each
	// time, as a master loses those first. As many of the others take turns.
	checkedBuckets = 256
)

// NewFollower returns a Follower that has not started. The namespace answers no
// call until it has read the topic.
func NewFollower(topic *stream.ControlTopic, n *namespace.Namespace, log *slog.Logger) *Follower {
	f := &Follower{topic: topic, namespace: n, log: log, grown: make(chan struct{}, 1), caughtUp: make(chan struct{})}
	n.Floors.RefuseReads(f.starting())
	return f
}

func (f *Follower) starting() error {
	return fmt.Errorf("reading the control topic %q in Kafka at %s", f.topic.Topic(), f.topic.Address())
}

// Run follows until ctx ends. It waits out every fault that may pass.
func (f *Follower) Run(ctx context.Context) error {
	running, ctx := errgroup.WithContext(ctx)
	r, k, turn := &reader{Follower: f}, &keeper{Follower: f}, 0
	running.Go(func() error { return f.repeat(ctx, &f.reading, "waiting for the control topic", nil, r.read) })
	running.Go(func() error { return f.repeat(ctx, &f.applying, "waiting to apply decisions", f.grown, k.keep) })
	if holder := rand.Text(); f.Wait(ctx) == nil {
		refresh := func(ctx context.Context) error {
			turn++
			return f.refresh(ctx, turn)
		}
		send := func(ctx context.Context) error { return f.send(ctx, holder) }
		running.Go(func() error { return f.repeat(ctx, &f.refreshing, "waiting to refresh lists", nil, refresh) })
		running.Go(func() error { return f.repeat(ctx, &f.sending, "waiting to send decisions", nil, send) })
		running.Go(func() error { return f.repeat(ctx, &f.mending, "waiting to mend records", nil, f.mend) })
	}
	return running.Wait()
}

// Wait returns once Redis has had every decision that the topic had at the start.
func (f *Follower) Wait(ctx context.Context) error {
	select {
	case <-f.caughtUp:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Ready says why decisions may not be taking effect, or returns nil.
func (f *Follower) Ready() error {
	select {
	case <-f.caughtUp:
		return cmp.Or(f.reading.lasting(faultGrace), f.applying.lasting(faultGrace), f.sending.lasting(faultGrace))
	default:
		return cmp.Or(f.reading.lasting(0), f.applying.lasting(0), f.starting())
	}
}

// repeat takes a step now and then, and when woken, until ctx ends or the setup is at fault.
func (f *Follower) repeat(ctx context.Context, t *trouble, message string, wake <-chan struct{}, step func(context.Context) error) error {
	for tick := time.Tick(checkEvery); ; {
		err := step(ctx)
		if _, fatal := errors.AsType[store.SetupError](err); fatal || stream.IsFatal(err) && f.known.Load() == nil {
			return err
		}
		if ctx.Err() == nil && t.note(err) {
			f.log.Warn(message, "reason", err)
		}
		select {
		case <-ctx.Done():
			return nil
		case <-wake:
		case <-tick:
		}
	}
}

// A reader is the loop that reads the topic.
type reader struct {
	*Follower
	history *history
}

// read returns only after a fault.
func (r *reader) read(ctx context.Context) (err error) {
	defer func() {
		if r.known.Load() == nil {
			r.namespace.Floors.RefuseReads(err)
		}
	}()
	log, err := r.topic.Open(ctx)
	if err != nil {
		return err
	}
	if r.history == nil || r.history.log.ID != log.ID {
		r.history = newHistory(r.namespace, log)
	}
	h := r.history
	if log.End < h.log.End {
		return errCut(r.topic, log.End)
	}
	from := h.log.End
	h.log = log
	h.log.End = from
	if err := r.topic.Read(ctx, log, from, r.add); err != nil {
		return err
	}
	for published := int64(-1); ; {
		if r.reading.note(nil); h.log.End != published {
			published = h.log.End
			r.publish()
		}
		records, next, err := r.topic.Await(ctx, log, h.log.End)
		if err == nil {
			err = r.add(records, next)
		}
		if err != nil {
			return err
		}
	}
}

func (r *reader) add(records []stream.ControlRecord, next int64) error {
	source := r.history.source()
	return r.history.add(r.namespace, records, next, func(d *decision.Decision) { r.namespace.Floors.RaisePlayer(source, d.Player, d.Offset+1) })
}

// publish hands what has been read to the other loops, and to the namespace's readers.
func (r *reader) publish() {
	h := r.history.clone()
	r.namespace.Floors.SetEntries(h.entries)
	r.namespace.Floors.RefuseReads(nil)
	var reported int64
	if before := r.known.Swap(h); before != nil && before.log.ID == h.log.ID {
		reported = before.refused
	}
	if h.refused > reported {
		r.log.Error("refused records of the control topic: see foldin audit --refused", "records", h.refused-reported, "latest", string(h.notes[refusedKey].Value))
	}
	select {
	case r.grown <- struct{}{}:
	default:
	}
}

// refresh brings the stored lists in line with decisions about games.
func (f *Follower) refresh(ctx context.Context, turn int) error {
	lists, err := f.namespace.RefreshDecided(ctx, turn)
	if lists > 0 {
		f.log.Info("refreshed lists after a decision about games", "lists", lists)
	}
	if errors.Is(err, store.ErrBehind) {
		err = nil // the keeper is about to amend the edition
	}
	return err
}

// mend gives the records that have replaced damaged ones their players' decisions.
func (f *Follower) mend(ctx context.Context) error {
	players, err := mend(ctx, f.topic, f.namespace, Operator{Namespace: f.namespace, Topic: f.topic}.open)
	if players > 0 && err == nil {
		f.log.Info("applied decisions again to records that had been damaged", "players", players)
	}
	return err
}

// send has one of the consumers send what commands have left in Redis.
func (f *Follower) send(ctx context.Context, holder string) error {
	unsent, err := f.namespace.CountUnsent(ctx)
	if err != nil || unsent == 0 || f.reading.lasting(0) != nil {
		return err
	}
	// A full Redis gives no lease. All consumers then send, which only repeats records.
	if leads, err := f.namespace.Lead(ctx, "send", holder, time.Second); err == nil && !leads {
		return nil
	}
	sent, err := sendUnsent(ctx, f.topic, f.namespace)
	if sent > 0 {
		f.log.Info("sent decisions that a command had left in Redis to the control topic", "records", sent)
	}
	return err
}

// A trouble is the fault that a loop has met ever since some time, if any.
type trouble struct {
	mu            sync.Mutex
	err           error
	since, logged time.Time
}

// note reports whether err is one to log, as a lasting fault is now and then.
func (t *trouble) note(err error) (log bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.err == nil {
		t.since = time.Now()
	}
	if t.err = err; err == nil || time.Since(t.logged) < 30*time.Second {
		return false
	}
	t.logged = time.Now()
	return true
}

// lasting returns the fault if it has lasted that long.
func (t *trouble) lasting(least time.Duration) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if time.Since(t.since) < least {
		return nil
	}
	return t.err
}
