package learn

import (
	"context"
	"math"
	"slices"
	"time"

	"foldin/internal/model"
	"foldin/internal/progress"
)

// freeAxes returns the settings that the search may move: those that the kind of
// model offers and the user has not pinned.
func freeAxes(kind string, p Pins, players int) (free []model.Axis) {
	for _, a := range model.KindNamed(kind).Search {
		if a.Setting == model.SettingFactors { // training keeps a vector for every player, and those stay within 256 MB
			a.High = min(a.High, float64(max(64<<20/max(players, 1), 16)))
		}
		if !slices.Contains(p.pinned(), a.Setting) {
			free = append(free, a)
		}
	}
	return free
}

// search walks along one axis at a time for as long as that gains.
type search struct {
	rater    rater
	axes     []model.Axis
	deadline time.Time
	progress progress.Func

	best  trial
	tried map[model.Settings]bool // without their weights
	took  time.Duration           // by the last trial
}

// A rater fits settings to a part of the data, and rates them on the rest.
type rater interface {
	fit(context.Context, model.Settings) (*model.Model, error)
	// rate is also given the best trial so far, whose examples it may reuse.
	rate(ctx context.Context, m *model.Model, s model.Settings, best trial) trial
	// leastGain is the merit that a move must add.
	leastGain() float64
}

// trial is one choice of settings, and how well it did.
type trial struct {
	settings model.Settings
	merit    float64   // higher is better; 0.01 is about 1% of NDCG
	examples *examples // if weights were fitted
}

func newSearch(r rater, axes []model.Axis, budget time.Duration, p progress.Func) *search {
	return &search{rater: r, axes: axes, deadline: time.Now().Add(budget), progress: p, tried: map[model.Settings]bool{}}
}

// run returns the best settings that it finds from the better of two starts, and
// the examples that their weights came from, if any. A setting that was once pinned
// far out may lie where no single step gains, so each is also tried at its value
// in from, which suits the data.
func (s *search) run(ctx context.Context, from, current model.Settings) (model.Settings, *examples, error) {
	const rounds = 3
	free, leastGain := s.axes, s.rater.leastGain()
	steps := rounds*len(free) + 1
	s.progress.Report("choosing settings", 0, steps)
	s.best = trial{settings: from, merit: math.Inf(-1)}
	s.attempt(ctx, current, 0)
	s.attempt(ctx, from, leastGain)
	for _, a := range free {
		if !s.outOfTime(ctx) {
			s.attempt(ctx, s.best.settings.With(a.Setting, from.Get(a.Setting)), leastGain)
		}
	}
	for i := range rounds * len(free) {
		s.progress.Report("choosing settings", i+1, steps)
		if a := free[i%len(free)]; !s.walk(ctx, a, a.Step) {
			s.walk(ctx, a, 1/a.Step)
		}
	}
	s.progress.Report("choosing settings", steps, steps)
	return s.best.settings, s.best.examples, ctx.Err()
}

// outOfTime reports whether there is no time for another trial.
func (s *search) outOfTime(ctx context.Context) bool {
	return ctx.Err() != nil || time.Until(s.deadline) < s.took
}

// walk multiplies a setting by factor for as long as that gains, and reports
// whether it did at all.
func (s *search) walk(ctx context.Context, a model.Axis, factor float64) (moved bool) {
	margin := s.rater.leastGain()
	if a.Setting == model.SettingFactors && factor > 1 { // more factors slow training and serving
		margin *= 4
	}
	for {
		value := model.Rounded(s.best.settings.Get(a.Setting) * factor)
		if value < a.Low || value > a.High || s.outOfTime(ctx) {
			return moved
		}
		if !s.attempt(ctx, s.best.settings.With(a.Setting, value), margin) {
			return moved
		}
		moved = true
	}
}

// attempt makes settings the best if they are new and better by the margin.
// Settings that fail to train, as BPR does at too high a rate, merely lose.
func (s *search) attempt(ctx context.Context, settings model.Settings, margin float64) bool {
	key := settings
	if key.Weights = (model.Weights{}); s.tried[key] {
		return false
	}
	s.tried[key] = true
	began := time.Now()
	defer func() { s.took = time.Since(began) }()
	m, err := s.rater.fit(ctx, settings)
	if err != nil {
		return false
	}
	t := s.rater.rate(ctx, m, settings, s.best)
	if !(t.merit > s.best.merit+margin) {
		return false
	}
	s.best = t
	return true
}
