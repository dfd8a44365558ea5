// Package learn makes the model to serve from a data set: it chooses settings on
// held-out players, checks the choice on others, and fits it to everything.
package learn

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"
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

	j := job{data: d, pins: pins, options: o, current: current, progress: p, scores: map[string]float64{}}
	m, err := j.run(ctx, s)
	if refusal, refused := errors.AsType[*RefusalError](err); refused && j.mustPublish() {
		m, err = model.Popular(d), nil
		m.Info.Refused = refusal.Reason
		for _, exam := range []string{"", model.ScoreNext} {
			if popular, scored := j.scores[exam+model.ScorePopular]; scored {
				j.scores[exam+model.ScoreCandidate], j.scores[exam+model.ScorePublished] = popular, popular
			}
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
	s, stages, err := j.choose(ctx, s)
	if err != nil {
		return nil, unusable(ctx, err)
	}
	runtime.GC() // the trials' models, so that the largest fit does not pile on top of them
	m, err := model.NewTrainer(j.data).Fit(ctx, s, j.progress)
	if err == nil && stages != nil {
		m = m.WithStages(*stages)
		err = m.Check()
	}
	return m, unusable(ctx, err)
}

// choose returns the settings to fit, and the stages to rank in time by, if any were
// learned. Both are exactly as they passed the gate: anything learned after the
// gate would be published unchecked.
func (j *job) choose(ctx context.Context, s model.Settings) (_ model.Settings, stages *model.Stages, err error) {
	part := sample(j.data)
	newcomers, future := holdOut(part, j.data, 0.2, s.Seed), newTimeBed(part, j.data)
	s, searched, err := j.search(ctx, s, newcomers, future)
	if err == nil && newcomers != nil {
		s, err = j.passNewcomers(ctx, newcomers, s, searched)
	}
	if err == nil && future != nil {
		stages, err = j.passNextGame(ctx, future, s)
	}
	return s, stages, err
}

// search returns the best settings that it finds: for the next game if the model ranks in
// time and the data has enough moves, and otherwise for newcomers. It returns the
// examples that their weights came from, if any.
func (j *job) search(ctx context.Context, s model.Settings, gate *testBed, future *timeBed) (model.Settings, *examples, error) {
	axes := freeAxes(s.Kind, j.pins, len(j.data.Players))
	var r rater
	switch {
	case !model.KindNamed(s.Kind).Personal():
	case model.KindNamed(s.Kind).KnowsTime() && future != nil && len(future.movesFor(false)) >= fewestToSearch:
		// Each smoothing costs a large inversion, and hardly moves a list in time.
		axes = slices.DeleteFunc(axes, func(a model.Axis) bool { return a.Setting == model.SettingSmoothing })
		if len(axes) > 0 {
			r = &nextGameRater{timeBed: future}
		}
	case gate != nil && (len(axes) > 0 || j.fitsWeights(s)):
		if bed := holdOut(gate.Train, j.data, 0.25, s.Seed+1); bed != nil {
			r = newcomerRater{bed, j.fitsWeights(s)}
		}
	}
	if r == nil {
		return s, nil, nil
	}
	search := newSearch(r, axes, cmp.Or(j.options.Budget, defaultBudget), j.progress)
	return search.run(ctx, s, j.pins.apply(inherited(s, j.current, len(j.data.Players))))
}

func (j *job) fitsWeights(s model.Settings) bool {
	return model.KindNamed(s.Kind).LearnsWeights() && j.pins.Weights == nil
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
