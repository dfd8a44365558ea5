package web_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/twmb/franz-go/pkg/kgo"

	"foldin/internal/edition"
	"foldin/internal/player"
	"foldin/internal/plays"
	"foldin/internal/testbed"
	"foldin/internal/web"
)

// A tab is a page in a headless browser.
type tab struct {
	t   *testing.T
	ctx context.Context

	mu       sync.Mutex
	requests []string
	faults   []string // uncaught exceptions, and breaches of the page's policy
}

func openTab(t *testing.T) *tab {
	t.Helper()
	var program string
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if found, err := exec.LookPath(name); err == nil && program == "" {
			program = found
		}
	}
	if program == "" {
		t.Skip("needs chromium or google-chrome on PATH")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program), chromedp.DisableGPU, chromedp.WSURLReadTimeout(time.Minute),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	ctx, stopTimer := context.WithTimeout(t.Context(), 4*time.Minute)
	ctx, stopBrowser := chromedp.NewExecAllocator(ctx, options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	b := &tab{t: t, ctx: ctx}
	var listening sync.WaitGroup
	t.Cleanup(func() {
		closeTab()
		stopBrowser()
		stopTimer()
		listening.Wait()
	})
	must(t, chromedp.Listen(ctx, func(event any) {
		if e, ok := event.(*network.EventRequestWillBeSent); ok {
			b.note(&b.requests, e.Request.URL)
		}
	}))
	messages := chromedp.Console(ctx)
	listening.Go(func() {
		for m, err := range messages {
			if err != nil {
				return
			}
			if m.IsException() || m.Source == "security" {
				b.note(&b.faults, m.Text)
			}
		}
	})
	return b
}

func (b *tab) note(list *[]string, text string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	*list = append(*list, text)
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	must(b.t, chromedp.Do(b.ctx, steps...))
}

func eval[T any](b *tab, script string) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](script, chromedp.EvalAwaitPromise))
	must(b.t, err)
	return value
}

// await waits until an element is shown with each of texts in it.
func (b *tab) await(id string, texts ...string) {
	b.t.Helper()
	testbed.Eventually(b.t, fmt.Sprintf("%q in #%s", texts, id), func() error {
		shown := eval[string](b, fmt.Sprintf("(n => n.checkVisibility() ? n.textContent : '')(document.getElementById(%q))", id))
		if slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(shown, text) }) {
			return fmt.Errorf("it shows %q", shown)
		}
		return nil
	})
}

func (b *tab) submit(input, text string) {
	b.t.Helper()
	b.do(chromedp.Evaluate[chromedp.Void](fmt.Sprintf("document.querySelector(%q).value = ''", input)), chromedp.SendKeys(chromedp.CSS(input), text+"\r"))
}

func (b *tab) showScores() {
	b.t.Helper()
	b.do(chromedp.Click(chromedp.CSS("[data-view=scores]")))
}

// lobby returns the games of each row on the page, after the row's name.
func (b *tab) lobby() []string {
	return eval[[]string](b, "[...document.querySelectorAll('#lobby ol, #lobby li')].map(n => n.dataset.game ?? n.dataset.row)")
}

func (b *tab) games() []string {
	return eval[[]string](b, "[...document.querySelectorAll('#list li')].map(item => item.dataset.game)")
}

const markup = `<img src=x id=planted><b>bold</b>`

