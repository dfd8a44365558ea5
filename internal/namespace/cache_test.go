package namespace_test

import (
	"fmt"
	"slices"
	"testing"

	"foldin/internal/events"
)

// A cached record is overwritten in place, so whatever kept one of its strings would see that change.
func TestAPlayerWhoMovesLeavesOthersInTheirOwnMarket(t *testing.T) {
	config := newConfig(t)
	operator, consumer := connect(t, config), connect(t, config)
	publish(t, operator, fit(t, 1))
	popular := listAt(t, operator, "default").Games
	licensed := popular[0]
	f := newFeed(t, consumer, 1)
	in := func(player, market string) events.Round {
		r := round(player, "unheard of", "")
		r.Market = market
		return r
	}
	for edition := range 10 {
		f.send(t, in("mover", "US-NJ"))
		importGames(t, operator, fmt.Sprintf("game_id,markets\n%s,US-NJ\n%s,US-PA\n", licensed, popular[1+edition]))
		must(consumer.Edition(t.Context()))(t)
		for _, r := range []events.Round{in("mover", ""), in("mover", "US-PA"), in("jersey", "US-NJ"), in("penn", "US-PA")} {
			f.send(t, r)
		}
		if penn, jersey := listOf(t, operator, "penn").Games, listOf(t, operator, "jersey").Games; slices.Contains(penn, licensed) || !slices.Contains(jersey, licensed) {
			t.Fatalf("%s is for US-NJ alone; US-PA has %q, and US-NJ %q", licensed, penn, jersey)
		}
	}
}
