package edition

import (
	"slices"

	"foldin/internal/invalid"
	"foldin/internal/plays"
)

// Offers is the operator's settings for what may be offered, beside the catalogue.
// The JSON names are a stored format.
type Offers struct {
	// PartialCatalogue treats games that the catalogue lacks as if there were no catalogue.
	PartialCatalogue bool `json:"partial_catalogue,omitempty"`
	// DefaultMarket is the market of players whose own is not known.
	DefaultMarket string `json:"default_market,omitempty"`
	// TrustPlay puts no game on trial. It is for replaying a history file, whose games an import trusts too.
	TrustPlay bool `json:"trust_play,omitempty"`
}

// SetDefaultMarket gives a market to players who have none. "" takes it away.
func (d *Draft) SetDefaultMarket(name string) error {
	market := plays.Market(name)
	if err := plays.CheckID(market); err != nil && market != "" {
		return invalid.Errorf("the market %.40q %w", name, err)
	}
	d.Offers.DefaultMarket = market
	return nil
}

// Game returns what is known of any id, even one that play has named only since e was made.
func (e *Edition) Game(id string) plays.Game {
	game, known := e.Games[id]
	if game.Unlisted = game.Unlisted || !known; !known && e.Lacks(id) {
		game.Seen = max(e.Number/1000, 1)
	}
	return game
}

// Knows reports whether the catalogue, play or the served model had named a game when e was made.
func (e *Edition) Knows(id string) bool {
	_, known := e.Games[id]
	return known || e.Served().Learned(id)
}

// Withheld returns, sorted, those of games that only the lack of a row in the catalogue keeps out of lists.
func (e *Edition) Withheld(games plays.Catalogue) []string {
	withheld := []string{}
	for id, game := range games {
		if e.ListedOnly && game.Unlisted && !game.Disabled {
			withheld = append(withheld, id)
		}
	}
	slices.Sort(withheld)
	return withheld
}
