package recommend

import (
	"fmt"

	"foldin/internal/player"
)

// WhyEmpty says why a player who is not suppressed has an empty list, and what to do.
// The text reads on from "their". It is "" if the list has games.
func WhyEmpty(e *Edition, r *player.Record, id string, now int64) string {
	q := Query{Player: id, Size: 1, Popular: true}
	offered := func(r *player.Record) bool { return len(List(e, r, q, now).games) > 0 }
	switch market := e.MarketOf(r, q); {
	case r.Suppressed(now) || offered(r):
		return ""
	case offered(&player.Record{Market: market}):
		return "history has every game that they may be offered: add games, or run retrain with --include-played"
	case !e.offersSomewhere(now):
		return "model has no game that is enabled, released and in the catalogue: check foldin import games"
	case market == "":
		return "market is not known, and every game is limited to some: send market in events or the history, or set one with foldin catalogue --default-market"
	default:
		return fmt.Sprintf("market, %q, allows no game: check that events and the catalogue spell it alike", market)
	}
}

// offersSomewhere reports whether any game passes the conditions that are not about markets.
func (e *Edition) offersSomewhere(now int64) bool {
	s := e.scopeOf(new(player.Record), Query{}, now)
	for _, id := range e.Served().Games {
		if g := e.Games[id]; isEnabled(&g, s) && isListed(&g, s) && isReleased(&g, s) {
			return true
		}
	}
	return false
}
