// Package recommend turns an edition, a player's record and a query into a list
// or a lobby. Every list, whether it is stored, asked for or replayed, comes from
// List. The package does no I/O and reads no clock.
//
// A list is made in four stages. The rules (rules.go) say which games are
// eligible. Package fold then picks candidates among those, works out their terms,
// and adds the terms up to scores.
package recommend

import (
	"cmp"
	"iter"
	"slices"

	"foldin/internal/fold"
	"foldin/internal/player"
)

// What a list is made from.
const (
	Personal   = "personal"
	Popular    = "popular"
	Suppressed = "suppressed"
)

// MaxListSize is the longest list that may be stored or asked for.
const MaxListSize = 500

// Nobody is the player of a default list or of a posted history.
const Nobody = ""

// Query says whose list is wanted, and narrows it.
type Query struct {
	Player   string // decides the arm of an experiment
	Size     int    // 0 is the edition's
	Market   string // "" is the player's own
	Category string
	Exclude  []string
	Popular  bool // rank by popularity alone; the history then only leaves out played games

	IncludePlayed bool // allow played games, even if the edition does not
	LatestFirst   bool // order the player's own games by their last round alone
}

// Listing is a list of games, best first. It shares no memory with any other.
type Listing struct {
	Scores []float32
	Source string

	games  []int32 // as the ranker's model numbers them
	basis  fold.Basis
	ranker *armRanker
}

// List returns the list that a player's record deserves at the time now, in Unix
// milliseconds. It is as long as was asked for, unless fewer games are eligible.
func List(e *Edition, r *player.Record, q Query, now int64) Listing {
	list, _ := e.rank(r, q, now, func(s *scratch, q fold.Query) (fold.List, bool) {
		s.history = e.History(r, s.history)
		return s.Rank(s.history, q, r.Visits...), true
	})
	return list
}

// Similar returns the games most like game that the player may be offered. It
// reports false if the player's model lacks the game.
func Similar(e *Edition, r *player.Record, game string, q Query, now int64) (Listing, bool) {
	return e.rank(r, q, now, func(s *scratch, q fold.Query) (fold.List, bool) { return s.Similar(game, q) })
}

// rank applies the rules that hold for every list, and has order rank what they leave.
func (e *Edition) rank(r *player.Record, q Query, now int64, order func(*scratch, fold.Query) (fold.List, bool)) (Listing, bool) {
	ranker := e.rankerOf(q.Player)
	if r.Suppressed(now) {
		return Listing{Scores: []float32{}, Source: Suppressed, ranker: ranker}, true
	}
	s := ranker.borrow()
	defer ranker.scratch.Put(s)
	if len(e.trials) > 0 {
		s.exclude = e.appendUnreached(append(s.exclude[:0], q.Exclude...), q.Player)
		q.Exclude = s.exclude
	}
	ranked, known := order(s, fold.Query{
		Size: cmp.Or(q.Size, e.ListSize), Eligible: ranker.eligible.in(e.scopeOf(r, q, now)), Exclude: q.Exclude,
		IncludePlayed: e.IncludePlayed || q.IncludePlayed, Popular: q.Popular || ranker.Popular, Trends: ranker.trends,
	})
	list := Listing{Scores: append([]float32{}, ranked.Scores...), Source: Popular, games: slices.Clone(ranked.Games), basis: ranked.Basis, ranker: ranker}
	if ranked.Personal {
		list.Source = Personal
	}
	return list, known
}

// Explain yields the place of each game in the list that List gave for r, with the
// parts of its score. Those are valid until the next game is yielded.
func Explain(r *player.Record, list Listing) iter.Seq2[int, []fold.Reason] {
	return func(yield func(int, []fold.Reason) bool) {
		if len(list.games) == 0 {
			return
		}
		s := list.ranker.borrow()
		defer list.ranker.scratch.Put(s)
		s.history = r.History(s.history)
		ranked := fold.List{Games: list.games, Scores: list.Scores, Personal: list.Source == Personal, Basis: list.basis}
		s.Explain(s.history, ranked, r.Visits...)(yield)
	}
}

// Games returns the games' ids, best first.
func (l Listing) Games() []string {
	ids := make([]string, len(l.games))
	for i, g := range l.games {
		ids[i] = l.ranker.Model.Games[g]
	}
	return ids
}

// Place returns where the list has a game, counting from 0, or -1.
func (l Listing) Place(game string) int {
	return slices.IndexFunc(l.games, func(g int32) bool { return l.ranker.Model.Games[g] == game })
}

// Model names the model that ranked the list.
func (l Listing) Model() string { return l.ranker.Label }

// Arm names the player's arm in the running experiment, if there is one.
func (l Listing) Arm() string { return l.ranker.Arm }
