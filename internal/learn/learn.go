// Package learn makes the model to serve from a data set: it chooses settings on
// held-out players, checks the choice on others, and fits it to everything.
package learn

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"time"

	"foldin/internal/model"
	"foldin/internal/plays"
	"foldin/internal/progress"
)

const defaultBudget = 20 * time.Second

// Retrain returns the model to publish, or a *RefusalError that says why current
// should stay. current may be nil. The same data and options give the same
// settings, unless the budget cuts the search short.
func Retrain(ctx context.Context, d *plays.Dataset, current *model.Model, o Options, p progress.Func) (*model.Model, error) {
	pins, err := o.pins()
	if err != nil {
		return nil, err
	}
	s := pins.apply(model.DefaultsFor(cmp.Or(pins.Model, model.KindBlend), d))
	if err := s.Check(); err != nil {
		return nil, err
	}
	if err := checkSize(d, current); err != nil && !o.AllowShrink {
		return nil, err
	}
	if len(d.Game) == 0 {
		return model.Popular(d), nil
	}

	j := job{data: d, pins: pins, options: o, current: current, progress: p}
	m, err := j.run(ctx, s)
	if refusal, refused := errors.AsType[*RefusalError](err); refused && j.mustPublish() {
		m, err = model.Popular(d), nil
		m.Info.Refused = refusal.Reason
		if popular, scored := j.scores[model.ScorePopular]; scored {
			j.scores[model.ScoreCandidate], j.scores[model.ScorePublished] = popular, popular
		}
	}
	if err != nil {
		return nil, err
	}
	m.Info.Scores = j.scores
	return m.Sealed(), nil
}

// job is one call of Retrain.
type job struct {
	data     *plays.Dataset
	pins     Pins
	options  Options
	current  *model.Model
	progress progress.Func
	scores   map[string]float64
}

// mustPublish reports whether the popular list is better than a refusal: on a
// first run, unless the user has chosen settings for a platform of some size.
func (j *job) mustPublish() bool {
	const young = 1000 // players
	return j.current == nil && (j.pins == Pins{} || len(j.data.Players) < young)
}

func (j *job) run(ctx context.Context, s model.Settings) (*model.Model, error) {
	s, err := j.choose(ctx, s)
	if err != nil {
		return nil, unusable(ctx, err)
	}
	runtime.GC() // the trials' models, so that the largest fit does not pile on top of them
	m, err := model.NewTrainer(j.data).Fit(ctx, s, j.progress)
	return m, unusable(ctx, err)
}

// choose returns the settings to fit, exactly as they passed the gate: anything
// learned after the gate would be published unchecked.
func (j *job) choose(ctx context.Context, s model.Settings) (model.Settings, error) {
	gate := gateBed(j.data, s.Seed)
	if gate == nil {
		return s, nil
	}
	var searched *examples
	if bed := holdOut(gate.Train, j.data, 0.25, s.Seed+1); bed != nil && model.KindNamed(s.Kind).Personal() {
		search := newSearch(bed, j.pins, cmp.Or(j.options.Budget, defaultBudget), j.progress)
		var err error
		if s, searched, err = search.run(ctx, s, j.pins.apply(inherited(s, j.current, len(j.data.Players)))); err != nil {
			return s, err
		}
	}
	m, err := gate.fit(ctx, s)
	if err != nil {
		return s, err
	}
	published := *m
	if searched != nil { // like the factors, the weights are fitted again on all that there is
		more := newExamples(gate.Split, m)
		s.Weights, _ = fitWeights(append(searched.all, more.all...), s.Weights)
		published.Settings.Weights = s.Weights
	}
	return s, j.judge(ctx, gate, m, &published)
}

// inherited returns s with the current model's choices.
func inherited(s model.Settings, current *model.Model, players int) model.Settings {
	if current == nil || current.Kind != s.Kind {
		return s
	}
	// Only what the search can move is inherited, so that a pin lasts for one run.
	last := current.Settings
	s.Weights = last.Weights
	if last.Unit == 0 && !last.Drop { // or else its penalty and alpha are on another scale
		for _, a := range freeAxes(s.Kind, Pins{}, players) {
			s = s.With(a.Setting, min(max(last.Get(a.Setting), a.Low), a.High))
		}
	}
	return s
}
