package recommend

import (
	"cmp"
	"slices"

	"foldin/internal/player"
	"foldin/internal/plays"
	"foldin/internal/rules"
)

// A scope is all that the conditions know of a request. Requests with one scope share
// one set of eligible games, so it holds nothing that is particular to a player.
type scope struct {
	market     string
	releasedBy int64 // the latest release date that has come, in Unix seconds

	listedOnly      bool // there is a catalogue, and it is not partial
	rollouts        bool // an unknown game must earn its place; see rollout.go
	inDefaultMarket bool // market is where players with none are taken to be
}

// conditions decide whether a game may be offered. It must pass them all, in every
// list and in every row of a lobby, whatever the operator's rules say.
var conditions = [...]struct {
	name   string // of the reason that Why gives
	passes func(*plays.Game, scope) bool
}{
	{"other_name", isMainID},
	{"disabled", isEnabled},
	{"not_in_catalogue", isListed},
	{"not_released", isReleased},
	{"not_in_market", isInMarket},
	{"blocked_in_market", isNotBlocked},
	{"not_played_in_market", wasPlayedInMarket},
}

func isMainID(g *plays.Game, _ scope) bool { return g.SameAs == "" }

func isEnabled(g *plays.Game, _ scope) bool { return !g.Disabled }

// isListed keeps out an id that only events name: a test, a typing error, or a game of another brand.
func isListed(g *plays.Game, s scope) bool { return !g.Unlisted || !s.listedOnly }

func isReleased(g *plays.Game, s scope) bool { return g.Released <= s.releasedBy }

// isInMarket offers a player whose market is not known only the games that are offered everywhere.
func isInMarket(g *plays.Game, s scope) bool {
	return len(g.Markets) == 0 || slices.Contains(g.Markets, s.market)
}

// isNotBlocked keeps a game from every player who may be in a blocked market. So
// blocking US blocks US-NJ, and blocking US-NJ blocks US and players with no market.
func isNotBlocked(g *plays.Game, s scope) bool {
	return !slices.ContainsFunc(g.BlockedMarkets, func(blocked string) bool {
		return s.market == "" || s.market == blocked || rules.CountryOf(s.market) == blocked || s.market == rules.CountryOf(blocked)
	})
}

// wasPlayedInMarket offers an unknown game only where play has shown that it is available.
func wasPlayedInMarket(g *plays.Game, s scope) bool {
	if !s.rollouts || !g.IsUnknown() || slices.Contains(g.PlayedIn, s.market) {
		return true
	}
	return s.inDefaultMarket && (len(g.PlayedIn) == 0 || g.PlayedIn[0] == "")
}

func (s scope) allows(g *plays.Game) bool {
	for i := range conditions {
		if !conditions[i].passes(g, s) {
			return false
		}
	}
	return true
}

// MarketOf returns the market whose rules hold for a player, or "" if none is known.
func (e *Edition) MarketOf(r *player.Record, q Query) string {
	return cmp.Or(q.Market, r.Market, e.Offers.DefaultMarket)
}

func (e *Edition) scopeOf(r *player.Record, q Query, now int64) scope {
	market := e.MarketOf(r, q)
	s := scope{
		market:     e.markets.standIn(market),
		listedOnly: e.ListedOnly, rollouts: !e.Offers.TrustPlay, inDefaultMarket: market == e.Offers.DefaultMarket,
	}
	if come, _ := slices.BinarySearch(e.releases, now/1000+1); come > 0 {
		s.releasedBy = max(e.releases[come-1], 0)
	}
	return s
}

// MayOffer reports whether the conditions let a game, by any of its names, be offered to a player at the time
// now, in Unix milliseconds. It is for lists that no edition ranks.
func MayOffer(e *Edition, r *player.Record, q Query, id string, now int64) bool {
	id = e.Aliases.Main(id)
	game := e.Game(id)
	return !r.Suppressed(now) && q.Filter.Allows(&game) && e.scopeOf(r, q, now).allows(&game) && e.reaches(id, &game, q.Player)
}

// namedMarkets maps each market that the conditions tell from others to a stand-in for
// those of its parts that they do not.
type namedMarkets map[string]string

// elsewhere stands in for every market that no game names. Markets are in upper case, so it is none of them.
const elsewhere = "elsewhere"

func newNamedMarkets(games plays.Catalogue) namedMarkets {
	named := namedMarkets{"": ""}
	for _, game := range games {
		for _, market := range slices.Concat(game.Markets, game.BlockedMarkets, game.PlayedIn) {
			if _, known := named[market]; !known {
				named[market], named[rules.CountryOf(market)] = rules.CountryOf(market)+"-"+elsewhere, rules.CountryOf(market)+"-"+elsewhere
			}
		}
	}
	return named
}

// standIn returns a market for which the conditions give the same as for the given one.
// There are few of those, so callers cannot fill a cache with invented markets.
func (n namedMarkets) standIn(market string) string {
	if _, named := n[market]; named {
		return market
	}
	return cmp.Or(n[rules.CountryOf(market)], elsewhere)
}
