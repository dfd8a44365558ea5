package recommend

import (
	"iter"
	"slices"

	"foldin/internal/fold"
	"foldin/internal/player"
)

// The reasons that say what has moved a game.
const (
	TermPin        = "pin"
	TermBoost      = "boost"
	TermCap        = "cap"
	TermFamily     = "family"
	TermPassedOver = "passed_over"
	TermTry        = "try"
)

// IsMove reports whether a reason says what has moved its game. Such a reason is the game's last,
// and its score may be 0.
func IsMove(r *fold.Reason) bool {
	return r.Rule != "" || r.Term == TermFamily || r.Term == TermPassedOver || r.Term == TermTry
}

// unranked puts a given game that the model lacks at the end.
var unranked = &mover{term: fold.TermNew, whole: true}

// Explain yields the place of each game in the list that List gave for r, with the
// parts of its score. Those are valid until the next game is yielded.
func Explain(r *player.Record, list Listing) iter.Seq2[int, []fold.Reason] {
	return func(yield func(int, []fold.Reason) bool) {
		if len(list.games) == 0 {
			return
		}
		s := list.ranker.borrow()
		defer list.ranker.scratch.Put(s)
		s.readHistory(s.aliases, r)

		// The model explains the scores that it gave, and a move the difference.
		ranked, moved := fold.List{Personal: list.Source == Personal, Basis: list.basis}, make([]move, len(list.games))
		for _, m := range list.moves {
			moved[m.place] = m
		}
		var places []int
		for i, g := range list.games {
			if moved[i].by == nil {
				moved[i].own = list.Scores[i]
			} else if moved[i].by.whole {
				continue
			}
			ranked.Games, ranked.Scores, places = append(ranked.Games, g), append(ranked.Scores, moved[i].own), append(places, i)
		}
		next := 0
		yieldUpTo := func(last int, reasons []fold.Reason) bool {
			for ; next <= last; next++ {
				all, m := reasons, moved[next]
				if m.by != nil && m.by.whole {
					all = nil
				}
				if m.by != nil {
					all = append(slices.Clip(all), fold.Reason{Term: m.by.term, Rule: m.by.rule, Score: list.Scores[next] - m.own})
				}
				if !yield(next, all) {
					return false
				}
			}
			return true
		}
		for i, reasons := range s.Explain(s.history, ranked, s.visits...) {
			if !yieldUpTo(places[i], reasons) {
				return
			}
		}
		yieldUpTo(len(list.games)-1, nil)
	}
}
