package store

import (
	"fmt"
	"slices"
	"time"

	"foldin/internal/plays"
)

var errHistoryTooLong = fmt.Errorf("the player has %d games, which is the limit", plays.MaxGamesPerPlayer)

// A sitting adds one batch's events to one player's record.
type sitting struct {
	*player
	marks    marks
	now      int64
	market   string // before the batch
	listed   bool   // the lister holds the lists from before the batch
	game     int    // the index in Streamed of the last event's game
	reported bool   // that game is in visits
}

func (p *player) begin(events int) sitting {
	p.lister.before = p.History(p.lister.before)
	return sitting{player: p, marks: newMarks(p.recent, events, &p.markRoom), now: time.Now().UnixMilli(), market: p.Market}
}

// count adds one event, unless it is a repeat or from before an erasure.
func (s *sitting) count(e *Arrival) error {
	when := e.Time
	if when == 0 || when > s.now+24*time.Hour.Milliseconds() { // a wrong clock must not pin the market
		when = min(e.Stamp, s.now)
	}
	if s.ErasedAt != 0 && (min(when, e.Stamp) <= s.ErasedAt || e.Voided && s.voidsErasedPlay(e)) {
		s.counts.Erased++
		return nil
	}
	known := s.game < len(s.Streamed) && s.Streamed[s.game].Game == e.Game
	if !known {
		s.reported = false
		if s.game, known = s.Streamed.Find(e.Game); !known && len(s.Streamed) >= plays.MaxGamesPerPlayer {
			return errHistoryTooLong
		}
	}
	if !s.marks.firstSight(e) {
		s.counts.Duplicates++
		return nil
	}
	s.counts.Events++
	if !known {
		s.Streamed = slices.Insert(s.Streamed, s.game, plays.Play{Game: e.Game})
	}
	if e.Market != "" && when >= s.MarketAt {
		s.Market, s.MarketAt = e.Market, when
	}
	play := &s.Streamed[s.game]
	if e.Voided {
		play.Total = play.Add(e.Neg())
	} else {
		s.observe(e.Game, play, when)
		play.Total, play.Last = play.Add(e.Total), max(play.Last, when/1000)
	}
	if s.onTrial(when) {
		s.Trial.add(e, when, s.lister.edition.Speed)
	}
	return nil
}

// voidsErasedPlay reports whether a void is of a round from before the erasure,
// or finds no later round to take back.
func (s *sitting) voidsErasedPlay(e *Arrival) bool {
	round := e.Round
	round.Voided = false
	i, found := s.Streamed.Find(e.Game)
	return !found || s.Streamed[i].Rounds <= 0 || slices.Contains(s.marks.recent, roundMark{markOf(&round), erasedStamp})
}

// observe takes the measures of a round that is about to be added to play.
func (s *sitting) observe(game string, play *plays.Play, when int64) {
	if before, after := hourOf(play.Last), hourOf(when/1000); !s.reported || after > before {
		s.reported = true
		untrained := s.lister.edition.launching(game)
		if recent := hourOf(s.now/1000)-after < trendingHours; untrained || recent && after > before {
			s.visits = append(s.visits, visit{s.id, game, before, max(before, after), untrained})
		}
	}
	if play.Last != 0 || s.Suppressed(s.now) {
		return
	}
	if _, imported := s.Imported.Find(game); imported {
		return
	}
	if !s.listed {
		s.listed = true
		s.lister.recall(s.id, s.market)
	}
	own, popular := s.lister.held(game)
	s.counts.FirstPlays++
	s.counts.Hits += own
	s.counts.PopularHits += popular
	if s.onTrial(when) {
		s.Trial.FirstPlays++
		s.Trial.Hits += own
	}
}

// onTrial reports whether play at that time belongs to the running experiment,
// and if so makes sure that s.Trial is about that experiment.
func (s *sitting) onTrial(when int64) bool {
	x := s.lister.edition.Experiment
	if !x.Running() || when < x.Started || s.Suppressed(s.now) {
		return false
	}
	if s.Trial.Experiment != x.Started {
		s.Trial = Trial{Experiment: x.Started}
	}
	return true
}
