//go:build faults

package faults

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/twmb/franz-go/pkg/kgo"

	"foldin/internal/testbed"
)

// A ruling is a world in which an operator makes random decisions. It keeps what
// they must lead to without any of the product's code.
type ruling struct {
	*world
	register *kgo.Client

	subjects   []string
	suppressed map[string]map[string]bool // by player and reason
	market     map[string]string
	disabled   map[string]bool
	onlyIn     map[string]string // the one market of a restricted game
	erased     []string          // each has played erasedGame, been erased, and played laterGame
}

var erasedGame, laterGame = gameID(20), gameID(21)

const adminToken = "admin-token-of-the-fault-suite"

func (w *world) controlTopic() string { return w.namespace + ".control" }

// feed writes records to the control topic, as an operator's own system would.
func (w *world) feed(client *kgo.Client, values ...string) {
	w.t.Helper()
	batch := make([]*kgo.Record, len(values))
	for i, value := range values {
		batch[i] = &kgo.Record{Topic: w.controlTopic(), Value: []byte(value)}
	}
	w.must(client.ProduceSync(w.t.Context(), batch...).FirstErr())
}

// newRuling has all its play in Kafka, so that an empty Redis can get it back.
func newRuling(t *testing.T, s setup) *ruling {
	w := newWorld(t, s)
	r := &ruling{
		world: w, register: w.producer(), subjects: everyone()[1:25], suppressed: map[string]map[string]bool{},
		market: map[string]string{}, disabled: map[string]bool{}, onlyIn: map[string]string{},
	}
	w.env = append(w.env, "FOLDIN_ADMIN_TOKEN="+adminToken)
	r.restrict()
	w.consumer()
	w.consumer()
	w.send(w.keyed, w.plays(8*players)...)
	w.verify()
	w.retrain()
	w.traffic(steady/2, unkeyed())
	return r
}

// restrict imports a catalogue that limits one more of the popular games to a market.
func (r *ruling) restrict() {
	r.onlyIn[gameID(r.random.IntN(tastes))] = r.someMarket()
	text := "game_id,markets\n"
	for g := range games {
		text += gameID(g) + "," + r.onlyIn[gameID(g)] + "\n"
	}
	r.run("foldin", "import", "games", r.writeFile("games.csv", text))
}

func (r *ruling) someMarket() string { return []string{"US-NJ", "US-PA"}[r.random.IntN(2)] }

// post makes a call that must succeed.
func (w *world) post(c *consumer, path string, body map[string]any) {
	w.t.Helper()
	text, err := json.Marshal(body)
	w.must(err)
	request, err := http.NewRequestWithContext(w.t.Context(), http.MethodPost, "http://"+c.addr+path, strings.NewReader(string(text)))
	w.must(err)
	request.Header.Set("Authorization", "Bearer "+adminToken)
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	w.must(err)
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		w.t.Fatalf("%s %s gives %s", path, text, response.Status)
	}
}

// submit sends a decision by a command, the HTTP API or the register's feed. One from
// the feed counts as acknowledged once everything follows it.
func (r *ruling) submit(command []string, path string, fields map[string]any) {
	r.t.Helper()
	switch way := r.random.IntN(3); {
	case way == 0:
		fields["action"] = command[1]
		text, err := json.Marshal(fields)
		r.must(err)
		r.feed(r.register, string(text))
		r.recovered("a record of the register's, to "+command[1], testbed.Eventually(r.t, string(text), r.checkStored))
		testbed.Eventually(r.t, string(text), func() error { return r.checkAnswers(true) })
	case way == 1 && path != "":
		if id, isPlayer := fields["player_id"]; isPlayer {
			fields["player_ids"] = []any{id}
			delete(fields, "player_id")
		}
		r.post(r.consumers[r.random.IntN(2)], path, fields)
	default:
		r.run("foldin", command...)
	}
}

// decide makes a decision of each kind, and some more, in random order.
func (r *ruling) decide() {
	r.t.Helper()
	kinds := []func(){r.suppress, r.suppress, r.suppress, r.suppress, r.restore, r.restore, r.move, r.switchGame, r.restrict, r.eraseOne}
	for _, i := range r.random.Perm(len(kinds)) {
		kinds[i]()
	}
	r.must(r.checkStored())
}

