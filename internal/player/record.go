// Package player holds the record of one player, and Apply, the only way in
// which a record changes. It does no I/O and reads no clock, so the consumer,
// imports, operator commands and replay all get the same result from it.
package player

import (
	"math"
	"slices"

	"foldin/internal/ledger"
	"foldin/internal/plays"
)

// Forever is the end of a suppression that has none.
const Forever = math.MaxInt64

// Record is all that is stored about a player, apart from the list. Its own
// times are Unix milliseconds. The zero value is a player who has never been seen.
type Record struct {
	// Imported totals are kept apart, so that a later file can replace them.
	Streamed, Imported plays.History
	Visits             plays.Visits

	Market   string
	MarketAt int64 // the time of the event that named it

	Protection
	ErasedAt int64 // play up to this time is not taken in again

	Experiment  ExperimentPlay
	Ledger      ledger.Ledger
	Impressions Impressions

	shared     plays.History // what is in both Streamed and Imported
	cover      fileCover
	firstPlays []FirstPlay // the latest, oldest first
	lastGame   int         // where in Streamed the last round went, which is where most rounds go
	hints      placeHints
	numbered   numberedBy
	unread     []byte // the sections that a partial record lacks
}

// History appends the player's whole history, streamed and imported, to dst[:0].
// It leaves out games whose rounds have all been voided.
func (r *Record) History(dst plays.History) plays.History {
	dst, imported := dst[:0], r.Imported
	keep := func(p plays.Play) {
		if p.Total = p.Standing(); p.Total != (plays.Total{}) {
			dst = append(dst, p)
		}
	}
	for _, p := range r.Streamed {
		for ; len(imported) > 0 && imported[0].Game < p.Game; imported = imported[1:] {
			keep(r.unshared(imported[0]))
		}
		if len(imported) > 0 && imported[0].Game == p.Game {
			earlier := r.unshared(imported[0])
			p.Total, earlier.Total, imported = p.Standing(), earlier.Standing(), imported[1:]
			p.Merge(earlier)
		}
		keep(p)
	}
	for _, p := range imported {
		keep(r.unshared(p))
	}
	return dst
}

// Reset makes r the zero record, and keeps its memory for reuse.
func (r *Record) Reset() {
	*r = Record{
		Protection: r.emptied(),

		Streamed: r.Streamed[:0], Imported: r.Imported[:0], Visits: r.Visits[:0],
		firstPlays: r.firstPlays[:0], Ledger: r.Ledger, Impressions: r.Impressions.emptied(),
		numbered: numberedBy{read: r.numbered.read[:0]},
	}
	r.Ledger.Reset()
}

// Clone returns a record that shares no memory with r.
func (r *Record) Clone() *Record {
	c := *r
	c.Protection = r.clone()
	c.Streamed, c.Imported, c.Visits = slices.Clone(r.Streamed), slices.Clone(r.Imported), slices.Clone(r.Visits)
	c.firstPlays, c.Ledger = slices.Clone(r.firstPlays), r.Ledger.Clone()
	c.shared, c.Impressions = slices.Clone(r.shared), r.Impressions.clone()
	c.unread, c.numbered.read = slices.Clone(r.unread), slices.Clone(r.numbered.read)
	return &c
}
