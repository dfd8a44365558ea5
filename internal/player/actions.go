package player

import (
	"cmp"

	"foldin/internal/plays"
)

// Erase removes the player's history, market and impressions. What stays is any suppression,
// hashes of recent round ids, and the time of the erasure: events up to that time
// are not counted again, and imports take only later rows. Applied again, it leaves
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

// EraseIdle is an Erase as of the time Since, of a player who has done nothing after it.
// So a round that was on its way while the player was judged idle still counts, and the
// decision takes no later play however late it is applied.
type EraseIdle struct {
	Since int64 // Unix milliseconds
}

func (e EraseIdle) apply(r *Record, now int64) Facts {
	if last, _ := r.LastActive(); last > e.Since {
		return Facts{}
	}
	return Erase{At: e.Since}.apply(r, now)
}

// LastActive returns the Unix milliseconds of the player's latest round, market or impression, or 0.
// It also says whether the record has play or a market whose time is not known.
func (r *Record) LastActive() (last int64, undated bool) {
	last, undated = max(r.MarketAt, endOf(r.Impressions.last)), r.Market != "" && r.MarketAt == 0
	for _, h := range [...]plays.History{r.Streamed, r.Imported} {
		for i := range h {
			last, undated = max(last, endOf(h[i].Last)), undated || h[i].Last == 0 && isPlayed(h[i].Total)
		}
	}
	return last, undated
}
