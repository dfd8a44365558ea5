package stream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"foldin/internal/events"
	"foldin/internal/namespace"
	"foldin/internal/serde"
)

// The limits on one producer batch, all of which kgo holds in memory at once.
const (
	maxBatchBytes   = 64 << 20 // decompressed
	maxBatchRecords = 1_000_000
)

// decoded is what one fetch of one partition gave.
type decoded struct {
	namespace.PartitionBatch
	weight    int // about the bytes that it holds in memory
	bytes     int // of the batches that it came from
	ignored   int
	lastStamp int64 // of its last record
}

// rejectWeight is what a reject takes in memory, beside its text.
const rejectWeight = 256

const (
	usualRecordBytes = 150
	fullFetchEvents  = partitionFetchBytes / usualRecordBytes
)

// recordBuffer is a kgo.PoolRecords that gives every batch the same memory.
type recordBuffer struct{ records []kgo.Record }

func (b *recordBuffer) GetRecords(n int) []kgo.Record {
	if n > fullFetchEvents {
		return nil // kgo allocates for a huge batch, and the memory is not kept
	}
	b.records = slices.Grow(b.records[:0], n)[:n]
	return b.records
}

func (b *recordBuffer) PutRecords([]kgo.Record) {}

// A batchDecoder turns a partition's fetched bytes into events, on one goroutine.
//
// kgo checks, decompresses and splits each producer batch. It is given one at a
// time, so that decoding can stop when the inbox is full, and so that a batch
// which cannot be read is rejected by its offsets, and not passed over.
type batchDecoder struct {
	records      *serde.Decoder
	framed       bool // the namespace is read with a Schema Registry
	decompressor kgo.Decompressor
	buffer       recordBuffer
	pools        []kgo.Pool

	from partitionFetch
	out  decoded
}

func (k *Kafka) newBatchDecoder(source *namespace.Source, registry *serde.Registry) (*batchDecoder, error) {
	decoder, err := serde.NewDecoder(source.Mapping, registry)
	// The client's own decompressor is the only one of kgo's that keeps to maxBatchBytes.
	decompressor := k.reader.OptValue(kgo.WithDecompressor).(kgo.Decompressor) //nolint:forcetypeassert // it is the option's type
	d := &batchDecoder{records: decoder, framed: source.Registry, decompressor: decompressor}
	d.pools = []kgo.Pool{&d.buffer}
	return d, err
}

const (
	batchPrefixBytes = 12 // the first offset and the length, which the length leaves out
	magicAt          = 16 // the byte that gives a batch's format
)

// decode reads committed records from the wanted offset on, until they fill its room. With an
// error, it returns those before it. A fetch begins with a whole batch, and may end in part of one.
func (d *batchDecoder) decode(ctx context.Context, answer *kmsg.FetchResponseTopicPartition, w partitionFetch) (decoded, error) {
	d.from, d.out = w, decoded{End: w.from}
	d.out.Messages.Grow(len(answer.RecordBatches) / usualRecordBytes)
	aborts := newAbortTracker(answer.AbortedTransactions)
	for data := answer.RecordBatches; len(data) > magicAt && d.out.weight < w.room; {
		if data[magicAt] != 2 {
			return d.out, fmt.Errorf("the records at offset %d are in a format older than Kafka 0.11", d.out.End)
		}
		var header kmsg.RecordBatch
		if header.ReadFrom(data) != nil {
			break
		}
		size := batchPrefixBytes + int(header.Length)
		if err := d.decodeBatch(ctx, &header, data[:size], &aborts); err != nil {
			return d.out, err
		}
		data, d.out.bytes = data[size:], d.out.bytes+size
	}
	return d.out, nil //nolint:nilerr // the next fetch brings the batch that was cut short
}

var errDamaged = errors.New("arrived damaged")

func (d *batchDecoder) decodeBatch(ctx context.Context, header *kmsg.RecordBatch, batch []byte, aborts *abortTracker) error {
	records, err := d.split(header, batch)
	defer clear(d.buffer.records) // or they would keep the response in memory
	if errors.Is(err, errDamaged) {
		return fmt.Errorf("the records at offset %d %w", d.out.End, err)
	}
	end := endOffset(header)
	if aborts.holdsEvents(header, records) && end > d.out.End {
		d.out.End = max(d.out.End, header.FirstOffset)
		for _, r := range records {
			if d.out.weight >= d.from.room {
				return nil
			}
			if r.Offset < d.out.End {
				continue
			}
			if err := d.decodeRecord(ctx, r); err != nil {
				return err
			}
		}
		if err != nil {
			detail := fmt.Sprintf("offsets %d to %d cannot be read: %v", d.out.End, end-1, err)
			d.reject(d.out.End, header.MaxTimestamp, &events.Error{Reason: "bad_batch", Detail: detail}, "")
		}
	}
	d.out.End = max(d.out.End, end)
	return nil
}

// endOffset is the offset after a batch, even if compaction has removed its last records.
func endOffset(header *kmsg.RecordBatch) int64 {
	return header.FirstOffset + int64(header.LastOffsetDelta) + 1
}

