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

// findGap returns nil if the partition, which people know by name, can be read on from next.
func findGap(p store.Partition, name string, next int64, t *topic) *GapError {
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
	g.Message += "; to accept that and go on, run: foldin resume " + name
	return &g
}

// PartitionStatus is how far a partition has been counted.
type PartitionStatus struct {
	Topic     string    `json:"topic"`
	Partition int32     `json:"partition"`
	Name      string    `json:"name"` // such as 3, or bets/3 among several topics
	Position  int64     `json:"position"`
	End       int64     `json:"end"`
	Lag       int64     `json:"lag"`
	Read      int64     `json:"-"` // offsets of rounds since the namespace's start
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

// Positions compares the positions in Redis with the topics. It needs no consumer.
func (k *Kafka) Positions(ctx context.Context, s *namespace.Namespace) (all []PartitionStatus, err error) {
	for _, one := range k.Each() {
		statuses, _, err := k.positions(ctx, s, one.topic)
		if err != nil {
			return nil, err
		}
		all = append(all, statuses...)
	}
	return all, nil
}

// positions is Positions for one of k's topics.
func (k *Kafka) positions(ctx context.Context, s *namespace.Namespace, name string) ([]PartitionStatus, *topic, error) {
	partitionName := k.partitionName
	k = k.on(name)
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
		status := PartitionStatus{Topic: name, Partition: int32(p), Name: partitionName(name, int32(p)), Position: l.start, End: l.high}
		if binding.ID != "" {
			position := max(next[p], progress[p].Offset)
			if status.Stopped = findGap(partitions[p], status.Name, position, t); binding.ID == t.textID() {
				status.Position, status.Read = position, position-partitions[p].Floor
			}
		}
		if binding.Impressions {
			status.Read = 0
		}
		if status.Lag = max(0, l.high-status.Position); l.err != nil {
			status.Error = l.err.Error()
		}
		statuses[p] = status
	}
	return statuses, t, nil
}

// Resume accepts the gaps of the stopped partitions with those names, or of all if none is
// given, and returns them as they were. Running consumers go on by themselves.
// A recreated topic is resumed as a whole.
func (k *Kafka) Resume(ctx context.Context, s *namespace.Namespace, names []string) (resumed []PartitionStatus, err error) {
	var stopped []PartitionStatus
	topics := map[string]*topic{}
	for _, one := range k.Each() {
		var statuses []PartitionStatus
		if statuses, topics[one.topic], err = k.positions(ctx, s, one.topic); err != nil {
			return nil, err
		}
		stopped = append(stopped, slices.DeleteFunc(statuses, func(p PartitionStatus) bool { return p.Stopped == nil })...)
	}
	for _, name := range names {
		if !slices.ContainsFunc(stopped, func(s PartitionStatus) bool { return s.Name == name }) {
			return nil, fmt.Errorf("partition %s is not stopped: foldin status names those that are", name)
		}
	}
	if len(stopped) == 0 {
		return nil, errors.New("no partition is stopped")
	}
	wanted := func(p PartitionStatus) bool { return len(names) == 0 || slices.Contains(names, p.Name) }
	for _, one := range k.Each() {
		own := slices.DeleteFunc(slices.Clone(stopped), func(p PartitionStatus) bool { return p.Topic != one.topic })
		if !slices.ContainsFunc(own, wanted) {
			continue
		}
		if own, err = one.resume(ctx, s, topics[one.topic], own, wanted); err != nil {
			return resumed, err
		}
		resumed = append(resumed, own...)
	}
	return resumed, nil
}

// resume is Resume for one topic, of which those partitions are stopped.
func (k *Kafka) resume(ctx context.Context, s *namespace.Namespace, t *topic, stopped []PartitionStatus, wanted func(PartitionStatus) bool) ([]PartitionStatus, error) {
	before, err := s.Binding(ctx, k.topic)
	if err != nil {
		return nil, err
	}
	if before.ID == t.textID() {
		stopped = slices.DeleteFunc(stopped, func(p PartitionStatus) bool { return !wanted(p) })
	}
	_, err = s.Bind(ctx, k.topic, func(b *store.Binding) {
		if before.ID != t.textID() {
			*b = store.Binding{ID: t.textID(), Rebuild: b.Rebuild, Impressions: b.Impressions} // from offset 0, so that a loss in the new topic is told as well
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
