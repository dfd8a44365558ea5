package train_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"foldin/internal/control"
	"foldin/internal/edition"
	"foldin/internal/events"
	"foldin/internal/files"
	"foldin/internal/learn"
	"foldin/internal/namespace"
	"foldin/internal/store"
	"foldin/internal/testbed"
	"foldin/internal/train"
)

type rig struct {
	*testing.T
	train.Job
	offset int64
}

func newRig(t *testing.T) *rig {
	t.Helper()
	s, err := namespace.Open(t.Context(), store.Config{URL: testbed.Redis(t), Namespace: testbed.Namespace(t)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	return &rig{T: t, Namespace: s, Options: learn.Options{Budget: time.Second}, Log: slog.New(slog.NewTextHandler(t.Output(), nil))}
}

func (r *rig) check(_ any, err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// load imports two groups of players, a and b, who each play most of their own 30 games.
func (r *rig) load() {
	r.Helper()
	var rows strings.Builder
	rows.WriteString("player_id,game_id,minutes\n")
	for p := range 400 {
		for g := range 30 {
			if group := "ab"[p%2 : p%2+1]; (p/2+g*g)%5 != 0 && (p/2+g)%3 != 0 {
				fmt.Fprintf(&rows, "%s%d,%s%d,%d\n", group, p/2, group, g, 1+(p+g)%40)
			}
		}
	}
	path := filepath.Join(r.TempDir(), "history.csv")
	r.check(nil, os.WriteFile(path, []byte(rows.String()), 0o600))
	totals, err := files.ReadHistory(path, files.Options{})
	r.check(nil, err)
	r.check(control.Operator{Namespace: r.Namespace}.ImportHistory(r.Context(), path, totals, namespace.Refuse))
}

// play counts a round of each player in a game.
func (r *rig) play(game string, players ...string) {
	r.Helper()
	tally, err := r.Namespace.OpenTally(r.Context(), []store.Partition{{}})
	r.check(nil, err)
	var s namespace.PartitionBatch
	for _, id := range players {
		round := events.Round{Player: id, Game: game, Rounds: 1, Millis: 1_200_000}
		s.Messages.Add(&round, time.Now().UnixMilli(), r.offset)
		r.offset++
	}
	s.End = r.offset
	r.check(tally.Count(r.Context(), []namespace.PartitionBatch{s}, 0))
	r.check(nil, tally.CheckPositions(r.Context()))
}

func (r *rig) list(player string) string {
	r.Helper()
	lists, err := r.Namespace.Lists(r.Context(), player)
	r.check(nil, err)
	return lists[0]
}

func TestListsArePopularUntilTheFirstRetrain(t *testing.T) {
	r := newRig(t)
	if _, err := r.Job.Run(t.Context()); !errors.Is(err, train.ErrNoPlay) {
		t.Fatalf("a retrain with no play gave %v", err)
	}
	r.load()
	if list := r.list("a1"); !strings.Contains(list, `"source":"popular"`) || strings.Contains(list, `"games":[]`) {
		t.Errorf("before a retrain, the list is %s", list)
	}
	result, err := r.Job.Run(t.Context())
	if list := r.list("a1"); err != nil || result.Lists != 400 || !strings.HasPrefix(list, `{"games":["a`) || !strings.Contains(list, result.Version) {
		t.Errorf("after %+v (%v), the list is %s", result, err, list)
	}
}

func TestTwoRetrainsAtOnceLeaveOneModelInEveryList(t *testing.T) {
	r := newRig(t)
	r.load()
	var both errgroup.Group
	for seed := range uint64(2) {
		job := r.Job
		job.Options.Seed = &seed
		both.Go(func() error {
			_, err := job.Run(t.Context())
			return err
		})
	}
	r.check(nil, both.Wait())
	e, err := r.Namespace.Edition(t.Context())
	r.check(nil, err)
	for p := range 200 {
		if list := r.list(fmt.Sprint("b", p)); !strings.Contains(list, e.Model) {
			t.Fatalf("the model is %s, and a list is %s", e.Model, list)
		}
	}
}

func TestNewGameReachesItsKindOfPlayerWithNoRetrain(t *testing.T) {
	r := newRig(t)
	r.load()
	r.check(r.Job.Run(t.Context()))
	var interim train.Interim
	update := func() bool {
		changed, err := interim.Update(t.Context(), r.Namespace)
		r.check(nil, err)
		r.check(r.Namespace.Refresh(t.Context(), nil))
		return changed
	}
	var early []string
	for p := range 40 {
		early = append(early, fmt.Sprint("a", p))
	}
	idle := update()
	r.play("launch", early...)
	launched := update()
	r.play("launch", "a40")
	if got := []bool{idle, launched, update()}; !slices.Equal(got, []bool{false, true, false}) {
		t.Errorf("changes before the launch, after it, and after one more player: %v", got)
	}
	rank := func(player string) uint { return uint(strings.Index(r.list(player), `"launch"`)) } // the greatest if absent
	if rank("a100") >= rank("b100") {
		t.Errorf("a player like the first has %s, and another %s", r.list("a100"), r.list("b100"))
	}
}

func TestScheduleWaitsForPlayAndGoesOn(t *testing.T) {
	r := newRig(t)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	var schedule errgroup.Group
	runs := 0
	schedule.Go(func() error {
		return r.Every(ctx, 50*time.Millisecond, func(train.Result) error {
			if runs++; runs == 2 {
				stop()
			}
			return nil
		})
	})
	r.play("g", "p")
	if err := schedule.Wait(); err != nil || runs != 2 {
		t.Errorf("%d runs, and %v", runs, err)
	}
}

func TestScheduleTrainsAgainWhenTheModelIsLost(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.play("g", "p")
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	runs := 0
	err := r.Every(ctx, 24*time.Hour, func(train.Result) error {
		if runs++; runs == 2 {
			stop()
			return nil
		}
		return r.Namespace.Amend(ctx, func(d *edition.Draft) error {
			d.State = edition.State{}
			return nil
		})
	})
	if err != nil || runs != 2 {
		t.Errorf("%d runs, and %v", runs, err)
	}
}
