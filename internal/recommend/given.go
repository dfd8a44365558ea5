package recommend

import (
	"slices"

	"foldin/internal/fold"
)

// givenGames is those of a query's Games that may be offered.
type givenGames struct {
	subset  *fold.Subset
	games   []int32  // those that the model has
	renamed []string // the ids among those that are not main ids
	others  []string // those that it lacks, which follow in the order given
}

// takeGiven returns the given games that the model is to order. A game that is given
// twice counts once, under its first name.
func (s *scratch) takeGiven(eligible *eligibleSet) *fold.EligibleGames {
	v := &s.given
	if v.subset == nil {
		v.subset = s.engine.Subset()
	}
	v.games, v.renamed, v.others = v.games[:0], v.renamed[:0], v.others[:0]
	for _, id := range s.q.Games {
		switch g, known := s.numbers[id]; {
		case !known:
			if s.mayOfferUnnumbered(id) && !slices.Contains(v.others, id) {
				v.others = append(v.others, id)
			}
		case eligible.allowed[g] && s.flags[g]&(isBarred|isGiven) == 0:
			s.flags[g] |= isGiven
			if v.games = append(v.games, g); g >= s.inModel {
				v.others = append(v.others, id)
			} else if id != s.ids[g] {
				v.renamed = append(v.renamed, id)
			}
		}
	}
	for _, g := range v.games {
		s.flags[g] &^= isGiven
	}
	v.games = slices.DeleteFunc(v.games, func(g int32) bool { return g >= s.inModel })
	return v.subset.Of(v.games)
}

// completeGiven gives a list's games the names that they were asked for by, and adds those
// that the model lacks, up to size.
func (s *scratch) completeGiven(l *Listing, size int) {
	v := &s.given
	if len(v.renamed)+len(v.others) == 0 {
		return
	}
	l.names = l.Games()
	for _, id := range v.renamed {
		if i := slices.Index(l.games, s.numbers[id]); i >= 0 {
			l.names[i] = id
		}
	}
	var lowest float32
	if n := len(l.Scores); n > 0 {
		lowest = l.Scores[n-1]
	}
	for _, id := range v.others[:min(len(v.others), size-len(l.games))] {
		l.moves = append(l.moves, move{place: len(l.games), by: unranked})
		l.games, l.names, l.Scores = append(l.games, -1), append(l.names, id), append(l.Scores, lowest)
	}
}
