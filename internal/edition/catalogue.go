package edition

import (
	"foldin/internal/invalid"
	"foldin/internal/plays"
)

// SetCatalogue replaces the catalogue. Once there is a model, a game that nobody
// has named before counts as launched now, in Unix seconds.
func (d *Draft) SetCatalogue(catalogue plays.Catalogue, now int64) error {
	if len(catalogue) > plays.MaxGames {
		return invalid.Errorf("the catalogue would have %d games, and the limit is %d", len(catalogue), plays.MaxGames)
	}
	for id, game := range catalogue {
		if !d.knows(id) && game.Released == 0 && d.Model != "" {
			game.Released = now
			catalogue[id] = game
		}
	}
	d.Catalogue = catalogue
	return nil
}

// SetGameEnabled offers a game, or stops offering it. A game that nobody has
// named before is refused, as it is probably a typing error that would leave the
// real one in every list.
func (d *Draft) SetGameEnabled(id string, enabled bool) error {
	if id = plays.GameID(id); !d.knows(id) {
		return invalid.Errorf("no game %q is in the catalogue or has been played", id)
	}
	game := d.Catalogue[id]
	game.Disabled, game.Pulled = !enabled, !enabled
	d.Catalogue[id] = game
	return nil
}

func (d *Draft) knows(game string) bool {
	_, listed := d.Catalogue[game]
	_, seen := d.Seen[game]
	return listed || seen
}
