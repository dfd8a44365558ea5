package player

import (
	"foldin/internal/ledger"
	"foldin/internal/plays"
)

// Play can reach a record twice: in a file and in the topic, or in two files. The
// ledger shows that by id, as far back as it goes. Beyond it, times can show it: a
// source that has a game's rounds from one time to another has all those between.
//
// A second file leaves out what an earlier one has. A file and the topic each keep all
// that they have, so that either can be replaced or counted again, and the record
// notes what they share. History takes that off the imported part. A file's round that
// the stream has voided is noted in the same way.

// fileCover says how far the imported files go.
type fileCover struct {
	until    int64 // Unix milliseconds of the latest row of any; 0 if that is not known
	unlisted int64 // of the latest that was given no entry in the ledger; 1 if that has no time
	totals   bool  // one had lifetime totals, whose timestamp is only their last play
}

// noteUnlisted says that a file's play of the given Unix second, or 0, has no entry in the ledger.
func (c *fileCover) noteUnlisted(second int64) { c.unlisted = max(c.unlisted, endOf(second), 1) }

// importedSpan returns a game's imported play, with a First of 0 if it may go back any time.
func (r *Record) importedSpan(game string) *plays.Play {
	i, found := r.Imported.Find(game)
	if !found {
		return nil
	}
	span := r.Imported[i]
	if r.cover.totals && span.Rounds != 1 {
		span.First = 0
	}
	return &span
}

// inFiles reports whether the time of a round shows that a file has it too, with no
// entry in the ledger.
func (r *Record) inFiles(game string, round *ledger.Entry) bool {
	// If the ledger goes back that far, it would have had the round's id from the file.
	unlisted := r.cover.unlisted
	if !round.IsImported() {
		unlisted = max(unlisted, r.Ledger.Unlisted())
	}
	if round.At > r.cover.until || round.At <= 0 || round.Hash != 0 && round.At > unlisted {
		return false
	}
	span, at := r.importedSpan(game), round.At/1000
	switch {
	case span == nil || span.Last == 0 || at < span.First:
		return false
	case round.IsVoid():
		return true // a void's time is no part of the span
	case round.Claimed == 0:
		return at < span.Last // its Kafka record is later than the round, by an unknown time
	}
	return at <= span.Last
}

func (r *Record) share(game string, t plays.Total) {
	if t != (plays.Total{}) {
		r.shared = r.shared.Add(plays.Play{Game: game, Total: t})
	}
}

// unshared returns imported play less what the stream has too, and never less than
// nothing. The two may differ in whether they give rounds or time.
func (r *Record) unshared(p plays.Play) plays.Play {
	i, found := r.shared.Find(p.Game)
	if !found {
		return p
	}
	shared := r.shared[i].Total
	if shared.Untimed > 0 && p.Untimed == 0 {
		each := float64(plays.DefaultSpeed * 1000)
		if p.Rounds > 0 {
			each = float64(p.Millis) / float64(p.Rounds)
		}
		shared.Millis += int64(each * float64(shared.Untimed))
	}
	less := func(a, b int64) int64 { return max(a-b, min(a, 0)) }
	p.Total = plays.Total{Rounds: less(p.Rounds, shared.Rounds), Untimed: less(p.Untimed, shared.Untimed), Millis: less(p.Millis, shared.Millis)}
	if p.Rounds >= 0 {
		p.Untimed = min(p.Untimed, p.Rounds)
	}
	return p
}

// exceeds reports whether a is more play than b, by a measure that both have. A file
// may have rounded its times.
func exceeds(a, b plays.Total) bool {
	if a.Millis > 0 && b.Millis > 0 && a.Untimed == 0 && b.Untimed == 0 {
		return a.Millis > b.Millis+b.Millis/100+1000
	}
	return a.Rounds > b.Rounds && b.Rounds > 0
}

// A side is the play of one game that the record has from one source, set against a file's.
type side struct {
	*plays.Play       // nil if there is none
	voidsUntil  int64 // the Unix milliseconds up to which it has the voids
	unlisted    int64 // the ledger has all its rounds after these Unix milliseconds, or all if 0
	known       bool  // the source and the file are known to have the same rounds

	inside  plays.Total // of the file's rows with no id that lie in its span
	covered bool        // some row does
	unsure  bool        // some row cannot be set against it

	hasClock bool // some row has a time of day
	atEdge   bool // some row is at the very second of its first or last round
}

// see notes what decided needs to know of the times of rows.
func (s *side) see(rows []ledger.Entry) {
	const day = 24 * 3600_000
	for i := 0; s.Play != nil && i < len(rows); i++ {
		at := rows[i].At
		s.hasClock, s.atEdge = s.hasClock || at%day != 0, s.atEdge || at/1000 == s.First || at/1000 == s.Last
	}
}

// covers reports whether the source should have a row of the given Unix milliseconds.
// If the row has an id, the ledger lacks it.
func (s *side) covers(at int64, hasID, void bool) bool {
	switch {
	case s.Play == nil || hasID && (s.unlisted == 0 || at > s.unlisted && s.Last != 0):
		return false
	case at == 0 || s.Last == 0:
		s.unsure = true
		return false
	}
	covers := at/1000 >= s.First && (at/1000 <= s.Last || void && at <= s.voidsUntil)
	s.covered = s.covered || covers
	return covers
}

// decided reports whether it is clear which of the rows the source has. Rows in its span
// might be other play, such as fills a gap. They are its own if one of them is at the very
// second of its first or last round, and they come to no more than it has.
func (s *side) decided() bool {
	if s.unsure || !s.covered {
		return !s.unsure
	}
	if exceeds(s.inside, s.Total) {
		return false
	}
	if !s.hasClock {
		return s.known || !exceeds(s.Total, s.inside) // a date alone is no such coincidence
	}
	return s.known || s.atEdge
}

// apart reports whether a sum of play from one Unix second to another has none of the source's.
func (s *side) apart(from, to int64) bool {
	return s.Play == nil || to != 0 && s.Last != 0 && (to < s.First || from > s.Last)
}
