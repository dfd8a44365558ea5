package stream

import (
	"errors"
	"fmt"
	"sync"
	"time"

	"foldin/internal/namespace"
	"foldin/internal/store"
)

// inboxBytes bounds the events that wait while a batch is committed. The next
// batch is whatever has arrived: one event when idle, this much in a backlog.
const inboxBytes = 40 << 20

// An inbox passes events from the fetchers to whoever counts next.
type inbox struct {
	mu      sync.Mutex
	lanes   []lane
	waiting []namespace.PartitionBatch
	ignored int
	turn    int           // the lane that may fill the next batch, if it is far behind
	emptied chan struct{} // closed by the next take
	suspect chan struct{} // has a value when the topic should be looked at again
}

// A lane is one partition on its way through the inbox.
type lane struct {
	store.Partition
	leader int32
	end    int64 // of the log, as last heard
	weight int   // of what waits

	fetched, counted store.Progress

	gap     *GapError
	problem error // why it cannot be fetched
	since   time.Time
}

func newInbox(partitions []store.Partition, next func(int) int64) *inbox {
	in := &inbox{emptied: make(chan struct{}), suspect: make(chan struct{}, 1)}
	for i, p := range partitions {
		at := store.Progress{Offset: next(i)}
		in.lanes = append(in.lanes, lane{Partition: p, leader: anyBroker, fetched: at, counted: at})
	}
	return in
}

func nudge(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// A want is a partition to fetch.
type want struct {
	lane      int
	partition int32
	from      int64
	room      int
}

// wants returns the lanes that a broker leads and that have room. If it left
// any out for want of room, emptied tells when there is some again.
//
// Lanes that are far behind take turns at a whole batch. Events are usually
// keyed by player, so a deep stretch of one partition changes far fewer players
// than the same number of events from all of them.
func (in *inbox) wants(broker int32) (wants []want, emptied <-chan struct{}) {
	in.mu.Lock()
	defer in.mu.Unlock()
	share, free := inboxBytes/4/len(in.lanes), inboxBytes
	behind := func(l *lane) bool {
		return l.gap == nil && l.leader != anyBroker && l.end-l.fetched.Offset > int64(share/roundWeight)
	}
	for i := range in.lanes {
		free -= in.lanes[i].weight
	}
	for tries := len(in.lanes); tries > 0 && !behind(&in.lanes[in.turn]); tries-- {
		in.turn = (in.turn + 1) % len(in.lanes)
	}
	for i := range in.lanes {
		l := &in.lanes[i]
		room := share - l.weight
		if behind(l) {
			if room = 0; i == in.turn {
				room = free
			}
		}
		switch {
		case l.leader != broker || l.gap != nil:
		case room <= 0:
			emptied = in.emptied
		default:
			wants = append(wants, want{i, l.Number, l.fetched.Offset, room})
		}
	}
	return wants, emptied
}

// put adds what a fetch that began at time asked gave, of a log that ends at end.
func (in *inbox) put(w want, r reading, end int64, asked time.Time) {
	in.mu.Lock()
	defer in.mu.Unlock()
	l := &in.lanes[w.lane]
	if l.fetched.Offset != r.from {
		return // its old and its new leader both answered
	}
	l.end, l.problem, l.fetched = end, nil, store.Progress{Offset: r.End, Time: max(l.fetched.Time, min(r.stamp, asked.UnixMilli()))}
	if r.End >= end {
		l.fetched.Time = asked.UnixMilli()
	}
	if r.End == r.from {
		if l.counted.Offset == r.from {
			l.counted = l.fetched
		}
		return
	}
	r.Partition = w.lane
	in.waiting, in.ignored, l.weight = append(in.waiting, r.PartitionBatch), in.ignored+r.ignored, l.weight+max(r.weight, roundWeight)
}

// fail notes why a lane could not be fetched.
func (in *inbox) fail(lane int, err error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.lanes[lane].fail(err)
	in.lanes[lane].leader = anyBroker // until the topic has been looked at again
	nudge(in.suspect)
}

func (l *lane) fail(err error) {
	if l.problem == nil {
		l.since = time.Now()
	}
	l.problem = err
}

// take returns all that waits, and a function to call once it is counted.
func (in *inbox) take() (stretches []namespace.PartitionBatch, ignored int, counted func()) {
	in.mu.Lock()
	defer in.mu.Unlock()
	stretches, ignored, in.waiting, in.ignored = in.waiting, in.ignored, nil, 0
	reached := make([]store.Progress, len(in.lanes))
	for i := range in.lanes {
		reached[i], in.lanes[i].weight = in.lanes[i].fetched, 0
	}
	in.turn = (in.turn + 1) % len(in.lanes)
	close(in.emptied)
	in.emptied = make(chan struct{})
	return stretches, ignored, func() {
		for _, s := range stretches {
			recycle(s.Messages)
		}
		in.mu.Lock()
		defer in.mu.Unlock()
		for i := range in.lanes {
			in.lanes[i].counted = reached[i]
		}
	}
}

// snapshot returns a copy of the lanes.
func (in *inbox) snapshot() []lane {
	in.mu.Lock()
	defer in.mu.Unlock()
	return append([]lane(nil), in.lanes...)
}

// stuck says why the lane has made no progress for longer than a leader takes to move.
func (l *lane) stuck() error {
	switch {
	case l.gap != nil:
		return fmt.Errorf("partition %d is stopped: %w", l.Number, l.gap)
	case l.problem != nil && time.Since(l.since) > grace:
		return fmt.Errorf("partition %d cannot be read: %w", l.Number, l.problem)
	}
	return nil
}

func (in *inbox) stuck() error {
	var errs []error
	for _, l := range in.snapshot() {
		errs = append(errs, l.stuck())
	}
	return errors.Join(errs...)
}
