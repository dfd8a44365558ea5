package stream

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"foldin/internal/events"
	"foldin/internal/namespace"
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
	topic        string
	events       *events.Decoder
	decompressor kgo.Decompressor
	buffer       recordBuffer
	pools        []kgo.Pool

	partition int32
	out       decoded
}

func (k *Kafka) newBatchDecoder(mapping events.Mapping) (*batchDecoder, error) {
	decoder, err := events.NewDecoder(mapping)
	// The client's own decompressor is the only one of kgo's that keeps to maxBatchBytes.
	decompressor := k.reader.OptValue(kgo.WithDecompressor).(kgo.Decompressor) //nolint:forcetypeassert // it is the option's type
	d := &batchDecoder{topic: k.topic, events: decoder, decompressor: decompressor}
	d.pools = []kgo.Pool{&d.buffer}
	return d, err
}

const (
	batchPrefixBytes = 12 // the first offset and the length, which the length leaves out
	magicAt          = 16 // the byte that gives a batch's format
)

// decode reads committed records from offset from on, until they weigh room.
// A fetch begins with a whole batch, and may end in part of one.
func (d *batchDecoder) decode(answer *kmsg.FetchResponseTopicPartition, from int64, room int) (decoded, error) {
	d.partition, d.out = answer.Partition, decoded{End: from}
	d.out.Messages.Grow(len(answer.RecordBatches) / usualRecordBytes)
	aborts := newAbortTracker(answer.AbortedTransactions)
	for data := answer.RecordBatches; len(data) > magicAt && d.out.weight < room; {
		if data[magicAt] != 2 {
			return d.out, fmt.Errorf("the records at offset %d are in a format older than Kafka 0.11", d.out.End)
		}
		var header kmsg.RecordBatch
		if header.ReadFrom(data) != nil {
			break
		}
		size := batchPrefixBytes + int(header.Length)
		if err := d.decodeBatch(&header, data[:size], &aborts, room); err != nil {
			return d.out, err
		}
		data, d.out.bytes = data[size:], d.out.bytes+size
	}
	return d.out, nil //nolint:nilerr // the next fetch brings the batch that was cut short
}

var errDamaged = errors.New("arrived damaged")

func (d *batchDecoder) decodeBatch(header *kmsg.RecordBatch, batch []byte, aborts *abortTracker, room int) error {
	records, err := d.split(header, batch)
	defer clear(d.buffer.records) // or they would keep the response in memory
	if errors.Is(err, errDamaged) {
		return fmt.Errorf("the records at offset %d %w", d.out.End, err)
	}
	end := endOffset(header)
	if aborts.holdsEvents(header, records) && end > d.out.End {
		d.out.End = max(d.out.End, header.FirstOffset)
		for _, r := range records {
			if d.out.weight >= room {
				return nil
			}
			if r.Offset >= d.out.End {
				d.decodeRecord(r)
			}
		}
		if err != nil {
			detail := fmt.Sprintf("offsets %d to %d cannot be read: %v", d.out.End, end-1, err)
			d.reject(d.out.End, header.MaxTimestamp, &events.Error{Reason: "bad_batch", Detail: detail}, nil)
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

func (d *batchDecoder) decodeRecord(r *kgo.Record) {
	out, stamp := &d.out, r.Timestamp.UnixMilli()
	out.End, out.lastStamp = r.Offset+1, stamp
	round, err := d.events.Decode(r.Value)
	if err == nil {
		out.weight += out.Messages.Add(&round, stamp, r.Offset)
	} else if bad, ok := errors.AsType[*events.Error](err); ok {
		d.reject(r.Offset, stamp, bad, r.Value)
	} else {
		out.ignored++
	}
}

func (d *batchDecoder) reject(offset, stamp int64, bad *events.Error, value []byte) {
	text := strings.ToValidUTF8(string(value[:min(len(value), namespace.RejectBytes)]), "\uFFFD")
	d.out.Rejects = append(d.out.Rejects, namespace.Reject{
		Topic: d.topic, Partition: d.partition, Offset: offset, Stamp: stamp, Reason: bad.Reason, Detail: bad.Detail, Record: text, Player: bad.Player,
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
