package demo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"time"

	"foldin/internal/clock"
	"foldin/internal/events"
	"foldin/internal/files"
	"foldin/internal/plays"
	"foldin/internal/rules"
	"foldin/internal/sim"
)

// A world is the demo's past and its live players.
type world struct {
	totals    *files.Totals
	catalogue *files.CatalogueFile // nil if there is none
	rules     *rules.Set           // nil is the defaults
	newcomer  []events.Round       // one event for each of their first games
	crowd     func(ctx context.Context, send func([]events.Round) error) error
}

const (
	newcomerID    = "newcomer"
	newcomerGames = 4
	crowdRate     = 50 // events a second
)

var oneRound = plays.Total{Rounds: 1, Untimed: 1}

func newWorld(ctx context.Context, source files.Source) (*world, error) {
	switch {
	case source.History != "":
		return clock.Await(ctx, func() (*world, error) { return ownWorld(source) })
	case source.Games != "":
		return nil, errors.New("--games goes with --history")
	}
	return simulatedWorld()
}

func readWorld(source files.Source) (w *world, err error) {
	w = new(world)
	if w.totals, err = files.ReadHistory(source.History, source.Options); err != nil {
		return nil, err
	}
	if w.totals.Stats().Pairs == 0 {
		return nil, fmt.Errorf("%s has no play in it", source.History)
	}
	if source.Games != "" {
		w.catalogue, err = source.ServedCatalogue()
	}
	return w, err
}

func simulatedWorld() (*world, error) {
	// Each category has games enough to fill the dashboard, and moods are long enough
	// for the model to learn that. The past ends now, so that the crowd continues its trends.
	now := time.Now().Truncate(plays.VisitSeconds * time.Second).Unix()
	p := sim.New(sim.Config{Players: 3000, Games: 333, Pairs: 60_000, Seed: 1, End: now, Focus: 0.85})
	dir, err := os.MkdirTemp("", "foldin-demo")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	source := files.Source{History: filepath.Join(dir, "history.csv"), Games: filepath.Join(dir, "games.csv")}
	err = errors.Join(
		writeFile(source.Games, func(out io.Writer) error { return files.WriteCatalogue(out, p.Catalogue()) }),
		writeFile(source.History, func(out io.Writer) error {
			history := files.NewPlainWriter(out)
			for past := range p.Pasts() {
				if err := history.Write(past.Player, past.History, past.Tail()); err != nil {
					return err
				}
			}
			return history.Flush()
		}))
	if err != nil {
		return nil, err
	}
	w, err := readWorld(source)
	if err != nil {
		return nil, err
	}
	if w.rules, err = rulesFor(p.Catalogue()); err != nil {
		return nil, err
	}
	visit := slices.Collect(p.Newcomer(newcomerID, 1))
	visit = slices.CompactFunc(visit, func(a, b events.Round) bool { return a.Game == b.Game })
	w.newcomer = visit[:min(len(visit), newcomerGames)]
	w.crowd = func(ctx context.Context, send func([]events.Round) error) error {
		_, err := p.Traffic(crowdRate*2, 1).Run(ctx, crowdRate, 0, send)
		return err
	}
	return w, nil
}

func writeFile(path string, write func(io.Writer) error) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return cmp.Or(write(file), file.Close())
}

// ownWorld has the newcomer repeat the favourites of a real player, and real
// players go back to their games.
func ownWorld(source files.Source) (*world, error) {
	w, err := readWorld(source)
	if err != nil {
		return nil, err
	}
	players := w.totals.Players()
	random := rand.New(rand.NewPCG(1, 1))
	var favourites plays.History
	for range 100 {
		if h := w.totals.History(random.IntN(len(players)), nil); len(h) > len(favourites) && len(favourites) < 2*newcomerGames {
			favourites = h
		}
	}
	slices.SortStableFunc(favourites, func(a, b plays.Play) int {
		return cmp.Compare(b.Seconds(plays.DefaultSpeed), a.Seconds(plays.DefaultSpeed))
	})
	for _, p := range favourites[:min(len(favourites), newcomerGames)] {
		total := plays.Total{Rounds: 1, Millis: int64(1000 * min(max(p.Seconds(plays.DefaultSpeed), 1), plays.MaxSeconds))}
		w.newcomer = append(w.newcomer, events.Round{Player: newcomerID, Game: p.Game, Total: total})
	}
	w.crowd = func(ctx context.Context, send func([]events.Round) error) error {
		var h plays.History
		for clock.Sleep(ctx, time.Second/crowdRate) == nil {
			i := random.IntN(len(players))
			h = w.totals.History(i, h)
			if err := send([]events.Round{{Player: players[i], Game: h[random.IntN(len(h))].Game, Total: oneRound}}); err != nil {
				return err
			}
		}
		return nil
	}
	return w, nil
}
