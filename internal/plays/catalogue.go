package plays

import (
	"cmp"
	"maps"
	"slices"
)

// DefaultSpeed is the seconds per round when no game has a speed.
const DefaultSpeed = 60

// Game is what the operator has said about a game. Every field is optional.
// The JSON names are a stored format.
type Game struct {
	Name     string   `json:"name,omitempty"`
	Category string   `json:"category,omitempty"`
	Provider string   `json:"provider,omitempty"` // the studio that made it
	Tags     []string `json:"tags,omitempty"`     // sorted, each once
	Speed    float64  `json:"speed,omitempty"`    // seconds per round
	Markets  []string `json:"markets,omitempty"`  // where it may be offered; none means everywhere
	Disabled bool     `json:"disabled,omitempty"`
	Pulled   bool     `json:"pulled,omitempty"`   // disabled by a command, which no file undoes
	Released int64    `json:"released,omitempty"` // Unix seconds of its launch

	BlockedMarkets []string `json:"blocked_markets,omitempty"` // where it may not be offered, whatever Markets says
	SameAs         string   `json:"same_as,omitempty"`         // the id of the game that this is another name of; see Aliases
	Family         string   `json:"family,omitempty"`          // shared by the variants of one title
	// Unlisted marks a game that no catalogue file names: only play does, or a command that switched it.
	Unlisted bool `json:"unlisted,omitempty"`

	// What play has shown, which is no part of the stored catalogue.
	PlayedIn []string `json:"-"` // if it IsUnknown, its players' markets, sorted; "" is a player with none
	Seen     int64    `json:"-"` // Unix seconds of its first event, if a trained model lacked it then
}

// What makes a game new.
const (
	NewFor      = 14 * 24 * 60 * 60 // seconds from its launch
	FewestFirst = 3                 // players, below which an id may be a mistake
	Established = 50                // players, from which a trained game can stand alone
)

// Launch returns the Unix seconds of the game's release, or else of its first event, or 0.
func (g Game) Launch() int64 { return cmp.Or(g.Released, g.Seen) }

// IsUnknown reports whether only events vouch for the game: no catalogue names it,
// and the trained model lacked it when it was first played.
func (g Game) IsUnknown() bool { return g.Unlisted && g.Seen != 0 }

// NewAt reports whether now, in Unix seconds, is within NewFor of the game's launch.
func (g Game) NewAt(now int64) bool {
	return g.Launch() != 0 && g.Launch() <= now && now < g.Launch()+NewFor
}

// Catalogue maps a game's id to its details. Nil is an empty catalogue.
type Catalogue map[string]Game

// Listed counts the games that a catalogue file has named.
func (c Catalogue) Listed() (games int) {
	for _, g := range c {
		if !g.Unlisted {
			games++
		}
	}
	return games
}

// Speeds returns a function that gives any game's seconds per round: its own
// speed, else its category's mean, else the overall mean, else DefaultSpeed.
func (c Catalogue) Speeds() func(game string) float64 {
	type mean struct{ sum, n float64 }
	var overall mean
	categories := map[string]mean{}
	for _, id := range slices.Sorted(maps.Keys(c)) { // a fixed order makes the sums repeatable
		if g := c[id]; g.Speed > 0 {
			overall = mean{overall.sum + g.Speed, overall.n + 1}
			if m := categories[g.Category]; g.Category != "" {
				categories[g.Category] = mean{m.sum + g.Speed, m.n + 1}
			}
		}
	}
	return func(game string) float64 {
		g := c[game]
		if g.Speed > 0 {
			return g.Speed
		}
		if m, ok := categories[g.Category]; ok {
			return m.sum / m.n
		}
		if overall.n > 0 {
			return overall.sum / overall.n
		}
		return DefaultSpeed
	}
}
