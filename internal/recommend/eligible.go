package recommend

import (
	"maps"
	"sync/atomic"

	"foldin/internal/fold"
	"foldin/internal/plays"
)

// cachedGames bounds the games of all the kept sets of one model, at 8 bytes each.
const cachedGames = 2 << 20

// eligibleGames runs the rules over a model's games, and keeps the result for each
// scope that has been asked for.
type eligibleGames struct {
	engine     *fold.Engine
	games      []plays.Game // in the model's order
	categories map[string]bool
	none       *fold.EligibleGames
	kept       atomic.Pointer[map[scope]*fold.EligibleGames] // never changed, only replaced
}

func newEligibleGames(engine *fold.Engine, e *Edition) *eligibleGames {
	c := &eligibleGames{engine: engine, categories: map[string]bool{"": true}}
	for _, id := range engine.Model().Games {
		game := e.Game(id)
		game.Disabled = game.Disabled || e.trialOf(id, &game).reach == 0 // a trial that reaches nobody
		c.games, c.categories[game.Category] = append(c.games, game), true
	}
	c.none = engine.Eligible(func(int32) bool { return false })
	c.kept.Store(&map[scope]*fold.EligibleGames{})
	return c
}

// in returns the games that may be offered in s. A category that no game
// has takes no memory, so callers cannot fill the cache with invented ones.
func (c *eligibleGames) in(s scope) *fold.EligibleGames {
	kept := *c.kept.Load()
	if found := kept[s]; found != nil {
		return found
	}
	if !c.categories[s.category] {
		return c.none
	}
	next := map[scope]*fold.EligibleGames{s: c.engine.Eligible(func(g int32) bool { return s.allows(&c.games[g]) })}
	if len(kept)*max(len(c.games), 1024) < cachedGames {
		maps.Copy(next, kept)
	}
	c.kept.Store(&next) // losing a race only means running the rules again
	return next[s]
}
