package edition

import (
	"cmp"
	"maps"
	"strings"

	"foldin/internal/player"
	"foldin/internal/plays"
)

// SeenGame is what play has shown of a game. The JSON names are a stored format.
type SeenGame struct {
	At       int64    `json:"at,omitempty"` // Unix seconds of its first event, if a trained model lacked it then
	Category string   `json:"category,omitempty"`
	Markets  []string `json:"markets,omitempty"` // see plays.Game.PlayedIn
}

// SeenGames is the games that events and history files have named, by id.
type SeenGames map[string]SeenGame

// Sighting returns what a round shows of its game, at the time now in Unix milliseconds.
func (e *Edition) Sighting(r *player.Round, now int64) SeenGame {
	seen := SeenGame{Category: r.Category}
	if e.Lacks(r.Game) {
		seen.At = r.When(now) / 1000
	}
	return seen
}

// Add notes a sighting. The first one gives the time, and the first with a
// category gives that.
func (s SeenGames) Add(game string, sighting SeenGame) {
	if earlier, known := s[game]; known {
		sighting = SeenGame{earlier.At, cmp.Or(earlier.Category, sighting.Category), earlier.Markets}
	}
	s[game] = sighting
}

// AddMarket notes that a game which has been seen was played in a market.
func (s SeenGames) AddMarket(game, market string) {
	if seen, known := s[game]; known {
		seen.Markets = withMarket(seen.Markets, market)
		s[game] = seen
	}
}

// Complete returns a copy of catalogue with what play has shown in its gaps: the
// games that it lacks, their categories, and when new ones were first seen. All names
// of one game have the same restrictions.
//
// An id that differs from one of the catalogue's only in letter case or padding takes
// that game's restrictions, or it would be a way round them.
func (s SeenGames) Complete(catalogue plays.Catalogue) plays.Catalogue {
	games := make(plays.Catalogue, max(len(catalogue), len(s)))
	maps.Copy(games, catalogue)
	games.JoinRestrictions()
	restricted := map[string]string{} // ids, by their looseID
	for id, game := range games {
		if game.Disabled || len(game.Markets)+len(game.BlockedMarkets) > 0 {
			restricted[looseID(id)] = max(restricted[looseID(id)], id) // any, but always the same
		}
	}
	for id, seen := range s {
		game, listed := games[id]
		if !listed {
			game.Unlisted = true
			if twin, found := restricted[looseID(id)]; found {
				game.Disabled, game.Markets, game.BlockedMarkets = games[twin].Disabled, games[twin].Markets, games[twin].BlockedMarkets
			}
		}
		if game.Category, game.Seen = cmp.Or(game.Category, seen.Category), seen.At; game.IsUnknown() {
			game.PlayedIn = seen.Markets
		}
		games[id] = game
	}
	return games
}

func looseID(id string) string { return strings.ToLower(plays.GameID(id)) }
