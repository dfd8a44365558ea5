package player

import "foldin/internal/plays"

// Event is anything that changes a record: a *Round, a file's rows (Import), an
// operator's action, an *Impression, a Measurement, or SealLedger.
type Event interface {
	apply(r *Record, now int64) Facts
}

// Apply changes r by e, at the time now in Unix milliseconds, and says what happened.
//
// The totals, times and visits that a set of rounds and imports give do not
// depend on their order, nor on how often the record was stored in between.
func Apply(r *Record, e Event, now int64) Facts {
	if r.IsPartial() && r.needsWhole(e, now) {
		r.Complete()
	}
	return e.apply(r, now)
}

// Outcome is what became of an event.
type Outcome uint8

// The outcomes. Only Applied changes more than the ledger, which tells if it has Changed.
const (
	Unchanged      Outcome = iota // there was nothing to do
	Applied                       // it was taken in
	Duplicate                     // a round with this id has been counted
	Erased                        // it is play from before the player was erased
	HistoryTooLong                // it would give the player more than plays.MaxGamesPerPlayer games
	Ambiguous                     // it is a Restore that does not say which of several suppressions it lifts
	NeedsChunk                    // nothing was done, for lack of what the ledger says is Wanted
)

// Facts is what Apply found out. All but Outcome and Overlap are about a Round.
type Facts struct {
	Outcome Outcome

	At         int64 // the time that the round was given, in Unix milliseconds
	LastBefore int64 // the Unix seconds of the game's latest streamed round until then, or 0

	// Added and Removed are what the totals have gained and lost. A void by id removes
	// what its round added, and a round whose void came first adds nothing.
	Added, Removed plays.Total
	// Unmatched is 1 for a void whose round is unknown, and -1 when that round comes.
	Unmatched int64

	// InFile says that the round's time shows it to be in an imported file, so that it adds nothing more.
	InFile bool

	// FirstPlay says that the game counted as unplayed before this round.
	FirstPlay bool
	// Withdrawn is the measured first play that this void has left with no round, if there is one.
	Withdrawn *FirstPlay

	Overlap *Overlap // of an Import, or nil if it found none
}
