// Package ledger remembers one player's recent rounds by id, so that a repeat counts
// once and a void takes back what its round added. It does no I/O and reads no clock.
//
// The latest entries are a short tail in the player's record, which every commit
// writes. Older ones are sealed into chunks beside the record. Most rounds are later
// than every chunk, and need none. For the others, the caller loads what is Wanted.
package ledger

import (
	"slices"
	"time"

	"foldin/internal/plays"
)

// DefaultWindow is how long entries are kept, unless the namespace says otherwise.
const DefaultWindow = 24 * time.Hour

const (
	// A repeat is found among this many last rounds whatever its timestamp says, as a
	// producer may stamp each attempt anew.
	lastRounds = 32
	// LastUndated is the same for a repeat that has no timestamp.
	LastUndated = 256
)

// Ledger is one player's entries. The zero value is empty. Its times are Unix milliseconds.
type Ledger struct {
	tail    page
	arrived int64   // the stream's time when the latest entry came
	chunks  []chunk // oldest first

	// prints has 16 bits of the hash of each of the last sealed rounds, oldest first.
	// A round that matches none of them is none of those rounds.
	prints []uint16
	// undated is how many of the last rounds are kept at any age, for the sake of
	// those among them that have no timestamp.
	undated  int
	unlisted int64 // see Unlisted

	// The rest is about the time since the ledger was read.
	changed   bool
	sealed    bound
	printsAll bool  // prints and the tail cover the last LastUndated rounds
	deleted   []int // numbers of chunks
	found     []*Entry
	encoded   []byte
}

// Reset empties l, and keeps its memory for reuse.
func (l *Ledger) Reset() {
	l.tail.reset()
	clear(l.chunks)
	clear(l.found[:cap(l.found)])
	*l = Ledger{tail: l.tail, chunks: l.chunks[:0], prints: l.prints[:0], deleted: l.deleted[:0], found: l.found[:0], encoded: l.encoded[:0]}
}

// Clone returns a ledger that shares no memory with l.
func (l *Ledger) Clone() Ledger {
	c := *l
	c.tail, c.chunks, c.prints = page{entries: slices.Clone(l.tail.entries)}, slices.Clone(l.chunks), slices.Clone(l.prints)
	c.deleted, c.found, c.encoded = slices.Clone(l.deleted), nil, nil
	for i := range c.chunks {
		if p := c.chunks[i].page; p != nil {
			c.chunks[i].page = &page{entries: slices.Clone(p.entries)}
		}
	}
	return c
}

// IsEmpty reports whether there is nothing to store.
func (l *Ledger) IsEmpty() bool { return len(l.tail.entries)+len(l.chunks) == 0 && l.unlisted == 0 }

// Changed reports whether l differs from what was read. Even a repeat can change it.
func (l *Ledger) Changed() bool { return l.changed }

// Unlisted returns the time of the latest counted play that has no entry, because it
// had no id or has been forgotten, or 0 if there is none. A later round whose id the
// ledger lacks has not been counted.
func (l *Ledger) Unlisted() int64 { return l.unlisted }

// NoteUnlisted says that play of the given time, which may be 0, was counted with no entry.
func (l *Ledger) NoteUnlisted(at int64) { l.unlisted = max(l.unlisted, at, 1) }

// Delivery is how an entry came.
type Delivery struct {
	Arrived int64 // the stream's time, from which the entry's age is counted

	// Since matters for a round with no timestamp. If its partition lags, rounds that
	// arrived from this time on may have been counted before it, in any number.
	Since int64
	// Garbled says that its timestamp could not be read, so a repeat may be of any age.
	Garbled bool
}

// Verdict is what the ledger made of an entry.
type Verdict uint8

// The verdicts.
const (
	Entered    Verdict = iota
	Repeat             // it changes no total
	OfErased           // its round is from before the player was erased
	NeedsChunk         // nothing was done; see Wanted
)

// Effect is what an entry does to the totals.
type Effect struct {
	Verdict Verdict

	// Added is the round that now counts, or nil. It is valid until the ledger next changes.
	Added *Entry
	// Removed is the rounds that no longer count. There may be two, if a second
	// settlement came long before the void that ties it to the first.
	Removed []Entry

	// Unmatched is 1 for a void whose round is unknown, and -1 when that round comes.
	Unmatched int64
}