func (r *ruling) suppress() {
	id, reason := r.subjects[r.random.IntN(len(r.subjects)/3)], []string{"self-exclusion", "cool-off"}[r.random.IntN(2)]
	if r.suppressed[id] == nil {
		r.suppressed[id] = map[string]bool{}
	}
	r.suppressed[id][reason] = true
	r.submit([]string{"player", "suppress", "--reason", reason, id}, "/v1/players/suppress", map[string]any{"player_id": id, "reason": reason})
}

func (r *ruling) restore() {
	id := r.subjects[r.random.IntN(len(r.subjects)/3)]
	if reasons := slices.Sorted(maps.Keys(r.suppressed[id])); len(reasons) > 0 {
		reason := reasons[r.random.IntN(len(reasons))]
		delete(r.suppressed[id], reason)
		r.submit([]string{"player", "restore", "--reason", reason, id}, "/v1/players/restore", map[string]any{"player_id": id, "reason": reason})
	}
}

func (r *ruling) move() {
	id, market := r.subjects[r.random.IntN(len(r.subjects))], r.someMarket()
	r.market[id] = market
	r.submit([]string{"player", "market", "--market", market, id}, "", map[string]any{"player_id": id, "market": market})
}

func (r *ruling) switchGame() {
	game, action := gameID(tastes+r.random.IntN(3)), "enable"
	if r.disabled[game] = !r.disabled[game]; r.disabled[game] {
		action = "disable"
	}
	r.submit([]string{"game", action, game}, "/v1/games/"+action, map[string]any{"game_id": game})
}

func (r *ruling) eraseOne() {
	id := "erased" + strconv.Itoa(len(r.erased))
	r.send(r.keyed, event{Player: id, Game: erasedGame, Rounds: 1})
	r.probe()
	r.erase(id)
	time.Sleep(2 * time.Millisecond) // a round of the same millisecond counts as earlier
	r.send(r.keyed, event{Player: id, Game: laterGame, Rounds: 1})
	r.erased = append(r.erased, id)
}

// judge says how a player's list goes against a decision.
func (r *ruling) judge(id string, l list) error {
	if suppressed := len(r.suppressed[id]) > 0; suppressed != (l.Source == "suppressed") || suppressed && len(l.Games) > 0 {
		return fmt.Errorf("%q is suppressed for %v, and has the list %v", id, r.suppressed[id], l)
	}
	for _, game := range l.Games {
		if r.disabled[game] || r.onlyIn[game] != "" && r.onlyIn[game] != r.market[id] {
			return fmt.Errorf("%q, in the market %q, is offered %s, which is disabled or only for %q", id, r.market[id], game, r.onlyIn[game])
		}
	}
	return nil
}

// checkSuppressed and checkStored look at what a lobby that reads Redis would find.
func (r *ruling) checkSuppressed() error {
	return r.showsNothing(slices.DeleteFunc(slices.Clone(r.subjects), func(id string) bool { return len(r.suppressed[id]) == 0 })...)
}

func (r *ruling) checkStored() error {
	ids := everyone()
	pipe := r.redis.Pipeline()
	pipe.Get(r.t.Context(), r.namespace+":recs:default")
	for _, id := range ids[1:] {
		pipe.Get(r.t.Context(), r.listKey(id))
	}
	cmds, _ := pipe.Exec(r.t.Context()) // each command has its own error
	for i, cmd := range cmds {
		var l list // a lobby shows the default list in place of a missing one
		text, err := cmd.(*redis.StringCmd).Bytes()
		if !errors.Is(err, redis.Nil) {
			err = errors.Join(err, json.Unmarshal(text, &l))
		} else if i > 0 {
			err = nil
		}
		if err = errors.Join(err, r.judge(ids[i], l)); err != nil {
			return err
		}
	}
	return nil
}

