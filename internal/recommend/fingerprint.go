package recommend

import (
	"hash/maphash"
	"slices"

	"foldin/internal/player"
	"foldin/internal/plays"
)

var fingerprintSeed = maphash.MakeSeed()

// Fingerprint returns a hash of all that further rounds of the player's current visit, or the
// passing of time, can change of their stored list, but for the trends. While the record stays
// partial and the fingerprint the same, so does the list. It holds within one process.
//
// It is 0 if the player is in no visit, or if the visit's game has play under another name.
// Whatever List comes to read of the time, or of a partial record, must be added here.
func Fingerprint(e *Edition, r *player.Record, id string, now int64) uint64 {
	current, inVisit := r.Current()
	if !inVisit || hasOtherName(e.Aliases, r, current.Visits[0].Game) {
		return 0
	}
	s := e.rankerOf(id).borrow()
	s.current = current
	s.begin(e, &s.current, &Query{Player: id}, now)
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

func hasOtherName(aliases plays.Aliases, r *player.Record, game string) bool {
	if len(aliases) == 0 {
		return false
	}
	main := aliases.Main(game)
	isOther := func(p plays.Play) bool { return p.Game != game && aliases.Main(p.Game) == main }
	return slices.ContainsFunc(r.Streamed, isOther) || slices.ContainsFunc(r.Imported, isOther)
}
