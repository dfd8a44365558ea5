//go:build faults

package faults

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"foldin/internal/namespace"
	"foldin/internal/testbed"
)

// The subjects of decide.
const excluded, coolingOff, erased, inJersey, disabledGame, jerseyGame = "p20", "p21", "p22", "jersey", "g6", "g7"

// decide makes a decision of each kind, in a world whose consumers have counted the log.
func (w *world) decide() {
	w.t.Helper()
	catalogue := "game_id,markets\n"
	for n := range games {
		catalogue += gameID(n) + "," + map[string]string{jerseyGame: "US-NJ"}[gameID(n)] + "\n"
	}
	w.run("foldin", "import", "games", w.writeFile("games.csv", catalogue))
	w.run("foldin", "game", "disable", disabledGame)
	w.run("foldin", "player", "suppress", excluded)
	w.run("foldin", "player", "suppress", coolingOff, "--for", "72h")
	w.countLog()
	w.run("foldin", "player", "erase", erased)
	w.want.erase(erased, time.Now().UnixMilli())
}

// sendMarket gives a player their market.
func (w *world) sendMarket() {
	w.t.Helper()
	value := fmt.Sprintf(`{"player_id":%q,"game_id":"g1","rounds":1,"market":"US-NJ"}`, inJersey)
	w.must(w.keyed.ProduceSync(w.t.Context(), &kgo.Record{Value: []byte(value)}, &kgo.Record{Value: []byte("junk")}).FirstErr())
}

// checkDecisions looks at what a lobby would show now.
func (w *world) checkDecisions() {
	w.t.Helper()
	ids := []string{excluded, coolingOff, "", playerID(30), playerID(31), playerID(36), playerID(37)}
	lists, err := w.lists(ids...)
	w.must(err)
	for i, l := range lists {
		if i < 2 && (len(l.Games) > 0 || l.Source != "suppressed") || slices.Contains(l.Games, disabledGame) || slices.Contains(l.Games, jerseyGame) {
			w.t.Fatalf("the list of %q is %+v", ids[i], l)
		}
	}
	w.must(w.inStore(func(ctx context.Context, n *namespace.Namespace) error {
		r, _, err := n.Player(ctx, inJersey)
		if err == nil && r.Market != "US-NJ" {
			err = fmt.Errorf("the market is %q", r.Market)
		}
		return err
	}))
}

// watchExcluded reads the excluded player's list all the time, as a lobby would, until the test ends.
func (w *world) watchExcluded(client redis.UniversalClient) {
	ctx, stop := context.WithTimeout(w.t.Context(), 10*time.Minute)
	var watching sync.WaitGroup
	watching.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(2 * time.Millisecond) {
			var l list
			if text, err := client.Get(ctx, w.listKey(excluded)).Bytes(); err == nil && (json.Unmarshal(text, &l) != nil || len(l.Games) > 0) {
				w.t.Errorf("the excluded player has the list %s", text)
				return
			}
		}
	})
	w.t.Cleanup(func() { stop(); watching.Wait() })
}

func (w *world) stopConsumers() {
	for _, c := range w.consumers {
		c.Stop()
	}
	w.consumers = nil
}

// wrongMapping takes each round for one of the player's own game, and for one spin.
var wrongMapping = []string{"--field", "game_id=player_id", "--field", "rounds=spins"}

// miscounted returns a world whose log was counted under wrongMapping, with decisions made since.
func miscounted(t *testing.T, s setup) *world {
	w := trainedWorld(t, s)
	w.run("foldin", append([]string{"source", "set"}, wrongMapping...)...)
	c := w.consumer()
	sent := w.plays(3000)
	for i := range sent[:1000] {
		sent[i].ID = fmt.Sprint("r", i) // these must not be taken for repeats when they are counted again
	}
	w.send(w.keyed, sent...)
	w.sendMarket()
	w.awaitPage(c, "/metrics", http.StatusOK, "foldin_events_total 3001\n")
	w.decide()
	w.watchExcluded(w.redis)
	return w
}

func TestRebuildUnderTraffic(t *testing.T) {
	for _, cluster := range []bool{false, true} {
		t.Run(fmt.Sprint("cluster=", cluster), func(t *testing.T) {
			var s setup
			if cluster {
				s.cluster = testbed.StartRedisCluster(t)
			}
			w := miscounted(t, s)
			flagged := w.start("consumer", append([]string{"--listen", testbed.FreeAddr(t)}, wrongMapping...)...)
			w.awaitMembers(2)
			w.traffic(steady / 4)
			w.mentions(w.run("foldin", "rebuild", "--no-mapping"), "Counted", "retrain")
			w.awaitOutput(&consumer{Process: flagged}, "foldin source set")
			w.checkDecisions()
			w.verify()
			w.must(w.inStore(func(ctx context.Context, n *namespace.Namespace) error {
				seen, err := n.SeenGames(ctx)
				if len(seen) > games {
					t.Errorf("%d games are known, so the misread ones have stayed", len(seen))
				}
				return err
			}))
		})
	}
}

