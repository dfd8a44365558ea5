package web_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"foldin/internal/player"
	"foldin/internal/plays"
	"foldin/internal/recommend"
	"foldin/internal/rules"
	"foldin/internal/testbed"
	"foldin/internal/web"
)

// wantUsableAtAnyWidth leaves the tab 1280 pixels wide.
func (b *tab) wantUsableAtAnyWidth(name string) {
	b.t.Helper()
	b.emulateMedia("screen")
	eval[bool](b, "document.getAnimations().forEach(slide => slide.finish()) ?? true")
	for _, width := range []int64{320, 768, 1280} {
		b.do(chromedp.EmulateViewport(width, 900))
		b.wantNothingClipped(fmt.Sprint("at ", width, " pixels"))
		if narrowest := eval[float64](b, "Math.min(...[...document.querySelectorAll('input')].filter(n => n.checkVisibility()).map(n => n.offsetWidth))"); narrowest < 160 {
			b.t.Errorf("at %d pixels, a field is %g wide", width, narrowest)
		}
		b.picture(fmt.Sprint(name, "-", width))
	}
}

func TestDashboardShowsALobbyAndWhatCameOfIt(t *testing.T) {
	t.Parallel()
	b, w, id := openTab(t), newWorld(t), dataset.Players[0]
	s := w.serve(web.Flags{})
	best := s.get("list", "player_id", id).Games
	set := rules.Set{
		Version: rules.Version,
		Rows:    []rules.Row{{Name: "continue_playing"}, {Name: "picks", Title: markup}, {Name: "because_you_played"}},
		Pins:    []rules.Pin{{Name: markup, Game: best[9], Place: 2}},
	}
	must(t, set.Check())
	_, err := w.operator().ApplyRules(t.Context(), set)
	must(t, err)

	b.do(chromedp.EmulateViewport(1280, 900), chromedp.Navigate(s.url))
	b.await("intro", "Foldin chooses the games")
	b.await("no-exposure", "POST /v1/impressions")
	b.submit("#player-id", id)
	b.await("lobby", "Continue playing", markup, "Pinned: "+markup, "Because you played")
	var page recommend.Page
	must(t, json.Unmarshal([]byte(s.do("GET", path("lobby", "player_id", id), "").body), &page))
	var want []string
	for _, row := range page.Rows {
		want = append(append(want, row.Name), row.Games...)
	}
	same(t, "the page's lobby", b.lobby(), want)

	// The open page follows a game that is renamed, and then disabled.
	w.editGame(best[0], func(g *plays.Game) { g.Name, g.Provider = "Renamed "+markup, markup })
	b.await("lobby", "Renamed "+markup)
	b.submit("#why-game", "renamed")
	b.await("verdict", "Renamed "+markup+" is in the row "+markup)

	shown := player.Impression{Player: id, Row: "picks", Shown: best[:2]}
	must(t, w.namespace.Impress(t.Context(), slices.Repeat([]player.Impression{shown}, 4)))
	w.play(round(id, best[1]))
	must(t, w.namespace.ShareExposure(t.Context()))
	b.await("row-rates", markup, "1 of 4", "25.0%")
	b.await("game-spread", "2 of 70 games were shown", "Renamed "+markup, "50.0%")
	b.await("provider-spread", markup, "8 places")

	_, err = w.operator().SetGameEnabled(t.Context(), best[0], false)
	must(t, err)
	b.await("verdict", "is not in the lobby", "It is disabled")
	equal(t, "the disabled game is shown", slices.Contains(b.lobby(), best[0]), false)

	b.wantUsableAtAnyWidth("lobby")
	b.emulatePaper()
	b.wantNothingClipped("on A4")
	b.print("dashboard")
	equal(t, "a name became markup", eval[bool](b, "document.getElementById('planted') !== null"), false)
	b.mu.Lock()
	defer b.mu.Unlock()
	same(t, "the page's faults", b.faults, nil)
}

func TestDashboardWarnsOfAServerThatHangs(t *testing.T) {
	t.Parallel()
	b, s := openTab(t), newWorld(t).serve(web.Flags{})
	target, err := url.Parse(s.url)
	must(t, err)
	var running sync.RWMutex // while it is locked, calls are taken and not answered, as by a stopped process
	proxy := httputil.NewSingleHostReverseProxy(target)
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		running.RLock()
		running.RUnlock() //nolint:staticcheck // it only waits
		proxy.ServeHTTP(w, r)
	}))
	defer front.Close()
	b.do(chromedp.Navigate(front.URL))
	b.await("health", "Healthy")
	b.submit("#player-id", dataset.Players[0])
	b.await("lobby", "For you")

	func() {
		running.Lock()
		defer running.Unlock()
		b.await("health", "No answer") // the call itself gives up after 70 s, and then says "No data"
		b.await("problems", "The server does not answer", "The figures below are from")
		b.await("player-note", "The server does not answer.")
	}()
	b.await("health", "Healthy")
	b.await("lobby", "For you")
}

func TestDashboardWarnsOfARedisThatHangs(t *testing.T) {
	t.Parallel()
	b, redis := openTab(t), testbed.StartRedis(t)
	b.do(chromedp.Navigate(worldAt(t, redis.URL).serve(web.Flags{}).url))
	b.await("health", "Healthy")
	must(t, redis.Client.ClientPause(t.Context(), 10*time.Second).Err())
	b.await("problems", "Redis")
	if text := eval[string](b, "document.getElementById('health').textContent"); strings.Contains(text, "Healthy") {
		t.Errorf("the page says %q", text)
	}
	b.await("health", "Healthy")
}
