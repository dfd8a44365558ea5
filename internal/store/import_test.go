package store

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"foldin/internal/files"
)

func wantMinutes(t *testing.T, s *Store, player, game string, want int64) {
	t.Helper()
	if got := totals(t, s)[[2]string{player, game}].Millis; got != want*60_000 {
		t.Fatalf("%s has %g minutes of %s, want %d", player, float64(got)/60_000, game, want)
	}
}

func TestImportCountsOnceAndKeepsStreamedRounds(t *testing.T) {
	s := open(t)
	newFeed(t, s, 1).send(t, round("p", "g", ""))
	load := func(rows, mode string) (Imported, error) {
		return s.Import(t.Context(), "file", history(t, rows), mode, nil)
	}

	must(load("p,g,10\nq,g,5\n", Refuse))(t)
	if again := must(load("q,g,5\np,g,4\np,g,6\n", Refuse))(t); !again.Repeat {
		t.Error("the same totals in another order are not known as a repeat")
	}
	wantMinutes(t, s, "p", "g", 11)

	if _, err := load("r,g,1\np,g,7\n", Refuse); !errors.Is(err, ErrInvalid) || !strings.Contains(err.Error(), "--replace") {
		t.Fatalf("an overlapping file gave %v", err)
	}
	wantMinutes(t, s, "r", "g", 0)
	must(load("p,h,2\n", Refuse))(t)

	for range 2 {
		must(load("r,g,1\np,g,7\n", Add))(t)
		wantMinutes(t, s, "p", "g", 18)
	}
	must(load("p,g,3\n", Replace))(t)
	wantMinutes(t, s, "p", "g", 4)
	wantMinutes(t, s, "p", "h", 2)
	must(load("p,g,10\nq,g,5\n", Replace))(t)
	wantMinutes(t, s, "p", "g", 11)
}

func TestAnExportDoesNotCountStreamedRoundsTwice(t *testing.T) {
	s := open(t)
	newFeed(t, s, 1).send(t, round("p", "g", ""))
	var text strings.Builder
	out := files.NewHistoryWriter(&text, nil)
	record, _, err := s.Player(t.Context(), "p")
	check(t, errors.Join(err, out.Write("p", record.History(nil), nil), out.Flush()))
	export := must(files.ReadHistory(tempFile(t, text.String()), files.Options{}))(t)

	for _, mode := range []string{Refuse, Replace} {
		if _, err := s.Import(t.Context(), "export", export, mode, nil); !errors.Is(err, ErrInvalid) || !strings.Contains(err.Error(), "count twice") {
			t.Fatalf("in mode %q, the export gave %v", mode, err)
		}
	}
	wantMinutes(t, s, "p", "g", 1)
	must(s.Import(t.Context(), "export", export, Add, nil))(t)
	wantMinutes(t, s, "p", "g", 2)
}

func TestImportGoesOnAfterACrashAndBesideItsTwin(t *testing.T) {
	const players = singleBuckets*groupSize + 500 // more than one step
	var rows strings.Builder
	for p := range players {
		fmt.Fprintf(&rows, "p%d,g,1\n", p)
	}
	s, file := open(t), history(t, rows.String())
	ctx, crash := context.WithCancel(t.Context())
	defer crash()
	_, err := s.Import(ctx, "file", file, Refuse, func(step string, _, _ int) {
		if step == "importing players" {
			crash()
		}
	})
	if stored := len(must(s.Players(t.Context()))(t)); !errors.Is(err, context.Canceled) || stored == 0 || stored == players {
		t.Fatalf("the first import stored %d players and gave %v, want it cut short", stored, err)
	}
	var twins errgroup.Group
	for range 2 {
		twins.Go(func() error {
			_, err := s.Import(t.Context(), "file", file, Refuse, nil)
			return err
		})
	}
	check(t, twins.Wait())
	all := totals(t, s)
	for pair, total := range all {
		if total.Millis != 60_000 || len(all) != players {
			t.Fatalf("%v, one of %d pairs, has %+v", pair, len(all), total)
		}
	}
}

func TestImportKeepsARoundThatComesAfterItsCheck(t *testing.T) {
	s := open(t)
	f := newFeed(t, s, 1)
	must(s.Import(t.Context(), "file", history(t, "p,g,10\nq,g,5\n"), Refuse, func(step string, _, _ int) {
		if step == "reading players" {
			f.send(t, round("p", "g", ""))
		}
	}))(t)
	wantMinutes(t, s, "p", "g", 11)
	wantMinutes(t, s, "q", "g", 5)
}
