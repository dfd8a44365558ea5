package player

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/cespare/xxhash/v2"

	"foldin/internal/format"
)

// A Numbering gives games the numbers that stored histories have in place of their ids. It
// only ever grows, and never changes: With returns another. Nil numbers no game. It is stored as:
//
//	format (1 byte), and blocks: a count, that many texts, and a checksum
//
// The checksum is 4 bytes of the XXH64 of all before it. A CRC would forget the blocks before the last.
//
// A record holds the last checksum of the numbering that it was written by. So it opens with
// that one and any that has grown from it, and no other can give it a wrong game.
type Numbering struct {
	stored  []byte
	ids     []string
	numbers map[string]int64
	sums    map[uint32]bool
}

const (
	numberingFormat = 1
	mostNumbered    = 200_000 // further games are spelled out
)

// ErrOtherNumbering means that a record needs a numbering that the given one has not grown from.
var ErrOtherNumbering = errors.New("its games are numbered by another table")

// ReadNumbering returns the Numbering whose Bytes are stored, which it keeps.
func ReadNumbering(stored []byte) (*Numbering, error) {
	if len(stored) == 0 {
		return nil, nil //nolint:nilnil // nil is the empty numbering
	} else if stored[0] > numberingFormat {
		return nil, &format.LaterError{What: "the table of games' numbers", Found: int(stored[0]), Known: numberingFormat}
	}
	n := &Numbering{stored: stored, numbers: map[string]int64{}, sums: map[uint32]bool{}}
	in := reader{data: stored, at: 1}
	for hash, hashed := xxhash.New(), 0; hashed == 0 || in.at < len(stored); {
		for count := in.length(); count > 0 && !in.broken; count-- {
			id := in.name()
			n.numbers[id], n.ids = int64(len(n.ids)), append(n.ids, id)
		}
		_, _ = hash.Write(stored[hashed:in.at]) // it never fails
		sum := uint32(hash.Sum64())
		hashed = in.at
		if in.checksum() != sum || in.broken {
			return nil, fmt.Errorf("the table of games' numbers is %w", format.ErrDamaged)
		}
		n.sums[sum] = true
	}
	return n, nil
}

// Bytes returns the stored form, which the caller must not change. It ends with its checksum.
func (n *Numbering) Bytes() []byte {
	if n == nil {
		return nil
	}
	return n.stored
}

// Games returns the ids in the order of their numbers. The caller must not change them.
func (n *Numbering) Games() []string {
	if n == nil {
		return nil
	}
	return n.ids
}

// With returns a numbering that also has the given games, which all differ, or n if it lacks none.
func (n *Numbering) With(games []string) *Numbering {
	games = slices.DeleteFunc(slices.Clone(games), func(id string) bool { return n.numberOf(id) >= 0 })
	if games = games[:min(len(games), max(0, mostNumbered-len(n.Games())))]; len(games) == 0 {
		return n
	}
	stored := []byte{numberingFormat}
	if n != nil {
		stored = slices.Clone(n.stored)
	}
	stored = appendNumbers(stored, int64(len(games)))
	for _, id := range games {
		stored = appendText(stored, id)
	}
	grown, _ := ReadNumbering(binary.LittleEndian.AppendUint32(stored, uint32(xxhash.Sum64(stored)))) // it is sound
	return grown
}

// numberOf returns -1 for a game that has no number.
func (n *Numbering) numberOf(game string) int64 {
	if n != nil {
		if number, found := n.numbers[game]; found {
			return number
		}
	}
	return -1
}

func (n *Numbering) checksum() uint32 {
	return binary.LittleEndian.Uint32(n.stored[len(n.stored)-checksumBytes:])
}

// gameNumbers names the games of one record's histories by a Numbering. The zero value spells them out.
type gameNumbers struct {
	*Numbering
	read    []int32 // the numbers as they were decoded, which spares looking them up again
	written int     // how many of those have been written again
}

// appendGame writes a game's number less the one before, which it then replaces. Histories and
// imports are both in order of id, so that is usually one byte. For a game with no number it
// writes 0 and the id.
func (n *gameNumbers) appendGame(dst []byte, game string, before *int64) []byte {
	var number int64
	if n.written < len(n.read) && n.ids[n.read[n.written]] == game {
		number = int64(n.read[n.written])
		n.written++
	} else {
		number = n.numberOf(game)
	}
	if number < 0 || number == *before {
		return appendText(append(dst, 0), game)
	}
	dst, *before = appendNumbers(dst, number-*before), number
	return dst
}

func (n *gameNumbers) readGame(in *reader, before *int64) string {
	step := in.number()
	if step == 0 {
		return in.name()
	} else if *before += step; uint64(*before) >= uint64(len(n.Games())) {
		in.broken = true
		return ""
	}
	n.read = append(n.read, int32(*before))
	return n.ids[*before]
}

// numberedBy is the numbering of a record's stored histories.
type numberedBy struct {
	gameNumbers
	sum uint32 // its checksum when they were written
}

// set readies n for writing histories by a numbering, which may be nil.
func (n *numberedBy) set(numbering *Numbering) {
	if n.written, n.sum = 0, 0; numbering != n.Numbering {
		n.Numbering, n.read = numbering, n.read[:0]
	}
	if numbering != nil {
		n.sum = numbering.checksum()
	}
}

// Numbering returns the numbering that r was last decoded or stored with, if it needed one.
func (r *Record) Numbering() *Numbering { return r.numbered.Numbering }

func (r *Record) appendNumberedBy(dst []byte) []byte {
	return binary.LittleEndian.AppendUint32(dst, r.numbered.sum)
}

func (r *Record) readNumberedBy(in *reader) {
	r.numbered.Numbering, r.numbered.sum = in.numbering, in.checksum()
	if !in.broken && (in.numbering == nil || !in.numbering.sums[r.numbered.sum]) {
		in.broken, in.why = true, ErrOtherNumbering
	}
}
