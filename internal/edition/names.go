package edition

import (
	"maps"
	"slices"

	"foldin/internal/invalid"
	"foldin/internal/player"
	"foldin/internal/plays"
)

// History appends to dst[:0] a player's history, with each game under its main id.
func (e *Edition) History(r *player.Record, dst plays.History) plays.History {
	return e.Aliases.Join(r.History(dst))
}

// JoinFacts corrects what player.Apply has said of a round: the first round under one of a
// game's names is no first play if another name has been played.
func (e *Edition) JoinFacts(r *player.Record, round *player.Round, facts *player.Facts) {
	if !facts.FirstPlay || len(e.Aliases) == 0 {
		return
	}
	main := e.Aliases.Main(round.Game)
	facts.FirstPlay = !slices.ContainsFunc(r.History(nil), func(p plays.Play) bool {
		return p.Game != round.Game && e.Aliases.Main(p.Game) == main && p.Seconds(1) > 0
	})
}

// checkSameAs refuses a same_as that leads to no game.
func checkSameAs(c plays.Catalogue) error {
	for _, id := range slices.Sorted(maps.Keys(c)) {
		other := c[id].SameAs
		if other == "" {
			continue
		}
		if game, known := c[other]; !known || game.Unlisted {
			return invalid.Errorf("game %q has %q as its same_as, and the catalogue would lack that game: give it a row, or empty the cell", id, other)
		}
		if _, circle := c.MainID(id); circle {
			return invalid.Errorf("the same_as of game %q leads in a circle: leave the cell of the game's main id empty", id)
		}
	}
	return nil
}
