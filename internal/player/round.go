package player

import (
	"cmp"
	"slices"

	"foldin/internal/events"
	"foldin/internal/ledger"
	"foldin/internal/plays"
)

// Round is a round event, or a void, as it was delivered. Its times are Unix milliseconds.
type Round struct {
	events.Round
	Stamp  int64 // of the Kafka record
	ReadTo int64 // the stream's time when it was read, if known; see ledger.Horizon
}

// retryMargin is how many milliseconds after its first attempt a retry with
// no timestamp may reach the log, and still be found behind any number of rounds.
const retryMargin = 10_000

// When returns the round's time: its timestamp or, if that cannot be believed, its Kafka record's.
func (e *Round) When(now int64) int64 {
	if e.Time == 0 || events.InFuture(e.Time, now) {
		return min(e.Stamp, now)
	}
	return e.Time
}

// HasWrongTime reports whether the round's timestamp cannot be read, or lies in the future.
func (e *Round) HasWrongTime(now int64) bool { return e.BadTime || events.InFuture(e.Time, now) }

func (e *Round) apply(r *Record, now int64) Facts {
	at := e.When(now)
	if r.ErasedAt != 0 && min(at, e.Stamp) <= r.ErasedAt {
		return e.dropErased(r, at, now)
	}
	if r.ErasedAt != 0 && e.Voided && e.ID == "" && !r.hasStreamed(e.Game) {
		return Facts{Outcome: Erased} // such a void would name a game of the erased history again
	}
	if e.OnlyMarket() {
		e.moveMarket(r, cmp.Or(e.Time, at), now)
		return Facts{Outcome: Applied, At: at}
	}
	if len(r.Streamed) >= plays.MaxGamesPerPlayer {
		if _, known := r.Streamed.Find(e.Game); !known {
			return Facts{Outcome: HistoryTooLong}
		}
	}
	entry := ledger.Entry{Total: e.Total, At: at, Claimed: e.Time}
	effect := e.enter(r, &entry, now)
	switch {
	case effect.Verdict == ledger.NeedsChunk:
		return Facts{Outcome: NeedsChunk}
	case effect.Verdict == ledger.OfErased && e.Voided:
		return Facts{Outcome: Erased}
	case effect.Verdict != ledger.Entered:
		return Facts{Outcome: Duplicate}
	}
	e.moveMarket(r, cmp.Or(e.Time, at), now)
	facts := Facts{Outcome: Applied, At: at, Unmatched: effect.Unmatched}
	if e.ID == "" && e.Voided {
		effect.Removed = []ledger.Entry{entry}
	} else if e.ID == "" {
		effect.Added = &entry
	}
	if !e.Voided {
		facts.LastBefore = r.noteVisit(e.Game, at)
	}
	r.settle(e.Game, &effect, at, &facts)
	return facts
}

// dropErased leaves out a round from before the player's erasure. After a loss of Redis
// or a rebuild, the erasure comes before its rounds and finds none of their ids. So this
// keeps the id of a round whose repeat would not be known by its timestamp.
func (e *Round) dropErased(r *Record, at, now int64) Facts {
	if e.ID != "" && !e.Voided && (e.Time == 0 || e.Time > r.ErasedAt) && !r.Ledger.EnterErased(ledger.HashOf(e.Game, e.ID), at, e.delivery(now)) {
		return Facts{Outcome: NeedsChunk}
	}
	return Facts{Outcome: Erased}
}

// settle changes a game's totals as the ledger says, for a round or void of the given time.
func (r *Record) settle(game string, effect *ledger.Effect, at int64, facts *Facts) {
	for i := range effect.Removed {
		removed := &effect.Removed[i]
		r.Complete() // a round that is settled again takes back the earlier one, as a void does
		if r.takeBack(game, removed, facts); at <= r.cover.until && r.inFiles(game, removed) {
			r.share(game, removed.Neg()) // the file has this void too
		}
	}
	if added := effect.Added; added != nil {
		if facts.InFile = r.inFiles(game, added); facts.InFile {
			r.share(game, added.Total)
		}
		r.count(game, added, facts)
	}
}

