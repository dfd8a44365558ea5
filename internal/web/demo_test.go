package web_test

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"slices"
	"testing"

	"github.com/chromedp/chromedp"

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

func TestTwoPlaysOfAnyKindFillTheDemosView(t *testing.T) {
	t.Parallel()
	b := openTab(t)
	b.do(chromedp.EmulateViewport(1280, 900), chromedp.Navigate(startDemo(t)))
	b.await("tags", "popular")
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
		for _, g := range kinds[kind][:2] {
			// The menu resets itself at once, which chromedp.SetValue would take for a failure.
			eval[bool](b, fmt.Sprintf("Object.assign(document.getElementById('any-game'), {value: %q}).dispatchEvent(new Event('change'))", g.ID))
			b.await("history", g.Name)
		}
		testbed.Eventually(t, "a view full of "+kind, func() error {
			view := eval[[]string](b, "[...document.querySelectorAll('#list .rank bdi')].map(kind => kind.textContent)")
			if !slices.Equal(view, slices.Repeat([]string{kind}, 8)) {
				return fmt.Errorf("it shows %q", view)
			}
			return nil
		})
		b.do(chromedp.Click(chromedp.CSS("#new-visitor")))
		b.await("history", "Nothing played yet")
	}
}
