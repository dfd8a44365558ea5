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

// numbered keeps its id in memory, so that no other can come to have that address.
type numbered struct {
	address *byte
	length  int32
	number  int32 // 1 more than the game's, or 0 if the model lacks it
}

// of returns a game's number, or -1 if the model lacks it.
func (n *numbering) of(id string) int32 {
	if n.seen == nil {
		size := min(bits.Len(uint(len(n.index)))+2, 14)
		n.seen, n.shift = make([]numbered, 1<<size), 64-size
	}
	address := unsafe.StringData(id)
	s := &n.seen[uint64(uintptr(unsafe.Pointer(address)))*0x9E3779B97F4A7C15>>n.shift]
	if s.address != address || int(s.length) != len(id) {
		*s = numbered{address: address, length: int32(len(id))}
		if g, known := n.index[id]; known {
			s.number = g + 1
		}
	}
	return s.number - 1
}
