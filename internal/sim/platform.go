// Package sim invents a gaming platform: a catalogue, players with tastes,
// their past play and their live rounds. One seed gives one platform.
//
// Three things make the order of play matter. A player comes in a mood for one
// category, which lasts for that session. Their taste drifts from one style
// towards another. And they return to the games that hold them longest.
package sim

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"sort"
	"strconv"

	"gonum.org/v1/gonum/stat/distuv"

	"foldin/internal/plays"
)

const (
	day        = 24 * 3600
	defaultEnd = 1_767_225_600 // 2026-01-01
)

// Config is the size of a platform. Zero means the default.
type Config struct {
	Players int // 10,000 by default
	Games   int // 333 by default
	// Pairs is the number of player-game pairs in all histories, by default a
	// tenth of the games, up to 34, for each player. It is met exactly, unless
	// that leaves a player with no game or with more than there can be.
	Pairs int
	Seed  uint64
	End   int64 // Unix seconds at which the year of past play ends; 2026-01-01 by default
	// Focus is the chance that a player, having chosen a game for their history, chooses
	// another of its category. It makes moods longer, above all for the small categories.
	Focus float64
}

// Platform is a catalogue and its players. It keeps two bytes a player, and
// derives a history from the seed when asked. It is safe for concurrent use.
type Platform struct {
	seed       uint64
	end        int64
	focus      float64
	games      []game
	byCategory [][]int // the games of each category
	styles     []style
	breadth    []uint16 // how many games each player has played
}

// New invents a platform.
func New(c Config) *Platform {
	players, games := cmp.Or(max(c.Players, 0), 10_000), cmp.Or(max(c.Games, 0), 333)
	pairs := cmp.Or(c.Pairs, players*min(games/10+1, 34))
	r := rand.New(rand.NewPCG(c.Seed, 0))
	p := &Platform{seed: c.Seed, end: cmp.Or(c.End, defaultEnd), focus: c.Focus}
	p.games = newGames(games, p.end, r)
	p.byCategory = make([][]int, len(categories))
	for number, g := range p.games {
		p.byCategory[g.category] = append(p.byCategory[g.category], number)
	}
	p.styles = p.newStyles(r)
	p.breadth = newBreadths(players, games, pairs, r)
	return p
}

// newBreadths shares pairs out among players by a log-normal law, whose spread
// gives a median near 20 where the mean is 34 of 333 games.
func newBreadths(players, games, pairs int, r *rand.Rand) []uint16 {
	const spread, quantiles, steps = 1.07, 512, 1 << 16
	limit := min(games, plays.MaxGamesPerPlayer)
	pairs = min(max(pairs, players), players*limit)
	most := max(limit*4/5, (pairs+players-1)/players) // leave something to recommend
	breadth := func(centre, z float64) int {
		return int(min(max(math.Round(math.Exp(centre+spread*z)), 1), float64(most)))
	}
	centre := func(step int) float64 { return 20*float64(step)/steps - 5 }
	best := centre(sort.Search(steps, func(step int) bool {
		sum := 0
		for q := range quantiles {
			sum += breadth(centre(step), distuv.UnitNormal.Quantile((float64(q)+0.5)/quantiles))
		}
		return sum*players >= pairs*quantiles
	}))
	breadths := make([]uint16, players)
	for i := range breadths {
		breadths[i] = uint16(breadth(best, r.NormFloat64()))
		pairs -= int(breadths[i])
	}
	for i := 0; pairs != 0; i = (i + 1) % players {
		step := cmp.Compare(pairs, 0)
		if n := int(breadths[i]) + step; n >= 1 && n <= most {
			breadths[i], pairs = uint16(n), pairs-step
		}
	}
	return breadths
}

// Catalogue returns the games. About one in twenty has no speed, and one in
// twenty-five is offered in some markets only.
func (p *Platform) Catalogue() plays.Catalogue {
	c := make(plays.Catalogue, len(p.games))
	for _, g := range p.games {
		c[g.id] = g.Game
	}
	return c
}

// Dataset returns all histories as a matrix.
func (p *Platform) Dataset() *plays.Dataset {
	pairs := 0
	for _, n := range p.breadth {
		pairs += int(n)
	}
	b := plays.NewBuilder(p.Catalogue(), pairs)
	for past := range p.Pasts() {
		b.Add(past.Player, past.History, past.Tail()...)
	}
	return b.Dataset()
}

// playerID pads the number, so that ids sort as numbers do.
func (p *Platform) playerID(player int) string {
	return fmt.Sprintf("p%0*d", len(strconv.Itoa(len(p.breadth))), player+1)
}
