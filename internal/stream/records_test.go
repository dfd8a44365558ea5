package stream

import (
	"encoding/binary"
	"hash/crc32"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"foldin/internal/events"
)

const sampleEvent = `{"player_id":"p","game_id":"g"}`

func encodeRecords(n int) (records []byte) {
	for i := range n {
		r := kmsg.Record{OffsetDelta: int32(i), Value: []byte(sampleEvent)}
		r.Length = int32(len(r.AppendTo(nil)) - 1)
		records = r.AppendTo(records)
	}
	return records
}

// encodeBatch gives a sound header, from offset 10, to any records.
func encodeBatch(records []byte, count int32, attributes int16) []byte {
	b := kmsg.RecordBatch{FirstOffset: 10, Magic: 2, Attributes: attributes, LastOffsetDelta: count - 1, NumRecords: count, Records: records}
	b.Length = int32(len(b.AppendTo(nil)) - lengthEnd)
	data := b.AppendTo(nil)
	binary.BigEndian.PutUint32(data[checkedFrom-4:], crc32.Checksum(data[checkedFrom:], castagnoli))
	return data
}

func unpack(t *testing.T, data []byte, from int64, room int) (reading, error) {
	t.Helper()
	decoder, err := events.NewDecoder(events.Mapping{})
	if err != nil {
		t.Fatal(err)
	}
	return (&unpacker{decoder: decoder}).unpack(&kmsg.FetchResponseTopicPartition{RecordBatches: data}, from, room)
}

func TestUnpackStartsAndStopsInsideABatch(t *testing.T) {
	batch := encodeBatch(encodeRecords(5), 5, 0)
	for _, c := range []struct {
		data       []byte
		room, read int
	}{{batch, 1 << 20, 3}, {batch, 1, 1}, {batch[:len(batch)-1], 1 << 20, 0}} {
		if r, err := unpack(t, c.data, 12, c.room); err != nil || len(r.Messages) != c.read || r.End != int64(12+c.read) {
			t.Errorf("with %d bytes and room %d: %d rounds up to %d (%v), want %d", len(c.data), c.room, len(r.Messages), r.End, err, c.read)
		}
	}
	batch[len(batch)-3] ^= 1
	if r, err := unpack(t, batch, 12, 1<<20); err == nil || r.End != 12 {
		t.Errorf("a damaged batch was read up to %d", r.End)
	}
}

// Whatever a producer has put in a batch, reading gets past it.
func FuzzBatch(f *testing.F) {
	for attributes := range int16(6) {
		f.Add(encodeRecords(3), uint8(2), attributes)
	}
	f.Fuzz(func(t *testing.T, records []byte, last uint8, attributes int16) {
		r, err := unpack(t, encodeBatch(records, int32(last)+1, attributes), 10, 1<<30)
		if err != nil || r.End != 11+int64(last) {
			t.Errorf("read up to %d (%v), want %d", r.End, err, 11+int(last))
		}
	})
}
