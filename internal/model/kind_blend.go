package model

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"foldin/internal/coplay"
	"foldin/internal/kernel"
	"foldin/internal/plays"
	"foldin/internal/progress"
)

// KindBlend scores a game by every Term, with learned weights. It is the default.
const KindBlend = "blend"

var blendKind = Kind{
	Name:     KindBlend,
	Settings: slices.Concat(alsKind.Settings, []Setting{SettingSmoothing, SettingFocus, SettingWeights}),
	Search: []Axis{
		{SettingFocus, 2, 0.05, 1}, alphaAxis, alsPenaltyAxis, {SettingFactors, 2, 4, 64}, {SettingSmoothing, 3, 0.03, 30}, confidenceAxis,
	},
	PenaltyGrows: true,

	parts:    []*part{alsFactors, coPlayTable, sequence},
	defaults: func(s *Settings) { s.Smoothing, s.Focus, s.Weights = 2, 0.2, DefaultWeights },
	suit: func(s *Settings, d *plays.Dataset) {
		suitALS(s, d)
		s.Factors, s.Alpha = 16, 9
	},
	check: func(s Settings) error {
		switch {
		case !between(s.Smoothing, 0.01, 1000):
			return fmt.Errorf("smoothing is %g: want 0.01 to 1000", s.Smoothing)
		case !s.Weights.usable():
			return fmt.Errorf("weights are %v: want %d rows of %d numbers from -1e6 to 1e6, with no row all zero", s.Weights, Knots, Terms)
		}
		return nil
	},
	describe: describeALS,
	weights:  func(s *Settings, games int) [Terms]float32 { return s.Weights.At(games) },
	popularity: func(m *Model, dst []float32) {
		copy(dst, m.CoPlay.Rates)
		kernel.Log1p(dst, 1/coplay.Floor)
	},
}

// coPlayTable is Model.CoPlay.
var coPlayTable = &part{
	name:   "co-play table",
	heldBy: func(m *Model) bool { return m.CoPlay != nil },
	fit:    fitCoPlay,
	check: func(m *Model) error {
		if len(m.CoPlay.Rates) != m.Info.Games {
			return errors.New("its co-play table does not fit its games")
		}
		return m.CoPlay.Check()
	},
	save: func(m *Model, b *body) { b.coPlay = *m.CoPlay },
	load: func(m *Model, b *body) error {
		m.CoPlay = new(b.coPlay)
		return nil
	},
}

func fitCoPlay(ctx context.Context, t *Trainer, m *Model, _ progress.Func) (err error) {
	if t.counts == nil {
		if t.counts, err = coplay.Count(ctx, t.data); err != nil {
			return err
		}
	}
	smoothing := m.Settings.Smoothing
	if t.tables[smoothing] == nil {
		t.tables[smoothing], err = t.counts.Table(ctx, smoothing)
	}
	m.CoPlay = t.tables[smoothing]
	return err
}
