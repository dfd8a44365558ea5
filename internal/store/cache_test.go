package store

import (
	"fmt"
	"hash/maphash"
	"slices"
	"testing"

	"foldin/internal/events"
	"foldin/internal/testbed"
)

// A cached record is overwritten in place, so whatever kept one of its strings would see that change.
func TestAPlayerWhoMovesLeavesOthersInTheirOwnMarket(t *testing.T) {
	config := Config{URL: testbed.Redis(t), Namespace: testbed.Namespace(t)}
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

func TestNotesOutliveTheCachedRecordsThatTheyCameFrom(t *testing.T) {
	s := open(t)
	f := newFeed(t, s, 1)
	old := round("p", "game", "")
	old.Time = 1_000_000_000_000
	f.send(t, old)
	f.send(t, round("p", "game", ""))
	clear(f.tally.writer.cache.take(s.bucket("p"), "p"))
	check(t, f.tally.Sweep(t.Context()))
	if got := must(s.Trending(t.Context()))(t); !slices.Equal(got, []string{"game"}) {
		t.Errorf("trending is %q", got)
	}
}

func TestCacheStaysWithinItsBytes(t *testing.T) {
	const room = 4096
	c := newCache(1, room)
	for i := range 500 {
		id, value := fmt.Sprint(i%40), make([]byte, 1+i*37%600)
		c.put(&change{players: []string{id}, stored: []storedRecord{{value: value}}})
		held := 0
		for _, record := range c.shelves[0].records {
			held += cap(record) + entryOverhead
		}
		if got := c.shelves[0].records[maphash.String(c.seed, id)]; held > room || held != c.shelves[0].bytes || got != nil && len(got) != len(value) {
			t.Fatalf("after %d records it holds %d bytes and counts %d, and gives %d bytes for %d", i, held, c.shelves[0].bytes, len(got), len(value))
		}
	}
}