// split returns a batch's records, which are valid until the next call. With an
// error, they are those before the first that cannot be read.
func (d *batchDecoder) split(header *kmsg.RecordBatch, batch []byte) ([]*kgo.Record, error) {
	if header.NumRecords > maxBatchRecords {
		return nil, fmt.Errorf("the batch has more than the limit of %d records", maxBatchRecords)
	}
	intact := false // kgo calls the hook only for a batch whose checksum is right
	result, _ := kgo.ProcessFetchPartition(
		kgo.ProcessFetchPartitionOpts{KeepControlRecords: true, Pools: d.pools},
		&kmsg.FetchResponseTopicPartition{RecordBatches: batch}, d.decompressor, func(kgo.FetchBatchMetrics) { intact = true })
	records, end := result.Records, endOffset(header)
	if stray := slices.IndexFunc(records, func(r *kgo.Record) bool { return r.Offset >= end }); stray >= 0 {
		return records[:stray], errors.New("a record's offset lies beyond its batch")
	}
	switch {
	case !intact:
		return nil, errDamaged
	case errors.Is(result.Err, kgo.ErrMaxDecompress):
		return nil, fmt.Errorf("the batch decompresses to more than the limit of %d bytes", maxBatchBytes)
	case len(records) < int(header.NumRecords): // kgo's own words advise a call that no operator can make
		return records, errors.New("a record's framing, or the batch's compression, is broken")
	}
	return records, result.Err
}

// A schemaError holds a partition at a record that may be sound, until its schema can be had.
type schemaError struct{ error }

var errNoRegistry = errors.New("the namespace is read with a Schema Registry, and this program was given none: give it --schema-registry")

// decodeRecord counts, ignores or rejects a record, or fails with a schemaError and stays before it.
func (d *batchDecoder) decodeRecord(ctx context.Context, r *kgo.Record) error {
	out, stamp := &d.out, r.Timestamp.UnixMilli()
	r.Topic = d.from.topic
	if err := d.add(ctx, r, stamp); err != nil {
		switch bad, rejected := errors.AsType[*events.Error](err); {
		case errors.Is(err, events.ErrIgnored):
			out.ignored++
		case !rejected:
			return schemaError{err}
		case bad.Reason == serde.NeedsRegistry && d.framed:
			return schemaError{errNoRegistry}
		default:
			d.reject(r.Offset, stamp, bad, d.records.Text(ctx, r, namespace.RejectBytes))
		}
	}
	out.End, out.lastStamp = r.Offset+1, stamp
	return nil
}

func (d *batchDecoder) add(ctx context.Context, r *kgo.Record, stamp int64) error {
	if d.from.impressions {
		impression, err := readImpression(ctx, d.records, r)
		if err == nil {
			d.out.weight += d.out.Messages.AddImpression(&impression, stamp, r.Offset)
		}
		return err
	}
	round, err := d.records.Decode(ctx, r)
	if err == nil {
		d.out.weight += d.out.Messages.Add(&round, stamp, r.Offset)
	}
	return err
}

func (d *batchDecoder) reject(offset, stamp int64, bad *events.Error, text string) {
	d.out.Rejects = append(d.out.Rejects, namespace.Reject{
		Topic: d.from.topic, Partition: d.from.number, Offset: offset, Stamp: stamp, Reason: bad.Reason, Detail: bad.Detail, Record: text, Player: bad.Player,
	})
	d.out.weight += rejectWeight + len(text)
}

type abortedTransaction = kmsg.FetchResponseTopicPartitionAbortedTransaction

// An abortTracker follows aborted transactions through the batches of one fetch.
// kgo does that only for batches that it is given together.
type abortTracker struct {
	ahead []abortedTransaction // by first offset
	open  map[int64]bool       // producers, from the start of an aborted transaction to its marker
}

func newAbortTracker(aborted []abortedTransaction) abortTracker {
	slices.SortFunc(aborted, func(a, b abortedTransaction) int { return cmp.Compare(a.FirstOffset, b.FirstOffset) })
	return abortTracker{aborted, map[int64]bool{}}
}

// Bits of a batch's attributes.
const (
	transactionalBatch = 1 << 4
	controlBatch       = 1 << 5
)

// holdsEvents is false for a marker and for an aborted batch. It must see every batch, in order.
func (t *abortTracker) holdsEvents(header *kmsg.RecordBatch, records []*kgo.Record) bool {
	for ; len(t.ahead) > 0 && t.ahead[0].FirstOffset < endOffset(header); t.ahead = t.ahead[1:] {
		t.open[t.ahead[0].ProducerID] = true
	}
	if header.Attributes&controlBatch == 0 {
		return header.Attributes&transactionalBatch == 0 || !t.open[header.ProducerID]
	}
	var marker kmsg.ControlRecordKey
	if len(records) > 0 && marker.ReadFrom(records[0].Key) == nil && marker.Type == kmsg.ControlRecordKeyTypeAbort {
		delete(t.open, header.ProducerID)
	}
	return false
}
