package ledger

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math"
	"slices"

	"foldin/internal/format"
)

// A stored entry is its hash (6 bytes) and varints. It takes about 11 bytes:
//
//	milliseconds * 2, plus 1 if its shape differs from that of the entry before
//	its shape, if so: rounds * 4 + 2 if they are untimed + 1 if its kind follows
//	its kind, if so: Flags * 4 + how it is dated
//	the pause before it: At, less its milliseconds and the At of the entry before
//	Claimed less At, if it is misdated
//
// A stored chunk is chunkFormat (1 byte), its entries, and a CRC-32C of all that.
const (
	chunkFormat = 1
	hashBytes   = hashBits / 8
)

// How an entry is dated.
const (
	dated = iota
	undated
	misdated
)

// The shape and the kind that the first entry is compared with.
const usualShape, usualKind = 1 << 2, uint64(counted) << 2

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func bit(set bool) uint64 {
	if set {
		return 1
	}
	return 0
}

func appendEntries(dst []byte, entries []Entry) []byte {
	lastShape, lastKind, lastAt := uint64(usualShape), usualKind, int64(0)
	for i := range entries {
		e := &entries[i]
		shape, kind := uint64(e.Rounds)<<2|bit(e.Untimed != 0)<<1, uint64(e.Flags)<<2
		if e.Claimed == 0 {
			kind |= undated
		} else if e.Claimed != e.At {
			kind |= misdated
		}
		differs := shape != lastShape || kind != lastKind
		dst = binary.LittleEndian.AppendUint64(dst, e.Hash)[:len(dst)+hashBytes]
		if dst = binary.AppendUvarint(dst, uint64(e.Millis)<<1|bit(differs)); differs {
			if dst = binary.AppendUvarint(dst, shape|bit(kind != lastKind)); kind != lastKind {
				dst = binary.AppendUvarint(dst, kind)
			}
		}
		if dst = binary.AppendVarint(dst, e.At-lastAt-e.Millis); kind&3 == misdated {
			dst = binary.AppendVarint(dst, e.Claimed-e.At)
		}
		lastShape, lastKind, lastAt = shape, kind, e.At
	}
	return dst
}

// A reader takes numbers from stored bytes. Once they have run out it is broken, and gives zeros.
type reader struct {
	rest   []byte
	broken bool
}

func (in *reader) unsigned() uint64 {
	n, size := binary.Uvarint(in.rest)
	if size <= 0 {
		in.broken = true
		return 0
	}
	in.rest = in.rest[size:]
	return n
}

func (in *reader) signed() int64 {
	n := in.unsigned()
	return int64(n>>1) ^ -int64(n&1)
}

// count reads a number of things that each take a byte or more.
func (in *reader) count() int {
	n := in.unsigned()
	if n > uint64(len(in.rest)) {
		in.broken = true
		return 0
	}
	return int(n)
}

func (in *reader) small() int { return int(in.unsigned() & math.MaxInt32) }

func (in *reader) bytes(n int) (b [8]byte) {
	if len(in.rest) < n {
		in.broken = true
		return b
	}
	in.rest = in.rest[copy(b[:n], in.rest):]
	return b
}

func (in *reader) entries(entries []Entry, n int) []Entry {
	shape, kind, at := uint64(usualShape), usualKind, int64(0)
	for entries = slices.Grow(entries, min(n, len(in.rest))); n > 0 && !in.broken; n-- {
		hash, millis := in.bytes(hashBytes), in.unsigned()
		if millis&1 != 0 {
			if shape = in.unsigned(); shape&1 != 0 {
				kind = in.unsigned()
			}
		}
		at += in.signed() + int64(millis>>1)
		e := Entry{Hash: binary.LittleEndian.Uint64(hash[:]), At: at, Claimed: at, Flags: Flags(kind >> 2)}
		if e.Rounds, e.Millis = int64(shape>>2), int64(millis>>1); shape&2 != 0 {
			e.Untimed = e.Rounds
		}
		switch kind & 3 {
		case undated:
			e.Claimed = 0
		case misdated:
			e.Claimed += in.signed()
		}
		entries = append(entries, e)
	}
	return entries
}

func appendChunk(dst []byte, entries []Entry) []byte {
	dst = appendEntries(append(dst, chunkFormat), entries)
	return binary.LittleEndian.AppendUint32(dst, crc32.Checksum(dst, castagnoli))
}

var errDamagedChunk = fmt.Errorf("a chunk of the round ledger is missing or %w", format.ErrDamaged)

func decodeChunk(stored []byte, size int) ([]Entry, error) {
	end := len(stored) - crc32.Size
	if end < 1 || crc32.Checksum(stored[:end], castagnoli) != binary.LittleEndian.Uint32(stored[end:]) {
		return nil, errDamagedChunk
	}
	if stored[0] != chunkFormat {
		return nil, &format.LaterError{What: "a chunk of the round ledger", Found: int(stored[0]), Known: chunkFormat}
	}
	in := reader{rest: stored[1:end]}
	if entries := in.entries(nil, size); !in.broken && len(in.rest) == 0 {
		return entries, nil
	}
	return nil, errDamagedChunk
}

// Append appends the part of the ledger that lies in the record: its times, the tail,
// the prints, and each chunk's summary.
func (l *Ledger) Append(dst []byte) []byte {
	number := func(n int) { dst = binary.AppendUvarint(dst, uint64(n)) }
	dst = binary.AppendVarint(binary.AppendVarint(dst, l.arrived), l.unlisted)
	number(l.undated)
	number(len(l.tail.entries))
	dst = appendEntries(dst, l.tail.entries)
	number(len(l.prints))
	for _, p := range l.prints {
		dst = binary.LittleEndian.AppendUint16(dst, p)
	}
	number(len(l.chunks))
	for i := range l.chunks {
		c := &l.chunks[i]
		number(c.number<<1 | int(bit(c.undated)))
		number(c.size)
		number(c.size - c.rounds)
		dst = binary.AppendVarint(binary.AppendVarint(dst, l.arrived-c.arrived), c.arrived-c.to)
		dst = binary.AppendUvarint(binary.AppendVarint(dst, c.to-c.from), c.waiting)
	}
	return dst
}

// Read replaces l with what Append wrote at the start of data, and returns the rest.
func (l *Ledger) Read(data []byte) (rest []byte, ok bool) {
	l.Reset()
	in := reader{rest: data}
	l.arrived, l.unlisted, l.undated = in.signed(), in.signed(), in.small()
	l.tail.entries = in.entries(l.tail.entries, in.count())
	for n := in.count(); n > 0 && !in.broken; n-- {
		b := in.bytes(2)
		l.prints = append(l.prints, binary.LittleEndian.Uint16(b[:]))
	}
	for n := in.count(); n > 0 && !in.broken; n-- {
		head := in.small()
		c := chunk{number: head >> 1, undated: head&1 != 0, size: in.small()}
		c.rounds, c.arrived = c.size-in.small(), l.arrived-in.signed()
		c.to = c.arrived - in.signed()
		c.from, c.waiting = c.to-in.signed(), in.unsigned()
		l.chunks = append(l.chunks, c)
		l.sealed.cover(&c)
	}
	l.checkPrints()
	return in.rest, !in.broken
}
