package player

import (
	"slices"

	"foldin/internal/plays"
)

// ForgetStream removes what rounds from Kafka have added, so that they can be
// counted again. Imports, the market, every decision and the results of a finished
// experiment stay. So do the ids of erased rounds, which must stay erased.
type ForgetStream struct{}

func (ForgetStream) apply(r *Record, _ int64) Facts {
	if !r.Ledger.DropStreamed() {
		return Facts{Outcome: NeedsChunk}
	}
	r.Streamed, r.shared, r.firstPlays, r.lastGame = r.Streamed[:0], nil, r.firstPlays[:0], 0
	r.Visits = slices.DeleteFunc(r.Visits, func(v plays.Visit) bool {
		i, imported := r.Imported.Find(v.Game)
		return !imported || v.At > r.Imported[i].Last
	})
	for _, p := range r.Imported { // streamed visits may have pushed these out, or moved them
		r.Visits = r.Visits.Add(plays.Visit{Game: p.Game, At: p.Last})
	}
	return Facts{Outcome: Applied}
}
