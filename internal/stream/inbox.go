package stream

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"foldin/internal/namespace"
	"foldin/internal/store"
)

// inboxBytes bounds the events that wait while a batch is committed. The next
// batch is one event when idle, and is left to fill up to this much in a backlog.
const inboxBytes = 48 << 20

// An inbox passes events from the fetchers to whoever counts next.
type inbox struct {
	mu          sync.Mutex
	partitions  []partitionState
	waiting     []namespace.PartitionBatch
	ignored     int
	turn        int           // the partition that may fill the next batch, if it is far behind
	heldSince   time.Time     // when what waits was first left to grow
	emptied     chan struct{} // closed by the next take
	fetchFailed chan struct{} // has a value when the topic should be looked at again
}

// noLeader is the leader of a partition that no fetcher should ask for.
const noLeader = -1

// partitionState is how far one partition has been fetched and counted, and what holds it up.
type partitionState struct {
	store.Partition
	name    string   // for people
	topicID [16]byte // once the brokers have shown that they have the bound topic
	leader  int32
	end     int64     // of what can be read: where open transactions begin, if there are any
	high    int64     // the end of the log
	endSeen time.Time // when a broker last said so
	weight  int       // of what waits

	fetched, counted store.Progress

	movedAt time.Time // when it last advanced, had nothing to count, or let others advance
	yields  bool      // it has been left out of a fetch for want of room

	gap          *GapError
	problem      error // why it cannot be fetched
	problemSince time.Time
	pausedUntil  time.Time // while it waits for a schema
}

func newInbox(partitions []store.Partition, name func(topic string, number int32) string, next func(int) int64) *inbox {
	in := &inbox{emptied: make(chan struct{}), fetchFailed: make(chan struct{}, 1)}
	for i, p := range partitions {
		at := store.Progress{Offset: next(i)}
		in.partitions = append(in.partitions, partitionState{Partition: p, name: name(p.Topic, p.Number), leader: noLeader, fetched: at, counted: at, movedAt: time.Now()})
	}
	return in
}

// signal leaves a value in c, unless it has one.
func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// A partitionFetch is one partition's part of a fetch.
type partitionFetch struct {
	index       int // in the inbox
	topic       string
	topicID     [16]byte
	impressions bool
	number      int32
	from        int64
	room        int // for the weight of its events
}

// wanted returns the partitions that a broker leads and that have room. If it
// left any out for want of room, emptied tells when there is some again.
//
// Partitions that are far behind take turns at a whole batch. Events are usually
// keyed by player, so many events of one partition change far fewer players than
// the same number from all of them.
func (in *inbox) wanted(leader int32) (wanted []partitionFetch, emptied <-chan struct{}) {
	in.mu.Lock()
	defer in.mu.Unlock()
	share, free := in.share(), in.free()
	for tries := len(in.partitions); tries > 0 && !in.wantsTurn(in.turn); tries-- {
		in.turn = (in.turn + 1) % len(in.partitions)
	}
	for i := range in.partitions {
		p := &in.partitions[i]
		room := share - p.weight
		switch {
		case i == in.turn && in.wantsTurn(i):
			room = free
		case in.farBehind(i):
			room = 0
		case p.endSeen.IsZero(): // it may prove to be far behind
			room = min(room, lightWeight)
		}
		switch {
		case p.leader != leader || !p.fetchable():
		case room <= 0:
			emptied, p.yields = in.emptied, true
		default:
			wanted = append(wanted, partitionFetch{i, p.Topic, p.topicID, p.Impressions, p.Number, p.fetched.Offset, room})
		}
	}
	return wanted, emptied
}

// share is the room of each partition that is not far behind.
func (in *inbox) share() int { return inboxBytes / 4 / len(in.partitions) }

func (in *inbox) free() int {
	free := inboxBytes
	for i := range in.partitions {
		free -= in.partitions[i].weight
	}
	return free
}

func (p *partitionState) fetchable() bool {
	return p.gap == nil && p.leader != noLeader && (p.pausedUntil.IsZero() || time.Until(p.pausedUntil) <= 0)
}

// unfetched returns how many records of a partition could be fetched now.
func (p *partitionState) unfetched() int64 {
	if !p.fetchable() {
		return 0
	}
	return p.end - p.fetched.Offset
}

func (in *inbox) farBehind(index int) bool {
	return in.partitions[index].unfetched() > int64(in.share()/namespace.MessageBytes)
}

// wantsTurn is also true of a partition that has begun to fill the batch, and is near its
// end. In a later batch, its last records would rewrite most of its players once more.
func (in *inbox) wantsTurn(index int) bool {
	p := &in.partitions[index]
	return in.farBehind(index) || p.weight > 0 && p.unfetched() > 0
}

// longestFill bounds the wait for a full batch, as over a slow link.
const longestFill = 2 * time.Second

// filling reports whether what waits should grow before it is counted. That is so only
// in a backlog, where a small batch would rewrite nearly as many players as a full one.
func (in *inbox) filling() bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	more := false
	for i := range in.partitions {
		more = more || in.wantsTurn(i)
	}
	if !more || len(in.waiting) == 0 || in.free() < inboxBytes/8 {
		return false
	}
	if in.heldSince.IsZero() {
		in.heldSince = time.Now()
	}
	return time.Since(in.heldSince) < longestFill
}