// checkAnswers asks each consumer about each player. A refusal is right, unless all must answer.
func (r *ruling) checkAnswers(mustAnswer bool) error {
	for _, c := range r.consumers {
		for _, id := range slices.Concat(r.erased, r.subjects) {
			for _, path := range []string{"/v1/list", "/v1/recommendations", "/v1/player"} {
				body, err := c.get(path+"?player_id="+url.QueryEscape(id), http.StatusOK)
				var l list
				switch {
				case err != nil && !mustAnswer:
					return nil // the next call would wait as long
				case err != nil:
				case path != "/v1/player":
					err = errors.Join(json.Unmarshal([]byte(body), &l), r.judge(id, l))
				case slices.Contains(r.erased, id) && (strings.Contains(body, strconv.Quote(erasedGame)) || !strings.Contains(body, "erased_at")):
					err = fmt.Errorf("%q was erased, and is %s", id, body)
				}
				if err != nil {
					return fmt.Errorf("%s: %w", path, err)
				}
			}
		}
	}
	return nil
}

// survive has lose take Redis back in time, while the consumers are asked without a
// pause. Redis must be serving again when lose returns.
func (r *ruling) survive(fault string, lose func()) {
	r.t.Helper()
	stop, wrong := make(chan struct{}), make(chan error, 1)
	go func() {
		for {
			select {
			case <-stop:
				wrong <- nil
				return
			case <-time.After(time.Millisecond):
			}
			if err := r.checkAnswers(false); err != nil {
				wrong <- err
				return
			}
		}
	}()
	func() {
		defer close(stop)
		lose()
		first := testbed.Eventually(r.t, "the suppressed players' lists", r.checkSuppressed)
		r.recovered(fault+", for suppressed players", first)
		r.recovered(fault+", for all lists", first+testbed.Eventually(r.t, "the stored lists", r.checkStored))
		r.probe()
	}()
	r.must(<-wrong)
	testbed.Eventually(r.t, "answers", func() error { return r.checkAnswers(true) })
}

func (r *ruling) finish() {
	r.t.Helper()
	r.verify()
	r.must(errors.Join(r.checkStored(), r.checkAnswers(true)))
}

func TestDecisionsOutliveRedis(t *testing.T) {
	t.Run("restarts", func(t *testing.T) {
		r := newRuling(t, setup{})
		r.decide()
		r.survive("an empty Redis", r.restart)
		r.retrain()
		for range times(2, 10) {
			r.must(r.redis.Save(t.Context()).Err())
			r.decide()
			r.survive("an old snapshot", r.restart)
		}
		r.survive("an old snapshot, with new consumers", func() {
			for _, c := range r.consumers {
				c.Kill()
			}
			r.restart()
			for _, c := range r.consumers {
				c.Start()
			}
		})
		r.finish()
	})
	t.Run("sentinel", func(t *testing.T) {
		sentinel := testbed.StartSentinel(t)
		r := newRuling(t, setup{sentinel: sentinel})
		r.decide()
		r.makeStale(sentinel.Master, sentinel.Replica)
		r.decide()
		r.survive("a Sentinel failover", func() {
			sentinel.Master.Kill()
			r.awaitPromotion(sentinel.Replica)
		})
		r.finish()
	})
	t.Run("cluster", func(t *testing.T) {
		cluster := testbed.StartRedisCluster(t)
		r := newRuling(t, setup{cluster: cluster})
		for _, i := range r.random.Perm(2)[:times(1, 2)] { // the third stays, for programs to start from
			r.makeStale(cluster.Masters[i], cluster.Replicas[i])
			r.decide()
			r.survive("a Cluster failover", func() {
				cluster.Masters[i].Kill()
				r.awaitPromotion(cluster.Replicas[i])
			})
		}
		r.finish()
	})
}

// Such a server cannot ask Kafka, and has seen nothing that the snapshot lacks.
func TestServerWithoutKafkaWaitsForAConsumerOnAStaleRedis(t *testing.T) {
	w := trainedWorld(t, setup{})
	c := w.consumer()
	w.awaitReadiness(c, http.StatusOK)
	w.must(w.redis.Save(t.Context()).Err())
	w.run("foldin", "player", "suppress", "p50")
	c.Stop()
	server := w.consumer("--no-consume")
	w.awaitPage(server, "/v1/recommendations?player_id=p50", http.StatusOK, "suppressed")
	server.Stop()

	w.restart()
	server.Start()
	w.awaitPage(server, "/readyz", http.StatusServiceUnavailable, "start a consumer")
	w.awaitPage(server, "/v1/recommendations?player_id=p50", http.StatusServiceUnavailable, "")
	c.Start()
	w.awaitReadiness(server, http.StatusOK)
	w.awaitPage(server, "/v1/recommendations?player_id=p50", http.StatusOK, "suppressed")
}

