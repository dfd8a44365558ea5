package player

import (
	"slices"

	"foldin/internal/plays"
)

// Most rounds are one more of the visit that the player is in, and need none of their other
// games. So a stored record repeats that game's play in a section of its own, which overrides
// the histories. A record that was decoded only that far is partial: its histories have that
// one game, its visits that one visit, and the rest waits as bytes, to be written back as it is.
//
// Apply completes a partial record for any event that needs more. Call Complete before reading
// its histories or visits in any other way.

// IsPartial reports whether r has only the play of the current visit.
func (r *Record) IsPartial() bool { return r.unread != nil }

// Complete decodes what DecodeCurrent has left, if anything.
func (r *Record) Complete() {
	if err := r.complete(); err != nil {
		panic("player: DecodeCurrent was given a record that Append did not write: " + err.Error())
	}
}

func (r *Record) complete() error {
	if !r.IsPartial() {
		return nil
	}
	current, in := r.Streamed[0], reader{data: r.unread}
	r.Streamed, r.Imported, r.Visits, r.unread = r.Streamed[:0], r.Imported[:0], r.Visits[:0], nil
	if err := r.readSections(&in, currentSection+1); err != nil {
		return err
	}
	i, found := r.Streamed.Find(current.Game)
	if !found || len(r.Visits) == 0 || r.latestVisit().Game != current.Game {
		return errNoRecord
	}
	r.Streamed[i], r.latestVisit().At = current, current.Last
	return nil
}

func (r *Record) latestVisit() *plays.Visit { return &r.Visits[len(r.Visits)-1] }

// isInVisit reports whether the latest visit is of streamed rounds, and later than all other play.
// Further rounds of it then change nothing but its game's play and its own time.
func (r *Record) isInVisit() bool {
	if r.IsPartial() || len(r.Streamed) == 0 || len(r.Visits) == 0 {
		return r.IsPartial()
	}
	visit, stands := r.latestVisit(), false
	if n := len(r.Visits); n > 1 && r.Visits[n-2].At >= visit.At {
		return false
	}
	for i := range r.Streamed {
		if p := &r.Streamed[i]; p.Last >= visit.At {
			if stands = p.Last == visit.At && p.Game == visit.Game && p.Rounds > 0; !stands {
				return false
			}
		}
	}
	for i := range r.Imported {
		stands = stands && r.Imported[i].Last < visit.At
	}
	return stands
}

// Current returns r as DecodeCurrent would give it, to be read and not changed. It reports false
// if the player is in no visit.
func (r *Record) Current() (Record, bool) {
	if !r.isInVisit() {
		return Record{}, false
	}
	c, game := *r, r.latestVisit().Game
	c.Streamed, c.Imported, c.Visits = only(r.Streamed, game), only(r.Imported, game), r.Visits[len(r.Visits)-1:]
	return c, true
}

func only(h plays.History, game string) plays.History {
	if i, found := h.Find(game); found {
		return h[i : i+1]
	}
	return nil
}

// appendCurrent writes the game's streamed play and then any imported play, as one history.
func (r *Record) appendCurrent(dst []byte) []byte {
	game, both := r.latestVisit().Game, make(plays.History, 0, 2)
	if both = append(append(both, only(r.Streamed, game)...), only(r.Imported, game)...); len(both) > 1 {
		both[1].Game = ""
	}
	return appendHistory(dst, both, new(gameNumbers))
}

func (r *Record) readCurrent(in *reader) {
	both := in.history(r.Streamed, new(gameNumbers))
	if in.broken = in.broken || len(both) == 0; in.broken {
		return
	}
	current := both[0]
	if len(both) > 1 {
		r.Imported = append(r.Imported, both[1])
		r.Imported[0].Game = current.Game
	}
	r.Streamed, r.Visits = both[:1], append(r.Visits, plays.Visit{Game: current.Game, At: current.Last})
	r.unread = slices.Clip(in.bytes(len(in.data) - in.at))
}

// needsWhole reports whether an event may read or change what a partial record lacks.
func (r *Record) needsWhole(e Event, now int64) bool {
	switch e := e.(type) {
	case *Round:
		visit := r.latestVisit()
		return e.Voided || e.Game != visit.Game || e.When(now)/1000/plays.VisitSeconds != visit.At/plays.VisitSeconds
	case *Measurement:
		return e.FirstPlay != nil || e.Experiment != r.Experiment.Started
	case SealLedger:
		return false
	}
	return true
}
