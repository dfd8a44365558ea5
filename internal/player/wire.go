package player

import (
	"encoding/binary"
	"hash/maphash"
	"sync/atomic"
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
}

func (in *reader) number() int64 {
	n, size := binary.Varint(in.data[in.at:])
	if size <= 0 {
		in.broken = true
		return 0
	}
	in.at += size
	return n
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

// Every record repeats the same few thousand game ids. knownNames holds a copy of
// each by its hash, so that decoding a record allocates nothing. Two names with
// one place take turns in it.
var (
	knownNames [1 << 16]atomic.Pointer[string]
	nameSeed   = maphash.MakeSeed()
)

// name reads a text, and returns a copy of it.
func (in *reader) name() string {
	text := in.bytes(in.length())
	place := &knownNames[maphash.Bytes(nameSeed, text)%uint64(len(knownNames))]
	if known := place.Load(); known != nil && *known == string(text) {
		return *known
	}
	name := string(text)
	place.Store(&name)
	return name
}
