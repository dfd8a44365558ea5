// Package network scores a shortlist of games from their features, and learns to.
//
// With x a game's features, its score is
//
//	Linear·x + Σ Output[u]·max(0, Hidden[u]·x + Bias[u])
//
// The scores of a shortlist are the logits of a softmax over it.
package network

import (
	"errors"
	"slices"

	"foldin/internal/kernel"
)

// Network is a linear score, and any number of rectified units. The JSON names
// are a stored format.
type Network struct {
	Linear []float32 `json:"linear"`           // by feature
	Hidden []float32 `json:"hidden,omitempty"` // by unit, and then by feature
	Bias   []float32 `json:"bias,omitempty"`   // by unit
	Output []float32 `json:"output,omitempty"` // by unit
}

func (n *Network) unit(u int) []float32 { return n.Hidden[u*len(n.Linear):][:len(n.Linear)] }

// Check says why n cannot score that many features, if it cannot.
func (n *Network) Check(features int) error {
	const limit = 1e6
	if units := len(n.Output); len(n.Linear) != features || len(n.Bias) != units || len(n.Hidden) != units*features {
		return errors.New("the network does not fit its features")
	}
	if slices.ContainsFunc(slices.Concat(n.Linear, n.Hidden, n.Bias, n.Output), func(w float32) bool { return !(w > -limit && w < limit) }) {
		return errors.New("the network is not finite, or out of range")
	}
	return nil
}

// Scorer is scratch space for one goroutine.
type Scorer struct {
	units    kernel.Matrix // each unit's output, by game
	ones     []float32
	counting []int32
}

// Score sets scores[i] to the score of column i of x, which has a row for each
// feature. Any features beyond its rows count as 0.
func (s *Scorer) Score(scores []float32, n *Network, x kernel.Matrix) {
	units := len(n.Output)
	if s.units.Rows < units || s.units.Stride != x.Stride || len(s.counting) < x.Rows {
		s.units, s.ones, s.counting = kernel.NewMatrix(units, x.Stride), slices.Repeat([]float32{1}, x.Stride), nil
		for i := range max(units, x.Rows) {
			s.counting = append(s.counting, int32(i))
		}
	}
	features, outputs := s.counting[:x.Rows], s.units.Data[:units*x.Stride]
	clear(outputs)
	kernel.AddProduct(s.units.Slice(0, units), kernel.Matrix{Rows: units, Stride: 1, Data: n.Bias}, kernel.Matrix{Rows: 1, Stride: x.Stride, Data: s.ones})
	kernel.AddProduct(s.units.Slice(0, units), kernel.Matrix{Rows: units, Stride: len(n.Linear), Data: n.Hidden}, x)
	kernel.WherePositive(outputs, outputs, outputs)
	clear(scores[:x.Stride])
	kernel.Combine(scores, x, features, n.Linear)
	kernel.Combine(scores, s.units, s.counting[:units], n.Output)
}

// Slopes sets slopes[f] to what each unit of feature f adds to a game's score, on
// average, as its features go straight from one set of values to another. So the
// score changes by exactly Σ slopes[f]·(to[f] − from[f]).
func (n *Network) Slopes(slopes, from, to []float32) {
	copy(slopes, n.Linear)
	for u, output := range n.Output {
		before, after := n.input(u, from), n.input(u, to)
		var active float32 // the share of the way on which the unit is above zero
		if low, high := min(before, after), max(before, after); low > 0 {
			active = 1
		} else if high > 0 {
			active = high / (high - low)
		}
		for f, w := range n.unit(u) {
			slopes[f] += active * output * w
		}
	}
}

func (n *Network) input(u int, x []float32) float32 {
	sum := n.Bias[u]
	for f, w := range n.unit(u) {
		sum += w * x[f]
	}
	return sum
}
