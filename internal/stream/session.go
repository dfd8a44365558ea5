package stream

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"foldin/internal/namespace"
	"foldin/internal/store"
)

// A session counts this member's partitions from the positions stored in Redis,
// until anything goes wrong. It keeps nothing that the next one needs, so
// starting again is the answer to every fault.
type session struct {
	*member
	assigned map[string]int // partitions in each topic when this member shared them out; nil if another did

	partitions []store.Partition
	all        []store.Partition // of every topic of rounds
	inbox      *inbox
	filled     chan struct{} // has a value when run should count

	busy     sync.Mutex // guards the rest
	ended    error      // why the tally cannot be used any more
	tally    *namespace.Tally
	advanced bool  // it has stored something new
	settled  int64 // a time up to which all partitions have been counted
	noted    []store.Progress
}

func (s *session) run(ctx context.Context, assignments assignments) error {
	if err := s.open(ctx, assignments); err != nil {
		return err
	}
	var helpers sync.WaitGroup
	defer helpers.Wait()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)

	// A commit that is under way when the session ends gets a moment to finish.
	work, abandon := context.WithCancel(context.WithoutCancel(ctx))
	defer abandon()
	context.AfterFunc(ctx, func() { time.AfterFunc(s.grace(context.Cause(ctx)), abandon) })

	helpers.Go(func() { stop(s.watch(ctx, helpers.Go, func(weight int) { s.deliver(work, weight) })) })
	if len(s.partitions) == 0 {
		s.health.working(s.inbox)
		<-ctx.Done()
		return context.Cause(ctx)
	}

	const ticksPerCheck = 5
	tick := time.NewTicker(time.Second / ticksPerCheck)
	defer tick.Stop()
	for ticks := 0; ; {
		var step func() error
		select {
		case <-s.filled:
			step = func() error { return s.count(work) }
		case <-tick.C:
			ticks++
			signal(s.filled) // a batch that was left to fill may get nothing more
			step = func() error { return s.doChores(work, ticks%ticksPerCheck == 1) }
		case <-ctx.Done():
			step = func() error { return cmp.Or(s.finish(work), context.Cause(ctx)) }
		}
		s.busy.Lock()
		err := s.attempt(step)
		s.busy.Unlock()
		if err != nil {
			return err
		}
	}
}

// finish stores the progress a last time, if Redis still has what was counted.
func (s *session) finish(ctx context.Context) error {
	if err := s.tally.Finish(ctx); err != nil {
		return err
	}
	return s.noteProgress(ctx, true)
}

// lightWeight is the most that a fetcher counts itself: some hundreds of events.
const lightWeight = 64 << 10

// deliver has the inbox counted, after a fetch of that weight. While the consumer
// keeps up, the fetcher does it before it fetches again: that wakes no other
// thread, and spares the broker the fetches that would only wait in the inbox.
// In a backlog run does it, beside the next fetches.
func (s *session) deliver(ctx context.Context, weight int) {
	if weight <= lightWeight && s.busy.TryLock() {
		defer s.busy.Unlock()
		if s.attempt(func() error { return s.count(ctx) }) == nil {
			return
		}
	}
	signal(s.filled) // to count, or to find the failure
}

// attempt takes a step, unless an earlier one has failed. Its caller holds s.busy.
func (s *session) attempt(step func() error) error {
	if s.ended == nil {
		s.ended = step()
	}
	return s.ended
}

func (s *session) open(ctx context.Context, assignments assignments) error {
	if err := s.confirm(ctx); err != nil {
		return err
	}
	for _, k := range s.kafka.Each() {
		t, err := k.describe(ctx)
		if err != nil {
			return err
		}
		binding, err := s.bind(ctx, k, t)
		if err != nil {
			return err
		}
		if !binding.Impressions { // their lag must not keep round ids from being forgotten
			s.all = append(s.all, partitionsOf(binding, k.topic, t)...)
		}
		for _, a := range assignments[k.topic] {
			s.partitions = append(s.partitions, binding.Partition(k.topic, int32(a.ID)))
		}
	}
	if len(s.partitions) > 0 {
		var err error
		if s.tally, err = s.store.OpenTally(ctx, s.partitions); err != nil {
			return err
		}
		s.tally.SetRebuildEnds(s.source.Topics)
		if s.levels {
			s.tally.PassHold()
		}
	}
	s.inbox, s.filled = newInbox(s.partitions, s.kafka.partitionName, s.tally.Next), make(chan struct{}, 1)
	return nil
}

// count commits whatever has arrived, unless a backlog is about to bring more.
func (s *session) count(ctx context.Context) error {
	if s.inbox.filling() {
		return nil
	}
	batches, ignored, counted := s.inbox.take()
	if len(batches) == 0 {
		return nil
	}
	counts, err := s.tally.Count(ctx, batches, s.settled)
	s.metrics.conflicts.Add(float64(s.tally.Conflicts()))
	s.metrics.addCounts(counts) // even with an error: what was committed before it is not counted again
	if err != nil {
		return err
	}
	s.metrics.ignored.Add(float64(ignored))
	s.metrics.addLatencies(batches)
	counted()
	s.health.counting(&counts, s.healthWindow())
	s.advanced = s.advanced || counts.Events > 0
	if len(counts.Rejected) > 0 {
		s.rejectLog.report(s.log.Warn, "rejected records: see foldin status", errors.New("unusable records"), "reasons", counts.Rejected)
	}
	return nil
}

// doChores stores the progress between batches. With check, it also checks the positions in Redis.
func (s *session) doChores(ctx context.Context, check bool) error {
	if check {
		if err := s.tally.CheckPositions(ctx); err != nil {
			return err
		}
		progress, err := s.store.Progress(ctx, s.all)
		if err != nil {
			return err
		}
		s.settled = slices.MinFunc(progress, func(a, b store.Progress) int { return cmp.Compare(a.Time, b.Time) }).Time
		s.readTo.Store(s.settled)
	}
	if err := s.noteProgress(ctx, check); err != nil {
		return err
	}
	if s.health.working(s.inbox) && s.faultLog.clear() {
		s.log.Info("counting again")
	}
	return nil
}

// noteProgress stores the partitions' progress if an offset has moved, or if told to.
func (s *session) noteProgress(ctx context.Context, always bool) error {
	var progress []store.Progress
	for _, p := range s.inbox.snapshot() {
		progress = append(progress, p.counted)
	}
	if !always && slices.EqualFunc(progress, s.noted, func(a, b store.Progress) bool { return a.Offset == b.Offset }) {
		return nil
	}
	s.noted = progress
	return s.store.NoteProgress(ctx, s.partitions, progress)
}
