package files

import (
	"fmt"
	"slices"

	"foldin/internal/plays"
)

// CatalogueReview is what a file does to a catalogue that its author may not expect.
// The ids are sorted.
type CatalogueReview struct {
	Absent []string // in the catalogue, and not in the file
	Opened []string // lose their markets, or are new with an empty list of them
	Closed []string // are offered nowhere, as their names have no market in common
}

// Review compares the file with the catalogue that it is to change. It refuses an
// empty list in place of a game's markets, which is what an export gives both for a game
// that has lost its last licence and for one that needs none.
func (f *CatalogueFile) Review(old plays.Catalogue) (CatalogueReview, error) {
	review := CatalogueReview{[]string{}, []string{}, []string{}}
	for id, game := range old {
		if f.games[id] == nil && !game.Unlisted {
			review.Absent = append(review.Absent, id)
		}
	}
	for id, to := range f.games {
		game, known := old[id]
		if len(to.Markets) == 0 && (to.given[markets] && len(game.Markets) > 0 || to.emptyMarketList && (!known || game.Unlisted)) {
			review.Opened = append(review.Opened, id)
		}
	}
	next := f.Apply(old)
	next.JoinRestrictions()
	for id, game := range next {
		if game.SameAs == "" && slices.Contains(game.Markets, plays.Nowhere) {
			review.Closed = append(review.Closed, id)
		}
	}
	slices.Sort(review.Closed)
	slices.Sort(review.Absent)
	slices.Sort(review.Opened)
	for _, id := range review.Opened {
		if f.games[id].emptyMarketList && len(old[id].Markets) > 0 {
			return review, fmt.Errorf("game %s is limited to %s, and the file gives an empty list as its markets, which could mean every market or none; "+
				`write "" or an empty cell for every market, or keep its markets and set enabled to false`, quote(id), quoteAll(old[id].Markets))
		}
	}
	return review, nil
}
