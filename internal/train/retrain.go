// Package train keeps the served model current: by the nightly retrain, and by
// folding in new games between retrains.
package train

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"time"

	"foldin/internal/learn"
	"foldin/internal/model"
	"foldin/internal/plays"
	"foldin/internal/progress"
	"foldin/internal/store"
)

// Job is a retrain of one namespace.
type Job struct {
	Store    *store.Store
	Options  learn.Options
	Stage    bool // keep the model for an experiment, and go on serving the current one
	Lists    Lists
	Log      *slog.Logger
	Progress progress.Func
}

// Result is what a retrain published.
type Result struct {
	store.ModelEntry
	Lists int `json:"lists"` // refreshed
}

var errNoPlay = errors.New("there is no play to learn from yet: import a history, or let the consumer count some rounds")

// Run reads all totals, trains and checks a model, publishes it, and refreshes
// every list. It may be killed at any point, or run beside another: a model
// arrives whole or not at all, and a consumer finishes a refresh that stopped.
func (j Job) Run(ctx context.Context) (Result, error) {
	m, games, err := j.learn(ctx)
	if err != nil {
		return Result{}, fmt.Errorf("nothing was published: %w", err)
	}
	debug.FreeOSMemory() // the totals, which the refresh would otherwise grow on top of
	served, err := j.withNewGames(ctx, m, games)
	if err != nil {
		return Result{}, fmt.Errorf("nothing was published: %w", err)
	}
	err = j.Store.Amend(ctx, func(d *store.Draft) error {
		if d.Publish(m, j.Stage); !j.Stage {
			d.SetInterim(served, "")
		}
		return j.Lists.Apply(d)
	})
	if err != nil {
		return Result{}, err
	}
	if m.Info.Refused != "" {
		j.Log.Warn("the candidate was refused, and the popular model stands in", "reason", m.Info.Refused)
	}
	j.Log.Info("published", "model", m.Version, "kind", m.Kind, "staged", j.Stage,
		"players", m.Info.Players, "games", m.Info.Games, "pairs", m.Info.Pairs, "scores", m.Info.Scores)
	result := Result{ModelEntry: store.ModelEntry{Version: m.Version, Settings: m.Settings, Info: m.Info, Staged: j.Stage}}
	if result.Lists, err = j.Store.Refresh(ctx, j.Progress); err != nil {
		return result, fmt.Errorf("model %s is published, and a running consumer will finish refreshing the lists: %w", m.Version, err)
	}
	return result, nil
}

// withNewGames places new games by the first players that have placed them so far.
func (j Job) withNewGames(ctx context.Context, m *model.Model, games plays.Catalogue) (*model.Model, error) {
	e, err := j.Store.Edition(ctx)
	if err != nil {
		return nil, err
	}
	players, err := j.Store.FirstPlayers(ctx, e)
	if err != nil {
		return nil, err
	}
	histories, err := j.Store.Histories(ctx, players)
	return learn.NewGames(m, games, histories, time.Now().Unix()), err
}

func (j Job) learn(ctx context.Context) (*model.Model, plays.Catalogue, error) {
	if err := j.Store.Prepare(ctx); err != nil {
		return nil, nil, err
	}
	d, damaged, err := j.Store.Dataset(ctx, j.Progress)
	if err != nil {
		return nil, nil, err
	}
	if len(damaged) > 0 {
		j.Log.Error("left out players whose records are damaged", "players", len(damaged), "first", damaged[0])
	}
	if len(d.Players) == 0 {
		return nil, nil, errNoPlay
	}
	e := j.Store.Serving()
	for _, damage := range e.Damage {
		j.Log.Error("a stored model cannot be read", "reason", damage)
	}
	m, err := learn.Retrain(ctx, d, e.Trained, j.Options, j.Progress)
	return m, d.Catalogue, err
}