func TestDashboard(t *testing.T) {
	t.Parallel()
	b := openTab(t)
	w := newWorld(t)
	s, kafka, send := w.consume(web.Flags{Token: readToken, AdminToken: adminToken})
	top := s.get("list", "player_id", "stranger").Games[0]
	w.editGame(top, func(g *plays.Game) { g.Name, g.Category = markup+strings.Repeat("W", 80), markup })

	b.do(chromedp.EmulateViewport(1280, 900), chromedp.Navigate(s.url))
	b.await("login", "needs its token")
	b.submit("#token", "wrong")
	b.await("problems", "not the token")
	b.submit("#token", readToken)
	b.await("models", w.namespace.Serving().Label(), "serving")

	// A visitor's click goes through Kafka, and changes their list.
	b.await("tags", "popular")
	b.await("lobby", "For you", markup)
	b.showScores()
	b.await("list", markup)
	visitor := eval[string](b, "document.querySelector('#player-title bdi').textContent")
	b.do(chromedp.Click(chromedp.CSS("#list button")))
	b.await("tags", "personal")
	b.await("history", markup, "15 min")
	b.await("sent", visitor, top, "counted after")
	same(t, "the page's list", b.games(), s.get("list", "player_id", visitor).Games[:8])
	b.await("list", markup) // now as a reason
	b.await("hit-bars", "Served", "Popular")
	b.await("latency-note", "99% within")
	b.await("lag-note", "2 partitions, 1 consumer")

	w.amend(func(d *edition.Draft) {
		must(t, d.StartExperiment(markup, []edition.Arm{{Name: markup, Model: "current", Weight: 1}, {Name: "b", Model: "current", Weight: 1}}, time.Now().UnixMilli()))
	})
	must(t, send(t.Context(), round(markup, dataset.Games[4])))
	must(t, testbed.Client(t, kafka.Brokers[0]).ProduceSync(t.Context(), &kgo.Record{Topic: kafka.Topic, Value: []byte(markup)}).FirstErr())
	b.await("rejects", "not a JSON object", "only the admin token shows it")
	if !strings.Contains(s.do("GET", "/v1/status", "", "Authorization", "Bearer "+readToken).body, `"record":""`) {
		t.Error("a lobby's token reads a rejected record")
	}
	b.do(chromedp.Evaluate[chromedp.Void]("sessionStorage.clear()"), chromedp.Navigate(s.url))
	b.await("login", "needs its token")
	b.submit("#token", adminToken)
	b.await("rejects", markup)
	b.await("experiment", markup, "not yet significant")

	b.await("experiment", "b against "+markup)
	b.do(chromedp.Focus(chromedp.CSS("#baseline")), chromedp.KeyEvent(kb.ArrowDown))
	b.await("experiment", markup+" against b")

	b.submit("#player-id", markup)
	b.await("player-title", "Player "+markup)
	b.await("history", platform.Catalogue()[dataset.Games[4]].Name)
	b.showScores()
	b.do(chromedp.Click(chromedp.CSS("#more")))
	b.await("more", "Show fewer")
	same(t, "the whole list", b.games(), s.get("list", "player_id", markup).Games)

	b.wantUsableAtAnyWidth("scores")
	must(t, w.operator().Suppress(t.Context(), []string{markup}, player.Forever, ""))
	b.await("list", "is shown nothing")
	b.submit("#player-id", "stranger")
	b.await("player-note", "No player has exactly this id")
	b.submit("#player-id", markup+" ")
	b.await("player-note", "Suppressed")

	if eval[bool](b, "document.getElementById('planted') !== null") {
		t.Error("a name became markup")
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if i := slices.IndexFunc(b.requests, func(url string) bool { return !strings.HasPrefix(url, s.url+"/") }); i >= 0 || len(b.requests) == 0 || len(b.faults) > 0 {
		t.Errorf("request %d of %d left the server, and the page's faults are %q", i, len(b.requests), b.faults)
	}
}

func TestAPageOnAnotherSiteGetsNothing(t *testing.T) {
	t.Parallel()
	b := openTab(t)
	s, _, _ := newWorld(t).consume(web.Flags{})
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<!doctype html>") }))
	defer other.Close()
	b.do(chromedp.Navigate(other.URL))
	got := eval[[]string](b, fmt.Sprintf(`Promise.allSettled([
		fetch("%[1]s/v1/list?player_id=p"),
		fetch("%[1]s/metrics"),
		fetch("%[1]s/v1/demo/play", {method: "POST", body: %[2]q, mode: "no-cors"}),
		fetch("%[1]s/v1/demo/play", {method: "POST", body: %[2]q, headers: {"Content-Type": "application/json"}}),
	]).then(all => all.map(one => one.status))`, s.url, `{"player_id":"visitor-1","game_id":"`+dataset.Games[0]+`"}`))
	same(t, "the page's calls", got, slices.Repeat([]string{"rejected"}, 4))
	contains(t, s.do("GET", "/metrics", ""), http.StatusOK, `_count{code="403",route="GET /v1/list"} 1`,
		`_count{code="403",route="POST /v1/demo/play"} 1`, `_count{code="200",route="POST /v1/demo/play"} 0`)
}
