package namespace_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"foldin/internal/files"
	"foldin/internal/invalid"
	"foldin/internal/namespace"
	"foldin/internal/store"
)

func wantMinutes(t *testing.T, s *rig, player, game string, want int64) {
	t.Helper()
	if got := totals(t, s)[[2]string{player, game}].Millis; got != want*60_000 {
		t.Fatalf("%s has %g minutes of %s, want %d", player, float64(got)/60_000, game, want)
	}
}

func TestImportCountsOnceAndKeepsStreamedRounds(t *testing.T) {
	s := open(t)
	newFeed(t, s, 1).send(t, round("p", "g", ""))
	load := func(rows, mode string) (namespace.Imported, error) {
		return s.Import(t.Context(), "file", history(t, rows), mode, nil)
	}

	for _, mode := range []string{namespace.Refuse, namespace.Replace} { // there is nothing to replace
		if _, err := load("p,g,10\nq,g,5\n", mode); !errors.Is(err, invalid.Err) || !strings.Contains(err.Error(), "no timestamps") {
			t.Fatalf("in mode %q, a file that may hold the streamed round gave %v", mode, err)
		}
	}
	must(load("p,g,10\nq,g,5\n", namespace.Add))(t)
	if again := must(load("q,g,5\np,g,4\np,g,6\n", namespace.Refuse))(t); !again.Repeat {
		t.Error("the same totals in another order are not known as a repeat")
	}
	wantMinutes(t, s, "p", "g", 11)

	if _, err := load("r,g,1\np,g,7\n", namespace.Refuse); !errors.Is(err, invalid.Err) || !strings.Contains(err.Error(), "--replace") {
		t.Fatalf("an overlapping file gave %v", err)
	}
	wantMinutes(t, s, "r", "g", 0)
	must(load("p,h,2\n", namespace.Refuse))(t)

	for range 2 {
		must(load("r,g,1\np,g,7\n", namespace.Add))(t)
		wantMinutes(t, s, "p", "g", 18)
	}
	must(load("p,g,3\n", namespace.Replace))(t)
	wantMinutes(t, s, "p", "g", 4)
	wantMinutes(t, s, "p", "h", 2)
	must(load("p,g,10\nq,g,5\n", namespace.Replace))(t)
	wantMinutes(t, s, "p", "g", 11)
}

func TestReplacingOnePairDoesNotExcuseAnother(t *testing.T) {
	s := open(t)
	must(s.Import(t.Context(), "first", history(t, "p,g,10\n"), namespace.Refuse, nil))(t)
	newFeed(t, s, 1).send(t, round("p", "g", ""), round("p", "h", ""), round("q", "g", ""))

	for _, streamedOnly := range []string{"p,h,1\n", "q,g,1\n"} {
		_, err := s.Import(t.Context(), "later", history(t, "p,g,11\n"+streamedOnly), namespace.Replace, nil)
		if !errors.Is(err, invalid.Err) || !strings.Contains(err.Error(), "shares 1 pair") {
			t.Fatalf("a file with %q, which only the stream has, gave %v", streamedOnly, err)
		}
	}
	wantMinutes(t, s, "p", "g", 11)
	wantMinutes(t, s, "p", "h", 1)
	wantMinutes(t, s, "q", "g", 1)
}

func TestAnExportDoesNotCountStreamedRoundsTwice(t *testing.T) {
	s := open(t)
	newFeed(t, s, 1).send(t, round("p", "g", ""))
	var text strings.Builder
	out := files.NewHistoryWriter(&text, nil)
	record, _, err := s.Player(t.Context(), "p")
	check(t, errors.Join(err, out.Write("p", record.History(nil), nil), out.Flush()))
	export := must(files.ReadHistory(tempFile(t, text.String()), files.Options{}))(t)

	for _, mode := range []string{namespace.Refuse, namespace.Replace} {
		if _, err := s.Import(t.Context(), "export", export, mode, nil); !errors.Is(err, invalid.Err) || !strings.Contains(err.Error(), "count twice") {
			t.Fatalf("in mode %q, the export gave %v", mode, err)
		}
	}
	wantMinutes(t, s, "p", "g", 1)
	must(s.Import(t.Context(), "export", export, namespace.Add, nil))(t)
	wantMinutes(t, s, "p", "g", 2)
}

func TestImportGoesOnAfterACrashAndBesideItsTwin(t *testing.T) {
	const players = 8*store.GroupSize + 500 // more than one step
	var rows strings.Builder
	for p := range players {
		fmt.Fprintf(&rows, "p%d,g,1\n", p)
	}
	s, file := open(t), history(t, rows.String())
	ctx, crash := context.WithCancel(t.Context())
	defer crash()
	_, err := s.Import(ctx, "file", file, namespace.Refuse, func(step string, _, _ int) {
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
			_, err := s.Import(t.Context(), "file", file, namespace.Refuse, nil)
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

func TestAnImportIntoAnEmptyNamespaceKeepsARoundThatComesMeanwhile(t *testing.T) {
	s := open(t)
	f := newFeed(t, s, 1)
	const players = 8*store.GroupSize + 500 // more than one step
	var rows strings.Builder
	for p := range players {
		fmt.Fprintf(&rows, "p%04d,g,10\n", p)
	}
	last, sent := fmt.Sprint("p", players-1), false
	must(s.Import(t.Context(), "file", history(t, rows.String()), namespace.Refuse, func(step string, _, _ int) {
		if _, found, _ := s.Player(t.Context(), last); step == "importing players" && !found {
			f.send(t, round(last, "g", ""))
			sent = true
		}
	}))(t)
	if !sent {
		t.Fatal("the import was over before the round came")
	}
	wantMinutes(t, s, last, "g", 11)
	wantMinutes(t, s, "p0000", "g", 10)
}
