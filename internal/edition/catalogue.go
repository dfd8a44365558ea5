package edition

import (
	"reflect"

	"foldin/internal/invalid"
	"foldin/internal/plays"
)

// SetCatalogue replaces the catalogue. Once there is a model, a game that nobody
// has named before counts as launched now, in Unix seconds.
func (d *Draft) SetCatalogue(catalogue plays.Catalogue, now int64) error {
	if len(catalogue) > plays.MaxGames {
		return invalid.Errorf("the catalogue would have %d games, and the limit is %d", len(catalogue), plays.MaxGames)
	}
	if err := checkSameAs(catalogue); err != nil {
		return err
	}
	for id, game := range catalogue {
		if !d.knows(id) && game.Released == 0 && game.SameAs == "" && d.Model != "" {
			game.Released = now
			catalogue[id] = game
		}
	}
	d.Catalogue = catalogue
	return nil
}

// RemoveGames takes games out of the catalogue. One that a command has disabled stays
// so, in case a later file brings it back.
func (d *Draft) RemoveGames(ids []string) {
	for _, id := range ids {
		if d.Catalogue[id].Pulled {
			d.Catalogue[id] = switchedGame(true)
		} else {
			delete(d.Catalogue, id)
		}
	}
}

// switchedGame is the entry of a game that a command has switched, and no file names.
func switchedGame(disabled bool) plays.Game {
	return plays.Game{Unlisted: true, Disabled: disabled, Pulled: disabled}
}

// markSwitchedGames finds the entries of a format 1 catalogue that commands made, so
// that they do not pass for a catalogue. They have no details. Beside games that do
// have some, an enabled one may as well come from a file, and is taken to.
func markSwitchedGames(c plays.Catalogue) {
	var bare []string
	for id, game := range c {
		if game.Unlisted = true; reflect.DeepEqual(game, switchedGame(game.Pulled)) {
			bare = append(bare, id)
		}
	}
	for _, id := range bare {
		if c[id].Pulled || len(bare) == len(c) {
			c[id] = switchedGame(c[id].Pulled)
		}
	}
}

// SetGameEnabled offers a game, or stops offering it. A game that nobody has
// named before is refused, as it is probably a typing error that would leave the
// real one in every list.
func (d *Draft) SetGameEnabled(id string, enabled bool) error {
	if id = plays.GameID(id); !d.knows(id) {
		return invalid.Errorf("no game %q is in the catalogue or has been played", id)
	}
	d.switchGame(id, enabled)
	return nil
}

func (d *Draft) switchGame(id string, enabled bool) {
	game, listed := d.Catalogue[id]
	game.Disabled, game.Pulled, game.Unlisted = !enabled, !enabled, game.Unlisted || !listed
	d.Catalogue[id] = game
}

func (d *Draft) knows(game string) bool {
	_, listed := d.Catalogue[game]
	_, seen := d.Seen[game]
	return listed || seen
}
