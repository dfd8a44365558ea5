package player

import (
	"slices"
	"time"

	"foldin/internal/events"
	"foldin/internal/plays"
)

// Round is a round event, or a void, as it was delivered.
type Round struct {
	events.Round
	Stamp   int64 // of the Kafka record, in Unix milliseconds
	Unkeyed bool  // the record has no key, so a repeat may come in any partition

	hash uint64 // of its id; see Hash
}

// Hash works out what repeats of the round are known by. Apply does it if the
// caller has not; it is cheaper early, while the round's text is in the processor's cache.
func (e *Round) Hash() {
	if e.hash == 0 && e.ID != "" {
		e.hash = hashOf(&e.Round)
	}
}

// When returns the round's time. One that is over a day ahead comes from a wrong clock.
func (e *Round) When(now int64) int64 {
	if e.Time == 0 || e.Time > now+24*time.Hour.Milliseconds() {
		return min(e.Stamp, now)
	}
	return e.Time
}

func (e *Round) apply(r *Record, now int64) Facts {
	at := e.When(now)
	if r.ErasedAt != 0 && (min(at, e.Stamp) <= r.ErasedAt || e.Voided && r.voidsErasedPlay(e)) {
		return Facts{Outcome: Erased}
	}
	if e.OnlyMarket() {
		e.moveMarket(r, at, now)
		return Facts{Outcome: Applied, At: at}
	}
	known := r.lastGame < len(r.Streamed) && r.Streamed[r.lastGame].Game == e.Game
	if !known {
		if r.lastGame, known = r.Streamed.Find(e.Game); !known && len(r.Streamed) >= plays.MaxGamesPerPlayer {
			return Facts{Outcome: HistoryTooLong}
		}
	}
	if e.ID != "" && !r.seen.add(e) {
		return Facts{Outcome: Duplicate}
	}
	if !known {
		r.Streamed = slices.Insert(r.Streamed, r.lastGame, plays.Play{Game: e.Game})
	}
	e.moveMarket(r, at, now)
	play := &r.Streamed[r.lastGame]
	facts, playedBefore := Facts{Outcome: Applied, At: at, LastBefore: play.Last}, isPlayed(play.Total)
	if e.Voided {
		if play.Merge(plays.Play{Total: e.Neg()}); playedBefore && !isPlayed(play.Total) {
			facts.Withdrawn = r.withdrawFirstPlay(e.Game)
		}
		return facts
	}
	play.Merge(plays.Play{Total: e.Total, First: at / 1000, Last: at / 1000})
	r.Visits = r.Visits.Add(plays.Visit{Game: e.Game, At: at / 1000})
	if !playedBefore && isPlayed(play.Total) {
		i, imported := r.Imported.Find(e.Game)
		facts.FirstPlay = !imported || !isPlayed(r.Imported[i].Total)
	}
	return facts
}

func isPlayed(t plays.Total) bool { return t.Rounds > 0 || t.Standing().Seconds(1) > 0 }

// voidsErasedPlay reports whether a void is of a round from before the erasure,
// or finds no later round to take back. Counting it would name a game of the
// erased history again.
func (r *Record) voidsErasedPlay(void *Round) bool {
	round := void.Round
	round.Voided = false
	i, found := r.Streamed.Find(void.Game)
	return !found || r.Streamed[i].Rounds <= 0 || slices.Contains(r.seen.rounds, seenRound{hashOf(&round), erasedStamp})
}
