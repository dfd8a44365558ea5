package model

import (
	"context"
	"fmt"
	"math"

	"foldin/internal/als"
	"foldin/internal/plays"
	"foldin/internal/progress"
)

// KindALS scores a game by the exact ALS fold-in alone.
const KindALS = "als"

var alsKind = Kind{
	Name: KindALS,
	Settings: []Setting{
		SettingFactors, SettingRegularization, SettingIterations, SettingQuantile, SettingDrop,
		SettingConfidence, SettingAlpha, SettingUnit,
	},
	Search:         []Axis{alsPenaltyAxis, {SettingFactors, 2, 4, 256}, alphaAxis, confidenceAxis},
	Thesis:         &Settings{Factors: 60, Regularization: 250, Iterations: 60, Confidence: Linear, Alpha: 1, Unit: 60, Quantile: 1},
	PenaltyGrows:   true,
	ExportsVectors: true,

	parts:    []*part{alsFactors},
	suit:     suitALS,
	describe: describeALS,
	weights:  func(*Settings, int) [Terms]float32 { return [Terms]float32{Taste: 1} },
}

var (
	alsPenaltyAxis = Axis{SettingRegularization, 2.5, 0.1, 1e6}
	alphaAxis      = Axis{SettingAlpha, 3, 0.01, 100}
	confidenceAxis = Axis{SettingConfidence, 2, 1, 2}
)

// suitALS sets the penalty by how many players the game of a typical pair has. The
// penalty works against singular values, which grow as the root of that number.
func suitALS(s *Settings, d *plays.Dataset) {
	var squares float64
	for _, players := range d.Counts() {
		squares += float64(players) * float64(players)
	}
	s.Alpha, s.Iterations = 1, 10
	s.Regularization = Rounded(2 * math.Sqrt(max(squares/float64(max(len(d.Game), 1)), 1)))
}

func describeALS(s Settings) string {
	return fmt.Sprintf("%s confidence, α %.4g", s.Confidence, s.Alpha)
}

// alsFactors is Model.Factors, as ALS fits and whitens them.
var alsFactors = &part{
	name:   "ALS factors",
	heldBy: func(m *Model) bool { return m.Factors.Cols > 0 && m.BPR == nil },
	fit:    fitALS,
	check:  checkFactors,
	save:   saveFactors,
	load:   loadFactors,
}

func fitALS(ctx context.Context, t *Trainer, m *Model, p progress.Func) (err error) {
	s := m.Settings
	c := als.Config{Factors: s.Factors, Iterations: s.Iterations, Regularization: s.Regularization, Confidence: m.Confidence, Seed: s.Seed}
	var done bool
	if m.Factors, done = t.factors[c]; !done {
		if m.Factors, err = als.Train(ctx, t.data, c, p); err != nil {
			return err
		}
		t.factors[c] = m.Factors
	}
	return nil
}
