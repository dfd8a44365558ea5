//go:build faults

package faults

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"foldin/internal/namespace"
	"foldin/internal/testbed"
)

// found returns the first group of each match of pattern in a file of the repository.
func found(t *testing.T, file, pattern string) (groups []string) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("..", "..", file))
	if err != nil {
		t.Fatal(err)
	}
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(string(text), -1) {
		groups = append(groups, match[1])
	}
	if len(groups) == 0 {
		t.Fatalf("%s has nothing like %s", file, pattern)
	}
	return groups
}

func TestAlertsNameRealMetrics(t *testing.T) {
	w := trainedWorld(t, setup{})
	c := w.consumer()
	w.send(w.keyed, event{Player: "no game", Rounds: 1})
	w.verify()
	for _, name := range found(t, "deploy/alerts.yml", `\b(foldin_\w+)`) {
		w.awaitPage(c, "/metrics", http.StatusOK, "\n"+name)
	}
}

// Any Go of the release that the README names will do, and so will Docker Engine 24.
func TestNoUnnamedToolVersionIsNeeded(t *testing.T) {
	needed, named := found(t, "go.mod", `(?m)^go (.*)`)[0], found(t, "README.md", `Go (\d+\.\d+)`)[0]
	if needed != named+".0" {
		t.Errorf("go.mod needs Go %s, and the README names %s", needed, named)
	}
	if strings.Contains(found(t, "docker-compose.yml", `(?s)(.+)`)[0], "start_interval") {
		t.Error("start_interval needs Docker Engine 25")
	}
}

func TestVersion(t *testing.T) {
	w := newWorld(t, setup{})
	for _, program := range []string{"consumer", "retrain", "foldin"} {
		if out := w.run(program, "--version"); !regexp.MustCompile(`^` + program + ` (v\d+\.\d+\.\d+\S*|\(devel\))\n$`).MatchString(out) {
			t.Errorf("%s --version gives %q", program, out)
		}
	}
}

// The demo needs nothing from the repository, and leaves the configured servers alone.
func TestDemoInAnEmptyFolder(t *testing.T) {
	w := newWorld(t, setup{})
	t.Chdir(t.TempDir())
	demo := &consumer{addr: testbed.FreeAddr(t)}
	demo.Process = w.start("foldin", "demo", "--listen", demo.addr)
	w.awaitOutput(demo, "Ctrl-C")
	w.awaitReadiness(demo, http.StatusOK)
	w.awaitPage(demo, "/", http.StatusOK, "<title>")
	if code := demo.Stop(); code != 0 {
		t.Errorf("the demo exits with %d", code)
	}
	if keys := w.redis.DBSize(t.Context()).Val(); keys > 0 {
		t.Errorf("the demo wrote %d keys to FOLDIN_REDIS", keys)
	}
}

// The commands of docker-compose.yml run here without containers, on an empty
// namespace, with and without the tokens that the file passes on.
func TestComposeCommands(t *testing.T) {
	const file = "docker-compose.yml"
	w := newWorld(t, setup{})
	help := w.run("consumer", "--help")
	w.mentions(help, found(t, file, `(?m)^ +(FOLDIN_\w+):`)...)
	w.mentions(help, found(t, "Dockerfile", `(FOLDIN_\w+)=`)...)
	c := &consumer{addr: testbed.FreeAddr(t)}
	w.env = append(w.env, "FOLDIN_LISTEN="+c.addr, "FOLDIN_TOKEN=", "FOLDIN_ADMIN_TOKEN=")
	var services []*testbed.Process
	for _, command := range found(t, file, `command: ((?:consumer|retrain|foldin).*)`) {
		words := strings.Fields(command)
		services = append(services, w.start(words[0], words[1:]...))
	}
	testbed.Eventually(t, "a list of the first model", func() error {
		return w.inStore(func(ctx context.Context, s *namespace.Namespace) error {
			if e, err := s.Edition(ctx); err != nil || e.Trained == nil {
				return errors.Join(err, errors.New("there is no model"))
			}
			ids, err := s.Players(ctx)
			if err != nil {
				return err
			}
			lists, err := w.lists(ids[0])
			if err == nil && (lists[0].Model == "none" || len(lists[0].Games) == 0) {
				err = fmt.Errorf("the first player has %v", lists[0])
			}
			return err
		})
	})
	for _, command := range found(t, file, `docker compose run --rm (?:-T )?retrain ([\w -]+)`) {
		words := strings.Fields(command)
		job := w.command(t.Context(), words[0], words[1:]...)
		job.Stdin = strings.NewReader(w.run("foldin", "simulate", "--history", "-"))
		if out, err := job.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", command, err, out)
		}
	}
	probe := found(t, file, `"http://127.0.0.1:8080(/\w+)"`)[0]
	w.awaitPage(c, probe, http.StatusOK, "")

	w.env = append(w.env, "FOLDIN_TOKEN=0123456789abcdef0123456789abcdef")
	guarded := w.consumer()
	w.awaitPage(guarded, probe, http.StatusOK, "")
	w.awaitPage(guarded, "/v1/list?player_id=p1", http.StatusUnauthorized, "")
	for i, service := range services {
		if !service.Running() || service.Stop() != 0 {
			t.Errorf("service %d did not run until it was stopped, and then exit with 0", i+1)
		}
	}
}
