package fold

import (
	"math/bits"
	"unsafe"
)

// numbering finds games' numbers in a model, for one goroutine.
//
// Decoded records share one copy of each game's id, so an id can be recognised by
// its address, with no need to hash or compare its bytes. That is a tenth of a list's time.
type numbering struct {
	index map[string]int32
	seen  []numbered // by a hash of the id's address; two ids with one place take turns
	shift int
}

// numbered keeps its id, so that no other can come to have that address.
type numbered struct {
	id     string
	number int32 // 1 more than the game's, or 0 if the model lacks it
}

// of returns a game's number, or -1 if the model lacks it.
func (n *numbering) of(id string) int32 {
	if n.seen == nil {
		size := min(bits.Len(uint(len(n.index)))+2, 15)
		n.seen, n.shift = make([]numbered, 1<<size), 64-size
	}
	address := unsafe.StringData(id)
	s := &n.seen[uint64(uintptr(unsafe.Pointer(address)))*0x9E3779B97F4A7C15>>n.shift]
	if unsafe.StringData(s.id) != address || len(s.id) != len(id) {
		g, known := n.index[id]
		if s.id, s.number = id, 0; known {
			s.number = g + 1
		}
	}
	return s.number - 1
}
