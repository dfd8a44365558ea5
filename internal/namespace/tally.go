package namespace

import (
	"context"
	"slices"

	"foldin/internal/store"
)

// PartitionBatch is the next records of one partition, none left out.
type PartitionBatch struct {
	Partition int // an index into the Tally's partitions
	Messages  Messages
	Rejects   []Reject
	End       int64 // the offset after it
}

// Tally adds the records of some partitions to the totals, each exactly once.
//
// Every commit requires the bucket's position to equal the one that the Tally
// last read or wrote. So a member that lost its partitions, a reply that was
// lost, and a Redis that went back in time all end in store.ErrMoved. After any
// error the Tally is spent: open another, and read on from its Next.
//
// A rebuild and a move stop it in the same way: each has a position in every
// bucket, which the Tally's commits require to be as it expects.
type Tally struct {
	namespace  *Namespace
	writer     *store.Writer
	partitions []store.Partition
	sources    []string
	at         [][]int64 // by bucket and partition; 0 if never written
	next       []int64   // by partition: every bucket has all records below it

	fences  [2]store.Move
	recount []Topic // see SetRebuildEnds

	readTo   int64 // the latest time up to which every partition is known to have been counted
	written  []int // the buckets last written, oldest first
	checks   int
	activity activityBuffer
	batch    batch
}

const (
	cacheBytes     = 64 << 20 // the records of some 50,000 regulars
	checkedBuckets = 256      // about how many are looked at, where looking at all would be slow
)

// OpenTally reads where every bucket stands in partitions, which are all of one rebuild.
func (n *Namespace) OpenTally(ctx context.Context, partitions []store.Partition) (*Tally, error) {
	if err := n.upgrade(ctx); err != nil {
		return nil, err
	}
	var rebuild int64
	if len(partitions) > 0 {
		rebuild = partitions[0].Rebuild
	}
	if err := n.ForgetStream(ctx, rebuild, nil); err != nil {
		return nil, err
	}
	at, next, err := n.Offsets(ctx, partitions)
	if err != nil {
		return nil, err
	}
	t := &Tally{namespace: n, writer: n.newWriter(cacheBytes), partitions: partitions, at: at, next: next, batch: newBatch()}
	t.fences = [...]store.Move{{Source: holdSource}, store.RequireFinished(rebuildSource, rebuild)}
	for _, p := range partitions {
		t.sources = append(t.sources, p.Source())
	}
	return t, nil
}

// PassHold lets the Tally count while the namespace is held for a move, and only then.
func (t *Tally) PassHold() { t.fences[0] = store.Move{Source: holdSource, From: held, To: held} }

// SetRebuildEnds tells the Tally where the topics ended when their last rebuild began. The trends
// outlast a rebuild, and so must not take the first plays before that a second time.
func (t *Tally) SetRebuildEnds(topics []Topic) { t.recount = topics }

func (t *Tally) isRecount(m *Message) bool {
	p := &t.partitions[m.partition]
	return p.Restarts == 0 && slices.ContainsFunc(t.recount, func(topic Topic) bool {
		return p.TopicID == topic.ID && int(p.Number) < len(topic.Until) && m.Offset < topic.Until[p.Number]
	})
}

// Next returns the offset to read a partition from.
func (t *Tally) Next(partition int) int64 { return t.next[partition] }

// Conflicts returns how many commits were done again since the last call,
// because another writer had changed one of their players.
func (t *Tally) Conflicts() int64 { return t.writer.Conflicts() }

// Count commits messages, with one fold-in for each player that they change. Every
// partition of rounds must have been counted up to the time settled. With an
// error, it returns the counts of what is known to have been committed.
func (t *Tally) Count(ctx context.Context, parts []PartitionBatch, settled int64) (counts Counts, err error) {
	t.readTo = max(t.readTo, settled)
	for len(parts) > 0 && err == nil {
		parts, err = t.countBatch(ctx, parts, settled, &counts)
	}
	return counts, err
}

// countBatch commits the first parts, adds them to counts, and returns the rest.
func (t *Tally) countBatch(ctx context.Context, parts []PartitionBatch, settled int64, counts *Counts) ([]PartitionBatch, error) {
	defer t.batch.reset()
	taken, err := t.batch.group(ctx, t, parts)
	if err != nil {
		return nil, err
	}
	ends := slices.Clone(t.next)
	for _, part := range parts[:taken] {
		ends[part.Partition] = max(ends[part.Partition], part.End)
	}
	changes := t.batch.changes(t, settled)
	for _, c := range changes {
		t.namespace.holdForDecisions(&c.Change)
	}
	err = t.commit(ctx, changes, ends, t.batch.touches)
	for _, c := range changes {
		if c.Committed() {
			counts.add(&c.counts)
			t.activity.add(c.activity)
			t.namespace.unshared.add(c.firstPlays)
			t.namespace.exposure.add(c.exposures)
		}
	}
	return parts[taken:], err
}

// commit writes changes, each moving its bucket to ends in the chosen partitions.
func (t *Tally) commit(ctx context.Context, changes []*change, ends []int64, chosen func(bucket, partition int) bool) error {
	for _, c := range changes {
		moved := false
		c.Moves = append(make([]store.Move, 0, len(t.fences)+1), t.fences[:]...)
		for p, at := range t.at[c.Bucket] {
			if chosen(c.Bucket, p) {
				to := max(at, ends[p])
				c.Moves = append(c.Moves, store.OffsetMove(t.sources[p], at, to))
				t.at[c.Bucket][p], moved = to, moved || to != at
			}
		}
		if moved {
			t.written = append(t.written, c.Bucket)
		}
	}
	if len(t.written) > 4*checkedBuckets {
		t.written = slices.Delete(t.written, 0, len(t.written)-checkedBuckets)
	}
	err := t.writer.Write(ctx, storeChanges(changes))
	if err == nil {
		t.next = ends
	}
	return err
}

// CheckPositions checks the positions of some buckets and brings them up to date, so
// that a restart has little to read again. It also writes the buffered activity.
//
// Call it every second: it is how an idle consumer learns that Redis went back in
// time. A master loses its latest writes first, so the buckets written last are
// always among those checked.
func (t *Tally) CheckPositions(ctx context.Context) error {
	t.checks++
	return t.check(ctx, append(t.namespace.SomeBuckets(t.checks, checkedBuckets), t.written[max(0, len(t.written)-checkedBuckets):]...))
}

// Finish brings every bucket up to date, for whoever reads on.
func (t *Tally) Finish(ctx context.Context) error { return t.check(ctx, t.namespace.AllBuckets()) }

func (t *Tally) check(ctx context.Context, buckets []int) error {
	slices.Sort(buckets)
	var changes []*change
	for _, b := range slices.Compact(buckets) {
		changes = append(changes, t.namespace.newChange(b, nil, nil))
	}
	t.written = t.written[:0]
	if err := t.commit(ctx, changes, t.next, func(int, int) bool { return true }); err != nil {
		return err
	}
	return t.activity.flush(ctx, t.namespace)
}
