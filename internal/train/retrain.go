// Package train keeps the served model current: by the nightly retrain, and by
// folding in new games between retrains.
package train

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"slices"
	"time"

	"foldin/internal/edition"
	"foldin/internal/launch"
	"foldin/internal/learn"
	"foldin/internal/model"
	"foldin/internal/namespace"
	"foldin/internal/plays"
	"foldin/internal/progress"
)

// Job is a retrain of one namespace.
type Job struct {
	Namespace   *namespace.Namespace
	Options     learn.Options
	Stage       bool // keep the model for an experiment, and go on serving the current one
	SamplePairs int  // the most player-game pairs to fit to; 0 is DefaultSamplePairs
	Lists       Lists
	Log         *slog.Logger
	Progress    progress.Func
}

// DefaultSamplePairs bounds a retrain's memory. A model needs only a sample of the players, as
// each of them is folded in afterwards.
const DefaultSamplePairs = 15_000_000

// Result is what a retrain published.
type Result struct {
	edition.ModelEntry
	Lists int `json:"lists"` // refreshed
}

// ErrNoPlay is the failure of a retrain in a namespace that has no totals.
var ErrNoPlay = errors.New("there is no play to learn from yet: import a history, or let the consumer count some rounds")

// Run reads all totals, trains and checks a model, publishes it, and refreshes
// every list. It may be killed at any point, or run beside another: a model
// arrives whole or not at all, and a consumer finishes a refresh that stopped.
func (j Job) Run(ctx context.Context) (Result, error) {
	m, games, err := j.learn(ctx)
	if err != nil {
		return Result{}, fmt.Errorf("nothing was published: %w", err)
	}
	debug.FreeOSMemory() // the totals, which the refresh would otherwise grow on top of
	publish, err := j.publisher(ctx, m, games)
	if err == nil { // a game with fewer players may be a mistyped id
		err = j.Namespace.NumberGames(ctx, slices.DeleteFunc(slices.Clone(m.Games), func(id string) bool { return m.PlayersOf(id) < plays.FewestFirst }))
	}
	if err != nil {
		return Result{}, fmt.Errorf("nothing was published: %w", err)
	}
	err = j.Namespace.Amend(ctx, func(d *edition.Draft) error { return errors.Join(publish(d), j.Lists.Apply(d)) })
	if err != nil {
		return Result{}, err
	}
	if m.Info.Refused != "" {
		j.Log.Warn("the candidate was refused, and the popular model stands in", "reason", m.Info.Refused)
	}
	j.Log.Info("published", "model", m.Version, "kind", m.Kind, "staged", j.Stage,
		"players", m.Info.Players, "games", m.Info.Games, "pairs", m.Info.Pairs, "scores", m.Info.Scores)
	result := Result{Version: m.Version, Settings: m.Settings, Info: m.Info, Staged: j.Stage}
	if result.Lists, err = j.Namespace.Refresh(ctx, j.Progress); err != nil {
		return result, fmt.Errorf("model %s is published, and a running consumer will finish refreshing the lists: %w", m.Version, err)
	}
	return result, nil
}

// publisher returns the amendment that stages m, or serves it.
func (j Job) publisher(ctx context.Context, m *model.Model, games plays.Catalogue) (func(*edition.Draft) error, error) {
	if j.Stage {
		return func(d *edition.Draft) error {
			d.Publish(m, true)
			return nil
		}, nil
	}
	e, err := j.Namespace.Edition(ctx)
	if err != nil {
		return nil, err
	}
	players, err := j.Namespace.FirstPlayers(ctx, e.Edition)
	if err != nil {
		return nil, err
	}
	return launch.Publish(ctx, m, launch.Evidence{Games: games, FirstPlayers: players}, j.Namespace, time.Now().Unix())
}

func (j Job) learn(ctx context.Context) (*model.Model, plays.Catalogue, error) {
	if err := j.Namespace.PrepareJob(ctx); err != nil {
		return nil, nil, err
	}
	d, damaged, err := j.Namespace.TrainingSet(ctx, cmp.Or(j.SamplePairs, DefaultSamplePairs), j.Progress)
	if err != nil {
		return nil, nil, err
	}
	if len(damaged) > 0 {
		j.Log.Error("left out players whose records are damaged", "players", len(damaged), "first", damaged[0])
	}
	if len(d.Players) == 0 {
		return nil, nil, ErrNoPlay
	}
	e := j.Namespace.Serving()
	for _, damage := range e.Damage {
		j.Log.Error("a stored model cannot be read", "reason", damage)
	}
	m, err := learn.Retrain(ctx, d, e.Trained, j.Options, j.Progress)
	return m, d.Catalogue, err
}
