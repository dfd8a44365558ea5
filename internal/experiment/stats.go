package experiment

import (
	"math"

	"foldin/internal/stats"
)

const (
	// alpha is the chance allowed for any false finding in a whole experiment.
	alpha = 0.05

	// LeastPlayers is how many players each side of a comparison needs before
	// their spread can be trusted.
	LeastPlayers = 30

	// tightestAt is the number of players in each arm at which differences are
	// easiest to find. It affects the intervals' width, and not their validity.
	tightestAt = 2000
)

// Estimate is a value with its interval.
type Estimate struct {
	Value float64 `json:"value"`
	Low   float64 `json:"low"`
	High  float64 `json:"high"`
}

// A sample is one arm's players, for one metric.
type sample struct {
	stats.Ratio
	share bool // the value lies between 0 and 1
}

// imagined returns one success and one failure for a share. They keep a share of
// 0 or 1 from looking certain.
func (s *sample) imagined() []float64 {
	if s.share {
		return []float64{1, 0}
	}
	return nil
}

// estimate returns the 95% interval, or nil for fewer than two players.
func (s *sample) estimate() *Estimate {
	if s.Players() < 2 {
		return nil
	}
	value, margin := s.Value(), s.Margin(s.imagined()...)
	e := &Estimate{value, max(value-margin, 0), value + margin}
	if s.share {
		e.High = min(e.High, 1)
	}
	return e
}

// difference estimates a − b as one of several comparisons, or returns nil if
// either has too few players.
func difference(a, b *sample, comparisons int) *Estimate {
	na, nb := float64(a.Players()), float64(b.Players())
	if min(na, nb) < LeastPlayers {
		return nil
	}
	varianceA, varianceB := a.Variance(a.imagined()...), b.Variance(b.imagined()...)
	// A small arm often has none of the rare heavy players, and then understates
	// both its mean and its spread. The pooled variance covers that.
	pooled := (na*varianceA + nb*varianceB) / (na + nb)
	variance := max(varianceA/na+varianceB/nb, pooled/na+pooled/nb)
	margin := boundary(2/(1/na+1/nb), alpha/float64(comparisons)) * math.Sqrt(variance)
	gap := a.Value() - b.Value()
	return &Estimate{gap, gap - margin, gap + margin}
}

// boundary is the number of standard errors that chance alone ever exceeds with
// probability level, however often one looks as n grows. It is Robbins' normal
// mixture: with m = ρ²n, z² = (1 + 1/m) · ln((1 + m) / level²).
func boundary(n, level float64) float64 {
	surprise := -2 * math.Log(level)
	m := (surprise + math.Log1p(surprise)) * n / tightestAt
	return math.Sqrt((1 + 1/m) * (surprise + math.Log1p(m)))
}
