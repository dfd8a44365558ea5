package playtime

import (
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"foldin/internal/kernel"
	"foldin/internal/plays"
	"foldin/internal/progress"
)

// Split is training pairs and test pairs. Models see only the first.
type Split struct {
	Train    Data
	Test     *plays.Dataset // with a numbering of its own
	Repeated int            // test pairs left out because they are training pairs too

	games []int32 // Train's number of each game of Test
	whole *scale  // if set, the scale that was fitted on both sides
}

// HoldOut returns the split that tests on a random share of d's pairs.
func (d Data) HoldOut(share float64, seed uint64) (*Split, error) {
	if err := within("holdout", share, 0.001, 0.9); err != nil {
		return nil, err
	}
	kept, held := d.Dataset.HoldOut(share, seed)
	return NewSplit(d.with(kept), d.with(held))
}

// NewSplit prepares both sides.
func NewSplit(train, test Data) (*Split, error) {
	if train.PerHour != test.PerHour {
		return nil, errors.New("the training and test values are in different units")
	}
	train, test = train.prepare(), test.prepare()
	s := &Split{Train: train, games: train.number(test.Games)}
	repeated := make([]bool, len(test.Game))
	for p, id := range test.Players {
		if test.Start[p] == test.Start[p+1] {
			continue
		}
		played, _ := train.history(id)
		for i := test.Start[p]; i < test.Start[p+1]; i++ {
			_, repeated[i] = slices.BinarySearch(played, s.games[test.Game[i]])
		}
	}
	fresh, seen := test.Partition(func(i int) bool { return repeated[i] })
	s.Test, s.Repeated = fresh, len(seen.Game)
	switch {
	case len(train.Game) == 0:
		return nil, errNoPairs
	case len(fresh.Game) == 0 && s.Repeated > 0:
		return nil, errors.New("every test pair is a training pair too")
	case len(fresh.Game) == 0:
		return nil, errors.New("there are no pairs to test on")
	}
	return s, nil
}

// ScaleWhole fits the named scale on both sides together, as the paper does, in
// place of the training side. Models then get the scaled values and nothing
// else. That leaks: a player's z-scores sum to zero, so their training values
// tell of their test values.
func (s *Split) ScaleWhole(name string) {
	if name != None {
		s.whole = fitScale(name, s.Train.with(&plays.Dataset{Seconds: slices.Concat(s.Train.Seconds, s.Test.Seconds)}))
	}
}

// wholeRuler returns a player's ruler on the scale of both sides.
func (s *Split) wholeRuler(id string) ruler {
	_, trained := s.Train.history(id)
	_, tested := s.Train.with(s.Test).history(id)
	return s.whole.ruler(slices.Concat(trained, tested))
}

// taught returns the data and the options that models are fitted with.
func (s *Split) taught(o Options) (Data, Options) {
	if s.whole == nil {
		return s.Train, o
	}
	o.Scale = None
	return Data{Dataset: remeasure(s.Train.Dataset, func(p int) ruler { return s.wholeRuler(s.Train.Players[p]) })}, o
}

// Score is a model's error on the test pairs.
type Score struct {
	RMSE float64 `json:"rmse"`
	MAE  float64 `json:"mae"`
	// The errors in hours are absent if amounts are not time.
	RMSEHours *float64 `json:"rmse_hours,omitempty"`
	MAEHours  *float64 `json:"mae_hours,omitempty"`

	FitSeconds     float64 `json:"fit_seconds"`
	PredictSeconds float64 `json:"predict_seconds"`

	MeanRMSE  float64 `json:"-"` // the RMSE of always predicting μ
	Fallbacks int     `json:"-"` // test pairs with an unknown player or game
}

// Run fits a model of the given kind, and scores it.
func (s *Split) Run(ctx context.Context, kind string, o Options, report progress.Func) (Score, error) {
	start := time.Now()
	data, o := s.taught(o)
	m, err := data.Fit(ctx, kind, o, report)
	if err != nil {
		return Score{}, err
	}
	fitted := time.Now()
	outcomes, err := s.predict(ctx, m, report)
	if err != nil {
		return Score{}, err
	}
	score := s.score(m, outcomes)
	score.FitSeconds, score.PredictSeconds = fitted.Sub(start).Seconds(), time.Since(fitted).Seconds()
	return score, nil
}

// outcome is a test pair's prediction and true value.
type outcome struct {
	value, amount, truth float64
	fallback             bool
}

// predict returns the outcome of each test pair.
func (s *Split) predict(ctx context.Context, m *Model, report progress.Func) ([]outcome, error) {
	outcomes := make([]outcome, len(s.Test.Game))
	return outcomes, each(ctx, len(s.Test.Players), func() func(int) {
		predictor := m.Predictor()
		var games []int32
		var values []float32
		return func(p int) {
			if p%4096 == 0 {
				report.Report("testing "+m.Kind, p, len(s.Test.Players))
			}
			asked, amounts := s.Test.Row(p)
			if len(asked) == 0 {
				return
			}
			games, values = kernel.Resize(games, len(asked)), kernel.Resize(values, len(asked))
			for i, g := range asked {
				games[i] = s.games[g]
			}
			played, times := m.Data.history(s.Test.Players[p])
			predictor.player.load(m, played, times)
			predictor.values(games, values)
			r := predictor.player.ruler
			if s.whole != nil {
				r = s.wholeRuler(s.Test.Players[p])
			}
			for i, g := range games {
				value := r.clip(float64(values[i]))
				outcomes[s.Test.Start[p]+i] = outcome{value, r.amount(value), r.value(float64(amounts[i])), predictor.source(g) != Personal}
			}
		}
	})
}

func (s *Split) score(m *Model, outcomes []outcome) Score {
	var score Score
	var values, amounts, constant misses
	for i, o := range outcomes {
		values.add(o.value - o.truth)
		amounts.add(o.amount - float64(s.Test.Seconds[i]))
		constant.add(m.mean - o.truth)
		if o.fallback {
			score.Fallbacks++
		}
	}
	score.RMSE, score.MAE, score.MeanRMSE = values.rmse(), values.mae(), constant.rmse()
	if perHour := s.Train.PerHour; perHour > 0 {
		score.RMSEHours, score.MAEHours = new(amounts.rmse()/perHour), new(amounts.mae()/perHour)
	}
	return score
}

type misses struct{ count, absolute, squared float64 }

func (m *misses) add(miss float64) {
	m.count++
	m.absolute += math.Abs(miss)
	m.squared += miss * miss
}

func (m *misses) rmse() float64 { return math.Sqrt(m.squared / m.count) }
func (m *misses) mae() float64  { return m.absolute / m.count }
