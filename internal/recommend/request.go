package recommend

import (
	"foldin/internal/fold"
	"foldin/internal/player"
	"foldin/internal/plays"
	"foldin/internal/rules"
)

// scratch is the memory that one call needs, and what the lists of that call have in common.
type scratch struct {
	*fold.Ranker
	*modelRanker

	e       *Edition
	arm     *armRanker
	record  *player.Record
	q       Query
	now     int64 // Unix milliseconds
	market  string
	scope   scope
	history plays.History // with each game under its main id
	visits  plays.Visits  // likewise; it is the record's own, or joined
	joined  plays.Visits
	current player.Record // see Fingerprint

	flags  []flags // by game
	barred []int32 // the games that have the flag isBarred

	own, alike scoring // see scoringOf
	ordered    orderedSource
	given      givenGames
	rotation   rotation
	arranger
}

type flags uint8

const (
	isBarred flags = 1 << iota // excluded, taken by an earlier row, or in a rollout that leaves the player out
	isInPool
	isPlaced
	isGiven
)

func (r *modelRanker) newScratch() *scratch {
	s := &scratch{Ranker: r.engine.Ranker(), modelRanker: r, flags: make([]flags, len(r.ids))}
	s.counts, s.tiers = make([]int32, r.groups), make([]uint64, r.groups)
	return s
}

// begin borrows the scratch for a call about a player who is not suppressed. Call its end.
func (e *Edition) begin(r *player.Record, q *Query, now int64) *scratch {
	s := e.rankerOf(q.Player).borrow()
	s.begin(e, r, q, now)
	return s
}

func (s *scratch) begin(e *Edition, r *player.Record, q *Query, now int64) {
	s.e, s.arm, s.record, s.q, s.now = e, e.rankerOf(q.Player), r, *q, now
	s.market, s.scope = e.MarketOf(r, *q), e.scopeOf(r, *q, now)
	s.readHistory(e.Aliases, r)
	s.own.scored, s.alike.scored = false, false
	for _, id := range q.Exclude {
		s.barID(id)
	}
	s.barUnreached()
	s.findPassedOver()
}

func (s *scratch) end() {
	s.unbarFrom(0)
	s.e, s.arm, s.record, s.q, s.visits = nil, nil, nil, Query{}, nil
	s.scratch.Put(s)
}

func (s *scratch) readHistory(aliases plays.Aliases, r *player.Record) {
	if s.history, s.visits = r.History(s.history), r.Visits; aliases.IsIn(s.history) {
		s.history, s.joined = aliases.Join(s.history), aliases.JoinVisits(s.joined, r.Visits)
		s.visits = s.joined
	}
}

func (s *scratch) hasPlayed(id string) bool {
	i, found := s.history.Find(id)
	return found && s.history[i].Seconds(1) > 0
}

// bar keeps a game out of the call's further lists.
func (s *scratch) bar(g int32) {
	if s.flags[g]&isBarred == 0 {
		s.flags[g] |= isBarred
		s.barred = append(s.barred, g)
	}
}

func (s *scratch) barID(id string) {
	if g, known := s.numbers[id]; known {
		s.bar(g)
	}
}

// unbarFrom undoes every bar but the first n.
func (s *scratch) unbarFrom(n int) {
	for _, g := range s.barred[n:] {
		s.flags[g] &^= isBarred
	}
	s.barred = s.barred[:n]
}

// eligibleFor returns the games that a row may have, or with nil a list.
func (s *scratch) eligibleFor(row *rules.Row) *eligibleSet {
	return s.eligibleIn(s.scope, &s.q.Filter, row)
}

// mayOfferUnnumbered decides about an id that play has first named since the edition was made.
func (s *scratch) mayOfferUnnumbered(id string) bool {
	game := s.e.Game(id)
	return s.q.Filter.Allows(&game) && s.scope.allows(&game) && s.e.reaches(id, &game, s.q.Player) && !s.excludes(id)
}

// excludes reports whether the query leaves out the game with this main id.
func (s *scratch) excludes(id string) bool {
	for _, other := range s.q.Exclude {
		if s.e.Aliases.Main(other) == id {
			return true
		}
	}
	return false
}
