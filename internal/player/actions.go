package player

import "cmp"

// Erase removes the player's history and market. What stays is any suppression,
// hashes of recent round ids, and the time of the erasure: events up to that time
// are not counted again, and imports leave the player out. Applied again, it leaves
// the play that has come since.
type Erase struct {
	At int64 // Unix milliseconds; 0 is now
}

func (e Erase) apply(r *Record, now int64) Facts {
	if e.At != 0 && e.At <= r.ErasedAt {
		return Facts{}
	}
	if !r.Ledger.Erase(now) {
		return Facts{Outcome: NeedsChunk}
	}
	*r = Record{Protection: r.Protection, ErasedAt: cmp.Or(e.At, now), Ledger: r.Ledger}
	return Facts{Outcome: Applied}
}
