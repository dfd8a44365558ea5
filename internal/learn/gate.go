package learn

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"foldin/internal/eval"
	"foldin/internal/model"
	"foldin/internal/plays"
)

// RefusalError says why no new model should be published.
type RefusalError struct{ Reason string }

func (e *RefusalError) Error() string { return e.Reason }

func refuse(format string, args ...any) error { return &RefusalError{fmt.Sprintf(format, args...)} }

// unusable makes a refusal of a failure to train.
func unusable(ctx context.Context, err error) error {
	if _, refused := errors.AsType[*RefusalError](err); err == nil || refused || ctx.Err() != nil {
		return err
	}
	return refuse("the candidate cannot be served: %v", err)
}

// checkSize refuses data that has lost a quarter of its players or pairs. Totals
// only grow, so that points to a lost database or a wrong namespace. A few
// erasures on a tiny platform do not.
func checkSize(d *plays.Dataset, current *model.Model) error {
	if current == nil {
		return nil
	}
	shrunk := func(now, before int) bool { return now < before*3/4 && before-now >= 20 }
	if was, all := current.Info, d.Census(); shrunk(all.Players, was.Players) || shrunk(all.Pairs, was.Pairs) && was.Pairs >= 400 {
		return refuse("the data has shrunk from %d players and %d pairs to %d and %d since model %s: if that is intended, pass --allow-shrink",
			was.Players, was.Pairs, all.Players, all.Pairs, current.Version)
	}
	return nil
}

// An exam is players whom the models have not learned from, and what is asked about them.
type exam struct {
	key     string // goes before the keys of its scores
	subject string
	ndcg    func(*model.Model) []float64 // by player
	fit     func(context.Context, model.Settings) (*model.Model, error)
}

// passNewcomers judges s on players who are held out altogether, and returns it with the weights to serve.
func (j *job) passNewcomers(ctx context.Context, b *testBed, s model.Settings, searched *examples) (model.Settings, error) {
	m, err := b.fit(ctx, s)
	if err != nil {
		return s, err
	}
	published := *m
	if j.fitsWeights(s) && (searched != nil || b.Players() >= 2*fewestHeld) { // like the factors, the weights are fitted again on all that there is
		all := newExamples(b.Split, m).all
		if searched != nil {
			all = append(searched.all, all...)
		}
		s.Weights, _ = fitWeights(all, s.Weights)
		published.Settings.Weights = s.Weights
	}
	return s, j.judge(ctx, exam{"", "held-out players", b.ndcg, b.fit}, m, &published)
}

// passNextGame judges s on the games that players took up next, and returns the
// stages to serve, if it has any.
func (j *job) passNextGame(ctx context.Context, b *timeBed, s model.Settings) (stages *model.Stages, err error) {
	candidate, err := b.fit(ctx, s)
	if err != nil {
		return nil, err
	}
	published := candidate
	if candidate.Sequence != nil {
		j.progress.Report("learning what comes next", 0, 1)
		ungated, all, err := b.learnStages(ctx, candidate)
		if err != nil {
			return nil, err
		}
		j.progress.Report("learning what comes next", 1, 1)
		candidate, published, stages = candidate.WithStages(ungated), candidate.WithStages(all), &all
	}
	moves := slices.DeleteFunc(b.movesFor(false), func(move int) bool { return !b.forGate(move) })
	ndcg := func(m *model.Model) []float64 { return b.ndcg(m, moves) }
	if b.players(moves) < fewestHeld {
		return stages, nil
	}
	// A rival learns its stages anew. Those that it serves have seen these moves.
	fit := func(ctx context.Context, rival model.Settings) (*model.Model, error) {
		if rival.Weights = s.Weights; rival == s {
			return candidate, nil
		}
		m, err := b.fit(ctx, rival)
		if err != nil || m.Sequence == nil {
			return m, err
		}
		stage, _, err := b.learnStage(ctx, m, false)
		return m.WithStages(model.Stages{New: stage, Any: stage}), err
	}
	return stages, j.judge(ctx, exam{model.ScoreNext, "players' next games", ndcg, fit}, candidate, published)
}

// judge refuses a model that is clearly worse than a rival: by more than 1%, even
// at the far end of the 95% interval.
//
// The model must pass in two forms. published has the weights that will be served,
// but those were fitted on the gate's players too, which flatters them. candidate
// has weights that those players took no part in.
func (j *job) judge(ctx context.Context, b exam, candidate, published *model.Model) error {
	type rival struct {
		key, name string
		settings  model.Settings
		binding   bool
		advice    string
	}
	advice := "pin fewer settings"
	rivals := []rival{{model.ScorePopular, "the popular list", model.Settings{Kind: model.KindPopular}, true, advice}}
	if c := j.current; c != nil {
		// A user who asks for another kind wants that kind, though it be weaker. A file of settings
		// names a kind too, but was written by a search that tried no other.
		asked := j.options.Model
		if candidate.Kind != c.Kind {
			advice = fmt.Sprintf("keep the %s, ask for %s with --model %[2]s", c.Kind, candidate.Kind)
		}
		rivals = append(rivals, rival{model.ScoreCurrent, "the current model's settings", c.Settings, asked == "" || asked == c.Kind, advice})
	}
	j.progress.Report("checking", 0, len(rivals))
	ours, served := b.ndcg(candidate), b.ndcg(published)
	j.scores[b.key+model.ScoreCandidate], j.scores[b.key+model.ScorePublished] = eval.Mean(ours).Mean, eval.Mean(served).Mean
	for i, r := range rivals {
		m, err := b.fit(ctx, r.settings)
		if err != nil {
			continue // settings that no longer train are no rival
		}
		theirs := b.ndcg(m)
		score := eval.Mean(theirs).Mean
		j.scores[b.key+r.key] = score
		j.progress.Report("checking", i+1, len(rivals))
		for _, form := range [][]float64{ours, served} {
			if r.binding && !j.options.AllowWorse && eval.Difference(form, theirs).High < -0.01*score {
				return refuse("the candidate is clearly worse than %s: NDCG@%d is %.3f against %.3f on %d %s; %s, or pass --allow-worse",
					r.name, listLength, eval.Mean(form).Mean, score, len(form), b.subject, r.advice)
			}
		}
	}
	return ctx.Err()
}
