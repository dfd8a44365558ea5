package ledger

import (
	"math/bits"
	"slices"
)

// A page is entries in memory, in the order entered: the tail, or a chunk.
type page struct {
	entries []Entry

	// index is a hash table of places in entries, plus one. It is empty until
	// searching one by one has cost more than building it would.
	index    []int32
	indexed  int // how many of entries it has
	searched int
}

// reset empties p, and keeps its memory.
func (p *page) reset() { *p = page{entries: p.entries[:0], index: p.index[:0]} }

// dropIndex must follow any change to p but an append.
func (p *page) dropIndex() { p.index, p.indexed, p.searched = p.index[:0], 0, 0 }

// appendMatches appends the entries that have the given hash.
func (p *page) appendMatches(found []*Entry, hash uint64) []*Entry {
	if p.searched <= 8*len(p.entries)+1024 && len(p.index) == 0 {
		p.searched += len(p.entries)
		for i := range p.entries {
			if p.entries[i].Hash == hash {
				found = append(found, &p.entries[i])
			}
		}
		return found
	}
	p.extendIndex()
	last := uint64(len(p.index) - 1)
	for i := hash & last; p.index[i] != 0; i = (i + 1) & last {
		if e := &p.entries[p.index[i]-1]; e.Hash == hash {
			found = append(found, e)
		}
	}
	return found
}

// extendIndex adds the latest entries to the index, which it keeps under half full.
func (p *page) extendIndex() {
	if 2*len(p.entries) >= len(p.index) {
		size := 4 << bits.Len(uint(len(p.entries)))
		p.index, p.indexed = slices.Grow(p.index[:0], size)[:size], 0
		clear(p.index)
	}
	for last := uint64(len(p.index) - 1); p.indexed < len(p.entries); p.indexed++ {
		i := p.entries[p.indexed].Hash & last
		for p.index[i] != 0 {
			i = (i + 1) & last
		}
		p.index[i] = int32(p.indexed + 1)
	}
}

func countRounds(entries []Entry) (rounds int) {
	for i := range entries {
		if entries[i].isRound() {
			rounds++
		}
	}
	return rounds
}
