// Package plays holds what Foldin knows about play: exact totals per player
// and game, the catalogue, the confidence rule, and the sparse matrix that
// models learn from.
package plays

import (
	"math"
	"slices"
	"sort"
	"time"
)

// Total is an amount of play in whole numbers, so that sums do not depend on
// their order. Rounds that came without a time are kept apart from measured
// time, so that a corrected speed applies to the past. A field is negative
// while a void waits for its round.
type Total struct {
	Rounds  int64 // every round, timed or not
	Untimed int64 // the rounds that came without a time
	Millis  int64 // the time that was measured
}

// Add returns t + u. A sum past the range of int64 stays at its end.
func (t Total) Add(u Total) Total {
	return Total{add(t.Rounds, u.Rounds), add(t.Untimed, u.Untimed), add(t.Millis, u.Millis)}
}

func add(a, b int64) int64 {
	switch sum := a + b; {
	case b > 0 && sum < a:
		return math.MaxInt64
	case b < 0 && sum > a:
		return math.MinInt64
	default:
		return sum
	}
}

// Neg returns the total that takes t back.
func (t Total) Neg() Total { return Total{-t.Rounds, -t.Untimed, -t.Millis} }

// Standing returns t, or nothing if every round was voided. A void and its round
// may differ in whether they give a time, and what that leaves over is not play.
func (t Total) Standing() Total {
	if t.Rounds == 0 && t.Untimed != 0 {
		return Total{}
	}
	return t
}

// Seconds is the active time, given the game's seconds per round. Zero or less
// means that the game counts as unplayed.
//
// A void may differ from its round in whether it gives a time. If that would
// take all the time from rounds that stand, they keep their share of it. Rounds that
// all took no time come from a producer that writes 0 for unknown, and count as untimed.
func (t Total) Seconds(speed float64) float64 {
	timed, untimed := float64(t.Millis)/1000, float64(t.Untimed)*speed
	switch {
	case t.Rounds > 0 && t.Untimed == 0 && t.Millis == 0:
		return float64(t.Rounds) * speed
	case timed+untimed > 0 || t.Rounds <= 0 || t.Untimed == 0:
		return timed + untimed
	case t.Untimed < 0:
		return timed * float64(t.Rounds) / (float64(t.Rounds) - float64(t.Untimed))
	}
	return float64(min(t.Rounds, t.Untimed)) * speed
}

// IsTimed reports whether all of t's time was measured, so that Seconds needs no speed.
func (t Total) IsTimed() bool { return t.Untimed == 0 && t.Millis != 0 }

// LongRound is more than one round is likely to take. A round of a second seems
// longer still if its milliseconds are sent as seconds.
const LongRound = 15 * time.Minute

// HasLongRounds reports whether t's rounds took over LongRound each.
func (t Total) HasLongRounds() bool {
	return t.Rounds > 0 && t.Millis > t.Rounds*LongRound.Milliseconds()
}

// Play is one player's total in one game.
type Play struct {
	Game string
	Total
	First, Last int64 // Unix seconds of the earliest and the latest round, or 0 if unknown
}

// Merge adds more play of the same game to p. Any order of merging gives the same result.
func (p *Play) Merge(more Play) {
	p.Total, p.Last = p.Add(more.Total), max(p.Last, more.Last)
	if p.First == 0 || more.First != 0 && more.First < p.First {
		p.First = more.First
	}
}

// History is all of one player's plays, sorted by game id, each game once.
type History []Play

// Find returns where game is, or where it would be inserted.
func (h History) Find(game string) (int, bool) {
	i := sort.Search(len(h), func(i int) bool { return h[i].Game >= game }) // slices.BinarySearchFunc would copy each Play
	return i, i < len(h) && h[i].Game == game
}

// Add returns h with p added to its game's total. It may reuse h.
func (h History) Add(p Play) History {
	i, found := h.Find(p.Game)
	if !found {
		return slices.Insert(h, i, p)
	}
	h[i].Merge(p)
	return h
}
