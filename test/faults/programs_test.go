//go:build faults

package faults

import (
	"bytes"
	"context"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"foldin/internal/namespace"
	"foldin/internal/recommend"
	"foldin/internal/stream"
	"foldin/internal/testbed"
)

func (w *world) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, filepath.Join(w.programs, program), args...)
	cmd.Env = append(os.Environ(), w.env...)
	return cmd
}

// try runs a program to its end. An error holds what the program said.
func (w *world) try(program string, args ...string) (stdout string, err error) {
	ctx, cancel := context.WithTimeout(w.t.Context(), 2*time.Minute)
	defer cancel()
	cmd := w.command(ctx, program, args...)
	var out, log bytes.Buffer
	cmd.Stdout, cmd.Stderr = &out, &log
	start := time.Now()
	defer func() {
		if took := time.Since(start); took > 5*time.Second {
			w.t.Logf("%s %s took %.1f s", program, strings.Join(args, " "), took.Seconds())
		}
	}()
	if err := cmd.Run(); err != nil {
		return out.String(), fmt.Errorf("%s %s: %w\n%s", program, strings.Join(args, " "), err, &log)
	}
	return out.String(), nil
}

// run is try for a program that must succeed.
func (w *world) run(program string, args ...string) string {
	w.t.Helper()
	out, err := w.try(program, args...)
	w.must(err)
	return out
}

// said returns all that a program writes, whether it succeeds or not.
func (w *world) said(program string, args ...string) string {
	ctx, cancel := context.WithTimeout(w.t.Context(), 2*time.Minute)
	defer cancel()
	out, _ := w.command(ctx, program, args...).CombinedOutput()
	return string(out)
}

// start runs a program in the background.
func (w *world) start(program string, args ...string) *testbed.Process {
	w.t.Helper()
	return testbed.StartProcess(w.t, w.env, append([]string{filepath.Join(w.programs, program)}, args...)...)
}

// quickTraining pins what retrain would otherwise search for.
var quickTraining = []string{"--model", "als", "--factors", "8", "--regularization", "30", "--alpha", "1", "--confidence", "log"}

func (w *world) retrain() {
	w.t.Helper()
	w.run("retrain", quickTraining...)
}

// historyFile writes n rows of past play, and adds them to the wanted totals.
func (w *world) historyFile(n int) string {
	w.t.Helper()
	rows := [][]string{{"player_id", "game_id", "rounds"}}
	for _, e := range w.plays(n) {
		e.Seconds = 0
		if w.want.erasedAt[e.Player] == 0 {
			w.want.add(e)
		}
		rows = append(rows, []string{e.Player, e.Game, strconv.FormatInt(e.Rounds, 10)})
	}
	var text bytes.Buffer
	w.must(csv.NewWriter(&text).WriteAll(rows))
	// It has no timestamps, so only its own age shows that it holds none of the topic's rounds.
	path, written := w.writeFile("history.csv", text.String()), time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)
	w.must(os.Chtimes(path, written, written))
	return path
}

func (w *world) writeFile(name, text string) string {
	w.t.Helper()
	path := filepath.Join(w.t.TempDir(), name)
	w.must(os.WriteFile(path, []byte(text), 0o600))
	return path
}

func (w *world) importHistory() {
	w.t.Helper()
	w.run("foldin", "import", "history", w.historyFile(8*players))
}

func (w *world) listKey(player string) string { return w.namespace + ":recs:{" + player + "}" }

// consumer is a running daemon.
type consumer struct {
	*testbed.Process
	addr string
}

// consumer starts a daemon. Unless the test kills it, it must live until the test ends.
func (w *world) consumer(args ...string) *consumer {
	w.t.Helper()
	addr := testbed.FreeAddr(w.t)
	c := &consumer{Process: w.start("consumer", append([]string{"--listen", addr}, args...)...), addr: addr}
	w.consumers = append(w.consumers, c)
	return c
}

// dismiss says that c has been ended on purpose.
func (w *world) dismiss(c *consumer) {
	w.consumers = slices.DeleteFunc(w.consumers, func(other *consumer) bool { return other == c })
}

// get returns the body of a page, and an error if its status is not the wanted one.
func (c *consumer) get(path string, status int) (string, error) {
	client := http.Client{Timeout: 10 * time.Second}
	response, err := client.Get("http://" + c.addr + path)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != status {
		err = fmt.Errorf("%s gives %s: %s", path, response.Status, body)
	}
	return string(body), err
}

