package model

import (
	"fmt"
	"strconv"

	"foldin/internal/plays"
)

// The forms of the confidence rule.
const (
	Linear = "linear"
	Log    = "log"
)

// Limits on settings.
const (
	MaxFactors    = 1024
	MaxIterations = 100_000
)

// Settings say exactly what Fit makes of a data set. Start from Defaults.
// The JSON names are a stored format.
type Settings struct {
	Kind           string  `json:"model"`
	Factors        int     `json:"factors"`
	Regularization float64 `json:"regularization"`
	Iterations     int     `json:"iterations"`
	LearningRate   float64 `json:"learning_rate,omitempty"` // BPR only
	Seed           uint64  `json:"seed"`

	// The confidence rule; see plays.Confidence.
	Confidence string  `json:"confidence"` // Linear or Log
	Alpha      float64 `json:"alpha"`
	Unit       float64 `json:"unit,omitempty"` // seconds; 0 is the median pair's time
	Quantile   float64 `json:"quantile"`       // of pairs' time, above which a pair is an outlier
	Drop       bool    `json:"drop,omitempty"` // leave outliers out, instead of capping them

	// The blend only.
	Smoothing float64 `json:"smoothing,omitempty"` // of the links between games; see package coplay
	Focus     float64 `json:"focus,omitempty"`     // from 0, where played games count alike, to 1, where they count as c − 1
	Weights   Weights `json:"weights,omitzero"`
}

// Defaults returns settings of the given kind that suit most data.
func Defaults(kind string) Settings {
	s := Settings{Kind: kind, Factors: 32, Regularization: 30, Iterations: 15, Confidence: Log, Alpha: 3, Quantile: 0.99}
	if change := KindNamed(kind).defaults; change != nil {
		change(&s)
	}
	return s
}

// DefaultsFor returns settings of the given kind that suit the size of d. A search
// starts from them.
func DefaultsFor(kind string, d *plays.Dataset) Settings {
	s := Defaults(kind)
	if suit := KindNamed(kind).suit; suit != nil {
		suit(&s, d)
	}
	return s
}

// between reports whether x lies from low to high, which NaN does not.
func between(x, low, high float64) bool { return x >= low && x <= high }

// Check says which setting is out of range, if any.
func (s Settings) Check() error {
	kind := KindNamed(s.Kind)
	switch {
	case kind.Name == "":
		return fmt.Errorf("model is %q: want %s", s.Kind, kindChoices())
	case !kind.Personal():
		return nil
	case s.Factors < 1 || s.Factors > MaxFactors:
		return fmt.Errorf("factors is %d: want 1 to %d", s.Factors, MaxFactors)
	case s.Iterations < 1 || s.Iterations > MaxIterations:
		return fmt.Errorf("iterations is %d: want 1 to %d", s.Iterations, MaxIterations)
	case !between(s.Regularization, 0, 1e9):
		return fmt.Errorf("regularization is %g: want 0 to 1e9", s.Regularization)
	case s.Confidence != Linear && s.Confidence != Log:
		return fmt.Errorf("confidence is %q: want linear or log", s.Confidence)
	case !between(s.Alpha, 0, 1e6):
		return fmt.Errorf("alpha is %g: want 0 to 1e6", s.Alpha)
	case s.Unit != 0 && !between(s.Unit, 1e-3, 1e12):
		return fmt.Errorf("unit is %g: want 0.001 to 1e12 seconds, or 0 for the median", s.Unit)
	case s.Quantile == 0 || !between(s.Quantile, 0, 1):
		return fmt.Errorf("quantile is %g: want above 0, up to 1", s.Quantile)
	case !between(s.Focus, 0, 1):
		return fmt.Errorf("focus is %g: want 0 to 1", s.Focus)
	case kind.check != nil:
		return kind.check(s)
	}
	return nil
}

// Rule returns the confidence rule that s gives on d.
func (s Settings) Rule(d *plays.Dataset) plays.Confidence {
	c := plays.Confidence{Log: s.Confidence == Log, Alpha: s.Alpha, Unit: s.Unit, Cap: d.Quantile(s.Quantile), Drop: s.Drop}
	if c.Unit == 0 {
		c.Unit = d.Quantile(0.5)
	}
	return c
}

// Describe puts the main settings in a few words.
func (s Settings) Describe() string {
	describe := KindNamed(s.Kind).describe
	if describe == nil {
		return s.Kind
	}
	return fmt.Sprintf("%s, %d factors, λ %.4g, %d iterations, %s", s.Kind, s.Factors, s.Regularization, s.Iterations, describe(s))
}

// Rounded keeps three digits, so that a setting is easy to read and to retype.
func Rounded(x float64) float64 {
	x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'g', 3, 64), 64) // FormatFloat's output parses
	return x
}
