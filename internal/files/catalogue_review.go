package files

import (
	"fmt"
	"maps"
	"slices"

	"foldin/internal/plays"
	"foldin/internal/rules"
)

// CatalogueReview is what a file does to a catalogue that its author may not expect.
// The ids are sorted.
type CatalogueReview struct {
	Absent    []string // in the catalogue, and not in the file
	Opened    []string // lose their markets, or are new with an empty list of them
	Unblocked []string // are no longer blocked in some market
	Closed    []string // are offered nowhere, as their names have no market in common
}

// Review compares the file with the catalogue that it is to change. It refuses an empty list
// in place of a game's markets or blocked markets, which is what an export gives both for a
// game that has no restriction and for one whose rows it did not find.
func (f *CatalogueFile) Review(old plays.Catalogue) (CatalogueReview, error) {
	review := CatalogueReview{[]string{}, []string{}, []string{}, []string{}}
	// A game also has the restrictions of its other names, and loses them with their same_as.
	before, after := maps.Clone(old), f.Apply(old)
	before.JoinRestrictions()
	after.JoinRestrictions()
	for _, id := range slices.Sorted(maps.Keys(after)) {
		game, known := old[id]
		to, was, is := f.games[id], before[id], after[id]
		if err := to.checkEmptyLists(id, &game); err != nil {
			return review, err
		}
		if known && to == nil && !game.Unlisted {
			review.Absent = append(review.Absent, id)
		}
		isNew := !known || game.Unlisted
		if len(is.Markets) == 0 && (len(was.Markets) > 0 || isNew && to != nil && to.emptyMarketList) {
			review.Opened = append(review.Opened, id)
		}
		if liftsABlock(was.BlockedMarkets, is.BlockedMarkets) {
			review.Unblocked = append(review.Unblocked, id)
		}
		if is.SameAs == "" && slices.Contains(is.Markets, plays.Nowhere) {
			review.Closed = append(review.Closed, id)
		}
	}
	return review, nil
}

// checkEmptyLists refuses an empty list in place of a restriction that old has. c may be nil.
func (c *change) checkEmptyLists(id string, old *plays.Game) error {
	switch {
	case c == nil:
	case c.emptyMarketList && len(old.Markets) > 0:
		return fmt.Errorf("game %s is limited to %s, and the file gives an empty list as its markets, which could mean every market or none; "+
			`write "" or an empty cell for every market, or keep its markets and set enabled to false`, quote(id), quoteAll(old.Markets))
	case c.emptyBlockedList && len(old.BlockedMarkets) > 0:
		return fmt.Errorf("game %s is blocked in %s, and the file gives an empty list as its blocked_markets, as an export does that has lost them; "+
			`write "" or an empty cell to lift the block`, quote(id), quoteAll(old.BlockedMarkets))
	}
	return nil
}

// liftsABlock reports whether a market of before is not blocked by after, itself or through its country.
func liftsABlock(before, after []string) bool {
	return slices.ContainsFunc(before, func(market string) bool {
		return !slices.Contains(after, market) && !slices.Contains(after, rules.CountryOf(market))
	})
}
