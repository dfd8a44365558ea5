package store

import (
	"maps"
	"sync/atomic"
	"time"

	"foldin/internal/fold"
	"foldin/internal/plays"
)

type shelfKey struct{ market, category string }

// shelvedGames bounds the games of all kept shelves, at 8 bytes each.
const shelvedGames = 2 << 20

// shelves keeps the games that may be offered in each market and category.
type shelves struct {
	engine              *fold.Engine
	games               []plays.Game
	markets, categories map[string]bool
	everywhere, empty   *fold.EligibleGames
	kept                atomic.Pointer[map[shelfKey]*fold.EligibleGames] // never changed, only replaced
}

func newShelves(engine *fold.Engine, c plays.Catalogue) *shelves {
	s := &shelves{engine: engine, markets: map[string]bool{}, categories: map[string]bool{"": true}}
	for _, id := range engine.Model().Games {
		game := c[id]
		s.games, s.categories[game.Category] = append(s.games, game), true
		for _, market := range game.Markets {
			s.markets[market] = true
		}
	}
	s.everywhere, s.empty = s.fill(shelfKey{}), engine.Eligible(func(int32) bool { return false })
	s.kept.Store(&map[shelfKey]*fold.EligibleGames{})
	return s
}

func (s *shelves) fill(key shelfKey) *fold.EligibleGames {
	now := time.Now().Unix()
	return s.engine.Eligible(func(g int32) bool {
		return s.games[g].OfferedIn(key.market, now) && (key.category == "" || key.category == s.games[g].Category)
	})
}

// of returns the shelf for a query. Names that no game has take no memory.
func (s *shelves) of(q *Query) *fold.EligibleGames {
	key := shelfKey{category: q.Category}
	if s.markets[q.Market] {
		key.market = q.Market
	}
	if key == (shelfKey{}) {
		return s.everywhere
	}
	kept := *s.kept.Load()
	if found := kept[key]; found != nil {
		return found
	}
	if !s.categories[key.category] {
		return s.empty
	}
	next := map[shelfKey]*fold.EligibleGames{key: s.fill(key)}
	if len(kept)*max(len(s.games), 1024) < shelvedGames {
		maps.Copy(next, kept)
	}
	s.kept.Store(&next) // losing a race only means filling a shelf again
	return next[key]
}
