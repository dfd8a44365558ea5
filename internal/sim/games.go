package sim

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"foldin/internal/plays"
)

type category struct {
	name, word string  // word ends the name of each of its games
	share      float64 // of the catalogue
	speed      float64 // typical seconds per round
}

var categories = []category{
	{"slots", "Spins", 0.30, 5},
	{"jackpots", "Jackpot", 0.14, 6},
	{"blackjack", "Blackjack", 0.10, 35},
	{"roulette", "Roulette", 0.09, 50},
	{"baccarat", "Baccarat", 0.07, 40},
	{"poker", "Poker", 0.10, 25},
	{"bingo", "Bingo", 0.06, 120},
	{"scratch", "Scratch", 0.08, 12},
	{"dice", "Dice", 0.06, 20},
}

var (
	markets    = []string{"US-NJ", "US-PA", "US-MI", "CA-ON"}
	adjectives = strings.Fields(`Amber Arctic Brass Bronze Cobalt Copper Coral Crimson Dapper Desert Drifting Electric
		Emerald Frosty Gilded Hidden Indigo Ivory Jade Jolly Lunar Marble Midnight Misty Neon Nimble Onyx Opal
		Painted Polar Restless Rusty Saffron Scarlet Silent Solar Stormy Twilight Velvet Wandering`)
	nouns = strings.Fields(`Anchor Badger Bazaar Beacon Canyon Caravan Citadel Comet Compass Falcon Fjord Gecko
		Glacier Grotto Harbor Heron Jackal Kestrel Lagoon Lantern Lynx Mammoth Meadow Narwhal Nebula Oasis
		Orchard Otter Pagoda Pelican Quarry Raven Reef Summit Tavern Thistle Tundra Voyage Walrus Zephyr`)
)

// traitTags names the low and the high end of each trait.
var traitTags = [traits][2]string{
	{"calm", "frantic"}, {"classic", "modern"}, {"low stakes", "high stakes"}, {"steady", "volatile"},
	{"solo", "social"}, {"simple", "bonus rounds"}, {"cartoon", "realistic"}, {"nature", "city"},
	{"history", "space"}, {"bright", "dark"}, {"comedy", "adventure"}, {"sport", "music"},
}

var providers = [8]string{"red owl", "tin kite", "moss gate", "paper fox", "slate nine", "low tide", "odd acorn", "blue kiln"}

// describe sets the provider and the tags from how the game's traits differ
// from its category's, so that both say something about who will like it. The
// tags name the three largest differences, and each provider has one
// combination of the first three traits.
func (g *game) describe(difference []float64) {
	high := func(trait int) int { return max(cmp.Compare(difference[trait], 0), 0) }
	g.Provider = providers[high(0)+2*high(1)+4*high(2)]
	sizes, order := make([]float64, traits), make([]int, traits)
	for trait, d := range difference {
		sizes[trait] = -math.Abs(d)
	}
	floats.Argsort(sizes, order)
	for _, trait := range order[:3] {
		g.Tags = append(g.Tags, traitTags[trait][high(trait)])
	}
	slices.Sort(g.Tags)
}

// game is a catalogue entry and what the catalogue does not tell.
type game struct {
	plays.Game
	id         string
	category   int
	pace       float64 // true seconds per round, even where Speed is missing
	popularity float64
	grip       float64 // log of how much longer than others it holds a player
	timed      bool    // whether its events carry their seconds
}

func (g *game) offeredIn(market string) bool {
	return len(g.Markets) == 0 || slices.Contains(g.Markets, market)
}

// newGames invents n games that were released before end, sorted by id. Popularity follows Zipf's law with
// a flattened head: 1/(rank + 3).
func newGames(n int, end int64, r *rand.Rand) []game {
	shares := make([]float64, len(categories))
	for i, c := range categories {
		shares[i] = c.share
	}
	byShare := newUrn(shares)
	games := make([]game, n)
	editions := map[string]int{}
	for rank := range games {
		g := &games[rank]
		g.category = byShare.draw(r)
		c := categories[g.category]
		g.Name = adjectives[r.IntN(len(adjectives))] + " " + nouns[r.IntN(len(nouns))] + " " + c.word
		if editions[g.Name]++; editions[g.Name] > 1 {
			g.Name = fmt.Sprint(g.Name, " ", editions[g.Name])
		}
		g.id = strings.ToLower(strings.ReplaceAll(g.Name, " ", "-"))
		g.Category = c.name
		g.pace = math.Round(10*c.speed*math.Exp(0.2*r.NormFloat64())) / 10
		if r.Float64() > 0.05 {
			g.Speed = g.pace
		}
		if r.Float64() < 0.04 {
			first := r.IntN(len(markets) - 1)
			g.Markets = slices.Sorted(slices.Values(markets[first : first+2]))
		}
		g.Released = end - day*(7+r.Int64N(5*365))
		g.popularity = 1 / float64(rank+3)
		g.grip = 0.5 * r.NormFloat64()
		g.timed = r.Float64() < 0.7
	}
	slices.SortFunc(games, func(a, b game) int { return strings.Compare(a.id, b.id) })
	return games
}
