package store

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"foldin/internal/events"
)

// Partition is a Kafka partition that a Tally counts.
type Partition struct {
	Topic   string
	TopicID string // differs once the topic is recreated
	Number  int32
	Bounds
}

func (p Partition) source() string { return fmt.Sprintf("%s/%d/%d", p.TopicID, p.Number, p.Restarts) }

// Arrival is an event and where it lay in its partition.
type Arrival struct {
	events.Round
	Offset  int64
	Stamp   int64 // of the Kafka record, in Unix milliseconds
	Unkeyed bool  // the record has no key

	partition int32
	mark      uint64
}

// Stretch is the next records of one partition, none left out.
type Stretch struct {
	Partition int // an index into the Tally's partitions
	Rounds    []Arrival
	Rejects   []Reject
	End       int64 // the offset after it
}

// Tally adds the records of some partitions to the totals, each exactly once.
//
// Every commit requires the bucket's position to equal the one that the Tally
// last read or wrote. So a member that lost its partitions, a reply that was
// lost, and a Redis that went back in time all end in ErrMoved. After any error
// the Tally is spent: open another, and read on from its Next.
type Tally struct {
	writer     *writer
	partitions []Partition
	sources    []string
	at         [][]int64 // by bucket and partition; 0 if never written
	next       []int64   // by partition: every bucket has all records below it

	written []int // the buckets last written, oldest first
	sweeps  int
	notes   notes
	batch   batch
}

const (
	cacheBytes = 64 << 20
	sweepSize  = 256
)

// OpenTally reads where every bucket stands in partitions.
func (s *Store) OpenTally(ctx context.Context, partitions []Partition) (*Tally, error) {
	if _, err := s.Edition(ctx); err != nil {
		return nil, err
	}
	at, next, err := s.offsets(ctx, partitions)
	if err != nil {
		return nil, err
	}
	return &Tally{writer: s.newWriter(cacheBytes), partitions: partitions, sources: sourcesOf(partitions), at: at, next: next, batch: newBatch()}, nil
}

// Next returns the offset to read a partition from.
func (t *Tally) Next(partition int) int64 { return t.next[partition] }

// Conflicts returns how many commits were done again since the last call,
// because another writer had changed one of their players.
func (t *Tally) Conflicts() int64 { return t.writer.conflicts.Swap(0) }

// Count commits stretches, with one fold-in for each player that they change.
// Every partition of the topic must have been counted up to the time settled.
func (t *Tally) Count(ctx context.Context, stretches []Stretch, settled int64) (counts Counts, err error) {
	for len(stretches) > 0 && err == nil {
		stretches, err = t.countBatch(ctx, stretches, settled, &counts)
	}
	return counts, err
}

// countBatch commits the first stretches, adds them to counts, and returns the rest.
func (t *Tally) countBatch(ctx context.Context, stretches []Stretch, settled int64, counts *Counts) ([]Stretch, error) {
	defer t.batch.reset()
	taken, err := t.batch.group(ctx, t, stretches)
	if err != nil {
		return nil, err
	}
	ends := slices.Clone(t.next)
	for _, s := range stretches[:taken] {
		ends[s.Partition] = max(ends[s.Partition], s.End)
	}
	changes := t.batch.changes(t, settled)
	if err := t.commit(ctx, changes, ends, func(c *change, p int) bool { return t.batch.touches(c.bucket, p) }); err != nil {
		return nil, err
	}
	for _, c := range changes {
		counts.add(&c.counts)
		t.notes.add(c.visits)
	}
	return stretches[taken:], nil
}

// commit applies changes, each moving its bucket to ends in the chosen partitions.
func (t *Tally) commit(ctx context.Context, changes []*change, ends []int64, chosen func(*change, int) bool) error {
	for _, c := range changes {
		moved := false
		for p, at := range t.at[c.bucket] {
			if chosen(c, p) {
				to := max(at, ends[p])
				c.moves = append(c.moves, move{t.sources[p], offsetText(at), offsetText(to)})
				t.at[c.bucket][p], moved = to, moved || to != at
			}
		}
		if moved {
			t.written = append(t.written, c.bucket)
		}
	}
	if len(t.written) > 4*sweepSize {
		t.written = slices.Delete(t.written, 0, len(t.written)-sweepSize)
	}
	err := t.writer.apply(ctx, changes)
	if err == nil {
		t.next = ends
	}
	return err
}

func offsetText(offset int64) string {
	if offset == 0 {
		return ""
	}
	return strconv.FormatInt(offset, 10)
}

// Sweep checks the positions of some buckets and brings them up to date, so
// that a restart has little to read again. Call it every second: it is how an
// idle consumer learns that Redis went back in time. A master loses its latest
// writes first, so the buckets written last are always among those checked.
func (t *Tally) Sweep(ctx context.Context) error {
	t.sweeps++
	return t.sweep(ctx, append(t.writer.stride(t.sweeps, sweepSize), t.written[max(0, len(t.written)-sweepSize):]...))
}

// Finish brings every bucket up to date, for whoever reads on.
func (t *Tally) Finish(ctx context.Context) error { return t.sweep(ctx, t.writer.allBuckets()) }

func (t *Tally) sweep(ctx context.Context, buckets []int) error {
	slices.Sort(buckets)
	var changes []*change
	for _, b := range slices.Compact(buckets) {
		changes = append(changes, &change{bucket: b})
	}
	t.written = t.written[:0]
	if err := t.commit(ctx, changes, t.next, func(*change, int) bool { return true }); err != nil {
		return err
	}
	return t.notes.flush(ctx, t.writer.Store)
}
