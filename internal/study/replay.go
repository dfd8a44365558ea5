package study

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"foldin/internal/eval"
	"foldin/internal/model"
	"foldin/internal/plays"
	"foldin/internal/progress"
	"foldin/internal/replay"
)

// Replays is one replay of a log for each of some models.
type Replays struct {
	k       int
	delay   time.Duration
	refused string // why the gate last refused the blend, if it did
	thesis  bool   // each night's outliers were dropped
	share   float64
	kinds   []string
	results []*replay.Result
}

// Replay does the run for each kind of model. Settings are chosen on the first
// night, and kept. Popular is always an arm, and needs no run of its own.
func (r Recipe) Replay(ctx context.Context, run replay.Replay, l *eval.Log, kinds []string, p progress.Func) (*Replays, error) {
	for _, kind := range kinds {
		if !slices.Contains(served, kind) {
			return nil, fmt.Errorf("%s cannot be served, and so not replayed: choose from %s", kind, strings.Join(served, ", "))
		}
	}
	if i := slices.Index(kinds, model.KindPopular); i >= 0 && len(kinds) > 1 {
		kinds = slices.Concat(kinds[:i], kinds[i+1:])
	}
	replays := &Replays{k: run.K, delay: run.Delay, thesis: r.Thesis, share: run.Share, kinds: kinds}
	for _, kind := range kinds {
		run.Fit = func(ctx context.Context, d *plays.Dataset, previous *model.Model) (*model.Model, error) {
			if r.Thesis {
				d = eval.WithoutOutliers(d, ThesisQuantile)
			}
			if previous != nil && previous.Kind == kind && previous.Info.Refused == "" {
				return refit(ctx, d, previous)
			}
			m, err := r.fit(ctx, d, kind, p) // again, as there may have been too little data
			if err == nil {
				replays.refused = cmp.Or(m.Info.Refused, replays.refused)
			}
			return m, err
		}
		result, err := run.Run(ctx, l, p)
		if err != nil {
			return nil, fmt.Errorf("replaying %s: %w", kind, err)
		}
		replays.results = append(replays.results, result)
	}
	return replays, nil
}

// refit fits a model to d with all that was chosen and learned for previous. The
// stages of ranking in time are not among the settings, and would fall back to their defaults.
func refit(ctx context.Context, d *plays.Dataset, previous *model.Model) (*model.Model, error) {
	m, err := model.Fit(ctx, d, previous.Settings, nil)
	if err != nil || m.Sequence == nil || previous.Sequence == nil {
		return m, err
	}
	return m.WithStages(previous.Sequence.Stages), nil
}