// laterStep takes ever longer strides through a command's writes, which come to thousands on a Cluster.
func laterStep(step int) int { return step + 1 + step*times(200, 10)/100 }

func TestRebuildKilledAtEachStep(t *testing.T) {
	w := miscounted(t, setup{})
	w.stopConsumers()
	step := 0
	for killed := true; killed; step = laterStep(step) {
		w.run("foldin", append([]string{"rebuild"}, wrongMapping...)...)
		killed = w.killAfter(step, "foldin", "rebuild", "--no-mapping")
		w.checkDecisions()
		w.run("foldin", "rebuild", "--no-mapping")
		w.verify()
	}
	t.Logf("a rebuild makes fewer than %d writes", step)

	// A consumer finishes one that was killed while it cleared the records.
	w.run("foldin", append([]string{"rebuild"}, wrongMapping...)...)
	if !w.killAfter(20, "foldin", "rebuild", "--no-mapping") {
		t.Fatal("the rebuild was not killed")
	}
	w.consumer()
	w.verify()
	w.checkDecisions()
}

func TestRebuildRefusesToLosePlay(t *testing.T) {
	w := newWorld(t, setup{})
	w.consumer()
	lost := w.plays(100)
	w.sendTo(0, lost...)
	w.sendTo(0, w.plays(50)...)
	w.verify()
	var offsets kadm.Offsets
	offsets.AddOffset(w.topic, 0, 100, -1)
	deleted, err := w.admin.DeleteRecords(t.Context(), offsets)
	w.must(errors.Join(err, deleted.Error()))

	w.refuses([]string{"foldin", "rebuild"}, "partition 0", "100 records", "--accept-loss")
	w.refuses([]string{"foldin", "rebuild", "--topic", testbed.Topic(t, w.brokers, 1)}, "another topic", "--accept-loss")
	w.verify()
	w.mentions(w.run("foldin", "rebuild", "--accept-loss"), "Counted 50 events", "Lost: partition 0")
	for _, e := range lost {
		e.Voided = true
		w.want.add(e)
	}
	w.want.records -= 100
	w.verify()
	w.refuses([]string{"foldin", "rebuild", "--where", "type=mistyped"}, "no record counted")
	w.run("foldin", "rebuild", "--no-mapping")
	w.verify()
}

// kindsOfKeys counts the namespace's keys by the word after its name, leaving out those
// whose number depends on the buckets, the kind of server or running processes.
func (w *world) kindsOfKeys() map[string]int {
	w.t.Helper()
	counts := map[string]int{}
	var mu sync.Mutex
	count := func(ctx context.Context, node *redis.Client) error {
		keys, err := node.Keys(ctx, w.namespace+":*").Result()
		mu.Lock()
		defer mu.Unlock()
		for _, key := range keys {
			counts[strings.Split(key, ":")[1]]++
		}
		return err
	}
	if cluster, ok := w.redis.(*redis.ClusterClient); ok {
		w.must(cluster.ForEachMaster(w.t.Context(), count))
	} else {
		w.must(count(w.t.Context(), w.server.Client))
	}
	maps.DeleteFunc(counts, func(kind string, _ int) bool {
		return slices.Contains([]string{"bucket", "players", "rejects", "lead", "game-numbers"}, kind)
	})
	return counts
}

// switchTo points the programs and the checks at another Redis.
func (w *world) switchTo(s setup) {
	w.server = nil
	w.connectRedis(s)
	w.env = append(w.env, "FOLDIN_REDIS="+w.access.URL)
}

// outbox is enough rounds with ids and no timestamps to fill chunks of a player's ledger.
func outbox(player string) (rounds []event) {
	for i := range 200 {
		rounds = append(rounds, event{Player: player, Game: gameID(1), ID: fmt.Sprint("spin", i), Rounds: 1})
	}
	return rounds
}

// decided returns a world with a consumer, counted rounds and decisions, and the file that it imported.
func decided(t *testing.T, s setup) (w *world, history string) {
	w = newWorld(t, s)
	history = w.historyFile(4 * players)
	w.run("foldin", "import", "history", history)
	w.retrain()
	w.consumer()
	w.send(w.keyed, w.plays(2000)...)
	w.send(w.keyed, outbox("regular")...)
	w.sendMarket()
	w.verify()
	w.decide()
	w.watchExcluded(w.redis)
	return w, history
}

