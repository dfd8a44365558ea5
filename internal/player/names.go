package player

import (
	"hash/maphash"
	"strings"
	"sync"
	"sync/atomic"
)

// Every record repeats the same few thousand game ids. knownNames holds one copy of each,
// so that decoding a record allocates nothing.
var knownNames nameTable

// SharedName returns the text of a game's id or the like, as the copy that decoded records share.
func SharedName(text []byte) string { return knownNames.copyOf(text) }

// A nameTable finds names by their hashes, with no lock. It keeps them close together in
// memory, as a record's worth of cache misses would take longer than all else in decoding it.
type nameTable struct {
	slots atomic.Pointer[[]atomic.Pointer[string]] // a power of two, and at most a quarter full

	adding sync.Mutex
	count  int
	names  []string        // the latest that slots point to
	text   strings.Builder // their bytes
}

const (
	fewestSlots  = 1 << 10
	mostSlots    = 1 << 20 // past them it starts again, which bounds its memory
	namesInBlock = 256
)

var nameSeed = maphash.MakeSeed()

func (t *nameTable) copyOf(text []byte) string {
	if slots := t.slots.Load(); slots != nil {
		if _, known := find(*slots, text); known != nil {
			return *known
		}
	}
	return t.add(text)
}

// find returns a name's slot and its copy there, or an empty slot and nil.
func find(slots []atomic.Pointer[string], text []byte) (slot *atomic.Pointer[string], known *string) {
	for i := maphash.Bytes(nameSeed, text); ; i++ {
		slot = &slots[i&uint64(len(slots)-1)]
		if known = slot.Load(); known == nil || *known == string(text) {
			return slot, known
		}
	}
}

func (t *nameTable) add(text []byte) string {
	t.adding.Lock()
	defer t.adding.Unlock()
	slot, known := find(t.withRoom(), text)
	if known == nil {
		if len(t.names) == cap(t.names) {
			t.names, t.text = make([]string, 0, namesInBlock), strings.Builder{}
			t.text.Grow(32 * namesInBlock)
		}
		t.text.Write(text)
		t.names, t.count = append(t.names, t.text.String()[t.text.Len()-len(text):]), t.count+1
		slot.Store(&t.names[len(t.names)-1])
	}
	return *slot.Load()
}

// withRoom returns slots that can take one more name.
func (t *nameTable) withRoom() []atomic.Pointer[string] {
	var old []atomic.Pointer[string]
	if slots := t.slots.Load(); slots != nil {
		old = *slots
	}
	if 4*t.count < len(old) {
		return old
	} else if len(old) == mostSlots {
		old, t.count = nil, 0
	}
	slots := make([]atomic.Pointer[string], max(2*len(old), fewestSlots))
	for i := range old {
		if name := old[i].Load(); name != nil {
			slot, _ := find(slots, []byte(*name))
			slot.Store(name)
		}
	}
	t.slots.Store(&slots)
	return slots
}