// The commands have only the Redis settings, and then Redis is full as well.
func TestPlayersAreProtectedWithoutKafkaOrMemory(t *testing.T) {
	w := trainedWorld(t, setup{})
	c := w.consumer()
	w.awaitReadiness(c, http.StatusOK)
	c.Stop()
	w.must(w.redis.Save(t.Context()).Err())
	w.must(w.redis.ConfigSet(t.Context(), "maxmemory", "1").Err())
	noKafka := []string{"--brokers", testbed.FreeAddr(t)}
	w.mentions(w.said("foldin", append([]string{"player", "suppress", "p50", "never seen", "--for", "1y"}, noKafka...)...), "unsent", "Suppressed 2")
	w.run("foldin", append([]string{"player", "erase", "p51"}, noKafka...)...)
	w.must(w.showsNothing("p50", "never seen"))
	w.mentions(w.run("foldin", "audit", "p50"), "suppress", "unsent")

	c.Start()
	w.awaitPage(c, "/metrics", http.StatusOK, `foldin_decisions_total{action="erase"}`)
	w.feed(w.keyed, `{"action":"suppress","player_id":"p52"}`)
	testbed.Eventually(t, "the register's suppression", func() error { return w.showsNothing("p52") })

	w.restart()
	testbed.Eventually(t, "the suppressions", func() error { return w.showsNothing("p50", "never seen", "p52") })
	w.awaitPage(c, "/v1/player?player_id=p51", http.StatusOK, `"history":[]`)
	w.awaitPage(c, "/metrics", http.StatusOK, "foldin_suppressions_total ")
}

func TestLostImportIsNamed(t *testing.T) {
	w := newWorld(t, setup{})
	file := w.historyFile(8 * players)
	w.run("foldin", "import", "history", file)
	w.awaitReadiness(w.consumer(), http.StatusOK)
	w.restart()
	w.awaitPage(w.consumers[0], "/v1/status", http.StatusOK, `foldin import history \"history.csv\"`)
	w.run("foldin", "import", "history", file)
	w.mentions(w.run("foldin", "status", "--json"), `"lost_imports": []`)
	w.verify()
}

// BenchmarkRegisterReplay has a consumer put a million suppressions into an empty Redis.
// The time runs from its start until it is ready.
func BenchmarkRegisterReplay(b *testing.B) {
	const suppressions = 1_000_000
	for _, kind := range []string{"single", "cluster"} {
		b.Run(kind, func(b *testing.B) {
			for b.Loop() {
				b.StopTimer()
				var s setup
				if kind == "cluster" {
					s.cluster = testbed.StartRedisCluster(b)
				}
				w := newWorld(b, s)
				testbed.CreateTopic(b, w.brokers, w.controlTopic(), 1)
				values := make([]string, suppressions)
				for i := range values {
					values[i] = fmt.Sprintf(`{"action":"suppress","player_id":"p%d","until":"2099-06-01T00:00:00Z","reason":"self-exclusion","actor":"register"}`, i)
				}
				w.feed(w.keyed, values...)
				b.StartTimer()
				c := w.consumer()
				for _, err := c.get("/readyz", http.StatusOK); err != nil; _, err = c.get("/readyz", http.StatusOK) {
					if time.Sleep(50 * time.Millisecond); b.Elapsed() > 2*time.Minute {
						b.Fatal(err)
					}
				}
				b.StopTimer()
				_, peak := c.Memory()
				b.ReportMetric(float64(peak)/mb, "consumer-MB")
				for i := 0; i < suppressions; i += 997 {
					w.must(w.showsNothing("p" + strconv.Itoa(i)))
				}
				b.StartTimer()
			}
		})
	}
}
