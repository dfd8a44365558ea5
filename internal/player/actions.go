package player

// Suppress has the player shown nothing until a time, which may be Forever. It
// never shortens a suppression. Every list is made from the record, so no round,
// import or retrain can bring the list back.
type Suppress struct{ Until int64 }

func (e Suppress) apply(r *Record, _ int64) Facts {
	r.SuppressedUntil = max(r.SuppressedUntil, e.Until)
	return Facts{Outcome: Applied}
}

// Restore ends the player's suppression.
type Restore struct{}

func (Restore) apply(r *Record, _ int64) Facts {
	if r.SuppressedUntil == 0 {
		return Facts{}
	}
	r.SuppressedUntil = 0
	return Facts{Outcome: Applied}
}

// Erase removes the player's history and market. What stays is any suppression,
// hashes of recent round ids, and the time of the erasure: events up to that time
// are not counted again, and imports leave the player out.
type Erase struct{}

func (Erase) apply(r *Record, now int64) Facts {
	for i := range r.seen.rounds {
		r.seen.rounds[i].stamp = erasedStamp
	}
	*r = Record{SuppressedUntil: r.SuppressedUntil, ErasedAt: now, seen: r.seen}
	return Facts{Outcome: Applied}
}
