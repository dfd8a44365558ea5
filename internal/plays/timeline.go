package plays

import (
	"cmp"
	"math"
	"slices"
)

// Stop is a visit to a game that has a number. Stops sort by time, and then by game.
type Stop uint64

// NewStop returns the stop for a visit at Unix seconds.
func NewStop(game int32, at int64) Stop { return Stop(unix32(at))<<32 | Stop(uint32(game)) }

// Game returns the game's number.
func (s Stop) Game() int32 { return int32(s) }

// At returns the Unix seconds of the visit's latest round.
func (s Stop) At() int64 { return int64(s >> 32) }

func unix32(at int64) uint32 { return uint32(min(max(at, 0), math.MaxUint32)) }

// Timeline is all that ranking reads of one player, with games by number.
type Timeline struct {
	Games   []int32 // each once
	Seconds []float32
	First   []int64 // Unix seconds of each game's earliest round, or 0
	Stops   []Stop  // oldest first, and only to Games; empty if the play has no times
}

// Reset empties t, and keeps its room.
func (t *Timeline) Reset() { *t = Timeline{t.Games[:0], t.Seconds[:0], t.First[:0], t.Stops[:0]} }

// Add appends a game, and a stop for its last play if that has a time. Call Visit afterwards.
func (t *Timeline) Add(game int32, seconds float32, first, last int64) {
	t.Games, t.Seconds, t.First = append(t.Games, game), append(t.Seconds, seconds), append(t.First, min(cmp.Or(first, last), last))
	if last > 0 {
		t.Stops = append(t.Stops, NewStop(game, last))
	}
}

// Visit completes t with the player's visits, which are in order. The games' last
// plays stand in for the visits that a record lacks: those that have left its
// tail, and all those of a record that was imported as totals.
func (t *Timeline) Visit(visits []Stop) {
	if len(visits) >= MaxVisits { // no stand-in would be among the latest
		t.Stops = append(t.Stops[:0], visits...)
		return
	}
	t.Stops = append(slices.DeleteFunc(t.Stops, func(s Stop) bool { return slices.Contains(visits, s) }), visits...)
	slices.Sort(t.Stops)
	t.Stops = slices.Compact(t.Stops)
}

// VisitsOf returns player p's latest visits, oldest first.
func (d *Dataset) VisitsOf(p int) []Stop {
	if d.VisitStart == nil {
		return nil
	}
	return d.Visits[d.VisitStart[p]:d.VisitStart[p+1]]
}

// Ever is a time after all play.
const Ever = math.MaxInt64

// Timeline sets t to player p as they stood just before a time in Unix seconds.
// Play with no time counts as earlier than any.
func (d *Dataset) Timeline(t *Timeline, p int, before int64) {
	t.Reset()
	visits := d.VisitsOf(p)
	earlier := visitsBefore(visits, before)
	for pair := d.Start[p]; pair < d.Start[p+1]; pair++ {
		if seconds, last := d.pairBefore(p, pair, before); seconds > 0 {
			t.Add(d.Game[pair], seconds, d.firstOf(pair), last)
		}
	}
	t.Visit(earlier)
}

func (d *Dataset) firstOf(pair int) int64 {
	if d.First == nil {
		return 0
	}
	return int64(d.First[pair])
}

func visitsBefore(visits []Stop, before int64) []Stop {
	n := len(visits)
	for n > 0 && visits[n-1].At() >= before {
		n--
	}
	return visits[:n]
}

// pairBefore returns a pair's active time and last play as they stood just before a time.
//
// A record does not say how long each visit was, so the visits from that time on
// take an estimated share with them. Left in, they would tell a learner which game
// the player was about to return to.
func (d *Dataset) pairBefore(p, pair int, before int64) (seconds float32, last int64) {
	switch {
	case d.Last == nil:
		return d.Seconds[pair], 0
	case int64(d.Last[pair]) < before:
		return d.Seconds[pair], int64(d.Last[pair])
	case int64(d.First[pair]) >= before:
		return 0, 0
	}
	visits, first := d.VisitsOf(p), int64(d.First[pair])
	var earlier, later float32
	last = first
	for _, v := range visits {
		switch {
		case v.Game() != d.Game[pair]:
		case v.At() < before:
			earlier, last = earlier+1, v.At()
		default:
			later++
		}
	}
	later = max(later, 1)
	if earlier == 0 || first < visits[0].At()-VisitSeconds { // some visits are not in the tail
		earlier = max(earlier+1, d.Seconds[pair]/d.usualVisit(p)-later)
	}
	return d.Seconds[pair] * earlier / (earlier + later), last
}

// usualVisit returns the mean active time of player p's visits to the games whose
// every visit is in the tail, or infinity if there is no such game.
func (d *Dataset) usualVisit(p int) float32 {
	visits := d.VisitsOf(p)
	games, _ := d.Row(p)
	var seconds, count float32
	for _, v := range visits {
		i, _ := slices.BinarySearch(games, v.Game())
		if pair := d.Start[p] + i; int64(d.First[pair]) >= visits[0].At() {
			if count++; int64(d.Last[pair]) == v.At() {
				seconds += d.Seconds[pair]
			}
		}
	}
	if seconds == 0 {
		return float32(math.Inf(1))
	}
	return seconds / count
}

// Before returns d as it stood just before a time in Unix seconds. It keeps d's
// numbering, so a row may be empty, and a game may have no player.
func (d *Dataset) Before(at int64) *Dataset {
	if d.Last == nil {
		return d
	}
	s := &Dataset{Players: d.Players, Games: d.Games, Speeds: d.Speeds, Catalogue: d.Catalogue, Start: []int{0}, VisitStart: []int{0}}
	for p := range d.Players {
		for pair := d.Start[p]; pair < d.Start[p+1]; pair++ {
			if seconds, last := d.pairBefore(p, pair, at); seconds > 0 {
				s.Game, s.Seconds = append(s.Game, d.Game[pair]), append(s.Seconds, seconds)
				s.First, s.Last = append(s.First, d.First[pair]), append(s.Last, unix32(last))
			}
		}
		s.Visits = append(s.Visits, visitsBefore(d.VisitsOf(p), at)...)
		s.Start, s.VisitStart = append(s.Start, len(s.Game)), append(s.VisitStart, len(s.Visits))
	}
	return s
}
