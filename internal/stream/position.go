package stream

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"foldin/internal/namespace"
	"foldin/internal/store"
)

// GapError is why a partition is stopped: going on would skip records, which only
// the operator may decide.
type GapError struct {
	Cause     string `json:"cause"`   // "retention", "recreated" or "truncated"
	Missing   int64  `json:"missing"` // offsets that will never be read; -1 if that cannot be known
	Message   string `json:"message"`
	resumeAt  int64
	truncated bool
}

func (g *GapError) Error() string { return g.Message }

// findGap returns nil if the partition can be read on from next.
func findGap(p store.Partition, next int64, t *topic) *GapError {
	var l partitionLog
	if int(p.Number) < len(t.logs) {
		l = t.logs[p.Number]
	}
	var g GapError
	switch {
	case p.TopicID != t.textID():
		g = GapError{Cause: "recreated", Missing: -1, Message: fmt.Sprintf(
			"the topic was recreated: whatever the old one held from offset %d on is missing, and the new one's %d records wait", next, l.end-l.start)}
	case p.Cut != nil || l.err == nil && next > l.high:
		g = GapError{Cause: "truncated", Missing: -1, resumeAt: l.high, truncated: true}
		if p.Cut != nil {
			g.resumeAt = *p.Cut
		}
		g.Message = fmt.Sprintf("Kafka has lost records that were counted: the log was cut to offset %d or below, "+
			"%d short of our position, and what was written between the cut and that offset is missing", g.resumeAt, next-g.resumeAt)
	case l.err == nil && next < l.start:
		g = GapError{Cause: "retention", Missing: l.start - next, resumeAt: l.start, Message: fmt.Sprintf(
			"%d records (offsets %d to %d) are missing: Kafka deleted them before they were counted", l.start-next, next, l.start-1)}
	default:
		return nil
	}
	g.Message += fmt.Sprintf("; to accept that and go on, run: foldin resume %d", p.Number)
	return &g
}

// PartitionStatus is how far a partition has been counted.
type PartitionStatus struct {
	Partition int32     `json:"partition"`
	Position  int64     `json:"position"`
	End       int64     `json:"end"`
	Lag       int64     `json:"lag"`
	Read      int64     `json:"-"` // offsets since the namespace's start
	Stopped   *GapError `json:"stopped,omitempty"`
	Error     string    `json:"error,omitempty"` // why its end is not known
}

func partitionsOf(b store.Binding, name string, t *topic) []store.Partition {
	partitions := make([]store.Partition, len(t.logs))
	for p := range partitions {
		partitions[p] = b.Partition(name, int32(p))
	}
	return partitions
}

// Positions compares the positions in Redis with the topic. It needs no consumer.
func (k *Kafka) Positions(ctx context.Context, s *namespace.Namespace) ([]PartitionStatus, error) {
	statuses, _, err := k.positions(ctx, s)
	return statuses, err
}

func (k *Kafka) positions(ctx context.Context, s *namespace.Namespace) ([]PartitionStatus, *topic, error) {
	t, err := k.describe(ctx)
	if err != nil {
		return nil, nil, err
	}
	binding, err := s.Binding(ctx, k.topic)
	if err != nil {
		return nil, nil, err
	}
	partitions := partitionsOf(binding, k.topic, t)
	next, err := s.Next(ctx, partitions)
	if err != nil {
		return nil, nil, err
	}
	progress, err := s.Progress(ctx, partitions)
	if err != nil {
		return nil, nil, err
	}
	k.measure(ctx, t) // after the positions, which would otherwise seem to be past the end
	statuses := make([]PartitionStatus, len(partitions))
	for p, l := range t.logs {
		status := PartitionStatus{Partition: int32(p), Position: l.start, End: l.high}
		if binding.ID != "" {
			position := max(next[p], progress[p].Offset)
			if status.Stopped = findGap(partitions[p], position, t); binding.ID == t.textID() {
				status.Position, status.Read = position, position-partitions[p].Floor
			}
		}
		if status.Lag = max(0, l.high-status.Position); l.err != nil {
			status.Error = l.err.Error()
		}
		statuses[p] = status
	}
	return statuses, t, nil
}

// Resume accepts the gaps of the given stopped partitions, or of all if none is
// given, and returns them as they were. Running consumers go on by themselves.
// A recreated topic is resumed as a whole.
func (k *Kafka) Resume(ctx context.Context, s *namespace.Namespace, partitions []int32) ([]PartitionStatus, error) {
	statuses, t, err := k.positions(ctx, s)
	if err != nil {
		return nil, err
	}
	stopped := slices.DeleteFunc(statuses, func(p PartitionStatus) bool { return p.Stopped == nil })
	for _, p := range partitions {
		if !slices.ContainsFunc(stopped, func(s PartitionStatus) bool { return s.Partition == p }) {
			return nil, fmt.Errorf("partition %d is not stopped", p)
		}
	}
	if len(stopped) == 0 {
		return nil, errors.New("no partition is stopped")
	}
	before, err := s.Binding(ctx, k.topic)
	if err != nil {
		return nil, err
	}
	if len(partitions) > 0 && before.ID == t.textID() {
		stopped = slices.DeleteFunc(stopped, func(p PartitionStatus) bool { return !slices.Contains(partitions, p.Partition) })
	}
	_, err = s.Bind(ctx, k.topic, func(b *store.Binding) {
		if before.ID != t.textID() {
			*b = store.Binding{ID: t.textID(), Rebuild: b.Rebuild} // from offset 0, so that a loss in the new topic is told as well
			return
		}
		for _, p := range stopped {
			bounds := store.Bounds{Floor: p.Stopped.resumeAt, Skipped: true, Restarts: before.Partitions[p.Partition].Restarts}
			if p.Stopped.truncated {
				bounds.Restarts++
			}
			b.Partitions[p.Partition] = bounds
		}
	})
	return stopped, err
}
