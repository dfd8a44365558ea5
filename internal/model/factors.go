package model

import (
	"errors"

	"foldin/internal/kernel"
)

// largestFactor bounds a factor, so that a score cannot overflow float32.
const largestFactor = 1e7

// checkFactors checks Model.Factors, and the confidence rule that a fold-in uses with them.
func checkFactors(m *Model) error {
	switch c := m.Confidence; {
	case m.Factors.Rows != m.Info.Games || m.Factors.Cols != m.Settings.Factors:
		return errors.New("its factors do not fit its games and settings")
	case !within(m.Factors.Data, -largestFactor, largestFactor):
		return errors.New("its factors are not finite, or out of range")
	case !within([]float64{c.Alpha}, 0, 1e6) || !within([]float64{c.Unit, c.Cap}, 1e-12, 1e24):
		return errors.New("its confidence rule is not finite, or out of range")
	}
	return nil
}

func saveFactors(m *Model, b *body) {
	b.factors = make([]float32, 0, m.Factors.Rows*m.Factors.Cols)
	for g := range m.Factors.Rows {
		b.factors = append(b.factors, m.Factors.Row(g)[:m.Factors.Cols]...)
	}
}

func loadFactors(m *Model, b *body) error {
	k := m.Settings.Factors
	if k < 1 || k > MaxFactors || len(b.factors)%k != 0 {
		return errSections
	}
	m.Factors = kernel.NewMatrix(len(b.factors)/k, k)
	for g := range m.Factors.Rows {
		copy(m.Factors.Row(g), b.factors[g*k:][:k])
	}
	return nil
}
