package learn

import (
	"context"
	"math"

	"foldin/internal/eval"
	"foldin/internal/model"
	"foldin/internal/network"
)

// A model that learns weights is rated by their loss, which is far less noisy than
// NDCG. Any other is rated by NDCG.

// newcomerRater rates settings on players who are held out altogether.
type newcomerRater struct {
	*testBed
	fitsWeights bool
}

func (newcomerRater) leastGain() float64 { return 0.0005 }

func (r newcomerRater) rate(_ context.Context, m *model.Model, settings model.Settings, best trial) trial {
	t := trial{settings: settings}
	if !r.fitsWeights {
		t.merit = math.Log(eval.Mean(r.ndcg(m)).Mean + 1e-9)
		return t
	}
	if best.examples == nil {
		t.examples = newExamples(r.Split, m)
	} else {
		t.examples = best.examples.withTermsOf(m)
	}
	var loss float64
	t.settings.Weights, loss = fitWeights(t.examples.all, settings.Weights)
	t.merit = -loss
	return t
}

const (
	fewestToSearch = 2000 // first plays in the future
	mostToSearch   = 4000
)

// nextGameRater rates settings on the games that players took up next.
type nextGameRater struct {
	*timeBed
	first *moveExamples // of the first trial; the others rank the same shortlists, or their losses could not be compared
}

func (*nextGameRater) leastGain() float64 { return 0.004 }

func (r *nextGameRater) rate(ctx context.Context, m *model.Model, settings model.Settings, _ trial) trial {
	t, moves := trial{settings: settings}, spread(r.others(r.movesFor(false)), mostToSearch)
	var l moveExamples
	if r.first == nil {
		l = r.moveExamplesOf(m, moves, nil, false)
		r.first = &l
	} else {
		l = r.moveExamplesOf(m, r.first.moves, r.first.shortlists, false)
	}
	t.merit = math.Inf(-1)
	if linear, err := network.Fit(ctx, l.examples, r.prior().Network.Linear, 0, settings.Seed); err == nil {
		t.merit = -linear.Loss(l.examples)
	}
	return t
}
