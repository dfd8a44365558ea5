package replay

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"foldin/internal/eval"
	"foldin/internal/learn"
	"foldin/internal/plays"
	"foldin/internal/recommend"
	"foldin/internal/sim"
)

func TestSlotsVeteransWhoPlayLiveTablesAreOfferedOne(t *testing.T) {
	const veterans = 200
	world := sim.New(sim.Config{Players: 4000, Seed: 1})
	catalogue, tonight := world.Catalogue(), time.Date(2026, 1, 2, 20, 0, 0, 0, time.UTC).Unix()
	isTable := func(game string) bool {
		return slices.Contains([]string{"blackjack", "roulette", "baccarat"}, catalogue[game].Category)
	}
	tables := slices.DeleteFunc(slices.Sorted(maps.Keys(catalogue)), func(game string) bool { return !isTable(game) })

	p, err := NewPlatform(catalogue, tonight*1000)
	if err != nil {
		t.Fatal(err)
	}
	m, err := learn.Retrain(t.Context(), world.Dataset(), nil, learn.Options{Budget: time.Nanosecond}, nil)
	if err == nil {
		err = p.Publish(t.Context(), m, tonight*1000)
	}
	if err != nil {
		t.Fatal(err)
	}
	play := func(player string, visit plays.Play) {
		p.Count(eval.Row{Player: player, Play: visit}.Round(), tonight*1000)
	}
	offered := map[string]int{}
	look := func(when, player string) {
		if slices.ContainsFunc(p.List(recommend.Query{Player: player, Size: 10}, tonight*1000).Games(), isTable) {
			offered[when]++
		}
	}
	random, found := rand.New(rand.NewPCG(1, 1)), 0
	for past := range world.Pasts() {
		slots := slices.DeleteFunc(past.Visits, func(v plays.Play) bool { return catalogue[v.Game].Category != "slots" })
		if len(slots) < 60 || found == veterans {
			continue
		}
		found++
		twin := past.Player + " in reverse"
		for _, visit := range slots {
			play(past.Player, visit)
			play(twin, visit)
		}
		look("before", past.Player)
		for i := range int64(3) { // two hours in all
			visit := plays.Play{Game: tables[random.IntN(len(tables))], Rounds: 60, Millis: 2400_000, Last: tonight - (2-i)*2400}
			play(past.Player, visit)
			visit.Last -= 3 * 365 * day
			play(twin, visit)
		}
		look("tables tonight", past.Player)
		look("tables years ago", twin)
	}
	t.Logf("of %d veterans, these have a live table in their top ten: %v", found, offered)
	if found != veterans || offered["tables tonight"] < veterans*9/10 || max(offered["before"], offered["tables years ago"]) > veterans/2 {
		t.Error("want nearly all after tables tonight, and at most half otherwise")
	}
}
