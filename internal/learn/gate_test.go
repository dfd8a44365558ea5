package learn

import (
	"errors"
	"testing"

	"foldin/internal/eval"
	"foldin/internal/model"
	"foldin/internal/sim"
)

func TestGateChecksTheWeightsThatArePublished(t *testing.T) {
	d := sim.New(sim.Config{Players: 1500, Games: 100, Pairs: 18_000}).Dataset()
	m, err := Retrain(t.Context(), d, nil, Options{}, nil)
	if err != nil {
		t.Fatal(err)
	}
	bed := holdOut(d, d, 0.2, m.Settings.Seed)
	good, err := bed.fit(t.Context(), m.Settings)
	if err != nil {
		t.Fatal(err)
	}
	scores := m.Info.Scores
	if want := eval.Mean(bed.ndcg(good)).Mean; scores[model.ScorePublished] != want || scores[model.ScoreCandidate] == want {
		t.Errorf("the gate saw %v, and the published settings score %g", scores, want)
	}

	bad := *good
	for knot := range bad.Settings.Weights {
		bad.Settings.Weights[knot] = [model.Terms]float32{model.Popularity: -1}
	}
	for _, forms := range [][2]*model.Model{{good, &bad}, {&bad, good}} {
		if err := (&job{scores: map[string]float64{}}).judge(t.Context(), exam{ndcg: bed.ndcg, fit: bed.fit}, forms[0], forms[1]); !errors.As(err, new(*RefusalError)) {
			t.Errorf("bad weights got %v, want a refusal", err)
		}
	}
}
