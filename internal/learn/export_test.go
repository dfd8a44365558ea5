package learn

import (
	"context"

	"foldin/internal/model"
	"foldin/internal/plays"
)

// Relearner returns a function that gives m, a retrain's model of d, with its stages
// learned again without some features, or without hidden units.
func Relearner(ctx context.Context, d *plays.Dataset, m *model.Model) func(without []model.Feature, linear bool) (*model.Model, error) {
	b := newTimeBed(sample(d), d)
	return func(without []model.Feature, linear bool) (*model.Model, error) {
		past, err := b.fit(ctx, m.Settings)
		if err != nil {
			return nil, err
		}
		b.without, b.linear = without, linear
		_, stages, err := b.learnStages(ctx, past)
		return m.WithStages(stages).Sealed(), err
	}
}

// Reweigher is Relearner for the weights of the terms, on data with no times.
func Reweigher(ctx context.Context, d *plays.Dataset, m *model.Model) func(without []model.Term) (*model.Model, error) {
	b := holdOut(d, d, 0.4, 0)
	return func(without []model.Term) (*model.Model, error) {
		part, err := b.fit(ctx, m.Settings)
		if err != nil {
			return nil, err
		}
		all, again := newExamples(b.Split, part).all, *m
		for _, term := range without {
			for _, e := range all {
				for i := range e.terms {
					e.terms[i][term] = 0
				}
			}
		}
		again.Settings.Weights, _ = fitWeights(all, m.Settings.Weights)
		for _, term := range without {
			for knot := range again.Settings.Weights {
				again.Settings.Weights[knot][term] = 0
			}
		}
		return &again, nil
	}
}
