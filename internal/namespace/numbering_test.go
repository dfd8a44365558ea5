package namespace_test

import (
	"strings"
	"testing"

	"foldin/internal/namespace"
)

const longName = "a-game-whose-id-is-longer-than-its-number"

func (s *rig) storedRecord(t *testing.T, id string) string {
	return must(s.redis.Get(t.Context(), s.RecordKey(id)).Result())(t)
}

func TestImportedRecordsNameGamesByNumber(t *testing.T) {
	config := newConfig(t)
	s, reader := connect(t, config), connect(t, config)
	must(s.Import(t.Context(), "", history(t, "p,"+longName+",5\n"), namespace.Refuse, nil))(t)
	if strings.Contains(s.storedRecord(t, "p"), longName) {
		t.Error("the record spells its game out")
	}
	wantMinutes(t, reader, "p", longName, 5)
}

// Redis goes back to before the table, and another writer then gives its numbers to other games.
func TestAWriterWhoseNumbersRedisHasLostUsesNoneOfThem(t *testing.T) {
	config := newConfig(t)
	stale := connect(t, config)
	check(t, stale.NumberGames(t.Context(), []string{longName}))
	check(t, stale.redis.Del(t.Context(), stale.NumberingKey()).Err())
	check(t, connect(t, config).NumberGames(t.Context(), []string{"another game"}))
	newFeed(t, stale, 1).send(t, round("p", longName, ""))
	wantMinutes(t, connect(t, config), "p", longName, 1)
}

func TestCountingStopsWhileTheNumbersAreMissing(t *testing.T) {
	config := newConfig(t)
	s := connect(t, config)
	must(s.Import(t.Context(), "", history(t, "p,"+longName+",5\n"), namespace.Refuse, nil))(t)
	table := must(s.redis.GetDel(t.Context(), s.NumberingKey()).Result())(t)
	f := newFeed(t, connect(t, config), 1)
	counts, err := f.tally.Count(t.Context(), []namespace.PartitionBatch{f.stretch(0, round("p", longName, ""))}, 0)
	if err == nil || !strings.Contains(err.Error(), s.NumberingKey()) || len(counts.Rejected) > 0 {
		t.Fatalf("got %+v, %v", counts, err)
	}
	check(t, s.redis.Set(t.Context(), s.NumberingKey(), table, 0).Err())
	newFeed(t, s, 1).send(t, round("p", longName, ""))
	wantMinutes(t, s, "p", longName, 6)
}
