package learn

import (
	"context"
	"errors"
	"fmt"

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
	if was := current.Info; shrunk(len(d.Players), was.Players) || shrunk(len(d.Game), was.Pairs) && was.Pairs >= 400 {
		return refuse("the data has shrunk from %d players and %d pairs to %d and %d since model %s: if that is intended, pass --allow-shrink",
			was.Players, was.Pairs, len(d.Players), len(d.Game), current.Version)
	}
	return nil
}

// gateBed holds out the players on whom the gate judges, or returns nil if they are too few.
func gateBed(d *plays.Dataset, seed uint64) *testBed { return holdOut(sample(d), d, 0.2, seed) }

// judge refuses a model that is clearly worse than a rival: by more than 1%, even
// at the far end of the 95% interval.
//
// The model must pass in two forms. published has the weights that will be served,
// but those were fitted on the gate's players too, which flatters them. candidate
// has the search's weights, which those players took no part in.
func (j *job) judge(ctx context.Context, b *testBed, candidate, published *model.Model) error {
	type rival struct {
		key, name string
		settings  model.Settings
		binding   bool
	}
	rivals := []rival{{model.ScorePopular, "the popular list", model.Settings{Kind: model.KindPopular}, true}}
	if c := j.current; c != nil {
		// A user who names another kind wants that kind, though it be weaker.
		rivals = append(rivals, rival{model.ScoreCurrent, "the current model's settings", c.Settings, j.pins.Model == "" || j.pins.Model == c.Kind})
	}
	j.progress.Report("checking", 0, len(rivals))
	ours, served := b.ndcg(candidate), b.ndcg(published)
	j.scores = map[string]float64{model.ScoreCandidate: eval.Mean(ours).Mean, model.ScorePublished: eval.Mean(served).Mean}
	for i, r := range rivals {
		m, err := b.fit(ctx, r.settings)
		if err != nil {
			continue // settings that no longer train are no rival
		}
		theirs := b.ndcg(m)
		j.scores[r.key] = eval.Mean(theirs).Mean
		j.progress.Report("checking", i+1, len(rivals))
		for _, form := range [][]float64{ours, served} {
			if r.binding && !j.options.AllowWorse && eval.Difference(form, theirs).High < -0.01*j.scores[r.key] {
				return refuse("the candidate is clearly worse than %s: NDCG@%d is %.3f against %.3f on %d held-out players; pin fewer settings, or pass --allow-worse",
					r.name, listLength, eval.Mean(form).Mean, j.scores[r.key], len(form))
			}
		}
	}
	return ctx.Err()
}
