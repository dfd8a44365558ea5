package learn_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"foldin/internal/eval"
	"foldin/internal/fold"
	"foldin/internal/learn"
	"foldin/internal/model"
	"foldin/internal/plays"
	"foldin/internal/sim"
)

func platform(players int) *plays.Dataset {
	return sim.New(sim.Config{Players: players, Games: 100, Pairs: 12 * players}).Dataset()
}

func pinned(p learn.Pins) learn.Options { return learn.Options{Pins: p} }

func retrain(t *testing.T, d *plays.Dataset, current *model.Model, o learn.Options) *model.Model {
	t.Helper()
	m, err := learn.Retrain(t.Context(), d, current, o, nil)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := model.Decode(m.Encode()); err != nil {
		t.Fatal(err)
	}
	return m
}

func wantRefusal(t *testing.T, d *plays.Dataset, current *model.Model, o learn.Options, reason string) {
	t.Helper()
	m, err := learn.Retrain(t.Context(), d, current, o, nil)
	if refusal, ok := errors.AsType[*learn.RefusalError](err); m != nil || !ok || !strings.Contains(refusal.Reason, reason) {
		t.Fatalf("got the error %v, want a refusal that says %q", err, reason)
	}
}

func ndcg(s *eval.Split, m *model.Model) []float64 {
	engine := fold.New(m)
	return s.NDCG(10, func() func(*eval.Case) []int32 {
		ranker := engine.Ranker()
		return func(c *eval.Case) []int32 { return ranker.RankRow(c.Games, c.Seconds, fold.Query{}).Games }
	})
}

func TestBlendBeatsALSWhichBeatsPopular(t *testing.T) {
	s := eval.Newcomers(platform(3000), 0.3, 1000, 9)
	worse := model.Popular(s.Train)
	for _, kind := range []string{model.KindALS, ""} {
		m := retrain(t, s.Train, nil, pinned(learn.Pins{Model: kind}))
		if gain := eval.Difference(ndcg(s, m), ndcg(s, worse)); gain.Low <= 0 {
			t.Errorf("%s gains %+v over %s", m.Kind, gain, worse.Kind)
		}
		if scores := m.Info.Scores; scores["candidate"] <= scores["popular"] || scores["popular"] == 0 {
			t.Errorf("%s has the scores %v", m.Kind, scores)
		}
		worse = m
	}
	if worse.Kind != model.KindBlend || worse.Settings.Weights == model.DefaultWeights {
		t.Errorf("the default is %+v", worse.Settings)
	}
}

