//go:build faults

package faults

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"foldin/internal/testbed"
)

// awaitPlayed waits until nothing is left to read, and then compares all totals, in rounds.
func (w *world) awaitPlayed(want map[pair]int64) {
	w.t.Helper()
	ends := w.logEnds()
	testbed.Eventually(w.t, "the end of the lag", func() error {
		s, err := w.status()
		for _, p := range s.Partitions {
			if p.Position != ends[p.Partition] {
				return fmt.Errorf("%+v, and the log ends at %d", p, ends[p.Partition])
			}
		}
		if len(s.Partitions) == 0 {
			return fmt.Errorf("status has no partitions: %q (%w)", s.Problems, err)
		}
		return nil
	})
	got := map[pair]int64{}
	for p, sum := range w.exported() {
		got[p] = sum.rounds
	}
	if fmt.Sprint(got) != fmt.Sprint(want) {
		w.t.Fatalf("the rounds are %v, want %v", got, want)
	}
}

// The rounds have ids and no timestamps, so only the ledger's chunks tell their repeats from new play.
func TestErasedRoundsStayErasedWhenSentAgain(t *testing.T) {
	w := newWorld(t, setup{})
	c := w.consumer()
	w.send(w.keyed, outbox("by command")...)
	w.send(w.keyed, outbox("by feed")...)
	w.verify()
	w.must(w.redis.Save(t.Context()).Err())

	w.must(w.redis.ConfigSet(t.Context(), "maxmemory", "1").Err())
	w.run("foldin", "player", "erase", "by command")
	w.feed(w.keyed, `{"action":"erase","player_id":"by feed"}`)
	w.awaitPage(c, "/v1/player?player_id=by+feed", http.StatusOK, `"history":[]`)
	w.must(w.redis.ConfigSet(t.Context(), "maxmemory", "0").Err())

	w.send(w.keyed, outbox("by command")...)
	w.send(w.keyed, outbox("by feed")...)
	w.send(w.keyed, event{Player: "by feed", Game: laterGame, ID: "later", Rounds: 1})
	want := map[pair]int64{{"by feed", laterGame}: 1}
	w.awaitPlayed(want)
	w.restart() // from the snapshot
	w.awaitPlayed(want)
	w.must(w.redis.FlushAll(t.Context()).Err())
	w.awaitPlayed(want)
	w.run("foldin", "rebuild")
	w.awaitPlayed(want)
}

func TestIdlePlayersAreErased(t *testing.T) {
	w := newWorld(t, setup{})
	play := func(player string, daysAgo int) {
		value := fmt.Sprintf(`{"player_id":%q,"game_id":"g1","timestamp":%d}`, player, time.Now().AddDate(0, 0, -daysAgo).Unix())
		w.must(w.keyed.ProduceSync(t.Context(), &kgo.Record{Value: []byte(value)}).FirstErr())
	}
	for _, player := range []string{"idle", "excluded", "returning", "waiting"} {
		play(player, 800)
	}
	c := w.consumer()
	w.run("foldin", "player", "suppress", "excluded")
	w.awaitPlayed(map[pair]int64{{"idle", "g1"}: 1, {"excluded", "g1"}: 1, {"returning", "g1"}: 1, {"waiting", "g1"}: 1})
	w.must(w.redis.Save(t.Context()).Err())

	c.Stop()
	play("waiting", 0)
	w.refuses([]string{"foldin", "player", "erase", "--idle", "2y"}, "nobody was erased", "1 records")
	c.Start()
	w.awaitMembers(1)
	w.mentions(w.run("foldin", "player", "erase", "--idle", "2y"), "Erased 3 players of 4")
	play("returning", 1) // it was on its way
	for _, lose := range []func(){
		func() {},
		w.restart, // from the snapshot
		func() { w.must(w.redis.FlushAll(t.Context()).Err()) },
		func() { w.run("foldin", "rebuild") },
	} {
		lose()
		w.awaitPlayed(map[pair]int64{{"returning", "g1"}: 1, {"waiting", "g1"}: 2})
		w.must(w.showsNothing("excluded"))
	}
	w.mentions(w.run("foldin", "audit", "--player", "idle"), "erase", "idle")
}
