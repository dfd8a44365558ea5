package fold

import (
	"encoding/binary"
	"hash/maphash"
	"math"
	"slices"

	"foldin/internal/plays"
)

// Most rounds are one more of the game that the player is in, and say nothing new. So
// ranking in time sees amounts and times in steps, and such a round leaves the list as it is.
const (
	amountBits  = 2  // of a float's mantissa, which makes four steps for each doubling
	stepSeconds = 60 // of the latest visit's time
)

// coarsen sets dst to t as ranking in time sees it. Each game's active time moves to the
// middle of its step. The latest visit's time moves back by less than a step, but stays the latest.
// Its steps are counted from the game's first round, so that players' steps do not coincide.
func coarsen(dst, t *plays.Timeline) {
	const dropped = 1<<(23-amountBits) - 1
	dst.Games, dst.First = t.Games, t.First
	dst.Seconds, dst.Stops = append(dst.Seconds[:0], t.Seconds...), append(dst.Stops[:0], t.Stops...)
	for i, seconds := range dst.Seconds {
		dst.Seconds[i] = math.Float32frombits(math.Float32bits(seconds)&^dropped | (dropped+1)/2)
	}
	last, earliest := &dst.Stops[len(t.Stops)-1], int64(1)
	if n := len(t.Stops); n > 1 {
		earliest = t.Stops[n-2].At() + 1
	}
	if first := t.First[slices.Index(t.Games, last.Game())]; last.At() >= max(earliest, first) {
		*last = plays.NewStop(last.Game(), max(last.At()-(last.At()-first)%stepSeconds, earliest))
	}
}

var fingerprintSeed = maphash.MakeSeed()

// Fingerprint returns a hash of all that Rank reads of a history and its visits. Two
// with one fingerprint get the same list for the same query. It holds within one process.
func (r *Ranker) Fingerprint(h plays.History, includePlayed bool, visits ...plays.Visit) uint64 {
	t := r.timelineOf(h, visits, includePlayed)
	if r.ranksInTime(t) {
		coarsen(&r.inTime.coarse, t)
		t = &r.inTime.coarse
	}
	text := r.hashed[:0]
	for i, g := range t.Games {
		text = binary.LittleEndian.AppendUint64(text, uint64(g)<<32|uint64(math.Float32bits(t.Seconds[i])))
		text = binary.LittleEndian.AppendUint32(text, uint32(t.First[i]))
	}
	for _, stop := range t.Stops {
		text = binary.LittleEndian.AppendUint64(text, uint64(stop))
	}
	r.hashed = binary.LittleEndian.AppendUint32(text, uint32(len(t.Games)))
	return maphash.Bytes(fingerprintSeed, r.hashed)
}
