package edition

import (
	"cmp"
	"maps"

	"foldin/internal/player"
	"foldin/internal/plays"
)

// SeenGame is what play has shown of a game. The JSON names are a stored format.
type SeenGame struct {
	At       int64  `json:"at,omitempty"` // Unix seconds of its first event, if a trained model lacked it then
	Category string `json:"category,omitempty"`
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
		sighting = SeenGame{earlier.At, cmp.Or(earlier.Category, sighting.Category)}
	}
	s[game] = sighting
}

// Complete returns a copy of catalogue with what play has shown in its gaps: the
// games that it lacks, their categories, and when new ones were first seen.
func (s SeenGames) Complete(catalogue plays.Catalogue) plays.Catalogue {
	games := make(plays.Catalogue, max(len(catalogue), len(s)))
	maps.Copy(games, catalogue)
	for id, seen := range s {
		game, listed := games[id]
		game.Unlisted, game.Category, game.Seen = !listed, cmp.Or(game.Category, seen.Category), seen.At
		games[id] = game
	}
	return games
}
