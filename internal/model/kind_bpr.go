package model

import (
	"context"
	"errors"
	"fmt"

	"foldin/internal/bpr"
	"foldin/internal/kernel"
	"foldin/internal/progress"
)

// KindBPR scores a game by the BPR fold-in and the game's bias.
const KindBPR = "bpr"

var bprKind = Kind{
	Name:     KindBPR,
	Settings: []Setting{SettingFactors, SettingRegularization, SettingIterations, SettingQuantile, SettingDrop, SettingLearningRate},
	Search:   []Axis{{SettingLearningRate, 2.5, 1e-3, 0.2}, {SettingRegularization, 2.5, 1e-4, 1}, {SettingFactors, 2, 4, 256}},
	// The thesis leaves λ at the implicit library's default.
	Thesis: &Settings{Factors: 60, Regularization: 0.01, Iterations: 400, LearningRate: 0.02, Confidence: Linear, Alpha: 1, Unit: 60, Quantile: 1},

	parts:    []*part{bprFactors},
	defaults: func(s *Settings) { s.Regularization, s.Iterations, s.LearningRate = 0.01, 100, 0.01 },
	check: func(s Settings) error {
		if s.LearningRate == 0 || !between(s.LearningRate, 0, 10) {
			return fmt.Errorf("learning rate is %g: want above 0, up to 10", s.LearningRate)
		}
		return nil
	},
	describe:   func(s Settings) string { return fmt.Sprintf("learning rate %.4g", s.LearningRate) },
	weights:    func(*Settings, int) [Terms]float32 { return [Terms]float32{Taste: 1, Popularity: 1} },
	popularity: func(m *Model, dst []float32) { copy(dst, m.BPR.Biases) },
}

// bprFactors is Model.BPR, and the Model.Factors that it shares.
var bprFactors = &part{
	name:   "BPR factors",
	heldBy: func(m *Model) bool { return m.BPR != nil },
	fit:    fitBPR,
	check:  checkBPR,
	save: func(m *Model, b *body) {
		saveFactors(m, b)
		b.bpr, b.scalars = *m.BPR, []float32{m.BPR.BiasVariance, m.BPR.Ridge, m.BPR.RidgePerGame}
	},
	load: func(m *Model, b *body) error {
		if loadFactors(m, b) != nil || len(b.scalars) != 3 {
			return errSections
		}
		m.BPR = new(b.bpr)
		m.BPR.Factors, m.BPR.BiasVariance, m.BPR.Ridge, m.BPR.RidgePerGame = m.Factors, b.scalars[0], b.scalars[1], b.scalars[2]
		return nil
	},
}

func fitBPR(ctx context.Context, t *Trainer, m *Model, p progress.Func) (err error) {
	s := m.Settings
	settings := bpr.Settings{Factors: s.Factors, Epochs: s.Iterations, LearningRate: s.LearningRate, Regularization: s.Regularization, Seed: s.Seed}
	d := t.data
	if s.Drop {
		d, _ = d.Partition(func(pair int) bool { return !m.Confidence.Keeps(t.data.Seconds[pair]) })
	}
	if m.BPR, err = bpr.Train(ctx, d, settings, p); err != nil {
		return err
	}
	m.Factors = m.BPR.Factors
	return nil
}

func checkBPR(m *Model) error {
	if err := checkFactors(m); err != nil {
		return err
	}
	const limit = largestFactor
	switch b, k := m.BPR, m.Settings.Factors; {
	case len(b.Biases) != m.Info.Games || len(b.Variance) != kernel.Pad(k) || len(b.Covariance) != kernel.Pad(k):
		return errors.New("its biases or moments do not fit its factors")
	case !within(b.Biases, -limit, limit) || !within(b.Covariance, -limit*limit, limit*limit) || !(b.Ridge > 0) ||
		!within(append([]float32{b.BiasVariance, b.Ridge, b.RidgePerGame}, b.Variance...), 0, limit*limit):
		return errors.New("its biases or moments are not finite, or out of range")
	}
	return nil
}
