package stream

import (
	"errors"
	"fmt"
	"sync"
	"time"

	"foldin/internal/namespace"
)

const (
	faultGrace   = 5 * time.Second  // a fault that passes sooner, such as a rebalance, does not fail readiness
	longestBatch = 30 * time.Second // a batch that takes longer fails readiness
)

// health is what the sessions tell of themselves, for readiness and the metrics.
type health struct {
	mu        sync.Mutex
	inbox     *inbox    // of the last session that worked
	lastChore time.Time // of its last chore
	err       error     // why none works now
	since     time.Time

	rejects rejectWindow

	batches, failedAt int // batches counted, in all and when the last fault came
}

// working notes that a session is alive. A fault is over once it has counted a
// batch, or has had time to and found none: Redis may answer, yet refuse writes.
func (h *health) working(in *inbox) (well bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.batches > h.failedAt || in.idle() {
		h.err = nil
	}
	h.inbox, h.lastChore = in, time.Now()
	return h.err == nil
}

func (h *health) counting(counts *namespace.Counts, window time.Duration) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.batches++
	h.rejects.add(counts, time.Now(), window)
}

func (h *health) failing(err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.err == nil {
		h.since = time.Now()
	}
	h.err, h.failedAt = err, h.batches
}

func (h *health) failed() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.err != nil
}

// lastInbox is nil until a session has worked.
func (h *health) lastInbox() *inbox {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.inbox
}

// Ready says why events are not being counted or decisions not followed, or returns nil.
func (c *Consumer) Ready() error {
	if c.options.Decisions != nil {
		if err := c.options.Decisions(); err != nil {
			// No round counts without them, so any fault but a gap may follow from this.
			return errors.Join(err, c.health.lastInbox().gaps())
		}
	}
	err := c.advancing()
	c.health.mu.Lock()
	defer c.health.mu.Unlock()
	return errors.Join(err, c.health.rejects.check(time.Now(), c.healthWindow()))
}

// advancing says why records are not being read and committed, or returns nil.
func (c *Consumer) advancing() error {
	h := &c.health
	h.mu.Lock()
	defer h.mu.Unlock()
	switch {
	case h.err != nil && (h.inbox == nil || time.Since(h.since) > faultGrace):
		return h.err
	case h.inbox == nil:
		return errors.New("joining the consumer group")
	case len(h.inbox.partitions) > 0 && time.Since(h.lastChore) > longestBatch:
		return fmt.Errorf("no batch has finished for over %v: check that Redis at %s answers", longestBatch, c.store.Address())
	}
	return h.inbox.stuck(c.healthWindow())
}

// A logLimiter logs a lasting fault now and then, and a different one soon.
type logLimiter struct {
	mu      sync.Mutex
	message string
	at      time.Time
}

func (t *logLimiter) report(log func(string, ...any), message string, err error, args ...any) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if since := time.Since(t.at); since > 30*time.Second || since > time.Second && err.Error() != t.message {
		t.message, t.at = err.Error(), time.Now()
		log(message, append(args, "reason", err)...)
	}
}

// clear reports whether a fault had been logged.
func (t *logLimiter) clear() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	logged := t.message != ""
	t.message = ""
	return logged
}
