package files

import (
	"encoding/binary"
	"math/bits"

	"foldin/internal/plays"
)

// entry is one row, the sum of a pair's rows, or one visit, with numbers for ids.
// Its times are Unix seconds, or 0.
type entry struct {
	player, game uint32
	plays.Total         // as the file writes it
	bareRows     int64  // rows that give a time and no rounds, less such voids
	first, last  uint32 // of its rounds, as in plays.Play
	latest       uint32 // of any row, voids too; only the digest uses it
	flags        uint32
}

// An entry's flags. Packed, they share three bytes with the game.
const (
	gameBits = 18 // room for plays.MaxGames

	isVisit   = 1 << gameBits       // last is the time of a visit
	onlyVisit = 1 << (gameBits + 1) // it is a visit, and no part of its pair's sum
	noAmount  = 1 << (gameBits + 2) // its rows hold visits and no play
	hasMore   = 1 << (gameBits + 3) // in the packed form only: varints follow
)

var _ [1<<gameBits - plays.MaxGames]struct{} // compiles only while every game's number fits

func visitEntry(game, at uint32) entry {
	return entry{game: game, first: at, last: at, latest: at, flags: isVisit | onlyVisit}
}

// total returns the entry's amounts. If countBare is set, a row that gives no
// rounds is one round, as an event is.
func (e *entry) total(countBare bool) plays.Total {
	if countBare {
		return e.Add(plays.Total{Rounds: e.bareRows})
	}
	return e.Total
}

// play returns a play with the entry's times.
func (e *entry) play(game string, total plays.Total) plays.Play {
	return plays.Play{Game: game, Total: total, First: int64(e.first), Last: int64(e.last)}
}

// appendStop appends the entry's visit, if it is one.
func (e *entry) appendStop(stops []plays.Stop) []plays.Stop {
	if e.flags&isVisit == 0 {
		return stops
	}
	return append(stops, plays.NewStop(int32(e.game), int64(e.last)))
}

// merge adds more rows of the same pair. The sum is no visit.
func (e *entry) merge(more *entry) {
	sum := e.play("", e.Total)
	sum.Merge(more.play("", more.Total))
	e.Total, e.first, e.last = sum.Total, uint32(sum.First), uint32(sum.Last)
	e.bareRows += more.bareRows
	e.latest, e.flags = max(e.latest, more.latest), e.flags&more.flags&noAmount
}

// entryRoom is the longest packed entry. Every buffer of entries has this much
// capacity from the start of its last one.
const entryRoom = 5 + 4*8 + 3*binary.MaxVarintLen64

// appendTo packs e without its player. Most rows have one time and give their
// rounds, and need only the fixed part.
func (e *entry) appendTo(dst []byte) []byte {
	if e.bareRows == 0 && e.first == e.latest && e.last == e.latest {
		return e.appendFixed(dst, e.game|e.flags)
	}
	dst = binary.AppendVarint(e.appendFixed(dst, e.game|e.flags|hasMore), e.bareRows)
	return binary.AppendUvarint(binary.AppendUvarint(dst, uint64(e.latest-e.first)), uint64(e.latest-e.last))
}

// appendFixed appends three bytes of head, four lengths of four bits, and the
// rounds, untimed rounds, milliseconds and latest time in that many bytes each,
// all little-endian. Unlike varints this needs no branch, because each number is
// moved as eight bytes of which only its length is kept. Totals.Digest hashes
// these bytes, so they must never change.
func (e *entry) appendFixed(dst []byte, head uint32) []byte {
	room := dst[len(dst) : len(dst)+entryRoom]
	a, b, c, d := byteLength(e.Rounds), byteLength(e.Untimed), byteLength(e.Millis), byteLength(int64(e.latest))
	binary.LittleEndian.PutUint64(room, uint64(head)|(a|b<<4|c<<8|d<<12)<<24)
	binary.LittleEndian.PutUint64(room[5:], uint64(e.Rounds))
	binary.LittleEndian.PutUint64(room[5+a:], uint64(e.Untimed))
	binary.LittleEndian.PutUint64(room[5+a+b:], uint64(e.Millis))
	binary.LittleEndian.PutUint64(room[5+a+b+c:], uint64(e.latest))
	return dst[:len(dst)+int(5+a+b+c+d)]
}

func byteLength(n int64) uint64 { return uint64(bits.Len64(uint64(n))+7) / 8 }

// read unpacks the entry that src starts with, and returns the rest.
func (e *entry) read(src []byte) []byte {
	room := src[:entryRoom]
	head := binary.LittleEndian.Uint64(room)
	a, b, c, d := head>>24&15, head>>28&15, head>>32&15, head>>36&15
	e.game, e.flags = uint32(head&(1<<gameBits-1)), uint32(head&(isVisit|onlyVisit|noAmount))
	e.Rounds, e.Untimed = firstBytes(room[5:], a), firstBytes(room[5+a:], b)
	e.Millis, e.latest = firstBytes(room[5+a+b:], c), uint32(firstBytes(room[5+a+b+c:], d))
	e.bareRows, e.first, e.last = 0, e.latest, e.latest
	if src = src[5+a+b+c+d:]; head&hasMore == 0 {
		return src
	}
	bareRows, i := binary.Varint(src)
	sinceFirst, j := binary.Uvarint(src[i:])
	sinceLast, k := binary.Uvarint(src[i+j:])
	e.bareRows, e.first, e.last = bareRows, e.latest-uint32(sinceFirst), e.latest-uint32(sinceLast)
	return src[i+j+k:]
}

func firstBytes(src []byte, n uint64) int64 {
	return int64(binary.LittleEndian.Uint64(src) & (1<<(8*n) - 1))
}
