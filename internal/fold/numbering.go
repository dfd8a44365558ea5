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
	seen  [][2]numbered // by a hash of the id's address; each place has the latest two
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
		size := min(bits.Len(uint(len(n.index)))+1, 13)
		n.seen, n.shift = make([][2]numbered, 1<<size), 64-size
	}
	address := unsafe.StringData(id)
	place := &n.seen[uint64(uintptr(unsafe.Pointer(address)))*0x9E3779B97F4A7C15>>n.shift]
	for i := range place {
		if s := &place[i]; s.address == address && int(s.length) == len(id) {
			return s.number - 1
		}
	}
	place[0], place[1] = numbered{address: address, length: int32(len(id))}, place[0]
	if g, known := n.index[id]; known {
		place[0].number = g + 1
	}
	return place[0].number - 1
}
