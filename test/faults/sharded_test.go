//go:build faults

package faults

import (
	"testing"

	"foldin/internal/testbed"
)

// The two hashing policies disagree on the slots of these players.
func playersWithBraces() (rounds []event) {
	for _, id := range []string{"a}b", "a{b", "{guid-1}", "}a", "a{", "{}"} {
		rounds = append(rounds, event{Player: id, Game: gameID(1), Rounds: 1})
	}
	return rounds
}

func TestShardsBehindOneEndpoint(t *testing.T) {
	first, second := testbed.StartShardedRedis(t, testbed.StandardPolicy), testbed.StartShardedRedis(t, testbed.RedisPolicy)
	w := newWorld(t, setup{server: first.RedisServer})
	w.importHistory()
	w.retrain()
	c := w.consumer()
	w.send(w.keyed, append(w.plays(players), playersWithBraces()...)...)
	w.send(w.keyed, outbox("{guid-1}")...)
	w.run("foldin", "player", "suppress", playerID(20))
	w.erase(playerID(21))
	w.run("foldin", "game", "disable", gameID(2))
	w.verify()
	for _, shard := range first.Shards {
		if lists := shard.Client.Keys(t.Context(), w.listKey("*")).Val(); len(lists) < players/4 {
			t.Errorf("%s holds only %d of %d players", shard.Addr, len(lists), players)
		}
	}

	c.Stop()
	w.dismiss(c)
	w.run("foldin", "migrate", "--to", second.URL)
	w.switchTo(setup{server: second.RedisServer})
	w.consumer()
	w.send(w.keyed, append(w.plays(100), playersWithBraces()...)...)
	w.verify()
	w.must(w.showsNothing(playerID(20)))
}
