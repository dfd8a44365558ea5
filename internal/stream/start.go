package stream

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"foldin/internal/events"
	"foldin/internal/store"
)

// Start is where a new namespace begins to read. The zero value is the topic's start.
type Start struct {
	time    int64           // Unix milliseconds
	offsets map[int32]int64 // by partition
}

// UnmarshalText reads a time, or pairs such as 0=120,1=98.
func (s *Start) UnmarshalText(text []byte) (err error) {
	*s = Start{}
	if !strings.Contains(string(text), "=") {
		if s.time, err = events.ParseTime(string(text)); err == nil && s.time > time.Now().UnixMilli() {
			err = errors.New("is in the future")
		}
		if err != nil && len(text) > 0 {
			return fmt.Errorf("%q %w", text, err)
		}
		return nil
	}
	s.offsets = map[int32]int64{}
	for pair := range strings.SplitSeq(string(text), ",") {
		var partition int32
		var offset int64
		if _, err := fmt.Sscanf(strings.TrimSpace(pair)+"\n", "%d=%d\n", &partition, &offset); err != nil || offset < 0 {
			return fmt.Errorf("%q is not PARTITION=OFFSET", pair)
		}
		s.offsets[partition] = offset
	}
	return nil
}

// bind returns the topic's binding, and makes it if the namespace has none.
func (s *session) bind(ctx context.Context, t *topic) (store.Binding, error) {
	binding, err := s.store.Binding(ctx, s.kafka.topic)
	if err != nil || binding.ID != "" {
		return binding, err
	}
	if err := s.findStart(ctx, t); err != nil {
		return binding, err
	}
	first := store.Binding{ID: t.textID(), Partitions: map[int32]store.Bounds{}}
	for p, l := range t.logs {
		if l.start > 0 {
			first.Partitions[int32(p)] = store.Bounds{Floor: l.start}
		}
	}
	return s.store.Bind(ctx, s.kafka.topic, func(b *store.Binding) {
		if b.ID == "" {
			*b = first
		}
	})
}

// findStart sets each log's start to the first offset that the namespace wants.
func (s *session) findStart(ctx context.Context, t *topic) error {
	s.kafka.measure(ctx, t)
	start, oldest := s.options.Start, make([]bool, len(t.logs))
	for p := range t.logs {
		first := t.logs[p].start
		if l := &t.logs[p]; start.time != 0 {
			s.kafka.listOffsets(ctx, t, l.leader, []int32{int32(p)}, start.time, readCommitted, func(l *partitionLog) *int64 { return &l.start })
			if l.start < 0 { // no record is that late
				l.start = l.end
			}
		}
		if err := t.logs[p].err; err != nil {
			return err
		}
		oldest[p] = t.logs[p].start == first
	}
	if start.offsets != nil {
		return start.place(t)
	}
	return s.exposeLostRecords(ctx, t, oldest)
}

func (s Start) place(t *topic) error {
	for p := range t.logs {
		offset, given := s.offsets[int32(p)]
		if !given || len(s.offsets) != len(t.logs) {
			return store.SetupError{Err: fmt.Errorf("--start-at must give an offset for each partition from 0 to %d", len(t.logs)-1)}
		}
		if offset > t.logs[p].high {
			return store.SetupError{Err: fmt.Errorf("--start-at gives partition %d the offset %d, and it ends at %d", p, offset, t.logs[p].high)}
		}
		t.logs[p].start = offset
	}
	return nil
}

// exposeLostRecords handles a group that has read the topic before, whose Redis has
// therefore lost its data. What Kafka has deleted since is a gap like any other,
// in each partition that would begin at its oldest record.
func (s *session) exposeLostRecords(ctx context.Context, t *topic, oldest []bool) error {
	known, err := s.kafka.hasCommitted(ctx, s.options.Group, len(t.logs))
	if err != nil || !known {
		return err
	}
	for p := range t.logs {
		if oldest[p] {
			t.logs[p].start = 0
		}
	}
	if s.options.Start.time != 0 {
		return nil
	}
	exported, err := s.store.HoldsExport(ctx)
	if exported {
		return store.SetupError{Err: fmt.Errorf("the namespace holds an export, and its group has read topic %q before, "+
			"so reading from the start would count rounds twice: say where the export ends with --start-at", s.kafka.topic)}
	}
	return err
}
