package replay

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"foldin/internal/eval"
	"foldin/internal/files"
	"foldin/internal/learn"
	"foldin/internal/model"
	"foldin/internal/plays"
	"foldin/internal/sim"
)

// wantHabitAhead replays the last tenth of a log under one model, and compares the two orders of continue_playing.
func wantHabitAhead(t *testing.T, l *eval.Log) {
	t.Helper()
	once := func(ctx context.Context, d *plays.Dataset, first *model.Model) (*model.Model, error) {
		if first != nil {
			return first, nil
		}
		return learn.Retrain(ctx, d, nil, learn.Options{Budget: time.Nanosecond}, nil)
	}
	r, err := Replay{Share: 0.1, K: 10, Delay: time.Second, Fit: once}.Run(t.Context(), l, nil)
	if err != nil {
		t.Fatal(err)
	}
	s := r.Of[Returns].Groups[eval.Everyone]
	t.Logf("NDCG@10 of %d returns: %.3f by habit, and %.3f latest first; the lead is %.3f", s.Plays, s.NDCG[Live].Mean, s.NDCG[Plain].Mean, s.Lead)
	if s.Lead.Low <= 0 {
		t.Error("habit is not clearly ahead")
	}
}

func TestHabitBeatsLatestFirstOnSimulatedPlay(t *testing.T) {
	world := sim.New(sim.Config{Players: 1000, Games: 150, Pairs: 20_000, Seed: 1})
	l := &eval.Log{Catalogue: world.Catalogue()}
	for past := range world.Pasts() {
		for _, visit := range past.Visits {
			l.Add(past.Player, visit)
		}
	}
	wantHabitAhead(t, l)
}

func TestHabitBeatsLatestFirstOnCheckIns(t *testing.T) {
	folder := os.Getenv("FOLDIN_TESTDATA")
	if folder == "" {
		t.Skip("FOLDIN_TESTDATA is not set")
	}
	l := new(eval.Log)
	err := files.ScanHistory(filepath.Join(folder, "checkins", "log.csv.gz"), files.Options{}, func(player string, visit plays.Play) error {
		l.Add(player, visit)
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	wantHabitAhead(t, l)
}