func TestChoiceDoesNotDependOnTheUnitOfTime(t *testing.T) {
	d := platform(600)
	want := retrain(t, d, nil, learn.Options{}).Settings
	for i := range d.Seconds {
		d.Seconds[i] *= 64
	}
	if got := retrain(t, d, nil, learn.Options{}).Settings; got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestSearchStartsFromTheCurrentChoiceAndKeepsToItsBudget(t *testing.T) {
	d := platform(600)
	current := retrain(t, d, nil, pinned(learn.Pins{Iterations: new(9)}))
	want, usual := current.Settings, retrain(t, d, nil, hurried).Settings
	if want.Weights = usual.Weights; want.Iterations != 9 {
		t.Fatalf("the pin gave %+v", want)
	}
	if want.Iterations = usual.Iterations; want == usual {
		t.Fatal("the search did not move")
	}
	next := retrain(t, d, current, hurried)
	got := next.Settings
	if got.Weights = usual.Weights; got != want || next.Info.Scores["current"] == 0 {
		t.Errorf("got %+v with the scores %v, want %+v", got, next.Info.Scores, want)
	}
}

func TestAPinLastsForOneRun(t *testing.T) {
	for _, d := range []*plays.Dataset{platform(1500), platform(60)} { // the second is too small for a search
		for _, kind := range []string{model.KindALS, model.KindBlend} {
			for _, far := range []float64{1000, 1e6} {
				o := pinned(learn.Pins{Model: kind, Regularization: &far})
				o.AllowWorse = true
				next := retrain(t, d, retrain(t, d, nil, o), pinned(learn.Pins{Model: kind}))
				if s := next.Settings; s.Regularization > 300 {
					t.Errorf("%d players: after a pin at %g, got %+v", len(d.Players), far, s)
				}
			}
		}
	}
}

func TestAFlagWinsOverTheFile(t *testing.T) {
	c := learn.Choice{Settings: filepath.Join(t.TempDir(), "settings.json"), Factors: new(5)}
	for content, want := range map[string]string{
		`{"model":"als","factors":9,"alpha":4}`: "als 5 4 <nil>",
		`{"factor":9}`:                          `unknown field "factor"`,
		`{"focus":2}`:                           "focus is 2",
	} {
		if err := os.WriteFile(c.Settings, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		s, err := c.Exact(model.KindBlend)
		if got := fmt.Sprint(s.Kind, " ", s.Factors, s.Alpha, err); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", content, got, want)
		}
	}
}

func TestGate(t *testing.T) {
	d := platform(3000)
	current, err := model.Fit(t.Context(), d, model.Defaults(model.KindBlend), nil)
	if err != nil {
		t.Fatal(err)
	}
	weights := func(term model.Term, weight float32) (o learn.Options) {
		o.Weights, o.Budget = new(model.Weights), time.Nanosecond
		for knot := range o.Weights {
			o.Weights[knot][term] = weight
		}
		return o
	}
	wantRefusal(t, d, current, weights(model.Popularity, -1), "worse than the popular list")
	wantRefusal(t, d, nil, weights(model.Popularity, -1), "worse than the popular list")
	wantRefusal(t, d, current, weights(model.Popularity, 1), "worse than the current model's settings")
	wantRefusal(t, d, current, pinned(learn.Pins{Model: model.KindBPR, LearningRate: new(10.0), Regularization: new(0.0), Factors: new(8)}), "cannot be served")
	wantRefusal(t, platform(2000), current, learn.Options{}, "--allow-shrink")

	// A file from foldin tune names a kind, and is no request for a weaker one.
	tuned := learn.Options{Settings: filepath.Join(t.TempDir(), "settings.json")}
	if err := os.WriteFile(tuned.Settings, []byte(`{"model":"als","factors":2}`), 0o600); err != nil {
		t.Fatal(err)
	}
	wantRefusal(t, d, current, tuned, "keep the blend, ask for als with --model als")
	tuned.Model = model.KindALS
	retrain(t, d, current, tuned)

	o := weights(model.Popularity, -1)
	o.AllowWorse, o.AllowShrink = true, true
	retrain(t, platform(2000), current, o)
	if m := retrain(t, d, current, pinned(learn.Pins{Model: model.KindPopular})); m.Info.Scores["current"] <= m.Info.Scores["candidate"] {
		t.Errorf("a weaker kind that was asked for has the scores %v", m.Info.Scores)
	}
	if m := retrain(t, platform(500), nil, weights(model.Popularity, -1)); m.Kind != model.KindPopular || !strings.Contains(m.Info.Refused, "worse than") {
		t.Errorf("a young platform with bad settings got %s, because %q", m.Kind, m.Info.Refused)
	}
}

func TestYoungPlatformsGetFullLists(t *testing.T) {
	for _, size := range []sim.Config{
		{Players: 1, Games: 1}, {Players: 1, Games: 9, Pairs: 4}, {Players: 2, Games: 5, Pairs: 10},
		{Players: 300, Games: 20, Pairs: 300}, {Players: 200, Games: 2, Pairs: 400}, {Players: 150, Games: 30, Pairs: 700},
	} {
		d := sim.New(size).Dataset()
		for _, kind := range []string{"", model.KindALS, model.KindBPR, model.KindPopular} {
			m := retrain(t, d, nil, pinned(learn.Pins{Model: kind}))
			list := fold.New(m).Ranker().RankRow([]int32{0}, []float32{60}, fold.Query{Size: 100})
			if len(list.Games) != len(d.Games)-1 {
				t.Errorf("%+v, %s: got %v", size, m.Kind, list)
			}
		}
	}
}

func TestCancellingIsNoRefusal(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	m, err := learn.Retrain(ctx, platform(600), nil, learn.Options{}, func(string, int, int) { cancel() })
	if m != nil || !errors.Is(err, context.Canceled) {
		t.Errorf("got the error %v", err)
	}
}
