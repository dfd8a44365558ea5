package recommend

import (
	"hash/maphash"

	"foldin/internal/player"
)

var fingerprintSeed = maphash.MakeSeed()

// Fingerprint returns a hash of all that decides a player's stored list, but for the
// trends. While it stays the same, so does the list. It holds within one process.
//
// Whatever List comes to read of the record or of the time must be added here.
func Fingerprint(e *Edition, r *player.Record, id string, now int64) uint64 {
	ranker := e.rankerOf(id)
	s := ranker.borrow()
	defer ranker.scratch.Put(s)
	s.history = e.History(r, s.history)
	var impressions [2]uint64
	if r.Impressions.Len() > 0 { // they fade over days, which a list follows by the minute
		impressions = [2]uint64{r.Impressions.Hash(), (uint64(now) + maphash.String(fingerprintSeed, id)) / 60_000}
	}
	return maphash.Comparable(fingerprintSeed, struct {
		edition     int64
		scope       scope
		suppressed  bool
		impressions [2]uint64
		history     uint64
	}{e.Number, e.scopeOf(r, Query{}, now), r.Suppressed(now), impressions, s.Fingerprint(s.history, e.IncludePlayed, r.Visits...)})
}
