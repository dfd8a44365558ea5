package player

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

func appendNumbers(dst []byte, numbers ...int64) []byte {
	for _, n := range numbers {
		if uint64(n) < 64 { // most are, and take one byte
			dst = append(dst, byte(n<<1))
		} else {
			dst = binary.AppendVarint(dst, n)
		}
	}
	return dst
}

func appendText(dst []byte, text string) []byte {
	return append(binary.AppendVarint(dst, int64(len(text))), text...)
}

// A reader takes numbers and texts from a record's body. Once that has run out it
// is broken, and gives zeros.
type reader struct {
	data   []byte
	at     int
	broken bool
	why    error // it is broken, if not by damage

	numbering *Numbering // that the caller has
}

// number reads a varint of up to eight bytes with no branch on its length, which the
// processor could not predict.
func (in *reader) number() int64 {
	if rest := in.data[in.at:]; len(rest) >= 8 {
		word := binary.LittleEndian.Uint64(rest)
		if ends := ^word & 0x8080808080808080; ends != 0 {
			in.at += bits.TrailingZeros64(ends)/8 + 1
			word &= ends ^ (ends - 1)
			word = word&0x007f007f007f007f | word>>1&0x3f803f803f803f80
			word = word&0x00003fff00003fff | word>>2&0x0fffc0000fffc000
			return unzigzag(word&0x0fffffff | word>>4&0x00fffffff0000000)
		}
	}
	n, size := binary.Varint(in.data[in.at:])
	if size <= 0 {
		in.broken = true
		return 0
	}
	in.at += size
	return n
}

func zigzag(n int64) uint64   { return uint64(n<<1 ^ n>>63) }
func unzigzag(u uint64) int64 { return int64(u>>1) ^ -int64(u&1) }

// A group is five numbers that are stored together: two bytes that give the length of
// each, three bits at a time, and then each one's bytes, lowest first. A length of 7 stands
// for 8, which a negative number takes. That is as small as five varints, and several times quicker.
type group [5]int64

const longestGroup = 2 + 8*len(group{})

func appendGroup(dst []byte, g *group) []byte {
	start := len(dst)
	dst = slices.Grow(dst, longestGroup)
	out, at, lengths := dst[start:start+longestGroup], 2, 0
	for i, n := range g {
		u := uint64(n)
		length := min((bits.Len64(u)+7)/8, 7)
		binary.LittleEndian.PutUint64(out[at:], u)
		at, lengths = at+length+(length+1)/8, lengths|length<<(3*i)
	}
	binary.LittleEndian.PutUint16(out, uint16(lengths))
	return dst[:start+at]
}

var groupMasks = [8]uint64{0, 1<<8 - 1, 1<<16 - 1, 1<<24 - 1, 1<<32 - 1, 1<<40 - 1, 1<<48 - 1, 1<<64 - 1}

func (in *reader) group(g *group) {
	rest := in.data[in.at:]
	if len(rest) < longestGroup {
		var padded [longestGroup]byte
		copy(padded[:], rest)
		rest = padded[:]
	}
	at, lengths := uint(2), uint(binary.LittleEndian.Uint16(rest))
	for i := range g {
		length := lengths & 7
		g[i] = int64(binary.LittleEndian.Uint64(rest[at:]) & groupMasks[length])
		at, lengths = at+length+(length+1)/8, lengths>>3
	}
	if in.at += int(at); in.at > len(in.data) {
		in.at, in.broken = len(in.data), true
	}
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

func (in *reader) bytes(n int) []byte {
	if n > len(in.data)-in.at {
		in.broken = true
		return nil
	}
	in.at += n
	return in.data[in.at-n : in.at]
}

const checksumBytes = 4

func (in *reader) checksum() uint32 {
	var sum [checksumBytes]byte
	copy(sum[:], in.bytes(len(sum)))
	return binary.LittleEndian.Uint32(sum[:])
}

// name reads a text, and returns a copy of it.
func (in *reader) name() string { return knownNames.copyOf(in.bytes(in.length())) }
