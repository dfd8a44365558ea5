package stream

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"foldin/internal/namespace"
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
	b.Length = int32(len(b.AppendTo(nil)) - batchPrefixBytes)
	data := b.AppendTo(nil)
	binary.BigEndian.PutUint32(data[magicAt+1:], crc32.Checksum(data[magicAt+5:], crc32.MakeTable(crc32.Castagnoli)))
	return data
}

func decode(t *testing.T, data []byte, from int64, room int) (decoded, error) {
	t.Helper()
	k, err := Dial(Config{Brokers: []string{"127.0.0.1:1"}}) // it never connects
	if err != nil {
		t.Fatal(err)
	}
	defer k.Close()
	decoder, err := k.newBatchDecoder(new(namespace.Source), nil)
	if err != nil {
		t.Fatal(err)
	}
	return decoder.decode(t.Context(), &kmsg.FetchResponseTopicPartition{RecordBatches: data}, partitionFetch{from: from, room: room})
}

func TestDecodingStartsAndStopsInsideABatch(t *testing.T) {
	batch := encodeBatch(encodeRecords(5), 5, 0)
	for _, c := range []struct {
		data       []byte
		room, read int
	}{{batch, 1 << 20, 3}, {batch, 1, 1}, {batch[:len(batch)-1], 1 << 20, 0}} {
		if r, err := decode(t, c.data, 12, c.room); err != nil || r.Messages.Len() != c.read || r.End != int64(12+c.read) {
			t.Errorf("with %d bytes and room %d: %d rounds up to %d (%v), want %d", len(c.data), c.room, r.Messages.Len(), r.End, err, c.read)
		}
	}
	batch[len(batch)-3] ^= 1
	if r, err := decode(t, batch, 12, 1<<20); err == nil || r.End != 12 {
		t.Errorf("a damaged batch was read up to %d", r.End)
	}
}

func TestABadBatchIsRejectedAndTheNextOneCounts(t *testing.T) {
	type badBatch struct {
		data   []byte
		sound  int // records before the fault
		detail string
	}
	three := encodeRecords(3)
	stray := kmsg.Record{OffsetDelta: 7, Value: []byte(sampleEvent)}
	stray.Length = int32(len(stray.AppendTo(nil)) - 1)
	cases := map[string]badBatch{
		"cut short":        {encodeBatch(three[:len(three)-1], 3, 0), 2, "offsets 12 to 12 cannot be read: a record's framing"},
		"a stray offset":   {encodeBatch(stray.AppendTo(encodeRecords(2)), 3, 0), 2, "beyond its batch"},
		"not compressed":   {encodeBatch(three, 3, 1), 0, "offsets 10 to 12 cannot be read"},
		"an unknown codec": {encodeBatch(three, 3, 6), 0, "offsets 10 to 12 cannot be read"},
		"too many records": {encodeBatch(three, maxBatchRecords+1, 0), 0, "limit of 1000000 records"},
	}
	huge := make([]byte, maxBatchBytes+1)
	for name, codec := range map[string]kgo.CompressionCodec{
		"gzip": kgo.GzipCompression(), "snappy": kgo.SnappyCompression(), "lz4": kgo.Lz4Compression(), "zstd": kgo.ZstdCompression(),
	} {
		compressor, err := kgo.DefaultCompressor(codec)
		if err != nil {
			t.Fatal(err)
		}
		packed, kind := compressor.Compress(new(bytes.Buffer), huge)
		cases["too large in "+name] = badBatch{encodeBatch(packed, 3, int16(kind)), 0, "limit of 67108864 bytes"}
	}
	const later = 2 * maxBatchRecords
	next := encodeBatch(three, 3, 0)
	binary.BigEndian.PutUint64(next, later) // the checksum leaves out the first offset
	for name, c := range cases {
		got, err := decode(t, slices.Concat(c.data, next), 10, 1<<20)
		if err != nil || got.End != later+3 || got.Messages.Len() != c.sound+3 || len(got.Rejects) != 1 ||
			got.Rejects[0].Reason != "bad_batch" || !strings.Contains(got.Rejects[0].Detail, c.detail) {
			t.Errorf("%s: %d rounds up to %d (%v), and the rejects %+v", name, got.Messages.Len(), got.End, err, got.Rejects)
		}
	}
}

// Whatever a producer has put in a batch, reading gets past it.
func FuzzBatch(f *testing.F) {
	for attributes := range int16(6) {
		f.Add(encodeRecords(3), uint8(2), attributes)
	}
	f.Fuzz(func(t *testing.T, records []byte, last uint8, attributes int16) {
		r, err := decode(t, encodeBatch(records, int32(last)+1, attributes), 10, 1<<30)
		if err != nil || r.End != 11+int64(last) {
			t.Errorf("read up to %d (%v), want %d", r.End, err, 11+int(last))
		}
	})
}
