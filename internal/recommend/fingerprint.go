package recommend

import (
	"hash/maphash"
	"slices"

	"foldin/internal/player"
)

var fingerprintSeed = maphash.MakeSeed()

// Fingerprint returns a hash of all that decides a player's stored list, but for the
// trends. While it stays the same, so does the list. It holds within one process.
//
// Whatever List comes to read of the record or of the time must be added here.
func Fingerprint(e *Edition, r *player.Record, id string, now int64) uint64 {
	s := e.begin(r, &Query{Player: id}, now)
	defer s.end()
	var impressions [3]uint64
	if r.Impressions.Len() > 0 { // a round can only take a game out of those that sink
		impressions = [...]uint64{r.Impressions.Hash(), uint64(s.rotationTime()), uint64(len(s.rotation.games))}
	}
	datesPassed, _ := slices.BinarySearch(e.ruleDates, now/1000+1)
	return maphash.Comparable(fingerprintSeed, struct {
		edition     int64
		scope       scope
		market      string
		datesPassed int
		suppressed  bool
		impressions [3]uint64
		history     uint64
	}{e.Number, s.scope, s.market, datesPassed, r.Suppressed(now), impressions, s.Fingerprint(s.history, e.IncludePlayed, s.visits...)})
}
