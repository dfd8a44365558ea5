// Package recommend turns an edition, a player's record and a query into a list
// or a lobby. Every list, whether it is stored, asked for or replayed, comes from
// List. The package does no I/O and reads no clock.
//
// A list is made in three steps. The conditions (scope.go) and filters say which games
// are eligible. A source (source.go), which is usually package fold, puts those in order.
// The stages (arrange.go) then move some of them, as the operator's rules and the
// player's impressions say.
package recommend

import (
	"cmp"
	"slices"

	"foldin/internal/fold"
	"foldin/internal/player"
	"foldin/internal/rules"
)

// What a list is made from.
const (
	Personal   = "personal"
	Popular    = "popular"
	Alike      = "similar" // one game alone, for no player
	Suppressed = "suppressed"
)

// Limits on a query.
const (
	MaxListSize = 500  // the longest list that may be stored or asked for
	MaxOffset   = 5000 // the most games that may come before it
)

// Nobody is the player of a default list or of a posted history.
const Nobody = ""

// Query says whose list is wanted, and narrows it.
type Query struct {
	Player  string // decides the arm of an experiment
	Size    int    // 0 is the edition's, or all of Games
	Offset  int    // how many games to skip
	Market  string // "" is the player's own
	Filter  rules.Filter
	Exclude []string
	Games   []string // if there are any, only these are ordered, played ones too; List alone reads it
	Popular bool     // rank by popularity alone; the history then only leaves out played games

	IncludePlayed bool // allow played games, even if the edition does not
	LatestFirst   bool // order the player's own games by their last round alone
}

// Listing is a list of games, best first. It shares no memory with any other.
type Listing struct {
	Scores []float32
	Source string

	games       []int32  // as the ranker's gameTable numbers them
	names       []string // their ids, if some were given by another than the table's
	moves       []move
	pinnedLater []*pin
	basis       fold.Basis
	ranker      *armRanker
}

// List returns the list that a player's record deserves at the time now, in Unix
// milliseconds. It is as long as was asked for, unless fewer games are eligible.
func List(e *Edition, r *player.Record, q Query, now int64) Listing {
	if r.Suppressed(now) {
		return e.suppressed(q.Player)
	}
	s := e.begin(r, &q, now)
	defer s.end()
	list, _ := s.list()
	return list
}

func (e *Edition) suppressed(player string) Listing {
	return Listing{Scores: []float32{}, Source: Suppressed, ranker: e.rankerOf(player)}
}

func (s *scratch) list() (Listing, *scoring) {
	q, eligible := &s.q, s.eligibleFor(nil)
	at := spot{row: rules.List, source: rules.Recommended, among: eligible}
	size := q.Offset + cmp.Or(max(q.Size, 0), len(q.Games), s.e.ListSize, fold.DefaultSize)
	if len(q.Games) > 0 {
		from := s.scoringOf(true, byTaste, s.takeGiven(eligible))
		list := s.listing(from, at, size)
		s.completeGiven(&list, size)
		return list.from(q.Offset), from
	}
	at.tries = true
	from := s.scoringOf(s.e.IncludePlayed || q.IncludePlayed, byTaste, eligible.inModel)
	return s.listing(from, at, size).from(q.Offset), from
}

// Similar returns the games most like game that the player may be offered. It
// reports false if the player's model lacks the game.
func Similar(e *Edition, r *player.Record, game string, q Query, now int64) (Listing, bool) {
	if r.Suppressed(now) {
		return e.suppressed(q.Player), true
	}
	s := e.begin(r, &q, now)
	defer s.end()
	g, known := s.numbers[game]
	if !known || g >= s.inModel {
		return Listing{Scores: []float32{}, ranker: s.arm}, false
	}
	at := spot{row: rules.List, source: rules.BecauseYouPlayed, among: s.eligibleFor(nil)}
	list := s.listing(s.scoringOf(false, g, at.among.inModel), at, q.Offset+cmp.Or(max(q.Size, 0), e.ListSize, fold.DefaultSize))
	if list.Source == Personal && q.Player == Nobody {
		list.Source = Alike
	}
	return list.from(q.Offset), true
}

func (s *scratch) listing(from *scoring, at spot, size int) Listing {
	games, scores, moves := s.arrange(from, at, size)
	return Listing{
		Scores: append([]float32{}, scores...), Source: from.name(), games: slices.Clone(games), moves: slices.Clone(moves),
		pinnedLater: append([]*pin(nil), s.pinnedLater...), basis: from.last.Basis, ranker: s.arm,
	}
}

// name says what the scores are made from.
func (c *scoring) name() string {
	if c.last.Personal {
		return Personal
	}
	return Popular
}

// from returns the list without its first games.
func (l Listing) from(offset int) Listing {
	if offset = min(offset, len(l.games)); offset <= 0 {
		return l
	}
	l.games, l.Scores, l.names = l.games[offset:], l.Scores[offset:], l.names[min(offset, len(l.names)):]
	l.moves = slices.DeleteFunc(l.moves, func(m move) bool { return m.place < offset })
	for i := range l.moves {
		l.moves[i].place -= offset
	}
	return l
}

// Games returns the games' ids, best first.
func (l Listing) Games() []string {
	if len(l.names) > 0 {
		return slices.Clone(l.names)
	}
	return l.ranker.idsOf(l.games)
}

func (t *gameTable) idsOf(games []int32) []string {
	ids := make([]string, len(games))
	for i, g := range games {
		ids[i] = t.ids[g]
	}
	return ids
}

// Place returns where the list has a game, by any of its names, counting from 0, or -1.
func (l Listing) Place(game string) int {
	if g, known := l.ranker.numbers[game]; known && slices.Contains(l.games, g) {
		return slices.Index(l.games, g)
	}
	return slices.Index(l.names, game)
}

// Rules names, each once, the operator's rules that have moved a game of the list, or pinned one past its end.
func (l Listing) Rules() (names []string) {
	for _, m := range l.moves {
		if m.by.rule != "" && !slices.Contains(names, m.by.rule) {
			names = append(names, m.by.rule)
		}
	}
	for _, p := range l.pinnedLater {
		names = append(names, p.rule)
	}
	return names
}

// Model names the model that ranked the list.
func (l Listing) Model() string { return l.ranker.Label }

// Arm names the player's arm in the running experiment, if there is one.
func (l Listing) Arm() string { return l.ranker.Arm }
