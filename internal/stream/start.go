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
	time    int64                      // Unix milliseconds
	offsets map[string]map[int32]int64 // by topic and partition; the topic is "" if it was left out
	given   bool
}

// UnmarshalText reads a time, pairs such as 0=120,1=98 or bets/0=120,wins/0=98, or the word oldest.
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
	s.offsets = map[string]map[int32]int64{}
	for pair := range strings.SplitSeq(string(text), ",") {
		var partition int32
		var offset int64
		name, numbers, named := strings.Cut(strings.TrimSpace(pair), "/")
		if !named {
			name, numbers = "", name
		}
		if _, err := fmt.Sscanf(numbers+"\n", "%d=%d\n", &partition, &offset); err != nil || offset < 0 {
			return fmt.Errorf("%q is not PARTITION=OFFSET or TOPIC/PARTITION=OFFSET", pair)
		}
		if s.offsets[name] == nil {
			s.offsets[name] = map[int32]int64{}
		}
		s.offsets[name][partition] = offset
	}
	return nil
}

// Given reports whether s was read from text.
func (s *Start) Given() bool { return s.given }

// Check refuses offsets that do not fit the topics that are to begin at s.
func (s *Start) Check(topics []string) error {
	for name := range s.offsets {
		if name == "" && (len(topics) > 1 || len(s.offsets) > 1) {
			return fmt.Errorf("--start-at must say which topic each offset is of, as in %s/0=120", topics[0])
		} else if name != "" && !slices.Contains(topics, name) {
			return fmt.Errorf("--start-at gives offsets of topic %q, and the reading of %s is to begin", name, strings.Join(topics, " and "))
		}
	}
	return nil
}

// bind returns the binding of k's topic, and makes it if the namespace has none, or one from before a rebuild.
func (m *member) bind(ctx context.Context, k *Kafka, t *topic) (store.Binding, error) {
	impressions := k.topic == m.source.Impressions()
	isOld := func(b *store.Binding) bool {
		return b.ID == "" || b.Impressions != impressions || b.Rebuild < m.source.Rebuild && !impressions
	}
	binding, err := m.store.Bind(ctx, k.topic, func(b *store.Binding) {
		if !isOld(b) && impressions { // it is read on through a rebuild
			b.Rebuild = max(b.Rebuild, m.source.Rebuild)
		}
	})
	if err == nil && isOld(&binding) {
		if err := m.findStart(ctx, k, t); err != nil {
			return binding, err
		}
		first := store.Binding{ID: t.textID(), Partitions: map[int32]store.Bounds{}, Rebuild: m.source.Rebuild, Impressions: impressions}
		for p, l := range t.logs {
			if l.start > 0 {
				first.Partitions[int32(p)] = store.Bounds{Floor: l.start}
			}
		}
		binding, err = m.store.Bind(ctx, k.topic, func(b *store.Binding) {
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
func (m *member) findStart(ctx context.Context, k *Kafka, t *topic) error {
	remembered, _ := m.source.Topic(k.topic)
	if remembered.ID == t.textID() {
		for p := range t.logs {
			if t.logs[p].start = 0; p < len(remembered.From) {
				t.logs[p].start = remembered.From[p]
			}
		}
		return nil
	}
	k.measure(ctx, t)
	if remembered.Impressions { // those that Kafka has deleted would have worn off
		return k.seek(ctx, t, Start{time: m.options.Start.time})
	}
	if err := m.checkUndated(ctx, k, t); err != nil {
		return err
	}
	held := slices.Clone(t.logs)
	if err := k.seek(ctx, t, m.options.Start); err != nil || m.options.Start.offsets != nil {
		return err
	}
	oldest := make([]bool, len(t.logs))
	for p := range oldest {
		oldest[p] = t.logs[p].start == held[p].start
	}
	return m.exposeLostRecords(ctx, k, t, oldest)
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
		return start.place(k.topic, t)
	}
	return nil
}

func (s Start) place(name string, t *topic) error {
	offsets := s.offsets[name]
	if offsets == nil {
		offsets = s.offsets[""]
	}
	for p := range t.logs {
		offset, given := offsets[int32(p)]
		if !given || len(offsets) != len(t.logs) {
			return store.SetupError{Err: fmt.Errorf("--start-at must give an offset for each partition from 0 to %d of topic %s", len(t.logs)-1, name)}
		}
		if offset > t.logs[p].high {
			return store.SetupError{Err: fmt.Errorf("--start-at gives partition %d the offset %d, and it ends at %d in topic %s", p, offset, t.logs[p].high, name)}
		}
		t.logs[p].start = offset
	}
	return nil
}

// exposeLostRecords handles a group that has read the topic before, whose Redis has
// therefore lost its data. What Kafka has deleted since is a gap like any other,
// in each partition that would begin at its oldest record.
func (m *member) exposeLostRecords(ctx context.Context, k *Kafka, t *topic, oldest []bool) error {
	known, err := k.hasCommitted(ctx, m.options.Group, len(t.logs))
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
			"so reading from the start would count rounds twice: say where the export ends with --start-at", k.topic)}
	}
	return err
}
