package recommend

import (
	"cmp"
	"slices"

	"foldin/internal/player"
	"foldin/internal/plays"
)

// A scope is all that the rules know of a request. Requests with one scope share
// one set of eligible games, so it holds nothing that is particular to a player.
type scope struct {
	market, category string
	releasedBy       int64 // the latest release date that has come, in Unix seconds
}

// rules decide whether a game may be offered. It must pass them all, in every
// list and in every row of a lobby.
var rules = []func(*plays.Game, scope) bool{isEnabled, isReleased, isInMarket, isInCategory}

func isEnabled(g *plays.Game, _ scope) bool { return !g.Disabled }

func isReleased(g *plays.Game, s scope) bool { return g.Released <= s.releasedBy }

// isInMarket offers a player whose market is not known only the games that are offered everywhere.
func isInMarket(g *plays.Game, s scope) bool {
	return len(g.Markets) == 0 || slices.Contains(g.Markets, s.market)
}

func isInCategory(g *plays.Game, s scope) bool { return s.category == "" || s.category == g.Category }

func (s scope) allows(g *plays.Game) bool {
	return !slices.ContainsFunc(rules, func(passes func(*plays.Game, scope) bool) bool { return !passes(g, s) })
}

func (e *Edition) scopeOf(r *player.Record, q Query, now int64) scope {
	s := scope{market: cmp.Or(q.Market, r.Market), category: q.Category}
	if come, _ := slices.BinarySearch(e.releases, now/1000+1); come > 0 {
		s.releasedBy = max(e.releases[come-1], 0)
	}
	return s
}

// MayOffer reports whether the rules let a game be offered in a market at the time
// now, in Unix milliseconds. It is for lists that no edition ranks.
func MayOffer(g plays.Game, market string, now int64) bool {
	return scope{market: market, releasedBy: now / 1000}.allows(&g)
}