func TestMigrateToAClusterAndBack(t *testing.T) {
	single, cluster := setup{server: testbed.StartRedis(t)}, setup{cluster: testbed.StartRedisCluster(t)}
	w, history := decided(t, single)
	model := w.edition().Model
	w.refuses([]string{"foldin", "migrate", "--to", single.server.URL}, "already has a namespace")
	w.refuses([]string{"foldin", "migrate", "--to", cluster.cluster.URL + "/3"}, "only database 0")
	for _, move := range []struct {
		to  setup
		url string
	}{{cluster, cluster.cluster.URL}, {single, single.server.URL}} {
		w.traffic(steady / 4)
		w.probe()
		w.mentions(w.run("foldin", "migrate", "--to", move.url), "Moved")
		w.awaitOutput(w.consumers[0], "has moved")
		w.refuses([]string{"foldin", "import", "history", history}, "has moved", "--cancel")
		w.checkDecisions()
		w.stopConsumers()
		before, err := w.status()
		w.must(err)
		keys := w.kindsOfKeys()

		w.switchTo(move.to)
		w.watchExcluded(w.redis)
		w.checkDecisions()
		after, err := w.status()
		w.must(err)
		if got := w.kindsOfKeys(); !maps.Equal(got, keys) || fmt.Sprint(after.Counts) != fmt.Sprint(before.Counts) || w.edition().Model != model {
			t.Fatalf("the keys %v, counts %+v and model %s have become %v, %+v and %s", keys, before.Counts, model, got, after.Counts, w.edition().Model)
		}
		if keys["ledger"] == 0 {
			t.Fatal("no ledger had a chunk to move")
		}
		w.run("foldin", "import", "history", history) // it is known, and adds nothing
		w.send(w.keyed, outbox("regular")...)         // and so are these
		w.consumer()
		w.verify()
	}
}

// A consumer that is killed on a Cluster leaves its buckets at different offsets,
// which the single Redis has no place for.
func TestMigrateKilledAtEachStep(t *testing.T) {
	w, _ := decided(t, setup{cluster: testbed.StartRedisCluster(t)})
	w.traffic(steady)
	w.probe()
	w.consumers[0].Kill()
	w.consumers = nil
	w.stopTraffic()

	to := testbed.StartRedis(t)
	w.watchExcluded(to.Client)
	w.server = to // for the proxy
	var left atomic.Int64
	var kill atomic.Pointer[context.CancelFunc]
	url := w.proxy(func([]byte) fate {
		if left.Add(-1) >= 0 {
			return deliver
		}
		(*kill.Load())()
		return cut
	})
	kills := 0
	for step := 0; ; step = laterStep(step) {
		ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
		left.Store(int64(step))
		kill.Store(&cancel)
		out, err := w.command(ctx, "foldin", "migrate", "--to", url).CombinedOutput()
		killed := ctx.Err() != nil
		if cancel(); err == nil {
			break
		} else if kills++; !killed {
			t.Fatalf("after %d kills: %v\n%s", kills-1, err, out)
		}
		if kills == 3 {
			// A decision that is made during the move reaches both copies.
			w.run("foldin", "player", "suppress", playerID(23))
			w.refuses([]string{"foldin", "player", "restore", excluded, "--redis", to.URL}, "being moved here")
		}
	}
	t.Logf("killed %d times", kills)
	w.switchTo(setup{server: to})
	if lists, err := w.lists(playerID(23)); err != nil || lists[0].Source != "suppressed" {
		t.Fatalf("the player who was suppressed during the move has %+v (%v)", lists, err)
	}
	w.checkDecisions()
	w.send(w.keyed, outbox("regular")...)
	w.consumer()
	w.verify()
}

func TestMigrateCancelled(t *testing.T) {
	w, _ := decided(t, setup{})
	w.traffic(steady / 4)
	to := testbed.StartRedis(t, "--maxmemory", "1")
	w.refuses([]string{"foldin", "migrate", "--to", to.URL}, "OOM")
	w.must(to.Client.ConfigSet(t.Context(), "maxmemory", "0").Err())
	w.run("foldin", "migrate", "--to", to.URL)
	w.refuses([]string{"foldin", "rebuild"}, "has moved")
	w.refuses([]string{"foldin", "migrate", "--to", to.URL + "/1"}, "has moved")
	w.run("foldin", "migrate", "--cancel")
	w.verify()
	w.checkDecisions()
}
