package ledger

import (
	"math"
	"slices"
)

// A chunk is older entries, stored beside the record. The record holds only its
// summary, which tells for most events that the chunk need not be read.
type chunk struct {
	number       int    // names its key; the lowest that was free
	size, rounds int    // its entries, and those that are rounds
	arrived      int64  // the stream's time when its last entry came
	from, to     int64  // only a round dated in this span can repeat an entry, or be cancelled by one
	waiting      uint64 // waitingBits of each void that waits for its round
	undated      bool   // it has a round with no timestamp

	page    *page // nil until it is loaded
	wanted  bool  // an event has needed it, and it was not loaded
	changed bool  // since it was loaded
}

// waitingBits returns the two bits that stand for a hash in a small Bloom filter.
func waitingBits(hash uint64) uint64 { return 1<<(hash>>16&63) | 1<<(hash>>24&63) }

// clockSlack is how far a round's timestamp may be ahead of its Kafka record's.
const clockSlack = 5 * 60_000

// summarize brings the summary in line with the entries, and marks c to be written.
func (l *Ledger) summarize(c *chunk) {
	entries := c.page.entries
	c.size, c.rounds, c.changed = len(entries), countRounds(entries), true
	c.from, c.to, c.waiting, c.undated = math.MaxInt64, 0, 0, false
	for i := range entries {
		switch e := &entries[i]; {
		case e.is(erased | Imported): // the stream may date the same round in any other way
			c.from, c.to = 0, math.MaxInt64
		case e.is(hashOnly):
			c.from, c.to = 0, max(c.to, e.At+clockSlack)
		case e.IsVoid(): // it cancels any round of its id that is dated earlier
			if c.from, c.to = 0, max(c.to, e.At); e.is(waiting) {
				c.waiting |= waitingBits(e.Hash)
			}
		case e.Claimed == 0:
			c.undated = true
		default:
			c.from, c.to = min(c.from, e.Claimed), max(c.to, e.Claimed)
		}
	}
	c.from = min(c.from, c.to)
	l.sealed.cover(c)
}

// A bound covers the summaries of all of a ledger's chunks, and perhaps more. It spares
// a player with hundreds of chunks a look at each for every round.
type bound struct {
	to      int64
	waiting uint64
}

func (b *bound) cover(c *chunk) { b.to, b.waiting = max(b.to, c.to), b.waiting|c.waiting }

// need reports whether every one of chunks is loaded. Those that are not become Wanted.
func need(chunks []chunk) bool {
	loaded := true
	for i := range chunks {
		if chunks[i].page == nil {
			chunks[i].wanted, loaded = true, false
		}
	}
	return loaded
}

func (l *Ledger) numbers(chosen func(*chunk) bool) (numbers []int) {
	for i := range l.chunks {
		if chosen(&l.chunks[i]) {
			numbers = append(numbers, l.chunks[i].number)
		}
	}
	return numbers
}

// Chunks returns the numbers of all the ledger's chunks.
func (l *Ledger) Chunks() []int { return l.numbers(func(*chunk) bool { return true }) }

// Wanted returns the chunks for lack of which something was left undone. The caller
// then starts again from the stored record, and Loads them first.
func (l *Ledger) Wanted() []int { return l.numbers(func(c *chunk) bool { return c.wanted }) }

// Load gives the ledger a stored chunk. If that is damaged or missing, it returns an
// error, and the ledger goes on without those entries.
func (l *Ledger) Load(number int, stored []byte) error {
	i := slices.IndexFunc(l.chunks, func(c chunk) bool { return c.number == number })
	if i < 0 {
		return nil
	}
	entries, err := decodeChunk(stored, l.chunks[i].size)
	if l.chunks[i].page, l.chunks[i].wanted = (&page{entries: entries}), false; err != nil {
		l.forget(i)
	}
	return err
}

// EachChange calls write for each chunk that must be stored with the record, and with
// nil for each that must be deleted. The bytes are valid only during the call.
func (l *Ledger) EachChange(write func(number int, stored []byte)) {
	for i := range l.chunks {
		if c := &l.chunks[i]; c.changed {
			l.encoded = appendChunk(l.encoded[:0], c.page.entries)
			write(c.number, l.encoded)
		}
	}
	for _, number := range l.deleted {
		write(number, nil)
	}
}

// addChunk makes a chunk of entries, which it keeps.
func (l *Ledger) addChunk(entries []Entry, arrived int64) {
	c := chunk{arrived: arrived, page: &page{entries: entries}}
	taken := make([]bool, len(l.chunks)+1)
	for i := range l.chunks {
		if n := l.chunks[i].number; n < len(taken) {
			taken[n] = true
		}
	}
	c.number = slices.Index(taken, false)
	l.summarize(&c)
	l.chunks, l.changed = append(l.chunks, c), true
	l.deleted = slices.DeleteFunc(l.deleted, func(n int) bool { return n == c.number })
}

func (l *Ledger) removeChunk(i int) {
	l.deleted, l.changed = append(l.deleted, l.chunks[i].number), true
	l.chunks = slices.Delete(l.chunks, i, i+1)
}

// forget removes a chunk whose entries are kept nowhere else.
func (l *Ledger) forget(i int) {
	c := &l.chunks[i]
	if c.undated {
		l.NoteUnlisted(c.arrived)
	} else {
		l.NoteUnlisted(min(c.to, c.arrived))
	}
	l.removeChunk(i)
}
