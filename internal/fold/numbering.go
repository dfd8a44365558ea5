package fold

import (
	"math/bits"
	"unsafe"

	"foldin/internal/plays"
)

// numbering finds games' numbers in a model, for one goroutine.
//
// Decoded records share one copy of each game's id, so an id can be recognised by
// its address, with no need to hash or compare its bytes. That is a tenth of a list's time.
type numbering struct {
	index map[string]int32
	seen  [][2]numbered // by a hash of the id's address; each place has the latest two
	shift int

	touched int32 // see touch
}

// numbered keeps its id in memory, so that no other can come to have that address.
type numbered struct {
	address *byte
	length  int32
	number  int32 // 1 more than the game's, or 0 if the model lacks it
}

// placeOf returns where an id is kept, if it is.
func (n *numbering) placeOf(id string) *[2]numbered {
	return &n.seen[uint64(uintptr(unsafe.Pointer(unsafe.StringData(id))))*0x9E3779B97F4A7C15>>n.shift]
}

func (n *numbering) makeRoom() {
	if n.seen == nil {
		size := min(bits.Len(uint(len(n.index)))+1, 13)
		n.seen, n.shift = make([][2]numbered, 1<<size), 64-size
	}
}

// touch reads the places of a history's games. In so tight a loop, their cache misses overlap.
func (n *numbering) touch(h plays.History) {
	n.makeRoom()
	for i := range h {
		n.touched += n.placeOf(h[i].Game)[0].length
	}
}

// of returns a game's number, or -1 if the model lacks it.
func (n *numbering) of(id string) int32 {
	n.makeRoom()
	address, place := unsafe.StringData(id), n.placeOf(id)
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