// enter gives the ledger the round's entry, if the round has an id.
func (e *Round) enter(r *Record, entry *ledger.Entry, now int64) ledger.Effect {
	if e.Voided {
		entry.Flags = ledger.Void
	}
	if e.ID == "" {
		r.Ledger.NoteUnlisted(entry.At)
		return ledger.Effect{}
	}
	entry.Hash = ledger.HashOf(e.Game, e.ID)
	return r.Ledger.Enter(entry, e.delivery(now))
}

func (e *Round) delivery(now int64) ledger.Delivery {
	// A producer may set a Kafka record's time, and an old one must not age a round that has just come.
	return ledger.Delivery{Arrived: min(max(e.Stamp, e.ReadTo), now), Since: e.Stamp - retryMargin, Garbled: e.BadTime}
}

func (r *Record) hasStreamed(game string) bool {
	i, found := r.Streamed.Find(game)
	return found && r.Streamed[i].Rounds > 0
}

// streamed returns the streamed play of a game, which it adds if there is none.
func (r *Record) streamed(game string) *plays.Play {
	if r.lastGame >= len(r.Streamed) || r.Streamed[r.lastGame].Game != game {
		var known bool
		if r.lastGame, known = r.Streamed.Find(game); !known {
			r.Streamed = slices.Insert(r.Streamed, r.lastGame, plays.Play{Game: game})
		}
	}
	return &r.Streamed[r.lastGame]
}

// noteVisit says that a game was played at a time, and returns its last play until
// then. A round that is voided leaves its time too, so that order cannot matter.
func (r *Record) noteVisit(game string, at int64) (lastBefore int64) {
	play := r.streamed(game)
	lastBefore = play.Last
	play.Merge(plays.Play{First: at / 1000, Last: at / 1000})
	r.Visits = r.Visits.Add(plays.Visit{Game: game, At: at / 1000})
	return lastBefore
}

// count adds a round to the totals. Imported holds what the files say, whatever the
// stream makes of it, so a change to a file's round goes into the shared play.
func (r *Record) count(game string, round *ledger.Entry, facts *Facts) {
	if facts.Added = round.Total; round.IsImported() {
		r.share(game, round.Neg())
		return
	}
	play := r.streamed(game)
	playedBefore := isPlayed(play.Total)
	if play.Total = play.Add(round.Total); !playedBefore && isPlayed(play.Total) {
		i, imported := r.Imported.Find(game)
		facts.FirstPlay = !imported || !facts.InFile && !isPlayed(r.unshared(r.Imported[i]).Total)
	}
}

// takeBack undoes count.
func (r *Record) takeBack(game string, round *ledger.Entry, facts *Facts) {
	if facts.Removed = facts.Removed.Add(round.Total); round.IsImported() {
		r.share(game, round.Total)
		return
	}
	play := r.streamed(game)
	playedBefore := isPlayed(play.Total)
	if play.Total = play.Add(round.Neg()); playedBefore && !isPlayed(play.Total) {
		facts.Withdrawn = r.withdrawFirstPlay(game)
	}
}

func isPlayed(t plays.Total) bool { return t.Rounds > 0 || t.Standing().Seconds(1) > 0 }

// SealLedger readies the ledger for storing, after rounds have been applied. With
// Sweep, it drops all that is too old, as befits a player who has left.
type SealLedger struct {
	ledger.Horizon
	Sweep bool
}

func (e SealLedger) apply(r *Record, _ int64) Facts {
	if e.Sweep {
		r.Ledger.Sweep(e.Horizon)
	} else {
		r.Ledger.Seal(e.Horizon)
	}
	if r.Ledger.Changed() {
		return Facts{Outcome: Applied}
	}
	return Facts{}
}
