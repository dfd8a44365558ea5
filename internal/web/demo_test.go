package web_test

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"foldin/internal/cli"
	"foldin/internal/demo"
	"foldin/internal/files"
	"foldin/internal/testbed"
	"foldin/internal/web"
)

// startDemo runs the simulated demo until the test ends, and returns its dashboard's URL.
func startDemo(t *testing.T) string {
	env := &cli.Env{Out: io.Discard, Err: io.Discard, Log: slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn}))}
	server, err := web.Flags{Listen: "127.0.0.1:0"}.Open(env.Log)
	must(t, err)
	ctx, stop := context.WithCancel(t.Context())
	ended := make(chan error, 1)
	go func() { ended <- demo.Run(ctx, env, files.Source{}, server) }()
	t.Cleanup(func() {
		stop()
		must(t, <-ended)
	})
	return "http://" + server.Addr()
}

// The parts share one demo, which takes seconds to start.
func TestDemoPage(t *testing.T) {
	t.Parallel()
	b := openTab(t)
	b.do(chromedp.EmulateViewport(1280, 900), chromedp.Navigate(startDemo(t)))
	b.await("intro", "you are a newcomer")
	b.await("tags", "popular")
	b.await("lobby", "For you", "Table games", "Pinned: launch")
	b.await("rules", "launch pins", "variety allows 2 games of each provider")

	playsByKeyboard(b)
	keepsItsVisitorThroughAReload(b)
	b.await("row-rates", "For you", "Table games")
	b.picture("demo")
	rotatesIgnoredGames(b)
	b.wantUsableAtAnyWidth("demo")
	followsTwoPlaysOfAnyKind(b)
}

func (b *tab) playedGames() int {
	return eval[int](b, "document.querySelectorAll('#history bdi').length")
}

func playsByKeyboard(b *tab) {
	b.do(chromedp.Focus(chromedp.CSS("#any-game")), chromedp.KeyEvent(strings.Repeat(kb.ArrowDown, 3)))
	equal(b.t, "the choice after three arrow keys", eval[int](b, "document.getElementById('any-game').selectedIndex"), 3)
	chosen := eval[string](b, "document.getElementById('any-game').selectedOptions[0].text")
	b.do(chromedp.KeyEvent(kb.Tab + kb.Enter))
	b.await("history", chosen)
	equal(b.t, "games played", b.playedGames(), 1)

	b.do(chromedp.Focus(chromedp.CSS("[data-row=for_you] li:nth-child(2) button")))
	for range 2 {
		name := eval[string](b, "document.activeElement.querySelector('.name').textContent")
		b.do(chromedp.KeyEvent(kb.Enter))
		b.await("history", name)
		equal(b.t, "the focus is in its place", eval[bool](b, "document.activeElement.matches('[data-row=for_you] li:nth-child(2) button')"), true)
	}
}

func keepsItsVisitorThroughAReload(b *tab) {
	visitor := eval[string](b, "document.querySelector('#player-title bdi').textContent")
	b.do(chromedp.Reload())
	b.await("player-title", "Try it as "+visitor)
	equal(b.t, "games played after a reload", b.playedGames(), 3)
}

func rotatesIgnoredGames(b *tab) {
	const first = "document.querySelector('[data-row=for_you] li').dataset.game"
	before := eval[string](b, first)
	b.do(chromedp.Click(chromedp.CSS("#ignore")))
	b.await("took", "made way")
	testbed.Eventually(b.t, "another first game", func() error {
		if eval[string](b, first) == before {
			return fmt.Errorf("it is still %s", before)
		}
		return nil
	})
	b.submit("#why-game", before)
	b.await("verdict", "has sunk")
}

func followsTwoPlaysOfAnyKind(b *tab) {
	t := b.t
	b.showScores()
	type game struct {
		ID             string `json:"game_id"`
		Name, Category string
	}
	kinds := map[string][]game{}
	menu := eval[[]string](b, "[...document.getElementById('any-game').options].map(option => option.value)")
	for _, g := range eval[[]game](b, "fetch('/v1/games').then(answer => answer.json()).then(all => all.games)") {
		if slices.Contains(menu, g.ID) {
			kinds[g.Category] = append(kinds[g.Category], g)
		}
	}
	if len(kinds) != 9 {
		t.Fatalf("the menu has %d kinds of game", len(kinds))
	}
	for _, kind := range slices.Sorted(maps.Keys(kinds)) {
		b.do(chromedp.Click(chromedp.CSS("#new-visitor")))
		b.await("history", "Nothing played yet")
		for _, g := range kinds[kind][:2] {
			b.do(chromedp.SetValue(chromedp.CSS("#any-game"), g.ID), chromedp.Click(chromedp.CSS("#visitor-tools button")))
			b.await("history", g.Name)
		}
		testbed.Eventually(t, "a view full of "+kind, func() error {
			view := eval[[]string](b, "[...document.querySelectorAll('#list .rank bdi')].map(kind => kind.textContent)")
			if !slices.Equal(view, slices.Repeat([]string{kind}, 8)) {
				return fmt.Errorf("it shows %q", view)
			}
			return nil
		})
	}
}
