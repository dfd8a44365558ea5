package stream

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/segmentio/kafka-go/protocol"
	"github.com/twmb/franz-go/pkg/kmsg"

	"foldin/internal/events"
	"foldin/internal/namespace"
	"foldin/internal/player"
)

// maxBatchBytes limits one producer batch once it is decompressed.
const maxBatchBytes = 64 << 20

// Where things lie in a record batch.
const (
	lengthEnd     = 12 // the first offset, then the length of the rest
	magicAt       = 16
	checkedFrom   = 21
	logAppendTime = 1 << 3
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// A reading is what one fetch of one partition gave.
type reading struct {
	namespace.PartitionBatch
	from    int64 // the offset that was asked for
	weight  int   // about the bytes that it holds in memory
	ignored int
	stamp   int64 // of its last record
}

// What an event and a reject take in memory, beside their text.
const (
	roundWeight  = 180
	rejectWeight = 256
)

// spare holds the memory of full fetches, which a backlog would otherwise
// allocate, and have the system clear, again and again.
var spare = sync.Pool{New: func() any { return new([spareRounds]namespace.Message) }}

const (
	recordBytes = 150 // of a usual event
	spareRounds = partitionFetchBytes / recordBytes
)

func recycle(rounds []namespace.Message) {
	if cap(rounds) == spareRounds {
		spare.Put((*[spareRounds]namespace.Message)(rounds[:spareRounds]))
	}
}

// An unpacker turns fetched bytes into events, on one goroutine.
type unpacker struct {
	topic    string
	decoder  *events.Decoder
	inflated bytes.Buffer

	partition int32
	room      int // for the reading's weight
	reading
}

// unpack reads committed records from offset from on, until they weigh room.
// A fetch begins with a whole stored batch, and may end in part of one.
func (u *unpacker) unpack(p *kmsg.FetchResponseTopicPartition, from int64, room int) (reading, error) {
	u.partition, u.room, u.reading = p.Partition, room, reading{PartitionBatch: namespace.PartitionBatch{End: from}, from: from}
	if len(p.RecordBatches) >= partitionFetchBytes/2 {
		u.Messages = spare.Get().(*[spareRounds]namespace.Message)[:0] //nolint:forcetypeassert // the pool holds nothing else
	} else {
		u.Messages = make([]namespace.Message, 0, len(p.RecordBatches)/recordBytes)
	}
	aborts := p.AbortedTransactions
	slices.SortFunc(aborts, func(a, b kmsg.FetchResponseTopicPartitionAbortedTransaction) int {
		return cmp.Compare(a.FirstOffset, b.FirstOffset)
	})
	aborting := map[int64]bool{} // producers, from the start of an aborted transaction to its marker
	for data := p.RecordBatches; len(data) > magicAt && u.weight < room; {
		size := lengthEnd + int(binary.BigEndian.Uint32(data[lengthEnd-4:]))
		if size > len(data) {
			break
		}
		var b kmsg.RecordBatch
		if data[magicAt] != 2 {
			return u.reading, fmt.Errorf("the records at offset %d are in a format older than Kafka 0.11", u.End)
		}
		if b.ReadFrom(data[:size]) != nil || crc32.Checksum(data[checkedFrom:size], castagnoli) != uint32(b.CRC) {
			return u.reading, fmt.Errorf("the records at offset %d arrived damaged", u.End)
		}
		data = data[size:]
		end := b.FirstOffset + int64(b.LastOffsetDelta) + 1 // past records that compaction has removed
		for ; len(aborts) > 0 && aborts[0].FirstOffset < end; aborts = aborts[1:] {
			aborting[aborts[0].ProducerID] = true
		}
		switch attributes := protocol.Attributes(b.Attributes); {
		case attributes.Control():
			if isAbortMarker(&b) {
				delete(aborting, b.ProducerID)
			}
		case attributes.Transactional() && aborting[b.ProducerID], end <= from:
		default:
			whole, err := u.batch(&b)
			if err != nil {
				u.reject(u.End, b.MaxTimestamp, &events.Error{Reason: "bad_batch", Detail: fmt.Sprintf("offsets %d to %d cannot be read: %v", u.End, end-1, err)}, nil)
			} else if !whole {
				return u.reading, nil
			}
		}
		u.End = max(u.End, end)
	}
	return u.reading, nil
}

func isAbortMarker(b *kmsg.RecordBatch) bool {
	var r kmsg.Record
	var key kmsg.ControlRecordKey
	return r.ReadFrom(b.Records) == nil && key.ReadFrom(r.Key) == nil && key.Type == kmsg.ControlRecordKeyTypeAbort
}

var errBadRecord = errors.New("a record's framing is broken")

// batch reads b's records, and reports whether there was room for them all.
func (u *unpacker) batch(b *kmsg.RecordBatch) (whole bool, err error) {
	u.End = max(u.End, b.FirstOffset)
	data, err := u.inflate(b)
	if err != nil {
		return false, err
	}
	var r kmsg.Record
	for range b.NumRecords {
		if u.weight >= u.room {
			return false, nil
		}
		length, n := binary.Varint(data)
		if n <= 0 || uint64(length) > uint64(len(data)-n) || r.UnsafeReadFrom(data[:n+int(length)]) != nil || r.OffsetDelta > b.LastOffsetDelta {
			return false, errBadRecord
		}
		data = data[n+int(length):]
		offset := b.FirstOffset + int64(r.OffsetDelta)
		if offset < u.End {
			continue
		}
		if u.stamp, u.End = b.FirstTimestamp+r.TimestampDelta64, offset+1; b.Attributes&logAppendTime != 0 {
			u.stamp = b.MaxTimestamp
		}
		u.record(offset, &r)
	}
	return true, nil
}

func (u *unpacker) inflate(b *kmsg.RecordBatch) ([]byte, error) {
	compression := protocol.Attributes(b.Attributes).Compression()
	if compression == 0 {
		return b.Records, nil
	}
	codec := compression.Codec()
	if codec == nil {
		return nil, fmt.Errorf("compression %d is unknown", compression)
	}
	reader := codec.NewReader(bytes.NewReader(b.Records))
	defer reader.Close()
	u.inflated.Reset()
	n, err := u.inflated.ReadFrom(io.LimitReader(reader, maxBatchBytes+1))
	if n > maxBatchBytes {
		err = fmt.Errorf("the batch decompresses to more than the limit of %d bytes", maxBatchBytes)
	}
	return u.inflated.Bytes(), err
}

func (u *unpacker) record(offset int64, r *kmsg.Record) {
	round, err := u.decoder.Decode(r.Value)
	if err == nil {
		u.Messages = append(u.Messages, namespace.Message{Round: player.Round{Round: round, Stamp: u.stamp, Unkeyed: len(r.Key) == 0}, Offset: offset})
		u.weight += roundWeight + len(round.Player) + len(round.ID) + len(round.Game)
	} else if bad, ok := errors.AsType[*events.Error](err); ok {
		u.reject(offset, u.stamp, bad, r.Value)
	} else {
		u.ignored++
	}
}

func (u *unpacker) reject(offset, stamp int64, bad *events.Error, value []byte) {
	text := strings.ToValidUTF8(string(value[:min(len(value), namespace.RejectBytes)]), "\uFFFD")
	u.Rejects = append(u.Rejects, namespace.Reject{
		Topic: u.topic, Partition: u.partition, Offset: offset, Stamp: stamp, Reason: bad.Reason, Detail: bad.Detail, Record: text, Player: bad.Player,
	})
	u.weight += rejectWeight + len(text)
}
