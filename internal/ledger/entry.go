package ledger

import (
	"iter"

	"github.com/cespare/xxhash/v2"

	"foldin/internal/plays"
)

// Entry is one round, or one void, that came with an id. Its times are Unix milliseconds.
type Entry struct {
	Hash        uint64 // see HashOf
	plays.Total        // as it was sent
	At          int64  // the time that it was given
	Claimed     int64  // its own timestamp, right or wrong, or 0 if it has none
	Flags       Flags
}

// Flags say what kind of entry it is. They are a stored format.
type Flags uint8

// The caller sets Void and Imported, and the ledger the rest.
const (
	Void     Flags = 1 << iota
	Imported       // it came from a file, and not from the stream

	counted  // a round whose amounts are in the totals
	again    // a round whose id had come before with another time
	waiting  // a void that has met no round from before it
	erased   // only its hash is left
	hashOnly // it is from the first release, which kept no amounts; a void's hash is inverted
)

func (e *Entry) is(f Flags) bool { return e.Flags&f != 0 }

// IsVoid reports whether e takes a round back.
func (e *Entry) IsVoid() bool { return e.is(Void) }

// IsImported reports whether e came from a file.
func (e *Entry) IsImported() bool { return e.is(Imported) }

// isRound reports whether e is one of the player's "last rounds".
func (e *Entry) isRound() bool { return !e.is(Void | again) }

const (
	hashBits = 48
	hashMask = 1<<hashBits - 1
)

// HashOf returns what a round and its voids are known by. The ledger thus names no
// game. It is a stored format.
func HashOf(game, id string) uint64 {
	return (xxhash.Sum64String(game)*0x9e3779b97f4a7c15 + xxhash.Sum64String(id)) >> (64 - hashBits)
}

// repeats reports whether e tells nothing that an earlier entry of its id has not.
// With no timestamp, a second settlement cannot be told from a repeat. Files
// often drop the fractions of a second that the stream has.
func (e *Entry) repeats(earlier *Entry) bool {
	switch {
	case e.IsVoid() != earlier.IsVoid():
		return false
	case e.Claimed == 0 || e.Claimed == earlier.Claimed:
		return true
	}
	truncated := func(file, other *Entry) bool { return file.IsImported() && file.Claimed == other.Claimed/1000*1000 }
	return truncated(e, earlier) || truncated(earlier, e)
}

// standing returns the round that counts among the entries of one id, or nil.
//
// With no void, that is the round that counted first. A void cancels every round
// but one that is dated after both it and an earlier round: that is the round settled
// again. So a void that overtakes its round, or whose clock is slow, still cancels it.
func standing(entries []*Entry) *Entry {
	first, void := firstRoundAndLastVoid(entries)
	var best *Entry
	for _, e := range entries {
		if e.IsVoid() || void != nil && (e.Claimed == 0 || e.At <= void.At || e.At <= first.At) {
			continue
		}
		if best == nil || e.is(counted) || !best.is(counted) && e.At < best.At {
			best = e
		}
	}
	return best
}

// mark flags, among the entries of one id, the round that stands and the voids that wait.
func mark(entries []*Entry, stands *Entry) {
	first, _ := firstRoundAndLastVoid(entries)
	for _, e := range entries {
		if e.Flags &^= counted | waiting; e == stands {
			e.Flags |= counted
		} else if e.IsVoid() && (first == nil || first.At > e.At) {
			e.Flags |= waiting
		}
	}
}

func firstRoundAndLastVoid(entries []*Entry) (round, void *Entry) {
	for _, e := range entries {
		if e.IsVoid() && (void == nil || e.At > void.At) {
			void = e
		} else if !e.IsVoid() && (round == nil || e.At < round.At) {
			round = e
		}
	}
	return round, void
}

// Standing returns the round that counts among all the rows of one id, or nil. It is
// the one that a ledger would be left with, had it been given them.
func Standing(rows []Entry) *Entry {
	entries := make([]*Entry, 0, 8)
	for i := range rows {
		entries = append(entries, &rows[i])
	}
	return standing(entries)
}

// Rows is a file's rows of one player and game, which may be more than fit in memory.
type Rows struct {
	Count  int
	HasIDs bool

	// ByID yields the rows of each id together, in order of time, and each row with
	// the hash 0 alone. They are valid until the next.
	ByID iter.Seq[[]Entry]
}

// ByID yields the rows of each id together, and each row with the hash 0 alone. The rows
// must be in order of hash.
func ByID(rows []Entry) iter.Seq[[]Entry] {
	return func(yield func([]Entry) bool) {
		for from, to := 0, 0; from < len(rows); from = to {
			for to++; to < len(rows) && rows[to].Hash == rows[from].Hash && rows[to].Hash != 0; {
				to++
			}
			if !yield(rows[from:to]) {
				return
			}
		}
	}
}
