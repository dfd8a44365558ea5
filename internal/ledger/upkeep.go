package ledger

import "slices"

const (
	// sealAt is the length at which the tail becomes a chunk. A longer tail makes every
	// commit write more, and a shorter one spends more of Redis's memory on keys.
	sealAt = 64

	// The last chunks are merged when there are this many below one of mergeBelow, so
	// that the record of a player who never stops has a short list of them.
	mergeAt      = 8
	largestChunk = 4096
)

var mergeBelow = [...]int{256, 2048}

// Horizon says which entries are too old to keep. Its times are in milliseconds.
type Horizon struct {
	// ReadTo is the stream's time: every partition has been counted up to it. Ages are
	// measured against it, so that nothing is forgotten while a repeat waits in a backlog.
	ReadTo int64
	Window int64
}

func (h Horizon) passed(arrived int64) bool { return arrived < h.ReadTo-h.Window }

// Seal readies the ledger for storing. It moves a long tail into a chunk, and drops
// the chunks that are too old.
func (l *Ledger) Seal(h Horizon) {
	l.expire(h)
	if len(l.tail.entries) >= sealAt {
		l.sealTail()
		l.merge(h)
	}
	l.trimPrints()
}

func (l *Ledger) sealTail() {
	entries := l.tail.entries
	for i := max(0, len(entries)-4*LastUndated); i < len(entries); i++ {
		if entries[i].isRound() {
			l.prints = append(l.prints, uint16(entries[i].Hash))
		}
	}
	for part := range slices.Chunk(entries, largestChunk) {
		l.addChunk(slices.Clone(part), l.arrived)
	}
	l.tail.reset()
}

// trimPrints keeps the prints of as many sealed rounds as are among the player's last.
func (l *Ledger) trimPrints() {
	if len(l.prints) > 0 {
		keep := min(max(lastRounds, l.undated)-countRounds(l.tail.entries), l.sealedRounds())
		l.prints = slices.Delete(l.prints, 0, max(0, len(l.prints)-max(0, keep)))
	}
	l.checkPrints()
}

func (l *Ledger) checkPrints() {
	l.printsAll = len(l.chunks) == 0 || len(l.prints) >= min(LastUndated-countRounds(l.tail.entries), l.sealedRounds())
}

func (l *Ledger) sealedRounds() (rounds int) {
	for i := range l.chunks {
		rounds += l.chunks[i].rounds
	}
	return rounds
}

// merge joins the last chunks if they are many and small. They must be close in time,
// because a chunk is kept until its last entry is old.
func (l *Ledger) merge(h Horizon) {
	for _, below := range mergeBelow {
		from := len(l.chunks)
		for from > 0 && l.chunks[from-1].size < below && l.arrived-l.chunks[from-1].arrived <= h.Window/16 {
			from--
		}
		if len(l.chunks)-from < mergeAt {
			continue
		}
		if !need(l.chunks[from:]) {
			return
		}
		var entries []Entry
		for len(l.chunks) > from {
			entries = append(entries, l.chunks[from].page.entries...)
			l.removeChunk(from)
		}
		l.addChunk(entries, l.arrived)
	}
}

// expire drops the old chunks that hold none of the rounds which are kept at any age.
func (l *Ledger) expire(h Horizon) {
	for len(l.chunks) > 0 && h.passed(l.chunks[0].arrived) && l.keptInOldest() <= 0 {
		l.forget(0)
	}
}

// keptInOldest returns how many rounds of the oldest chunk are kept at any age.
func (l *Ledger) keptInOldest() int {
	return l.undated - countRounds(l.tail.entries) - l.sealedRounds() + l.chunks[0].rounds
}

// Sweep is Seal for a player who may have left. It also drops an old tail, and cuts an
// old chunk down to the rounds that are kept at any age.
func (l *Ledger) Sweep(h Horizon) {
	l.expire(h)
	if len(l.chunks) == 0 && h.passed(l.arrived) {
		l.keepLast(&l.tail, l.undated)
	} else if len(l.chunks) > 0 && h.passed(l.chunks[0].arrived) {
		if c, keep := &l.chunks[0], l.keptInOldest(); c.rounds > keep && need(l.chunks[:1]) {
			l.keepLast(c.page, keep)
			l.summarize(c)
		}
	}
	l.Seal(h)
}

// keepLast drops all that comes before the given number of last rounds.
func (l *Ledger) keepLast(p *page, rounds int) {
	from := len(p.entries)
	for ; from > 0 && rounds > 0; from-- {
		if p.entries[from-1].isRound() {
			rounds--
		}
	}
	for i := range from {
		l.NoteUnlisted(min(p.entries[i].At, l.arrived))
		l.changed = true
	}
	p.entries = slices.Delete(p.entries, 0, from)
	p.dropIndex()
}

// edit changes every entry, and removes those for which change returns false. It does
// nothing and returns false unless the ledger is LoadedWhole.
func (l *Ledger) edit(change func(*Entry) (keep bool)) bool {
	if !l.LoadedWhole() {
		return false
	}
	edit := func(p *page) {
		kept := p.entries[:0]
		for _, e := range p.entries {
			if change(&e) {
				kept = append(kept, e)
			}
		}
		p.entries = kept
		p.dropIndex()
	}
	edit(&l.tail)
	for i := range slices.Backward(l.chunks) {
		edit(l.chunks[i].page)
		if l.summarize(&l.chunks[i]); l.chunks[i].size == 0 {
			l.removeChunk(i)
		}
	}
	l.changed = true
	return true
}

// Erase leaves only the hash of each entry, so that a repeat of it stays erased. It
// returns false if it needs a chunk first.
func (l *Ledger) Erase(now int64) bool {
	if !l.edit(func(e *Entry) bool {
		*e = Entry{Hash: e.Hash, At: now, Flags: erased | e.Flags&(Void|again)}
		return true
	}) {
		return false
	}
	for i := range l.chunks {
		l.chunks[i].arrived = now
	}
	l.arrived, l.unlisted = now, 0
	return true
}

// DropStreamed removes what came from the stream, so that the topic can be counted
// again. The round of each id that then counts is the one that the files alone give.
// It returns false if it needs a chunk first.
func (l *Ledger) DropStreamed() bool {
	if !l.edit(func(e *Entry) bool { return e.is(Imported | erased) }) {
		return false
	}
	byID := map[uint64][]*Entry{}
	gather := func(p *page) {
		for i := range p.entries {
			if e := &p.entries[i]; e.IsImported() {
				byID[e.Hash] = append(byID[e.Hash], e)
			}
		}
	}
	for i := range l.chunks {
		gather(l.chunks[i].page)
	}
	gather(&l.tail)
	for _, entries := range byID {
		mark(entries, standing(entries))
	}
	for i := range l.chunks {
		l.summarize(&l.chunks[i])
	}
	return true
}

// DropImported removes the imported entries whose hash is among the given ones, so that
// a corrected file can take their place. It returns false if it needs a chunk first.
func (l *Ledger) DropImported(hashes map[uint64]bool) bool {
	return l.edit(func(e *Entry) bool { return !e.IsImported() || !hashes[e.Hash] })
}

// Remember enters a hash that a record of the first release holds, with its Kafka
// record's time, or 0 if it was counted before an erasure.
func (l *Ledger) Remember(hash uint64, stamp int64) {
	e := Entry{Hash: hash, At: stamp, Flags: hashOnly | counted}
	if stamp == 0 {
		e.Flags = erased
	}
	l.tail.entries, l.arrived, l.undated = append(l.tail.entries, e), max(l.arrived, stamp), lastRounds
}
