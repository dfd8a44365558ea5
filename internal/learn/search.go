package learn

import (
	"context"
	"math"
	"slices"
	"time"

	"foldin/internal/eval"
	"foldin/internal/model"
	"foldin/internal/progress"
)

// axis is a setting that the search may move, by a factor at a time.
type axis struct {
	get       func(model.Settings) float64
	set       func(*model.Settings, float64)
	step      float64
	low, high float64
	pinned    bool
	costly    bool // a higher value slows training or serving, and must gain more
}

func (a axis) inherit(s *model.Settings, from model.Settings) {
	a.set(s, min(max(a.get(from), a.low), a.high))
}

func scalar[T int | float64](field func(*model.Settings) *T, pin *T, step, low, high float64) axis {
	return axis{
		get:  func(s model.Settings) float64 { return float64(*field(&s)) },
		set:  func(s *model.Settings, v float64) { *field(s) = T(v) },
		step: step, low: low, high: high, pinned: pin != nil,
	}
}

// axes returns the free settings of a kind of model, weightiest first.
func axes(kind string, p Pins, players int) []axis {
	regularization := scalar(func(s *model.Settings) *float64 { return &s.Regularization }, p.Regularization, 2.5, 0.1, 1e6)
	alpha := scalar(func(s *model.Settings) *float64 { return &s.Alpha }, p.Alpha, 3, 0.01, 100)
	// Training keeps a vector for every player, and those stay within 256 MB.
	factors := scalar(func(s *model.Settings) *int { return &s.Factors }, p.Factors, 2, 4, float64(min(max(64<<20/max(players, 1), 16), 256)))
	factors.costly = true
	form := axis{step: 2, low: 1, high: 2, pinned: p.Confidence != "",
		get: func(s model.Settings) float64 { return map[string]float64{model.Log: 1, model.Linear: 2}[s.Confidence] },
		set: func(s *model.Settings, v float64) {
			s.Confidence = map[float64]string{1: model.Log, 2: model.Linear}[v]
		},
	}
	var all []axis
	switch kind {
	case model.KindBlend:
		factors.high = min(factors.high, 64)
		smoothing := scalar(func(s *model.Settings) *float64 { return &s.Smoothing }, p.Smoothing, 3, 0.03, 30)
		focus := scalar(func(s *model.Settings) *float64 { return &s.Focus }, p.Focus, 2, 0.05, 1)
		all = []axis{focus, alpha, regularization, factors, smoothing, form}
	case model.KindALS:
		all = []axis{regularization, factors, alpha, form}
	case model.KindBPR:
		regularization.low, regularization.high = 1e-4, 1
		rate := scalar(func(s *model.Settings) *float64 { return &s.LearningRate }, p.LearningRate, 2.5, 1e-3, 0.2)
		all = []axis{rate, regularization, factors}
	}
	return slices.DeleteFunc(all, func(a axis) bool { return a.pinned })
}

// search walks along one axis at a time for as long as that gains.
type search struct {
	bed      *testBed
	pins     Pins
	deadline time.Time
	progress progress.Func

	best  trial
	tried map[model.Settings]bool // without their weights
	took  time.Duration           // by the last trial
}

// leastGain is the merit that a move must add.
const leastGain = 0.0005

type trial struct {
	settings model.Settings
	merit    float64   // higher is better; 0.01 is about 1% of NDCG
	examples *examples // if weights were fitted
}

func newSearch(b *testBed, pins Pins, budget time.Duration, p progress.Func) *search {
	return &search{bed: b, pins: pins, deadline: time.Now().Add(budget), progress: p, tried: map[model.Settings]bool{}}
}

// run returns the best settings that it finds from the better of two starts, and
// the examples that their weights came from, if any. A setting that was once pinned
// far out may lie where no single step gains, so each is also tried at its value
// in from, which suits the data.
func (s *search) run(ctx context.Context, from, current model.Settings) (model.Settings, *examples, error) {
	const rounds = 3
	free := axes(from.Kind, s.pins, len(s.bed.whole.Players))
	if len(free) == 0 && !s.fitsWeights(from) {
		return from, nil, nil
	}
	steps := rounds*len(free) + 1
	s.progress.Report("choosing settings", 0, steps)
	s.best = trial{settings: from, merit: math.Inf(-1)}
	s.attempt(ctx, current, 0)
	s.attempt(ctx, from, leastGain)
	for _, a := range free {
		if next := s.best.settings; !s.spent(ctx) {
			a.set(&next, a.get(from))
			s.attempt(ctx, next, leastGain)
		}
	}
	for i := range rounds * len(free) {
		s.progress.Report("choosing settings", i+1, steps)
		if a := free[i%len(free)]; !s.walk(ctx, a, a.step) {
			s.walk(ctx, a, 1/a.step)
		}
	}
	s.progress.Report("choosing settings", steps, steps)
	return s.best.settings, s.best.examples, ctx.Err()
}

// spent reports whether there is no time for another trial.
func (s *search) spent(ctx context.Context) bool {
	return ctx.Err() != nil || time.Until(s.deadline) < s.took
}

func (s *search) fitsWeights(settings model.Settings) bool {
	return settings.Kind == model.KindBlend && s.pins.Weights == nil
}

// walk multiplies a setting by factor for as long as that gains, and reports
// whether it did at all.
func (s *search) walk(ctx context.Context, a axis, factor float64) (moved bool) {
	margin := leastGain
	if a.costly && factor > 1 {
		margin = 0.002
	}
	for {
		next := s.best.settings
		value := model.Rounded(a.get(next) * factor)
		if value < a.low || value > a.high || s.spent(ctx) {
			return moved
		}
		if a.set(&next, value); !s.attempt(ctx, next, margin) {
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
	m, err := s.bed.fit(ctx, settings)
	if err != nil {
		return false
	}
	t := s.judge(m, settings)
	if !(t.merit > s.best.merit+margin) {
		return false
	}
	s.best = t
	return true
}

// judge rates a blend by the loss of its best weights, which is far less noisy
// than NDCG, and any other model by NDCG.
func (s *search) judge(m *model.Model, settings model.Settings) trial {
	t := trial{settings: settings}
	if !s.fitsWeights(settings) {
		t.merit = math.Log(eval.Mean(s.bed.ndcg(m)).Mean + 1e-9)
		return t
	}
	if s.best.examples == nil {
		t.examples = newExamples(s.bed.Split, m)
	} else {
		t.examples = s.best.examples.under(m)
	}
	var loss float64
	t.settings.Weights, loss = fitWeights(t.examples.all, settings.Weights)
	t.merit = -loss
	return t
}
