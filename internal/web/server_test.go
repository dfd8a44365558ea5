package web_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"foldin/internal/embedded"
	"foldin/internal/events"
	"foldin/internal/player"
	"foldin/internal/recommend"
	"foldin/internal/testbed"
	"foldin/internal/web"
)

func contains(t *testing.T, r reply, status int, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if r.status != status || !strings.Contains(r.body, text) {
			t.Errorf("got %.600v; want status %d and %q", r, status, text)
		}
	}
}

func TestProbesFollowRedis(t *testing.T) {
	t.Parallel()
	server, err := embedded.StartRedis(0)
	must(t, err)
	stop := sync.OnceFunc(server.Close)
	t.Cleanup(stop)
	w := worldAt(t, server.URL)
	s := startSite(t, web.Flags{}, (*web.Server).Serve)
	list := path("list", "player_id", "p")

	s.server.Waiting(errors.New("still loading"))
	contains(t, s.do("GET", "/healthz", ""), http.StatusOK, "ok")
	contains(t, s.do("GET", "/readyz", ""), http.StatusServiceUnavailable, "still loading")
	contains(t, s.do("GET", list, ""), http.StatusServiceUnavailable, "still loading")
	contains(t, s.do("GET", "/metrics", ""), http.StatusOK, "foldin_ready 0", "go_goroutines")

	s.server.Attach(web.Parts{Namespace: w.open()})
	contains(t, s.do("GET", "/readyz", ""), http.StatusOK, "ok")
	contains(t, s.do("GET", list, ""), http.StatusOK, "popular")
	contains(t, s.do("GET", "/metrics", ""), http.StatusOK, "foldin_ready 1", "foldin_model_age_seconds ", "foldin_models_damaged 0",
		`version="`+w.namespace.Serving().Label(), `foldin_http_request_seconds_count{code="200",route="GET /v1/list"} 1`)

	stop()
	contains(t, s.do("GET", "/healthz", ""), http.StatusOK, "ok")
	for _, call := range []string{"/readyz", list, path("lobby", "player_id", "p"), "/v1/status"} {
		contains(t, s.do("GET", call, ""), http.StatusServiceUnavailable, w.namespace.Address())
	}
}

func TestFrozenRedisGivesATimeout(t *testing.T) {
	t.Parallel()
	server := testbed.StartRedis(t)
	s := worldAt(t, server.URL).serve(web.Flags{})
	s.awaitReady()
	must(t, server.Client.ClientPause(t.Context(), 5*time.Second).Err())
	var callers sync.WaitGroup
	for _, call := range []string{"list", "lobby"} {
		callers.Go(func() {
			contains(t, s.do("GET", path(call, "player_id", "p"), ""), http.StatusServiceUnavailable, `"timeout"`, server.Addr)
		})
	}
	contains(t, s.do("GET", "/readyz", ""), http.StatusServiceUnavailable, server.Addr)
	callers.Wait()
	s.awaitReady()
}

func TestABodyThatNeverComesIsRefused(t *testing.T) {
	testbed.NeedReal(t) // it takes the whole limit
	t.Parallel()
	s := newWorld(t).serve(web.Flags{})
	conn, err := net.Dial("tcp", s.server.Addr())
	must(t, err)
	defer conn.Close()
	_, err = io.WriteString(conn, "POST /v1/recommendations HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: 9\r\n\r\n{")
	must(t, cmp.Or(err, conn.SetDeadline(time.Now().Add(time.Minute))))
	if answer, err := io.ReadAll(conn); err != nil || !strings.Contains(string(answer), "too_slow") {
		t.Errorf("got %q and %v", answer, err)
	}
}

func TestStoppingLetsACallFinish(t *testing.T) {
	t.Parallel()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	s := startSite(t, web.Flags{}, func(server *web.Server, _ context.Context) error { return server.Serve(ctx) })
	s.server.Attach(web.Parts{Namespace: newWorld(t).namespace, Play: func(call context.Context, _ ...events.Round) error {
		for stop(); call.Err() == nil; time.Sleep(time.Millisecond) {
			conn, err := net.Dial("tcp", s.server.Addr())
			if err != nil {
				break // the port is closed, so the stop has begun
			}
			conn.Close()
		}
		return call.Err()
	}})
	s.post("demo/play", object{"player_id": "visitor-1", "game_id": dataset.Games[0]})
}

func TestDamagedKeysOfferNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	s := w.serve(web.Flags{})
	options, err := redis.ParseURL(w.redis.URL)
	must(t, err)
	raw := redis.NewClient(options)
	defer raw.Close()
	ctx, prefix := t.Context(), w.redis.Namespace

	must(t, w.operator().Suppress(ctx, []string{"quit"}, player.Forever, ""))
	must(t, raw.Del(ctx, prefix+":recs:{quit}").Err())
	contains(t, s.do("GET", path("list", "player_id", "quit"), ""), http.StatusOK, `"games":[]`, "suppressed")

	must(t, raw.Set(ctx, prefix+":player:{broken}", "junk", 0).Err())
	for _, call := range []string{"list", "recommendations", "lobby", "player"} {
		contains(t, s.do("GET", path(call, "player_id", "broken"), ""), http.StatusInternalServerError, `"damaged"`, "broken")
	}
}

// Once a command on one server has returned, no answer of another may go
// against it, whatever the stream and new models are doing to the same players.
func TestCommandsHoldUnderTheStreamAndRetrains(t *testing.T) {
	t.Parallel()
	for name, redis := range redises {
		t.Run(name, func(t *testing.T) { raceCommands(t, worldAt(t, redis(t))) })
	}
}

func raceCommands(t *testing.T, w *world) {
	admin, _, send := w.consume(web.Flags{AdminToken: adminToken})
	reader := w.serve(web.Flags{})
	players := dataset.Players[:4]

	ctx, stop := context.WithCancel(t.Context())
	var busy sync.WaitGroup
	defer busy.Wait()
	defer stop()
	busy.Go(func() {
		for i := 0; ctx.Err() == nil; i++ {
			var rounds []events.Round
			for _, player := range players {
				rounds = append(rounds, round(player, dataset.Games[i%8]))
			}
			if err := send(ctx, rounds...); err != nil && ctx.Err() == nil {
				t.Error(err)
			}
			time.Sleep(5 * time.Millisecond)
		}
	})
	testbed.Eventually(t, "the stream", func() error {
		if body := admin.do("GET", "/v1/status", "").body; !strings.Contains(body, "p99_ms") {
			return errors.New(body)
		}
		return nil
	})
	for i, player := range players[:3] {
		var retrain sync.WaitGroup
		retrain.Go(func() { w.publish(uint64(10 + i)) })
		game := reader.get("list", "player_id", players[3]).Games[0]
		admin.post("players/suppress", object{"player_ids": []string{player}})
		admin.post("games/disable", object{"game_id": game})
		for _, when := range []string{"during", "after"} {
			for _, other := range players {
				for call, a := range reader.everywhere(other) {
					if games := a.offered(); slices.Contains(games, game) || (len(games) == 0) != (other <= player) {
						t.Errorf("%s a retrain, with %s disabled and up to %s suppressed, %s of %s has %q", when, game, player, call, other, games)
					}
				}
			}
			retrain.Wait()
		}
	}
}

func TestDemoPlayGoesThroughKafka(t *testing.T) {
	t.Parallel()
	s, _, _ := newWorld(t).consume(web.Flags{})
	click := func(player, game string) reply {
		return s.do("POST", "/v1/demo/play", fmt.Sprintf(`{"player_id":%q,"game_id":%q,"seconds":60}`, player, game))
	}
	contains(t, click(dataset.Players[0], dataset.Games[0]), http.StatusBadRequest, "must start with")
	contains(t, click("visitor-1", "unheard of"), http.StatusNotFound, "unknown_game")
	contains(t, click("visitor-1", dataset.Games[0]), http.StatusOK, `"seconds":60`)
	testbed.Eventually(t, "a personal list, and its event in the metrics", func() error {
		if list := s.get("list", "player_id", "visitor-1"); list.Source != recommend.Personal || !strings.Contains(s.do("GET", "/metrics", "").body, "foldin_events_total 1\n") {
			return fmt.Errorf("the list is %+v", list)
		}
		return nil
	})
}
