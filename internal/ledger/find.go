package ledger

import "slices"

// find returns the earlier entries of e's id. They are not complete if a chunk that
// may hold more is not loaded.
func (l *Ledger) find(e *Entry, d Delivery) (found []*Entry, complete bool) {
	l.found = l.tail.appendMatches(l.found[:0], e.Hash)
	if len(l.found) == 1 {
		// The two common cases need no chunk: a retry, and a void soon after its round.
		only := l.found[0]
		if e.repeats(only) || e.IsVoid() && e.Claimed != 0 && only.is(counted) && !only.is(hashOnly) && only.At <= e.At {
			return l.found, true
		}
	}
	if len(l.found) > 0 || e.is(Void|Imported) {
		return l.findAll(e)
	}
	if len(l.chunks) == 0 {
		return nil, true
	}
	if l.found, complete = l.findRound(e, d); len(l.found) > 0 && !slices.ContainsFunc(l.found, e.repeats) {
		return l.findAll(e)
	}
	return l.found, complete
}

// findAll searches the whole ledger. For a void, it also finds the same void of the first release.
func (l *Ledger) findAll(e *Entry) (found []*Entry, complete bool) {
	l.found = l.found[:0]
	search := func(p *page) {
		if l.found = p.appendMatches(l.found, e.Hash); e.IsVoid() {
			l.found = p.appendMatches(l.found, e.Hash^hashMask)
		}
	}
	search(&l.tail)
	for i := range l.chunks {
		if p := l.chunks[i].page; p != nil {
			search(p)
		}
	}
	return l.found, need(l.chunks)
}

// findRound searches only the chunks that may hold the round e, or a void that waits for it.
func (l *Ledger) findRound(e *Entry, d Delivery) (found []*Entry, complete bool) {
	found, complete = l.found[:0], true
	depth, bits := l.depth(e), waitingBits(e.Hash)
	if depth == 0 && e.Claimed > l.sealed.to && l.sealed.waiting&bits != bits {
		return found, true
	}
	for i := range slices.Backward(l.chunks) {
		c := &l.chunks[i]
		mayHold := depth > 0 || c.waiting&bits == bits
		depth -= c.rounds
		switch {
		case e.Claimed != 0:
			mayHold = mayHold || c.from <= e.Claimed && e.Claimed <= c.to
		case c.arrived >= d.Since:
			mayHold, depth = true, LastUndated
		default:
			mayHold = mayHold || c.from == 0 && c.to >= d.Since || d.Garbled && c.undated
		}
		if mayHold && need(l.chunks[i:i+1]) {
			found = c.page.appendMatches(found, e.Hash)
		} else if mayHold {
			complete = false
		}
	}
	return found, complete
}

// depth returns how many of the last sealed rounds must be searched for e, whatever
// their times: none if the prints rule them all out.
func (l *Ledger) depth(e *Entry) int {
	if slices.Contains(l.prints, uint16(e.Hash)) {
		return LastUndated
	}
	if e.Claimed == 0 && !l.printsAll {
		return LastUndated
	}
	return 0
}
