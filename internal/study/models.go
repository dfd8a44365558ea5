// Package study is the experiments behind foldin evaluate and foldin tune: it
// fits models on a split, scores them, and presents what it finds.
package study

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"foldin/internal/eval"
	"foldin/internal/fold"
	"foldin/internal/learn"
	"foldin/internal/model"
	"foldin/internal/plays"
	"foldin/internal/playtime"
	"foldin/internal/progress"
)

// Random names the baseline that shuffles the games.
const Random = "random"

const playtimePrefix = "playtime-"

var served = model.KindNames(nil)

// DefaultModels returns the models to compare when the user names none: every kind,
// or else those of the thesis, and the baselines.
func DefaultModels(thesis bool) []string {
	return append(model.KindNames(func(k model.Kind) bool { return !thesis || k.Thesis != nil || !k.Personal() }), Random)
}

// isPopular reports whether name is a kind of model that gives everybody one list.
func isPopular(name string) bool {
	return slices.Contains(served, name) && !model.KindNamed(name).Personal()
}

// CheckModel says whether name is a model that can be evaluated.
func CheckModel(name string) error {
	names := append(slices.Clone(served), Random)
	for _, kind := range playtime.Kinds {
		names = append(names, playtimePrefix+kind)
	}
	if !slices.Contains(names, name) {
		return fmt.Errorf("there is no model %q: choose from %s", name, strings.Join(names, ", "))
	}
	return nil
}

// ThesisQuantile is the share of pairs that the thesis keeps.
const ThesisQuantile = 0.85

// Recipe is what the user has said about settings. They apply to the kind of
// model that Choice names, or to every kind if it names none.
type Recipe struct {
	learn.Choice
	Thesis bool // start from the thesis's settings
}

// RandomSeed is the seed of splits and of every model.
func (r Recipe) RandomSeed() uint64 { return *cmp.Or(r.Seed, new(uint64)) }

// choice returns what is fixed for one kind of model.
func (r Recipe) choice(kind string) (learn.Choice, error) {
	if r.Thesis && r.Choice.Settings != "" {
		return learn.Choice{}, errors.New("--thesis and --settings both give settings: choose one")
	}
	c := r.Choice
	s, err := c.Exact(kind)
	if err != nil {
		return c, err
	}
	if s.Kind != kind {
		c = learn.Choice{Seed: r.Seed}
	}
	c.Model = kind
	if thesis := model.KindNamed(kind).Thesis; r.Thesis && thesis != nil {
		c.Factors, c.Iterations = cmp.Or(c.Factors, new(thesis.Factors)), cmp.Or(c.Iterations, new(thesis.Iterations))
		c.Regularization, c.LearningRate = cmp.Or(c.Regularization, new(thesis.Regularization)), cmp.Or(c.LearningRate, new(thesis.LearningRate))
		c.Confidence, c.Alpha = cmp.Or(c.Confidence, thesis.Confidence), cmp.Or(c.Alpha, new(thesis.Alpha))
		c.Unit, c.Quantile = cmp.Or(c.Unit, new(thesis.Unit)), cmp.Or(c.Quantile, new(thesis.Quantile))
	}
	return c, nil
}

// Settings returns one kind's settings, with defaults for what is not fixed.
func (r Recipe) Settings(kind string) (model.Settings, error) {
	c, err := r.choice(kind)
	if err != nil {
		return model.Settings{}, err
	}
	return c.Exact(kind)
}

// fit trains a model that can be served. The blend tunes itself on d alone, as
// it does at night. If the gate refuses it, it is fitted untuned, so that the
// user can see how their settings do, and its Info has the reason.
func (r Recipe) fit(ctx context.Context, d *plays.Dataset, kind string, p progress.Func) (*model.Model, error) {
	c, err := r.choice(kind)
	if err != nil {
		return nil, err
	}
	var reason string
	if model.KindNamed(kind).LearnsWeights() {
		m, err := learn.Retrain(ctx, d, nil, learn.Options{Choice: c}, p)
		refusal, refused := errors.AsType[*learn.RefusalError](err)
		switch {
		case refused:
			reason = refusal.Reason
		case err != nil || m.Info.Refused == "":
			return m, err
		default:
			reason = m.Info.Refused
		}
	}
	s, err := c.Exact(kind)
	if err != nil {
		return nil, err
	}
	m, err := model.Fit(ctx, d, s, p)
	if err != nil {
		return nil, err
	}
	m.Info.Refused = reason
	return m, nil
}

// fitted is a trained ranker.
type fitted struct {
	scorer   func() eval.Scorer
	settings *model.Settings // nil if it has none
	refused  string
}

// ranker trains the named model on d.
func (r Recipe) ranker(ctx context.Context, d *plays.Dataset, name string, p progress.Func) (fitted, error) {
	if name == Random {
		return fitted{scorer: randomScorer(len(d.Games), r.RandomSeed())}, nil
	}
	if kind, ok := strings.CutPrefix(name, playtimePrefix); ok {
		o := playtime.Defaults()
		o.Seed += r.RandomSeed()
		m, err := playtime.Fit(ctx, d, kind, o, p)
		return fitted{scorer: playtimeScorer(m, len(d.Games))}, err
	}
	m, err := r.fit(ctx, d, name, p)
	if err != nil {
		return fitted{}, err
	}
	f := serve(m)
	if isPopular(name) {
		f.settings = nil
	}
	return f, nil
}

// serve ranks as the consumer does, by fold-in, whether or not m was trained on the player.
func serve(m *model.Model) fitted {
	engine := fold.New(m)
	return fitted{settings: &m.Settings, refused: m.Info.Refused, scorer: func() eval.Scorer {
		batch, ranker := engine.Batch(), engine.Ranker()
		inTime := eval.OneByOne(func(c *eval.Case) []float32 { return ranker.TimelineScores(cmp.Or(c.Timeline, new(plays.Timeline))) })
		return func(cases []eval.Case) iter.Seq2[int, []float32] {
			if m.Sequence != nil && slices.ContainsFunc(cases, func(c eval.Case) bool { return c.Timeline != nil }) {
				return inTime(cases)
			}
			return batch.Scores(len(cases), func(i int) ([]int32, []float32) { return cases[i].Games, cases[i].Seconds })
		}
	}}
}

func playtimeScorer(m *playtime.Model, games int) func() eval.Scorer {
	return func() eval.Scorer {
		predictor, scores := m.Predictor(), make([]float32, games)
		return eval.OneByOne(func(c *eval.Case) []float32 {
			predictor.Scores(c.Games, c.Seconds, scores)
			return scores
		})
	}
}

// randomScorer gives each player their own order of the games.
func randomScorer(games int, seed uint64) func() eval.Scorer {
	return func() eval.Scorer {
		var source rand.PCG
		scores := make([]float32, games)
		return eval.OneByOne(func(c *eval.Case) []float32 {
			source.Seed(seed+uint64(len(c.Games))<<32, xxhash.Sum64String(c.Player))
			for g := range scores {
				scores[g] = float32(source.Uint64() >> 40)
			}
			return scores
		})
	}
}