// Enter takes in a round or a void. Any order and any repeats of one id's entries
// leave the same round counted, as long as the ledger remembers them.
func (l *Ledger) Enter(e *Entry, d Delivery) Effect {
	found, complete := l.find(e, d)
	for _, earlier := range found {
		switch {
		case earlier.is(erased):
			return Effect{Verdict: OfErased}
		case e.repeats(earlier) || earlier.Hash != e.Hash:
			if e.IsImported() && earlier.Hash == e.Hash {
				l.keepForFile(*e, earlier, found, d)
			}
			return Effect{Verdict: Repeat}
		}
	}
	if !complete {
		return Effect{Verdict: NeedsChunk}
	}
	l.arrived, l.changed = max(l.arrived, d.Arrived), true
	if len(found) > 0 {
		return l.settle(*e, found)
	}
	entered := l.push(e)
	if entered.IsVoid() {
		entered.Flags |= waiting
		return Effect{Unmatched: 1}
	}
	entered.Flags |= counted
	return Effect{Added: entered}
}

// keepForFile enters a file's row that repeats only a streamed entry, so that the file
// still has it when the topic is counted again. It takes that entry's time: a file drops
// fractions of a second, and the two must not look like two settlements.
func (l *Ledger) keepForFile(row Entry, streamed *Entry, found []*Entry, d Delivery) {
	if slices.ContainsFunc(found, func(earlier *Entry) bool { return earlier.IsImported() && row.repeats(earlier) }) {
		return
	}
	if row.At = streamed.At; !row.IsVoid() {
		row.Flags |= again
	}
	l.arrived, l.changed = max(l.arrived, d.Arrived), true
	l.push(&row)
}

// EnterErased remembers the id of a round that was dropped because its player had been
// erased, as Erase would have if the round had come first. It returns false if it needs
// a chunk first.
func (l *Ledger) EnterErased(hash uint64, at int64, d Delivery) bool {
	e := Entry{Hash: hash, At: at, Flags: erased}
	found, complete := l.find(&e, d)
	if len(found) == 0 && complete {
		l.arrived, l.changed = max(l.arrived, d.Arrived), true
		l.push(&e)
	}
	return len(found) > 0 || complete
}

func (l *Ledger) push(e *Entry) *Entry {
	if e.isRound() && e.Claimed == 0 && !e.IsImported() {
		l.undated = LastUndated
	} else if e.isRound() && l.undated > 0 {
		l.undated--
	}
	l.tail.entries = append(l.tail.entries, *e)
	return &l.tail.entries[len(l.tail.entries)-1]
}

// settle enters e beside the earlier entries of its id, and moves the mark of the one that counts.
func (l *Ledger) settle(e Entry, earlier []*Entry) Effect {
	var effect Effect
	hadRound, _ := firstRoundAndLastVoid(earlier)
	switch {
	case e.IsVoid():
	case hadRound != nil:
		e.Flags |= again
	default:
		effect.Unmatched = -1
	}
	all := append(slices.Clip(earlier), &e)
	stands := standing(all)
	for _, x := range all {
		if x.is(counted) && x != stands {
			if x.is(hashOnly) {
				x.Total = e.Total // the void's own amounts are all there is to go by
			}
			effect.Removed = append(effect.Removed, *x)
		} else if x == stands && !x.is(counted) {
			effect.Added = x
		}
	}
	mark(all, stands)
	l.rewriteChunksOf(e.Hash)
	if l.push(&e); e.is(again) && effect.Added == nil && effect.Removed == nil {
		effect.Verdict = Repeat
	}
	return effect
}

func (l *Ledger) rewriteChunksOf(hash uint64) {
	for i := range l.chunks {
		if c := &l.chunks[i]; c.page != nil && len(c.page.appendMatches(nil, hash)) > 0 {
			l.summarize(c)
		}
	}
}

// Knows reports whether the ledger has an entry with the given hash. It looks only
// at what is loaded, so call LoadedWhole first.
func (l *Ledger) Knows(hash uint64) bool {
	found, _ := l.findAll(&Entry{Hash: hash})
	return len(found) > 0
}

// InFiles returns what an id comes to by the imported entries alone, and whether it has
// any. It looks only at what is loaded, so call LoadedWhole first.
func (l *Ledger) InFiles(hash uint64) (total plays.Total, listed bool) {
	found, _ := l.findAll(&Entry{Hash: hash})
	found = slices.DeleteFunc(found, func(e *Entry) bool { return !e.IsImported() })
	if stands := standing(found); stands != nil {
		total = stands.Total
	}
	return total, len(found) > 0
}

// LoadedWhole reports whether every chunk is loaded. Those that are not become Wanted.
func (l *Ledger) LoadedWhole() bool { return need(l.chunks) }