// put adds what a fetch that began at time asked gave, of a log with those ends.
func (in *inbox) put(f partitionFetch, got decoded, end, high int64, asked time.Time) {
	in.mu.Lock()
	defer in.mu.Unlock()
	p := &in.partitions[f.index]
	if p.fetched.Offset != f.from {
		return // its old and its new leader both answered
	}
	if p.counted.Offset >= p.high { // it has had nothing to count until now
		p.movedAt = time.Now()
	}
	p.end, p.high, p.endSeen, p.problem = end, high, time.Now(), nil
	p.fetched = store.Progress{Offset: got.End, Time: max(p.fetched.Time, min(got.lastStamp, asked.UnixMilli()))}
	if got.End >= end {
		p.fetched.Time = asked.UnixMilli()
	}
	if got.End == f.from {
		if p.counted.Offset == f.from {
			p.counted = p.fetched
		}
		return
	}
	got.Partition = f.index
	got.Messages.Trim() // a mapping may select few of the records
	in.waiting, in.ignored, p.weight = append(in.waiting, got.PartitionBatch), in.ignored+got.ignored, p.weight+max(got.weight, namespace.MessageBytes)
}

// schemaPause is how long a partition that waits for a schema is left alone, as each try fetches its records again.
const schemaPause = time.Second

// pause has a partition, whose log has those ends, wait for a schema.
func (in *inbox) pause(index int, end, high int64) {
	in.mu.Lock()
	defer in.mu.Unlock()
	p := &in.partitions[index]
	p.end, p.high, p.endSeen, p.pausedUntil = end, high, time.Now(), time.Now().Add(schemaPause)
}

// fail notes why a partition could not be fetched.
func (in *inbox) fail(index int, err error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.partitions[index].fail(err)
	in.partitions[index].leader = noLeader // until the topic has been looked at again
	signal(in.fetchFailed)
}

func (p *partitionState) fail(err error) {
	if p.problem == nil {
		p.problemSince = time.Now()
	}
	p.problem = err
}

// take returns all that waits, and a function to call once it is counted.
func (in *inbox) take() (batches []namespace.PartitionBatch, ignored int, counted func()) {
	in.mu.Lock()
	defer in.mu.Unlock()
	batches, ignored, in.waiting, in.ignored = in.waiting, in.ignored, nil, 0
	reached := make([]store.Progress, len(in.partitions))
	for i := range in.partitions {
		reached[i], in.partitions[i].weight = in.partitions[i].fetched, 0
	}
	in.turn, in.heldSince = (in.turn+1)%len(in.partitions), time.Time{}
	close(in.emptied)
	in.emptied = make(chan struct{})
	return batches, ignored, func() {
		in.update(func(i int, p *partitionState) {
			if p.yields || reached[i].Offset > p.counted.Offset {
				p.movedAt, p.yields = time.Now(), false
			}
			p.counted = reached[i]
		})
	}
}

// update lets change alter each partition's state.
func (in *inbox) update(change func(index int, p *partitionState)) {
	in.mu.Lock()
	defer in.mu.Unlock()
	for i := range in.partitions {
		change(i, &in.partitions[i])
	}
}

// snapshot returns a copy of the partitions' states. A nil inbox has none.
func (in *inbox) snapshot() []partitionState {
	if in == nil {
		return nil
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	return slices.Clone(in.partitions)
}

// idle reports whether every partition has been heard of and has nothing to count.
func (in *inbox) idle() bool {
	return !slices.ContainsFunc(in.snapshot(), func(p partitionState) bool {
		return p.gap == nil && p.problem == nil && (p.counted.Time == 0 || p.counted.Offset < p.end)
	})
}

// stuck says why the partition has made no progress for longer than a leader takes to
// move or, where nothing has failed, for longer than the window.
func (p *partitionState) stuck(window time.Duration) error {
	switch stalled := p.counted.Offset < p.high && time.Since(p.movedAt) > window; {
	case p.gap != nil:
		return fmt.Errorf("partition %s is stopped: %w", p.name, p.gap)
	case p.problem != nil && time.Since(p.problemSince) > faultGrace:
		return fmt.Errorf("partition %s cannot be read: %w", p.name, p.problem)
	case stalled && p.counted.Offset >= p.end:
		return fmt.Errorf("partition %s has stood at offset %d for over %v, behind a producer's open transaction: "+
			"end that transaction, or abort it with kafka-transactions.sh", p.name, p.counted.Offset, window)
	case stalled:
		return fmt.Errorf("partition %s has stood at offset %d for over %v while records wait: "+
			"check that Redis and the partition's leader answer this consumer", p.name, p.counted.Offset, window)
	}
	return nil
}

// gaps says which partitions are stopped, and why.
func (in *inbox) gaps() error {
	var errs []error
	for _, p := range in.snapshot() {
		if p.gap != nil {
			errs = append(errs, p.stuck(0))
		}
	}
	return errors.Join(errs...)
}

func (in *inbox) stuck(window time.Duration) error {
	var errs []error
	for _, p := range in.snapshot() {
		errs = append(errs, p.stuck(window))
	}
	return errors.Join(errs...)
}
