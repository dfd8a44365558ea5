package stream

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"foldin/internal/events"
	"foldin/internal/store"
)

// Start is where a new namespace begins to read. The zero value is the topic's start.
type Start struct {
	time    int64           // Unix milliseconds
	offsets map[int32]int64 // by partition
	given   bool
}

// UnmarshalText reads a time, pairs such as 0=120,1=98, or the word oldest.
func (s *Start) UnmarshalText(text []byte) (err error) {
	if *s = (Start{given: len(text) > 0}); string(text) == "oldest" {
		return nil
	}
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

// Given reports whether s was read from text.
func (s *Start) Given() bool { return s.given }

// bind returns the topic's binding, and makes it if the namespace has none, or one from before a rebuild.
func (m *member) bind(ctx context.Context, t *topic) (store.Binding, error) {
	isOld := func(b *store.Binding) bool { return b.ID == "" || b.Rebuild < m.source.Rebuild }
	binding, err := m.store.Binding(ctx, m.kafka.topic)
	if err == nil && isOld(&binding) {
		if err := m.findStart(ctx, t); err != nil {
			return binding, err
		}
		first := store.Binding{ID: t.textID(), Partitions: map[int32]store.Bounds{}, Rebuild: m.source.Rebuild}
		for p, l := range t.logs {
			if l.start > 0 {
				first.Partitions[int32(p)] = store.Bounds{Floor: l.start}
			}
		}
		binding, err = m.store.Bind(ctx, m.kafka.topic, func(b *store.Binding) {
			if isOld(b) {
				*b = first
			}
		})
	}
	if err == nil && binding.Rebuild != m.source.Rebuild { // this mapping must not count for that rebuild
		err = fmt.Errorf("rebuild %d has begun, and its mapping is not in Redis yet", binding.Rebuild)
	}
	return binding, err
}

// findStart sets each log's start to the first offset that the namespace wants.
func (m *member) findStart(ctx context.Context, t *topic) error {
	if remembered := m.source.Topic(); remembered.ID == t.textID() {
		for p := range t.logs {
			if t.logs[p].start = 0; p < len(remembered.From) {
				t.logs[p].start = remembered.From[p]
			}
		}
		return nil
	}
	m.kafka.measure(ctx, t)
	held := slices.Clone(t.logs)
	if err := m.kafka.seek(ctx, t, m.options.Start); err != nil || m.options.Start.offsets != nil {
		return err
	}
	oldest := make([]bool, len(t.logs))
	for p := range oldest {
		oldest[p] = t.logs[p].start == held[p].start
	}
	return m.exposeLostRecords(ctx, t, oldest)
}

// seek moves each measured log's start to where start says.
func (k *Kafka) seek(ctx context.Context, t *topic, start Start) error {
	for p := range t.logs {
		if l := &t.logs[p]; start.time != 0 {
			k.listOffsets(ctx, t, l.leader, []int32{int32(p)}, start.time, readCommitted, func(l *partitionLog) *int64 { return &l.start })
			if l.start < 0 { // no record is that late
				l.start = l.end
			}
		}
		if err := t.logs[p].err; err != nil {
			return err
		}
	}
	if start.offsets != nil {
		return start.place(t)
	}
	return nil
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
func (m *member) exposeLostRecords(ctx context.Context, t *topic, oldest []bool) error {
	known, err := m.kafka.hasCommitted(ctx, m.options.Group, len(t.logs))
	if err != nil || !known {
		return err
	}
	for p := range t.logs {
		if oldest[p] {
			t.logs[p].start = 0
		}
	}
	if m.options.Start.time != 0 {
		return nil
	}
	exported, err := m.store.HoldsExport(ctx)
	if exported {
		return store.SetupError{Err: fmt.Errorf("the namespace holds an export, and its group has read topic %q before, "+
			"so reading from the start would count rounds twice: say where the export ends with --start-at", m.kafka.topic)}
	}
	return err
}
