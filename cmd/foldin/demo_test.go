package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"foldin/internal/testbed"
)

// demoLists runs the demo until its story is told, and returns the lists that it showed.
func demoLists(t *testing.T, args ...string) (lists []string) {
	t.Helper()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	screen, out := io.Pipe()
	go func() {
		out.CloseWithError(program().Run(ctx, append([]string{"demo", "--listen=127.0.0.1:0"}, args...), out, t.Output()))
	}()
	personal := regexp.MustCompile(`^  personal, \d+ ms later +(.+)`)
	lines := bufio.NewScanner(screen)
	for lines.Scan() {
		if match := personal.FindStringSubmatch(lines.Text()); match != nil {
			lists = append(lists, match[1])
		} else if strings.Contains(lines.Text(), "Ctrl-C") {
			stop()
		}
	}
	if err := lines.Err(); err != nil {
		t.Fatal(err)
	}
	return lists
}

func TestDemoShowsANewcomersListChanging(t *testing.T) {
	if lists := demoLists(t); len(lists) != 4 || len(slices.Compact(lists)) < 2 {
		t.Errorf("the personal lists were %q", lists)
	}
}

func TestDemoRunsOnOwnData(t *testing.T) {
	path := filepath.Join(t.TempDir(), "history.csv")
	if err := os.WriteFile(path, []byte("player_id,game_id,hours\n1,chess,2\n1,go,1\n2,chess,3\n2,shogi,1\n3,go,1\n3,xiangqi,4\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if lists := demoLists(t, "--history", path); len(lists) != 2 {
		t.Errorf("the personal lists were %q", lists)
	}
}

func TestDemoRefusesMarketsUnderAnotherHeading(t *testing.T) {
	history, games := textFile(t, "player_id,game_id,rounds\np,g,1\n"), textFile(t, "game_id,countries\ng,GB\n")
	_, err := foldin(t, "demo", "--listen=127.0.0.1:0", "--history", history, "--games", games)
	if err == nil || !strings.Contains(err.Error(), "offered everywhere") {
		t.Errorf("got %v, want a refusal", err)
	}
}

func TestDemoAsksForTheToken(t *testing.T) {
	const token = "sixteen-characters"
	t.Setenv("FOLDIN_TOKEN", token)
	ctx, stop := context.WithCancel(t.Context())
	addr, history, ended := testbed.FreeAddr(t), textFile(t, "player_id,game_id,rounds\np,g,1\np,h,1\nq,g,1\n"), make(chan error)
	go func() {
		ended <- program().Run(ctx, []string{"demo", "--listen", addr, "--history", history}, io.Discard, t.Output())
	}()
	defer func() {
		if stop(); !errors.Is(cmp.Or(<-ended, context.Canceled), context.Canceled) {
			t.Error("the demo did not stop cleanly")
		}
	}()
	for secret, want := range map[string]int{"": http.StatusUnauthorized, token: http.StatusOK} {
		testbed.Eventually(t, http.StatusText(want), func() error {
			request, _ := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+addr+"/v1/player?player_id=p", nil)
			request.Header.Set("Authorization", "Bearer "+secret)
			response, err := http.DefaultClient.Do(request)
			if err == nil && (response.Body.Close() != nil || response.StatusCode != want) {
				err = errors.New(response.Status)
			}
			return err
		})
	}
}