func (w *world) awaitReadiness(c *consumer, status int) {
	w.t.Helper()
	w.awaitPage(c, "/readyz", status, "")
}

// awaitMembers waits until the group is n members that all have partitions.
func (w *world) awaitMembers(n int) {
	w.t.Helper()
	testbed.Eventually(w.t, fmt.Sprint(n, " members"), func() error {
		groups, err := w.admin.DescribeGroups(w.t.Context(), w.namespace)
		if err != nil {
			return err
		}
		g := groups[w.namespace]
		if g.State != "Stable" || len(g.Members) != n {
			return fmt.Errorf("the group is %s with %d", g.State, len(g.Members))
		}
		for _, member := range g.Members {
			if share, ok := member.Assigned.AsConsumer(); !ok || len(share.Topics) == 0 {
				return fmt.Errorf("%s has no partition", member.MemberID)
			}
		}
		return nil
	})
}

// refuses runs a command that must fail, and say why with the given words.
func (w *world) refuses(command []string, words ...string) (said string) {
	w.t.Helper()
	_, err := w.try(command[0], command[1:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != 1 {
		w.t.Fatalf("%v was not refused: %v", command, err)
	}
	_, said, _ = strings.Cut(err.Error(), "\n")
	w.mentions(said, words...)
	return said
}

// awaitOutput waits until a daemon has logged text.
func (w *world) awaitOutput(c *consumer, text string) {
	w.t.Helper()
	testbed.Eventually(w.t, "a log line", func() error {
		if !strings.Contains(c.Output(), text) {
			return fmt.Errorf("none has %q", text)
		}
		return nil
	})
}

// report is the part of foldin status --json that the suite reads.
type report struct {
	Healthy    bool                     `json:"healthy"`
	Problems   []string                 `json:"problems"`
	Partitions []stream.PartitionStatus `json:"partitions"`
	Counts     namespace.Counts         `json:"counts"`
}

// status returns the report also when foldin status finds a problem.
func (w *world) status() (r report, err error) {
	out, err := w.try("foldin", "status", "--json")
	if bad := json.Unmarshal([]byte(out), &r); bad != nil {
		return r, errors.Join(err, bad)
	}
	return r, nil
}

// awaitStop waits until readiness, the metrics, the log and foldin status all
// say that a partition is stopped, and returns the reason.
func (w *world) awaitStop(c *consumer, partition int) string {
	w.t.Helper()
	advice := fmt.Sprint("foldin resume ", partition)
	w.awaitVerdict(c, advice)
	w.awaitPage(c, "/metrics", http.StatusOK, fmt.Sprintf(`foldin_partition_stuck{partition="%d"} 1`, partition))
	w.awaitOutput(c, advice)
	r, err := w.status()
	w.must(err)
	if r.Partitions[partition].Stopped == nil {
		w.t.Fatalf("foldin status gives %+v", r.Partitions[partition])
	}
	return r.Partitions[partition].Stopped.Message
}

func (w *world) awaitPage(c *consumer, path string, status int, text string) {
	w.t.Helper()
	testbed.Eventually(w.t, path, func() error {
		body, err := c.get(path, status)
		if err == nil && !strings.Contains(body, text) {
			err = fmt.Errorf("%q is missing from:\n%s", text, body)
		}
		return err
	})
}

// lists reads players' lists as a lobby does. The id "" is the default list.
func (w *world) lists(ids ...string) ([]list, error) {
	pipe, cmds := w.redis.Pipeline(), make([]*redis.StringCmd, len(ids))
	for i, id := range ids {
		key := w.listKey(id)
		if id == "" {
			key = w.namespace + ":recs:default"
		}
		cmds[i] = pipe.Get(w.t.Context(), key)
	}
	_, _ = pipe.Exec(w.t.Context()) // each command has its own error
	lists := make([]list, len(ids))
	for i, cmd := range cmds {
		if err := errors.Join(cmd.Err(), json.Unmarshal([]byte(cmd.Val()), &lists[i])); err != nil {
			return nil, fmt.Errorf("the list of %q: %w", ids[i], err)
		}
	}
	return lists, nil
}

func (w *world) edition() (e *recommend.Edition) {
	w.t.Helper()
	w.must(w.inStore(func(ctx context.Context, s *namespace.Namespace) (err error) {
		e, err = s.Edition(ctx)
		return err
	}))
	return e
}
