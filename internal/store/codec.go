package store

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"strings"
	"unsafe"

	"foldin/internal/plays"
)

// A stored record is, with every number a zigzag varint and every text a
// length and bytes:
//
//	format (1 byte), revision (8 random bytes)
//	market, its time, suppressed until, erased at
//	trial: experiment, first plays, hits, milliseconds, first seen, last seen
//	streamed, then imported: a count, and for each game its id, rounds,
//	    timed rounds, milliseconds, and last played less that of the game before
//	recent rounds: a count, and for each 6 bytes of hash and its stamp less the one before
//	CRC-32C of all that (4 bytes)
//
// The revision is random so that it cannot repeat after Redis goes back in time.
const (
	recordFormat = 1
	headBytes    = 9
	markBytes    = markBits / 8
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func (r *Record) scalars() [9]*int64 {
	t := &r.Trial
	return [...]*int64{&r.MarketAt, &r.SuppressedUntil, &r.ErasedAt, &t.Experiment, &t.FirstPlays, &t.Hits, &t.Millis, &t.First, &t.Last}
}

// encode appends r under a new revision.
func (r *Record) encode(dst []byte) []byte {
	start := len(dst)
	dst = binary.LittleEndian.AppendUint64(append(dst, recordFormat), rand.Uint64())
	dst = appendText(dst, r.Market)
	for _, n := range r.scalars() {
		dst = binary.AppendVarint(dst, *n)
	}
	for _, history := range [...]plays.History{r.Streamed, r.Imported} {
		dst = binary.AppendVarint(dst, int64(len(history)))
		var last int64
		for i := range history {
			p := &history[i]
			dst = appendText(dst, p.Game)
			dst = binary.AppendVarint(dst, p.Rounds)
			dst = binary.AppendVarint(dst, p.Rounds-p.Untimed)
			dst = binary.AppendVarint(dst, p.Millis)
			dst = binary.AppendVarint(dst, p.Last-last)
			last = p.Last
		}
	}
	dst = binary.AppendVarint(dst, int64(len(r.recent)))
	var stamp uint32
	for _, m := range r.recent {
		dst = binary.LittleEndian.AppendUint64(dst, m.hash)[:len(dst)+markBytes]
		dst = binary.AppendVarint(dst, int64(m.stamp)-int64(stamp))
		stamp = m.stamp
	}
	return binary.LittleEndian.AppendUint32(dst, crc32.Checksum(dst[start:], castagnoli))
}

func appendText(dst []byte, text string) []byte {
	return append(binary.AppendVarint(dst, int64(len(text))), text...)
}

// reset empties r and keeps its memory.
func (r *Record) reset() {
	*r = Record{Streamed: r.Streamed[:0], Imported: r.Imported[:0], recent: r.recent[:0]}
}

// decode replaces r with a stored record. Its game ids are parts of data, so
// they last only as long as that is left alone.
func (r *Record) decode(data []byte) error {
	r.reset()
	body := len(data) - crc32.Size
	if body < headBytes || crc32.Checksum(data[:body], castagnoli) != binary.LittleEndian.Uint32(data[body:]) {
		return fmt.Errorf("%w: its checksum is wrong", ErrDamaged)
	}
	if data[0] != recordFormat {
		return SetupError{Err: fmt.Errorf("a player's record has format %d, and this release reads %d: upgrade Foldin", data[0], recordFormat)}
	}
	in := reader{data: unsafe.String(&data[0], body), at: headBytes} //nolint:gosec // spares a copy of every record
	r.Market = strings.Clone(in.text(in.length()))
	for _, n := range r.scalars() {
		*n = in.number()
	}
	r.Streamed, r.Imported = in.history(r.Streamed), in.history(r.Imported)
	var stamp int64
	for n := in.length(); n > 0; n-- {
		var hash [8]byte
		copy(hash[:], in.text(markBytes))
		stamp += in.number()
		r.recent = append(r.recent, roundMark{binary.LittleEndian.Uint64(hash[:]), uint32(stamp)})
	}
	if in.broken || in.at != body {
		r.reset()
		return fmt.Errorf("%w: its content is not a record", ErrDamaged)
	}
	return nil
}

// A reader gives zeros once it is broken.
type reader struct {
	data   string
	at     int
	broken bool
}

func (in *reader) number() int64 {
	var n uint64
	for shift := uint(0); in.at < len(in.data) && shift < 64; shift += 7 {
		b := in.data[in.at]
		in.at++
		n |= uint64(b&0x7f) << shift
		if b < 0x80 {
			return int64(n>>1) ^ -int64(n&1)
		}
	}
	in.broken = true
	return 0
}

// length reads a count of things that each take a byte or more.
func (in *reader) length() int {
	n := in.number()
	if uint64(n) > uint64(len(in.data)-in.at) {
		in.broken = true
		return 0
	}
	return int(n)
}

func (in *reader) text(n int) string {
	if n > len(in.data)-in.at {
		in.broken = true
		return ""
	}
	in.at += n
	return in.data[in.at-n : in.at]
}

func (in *reader) history(h plays.History) plays.History {
	var p plays.Play
	for n := in.length(); n > 0 && !in.broken; n-- {
		p.Game = in.text(in.length())
		p.Rounds = in.number()
		p.Untimed = p.Rounds - in.number()
		p.Millis = in.number()
		p.Last += in.number()
		h = append(h, p)
	}
	return h
}
