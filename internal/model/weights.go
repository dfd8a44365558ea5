package model

import (
	"math"
	"slices"
)

// Term is one of the parts that a blended score adds up.
type Term int

// The terms, which package fold defines. Their order is that of the stored weights,
// so a further term goes last: older models then give it a weight of 0.
const (
	Taste Term = iota
	Neighbors
	Closest
	CoPlay
	Popularity

	Terms // how many there are
)

// Knots is the number of history lengths that have weights of their own: 1, 3,
// 9, 27, 81 and LastKnot games.
const (
	Knots    = 6
	LastKnot = 243
)

// Weights are the weights of a blend's terms at each knot. They are fitted by a
// softmax, so a score is a log of odds.
type Weights [Knots][Terms]float32

// DefaultWeights serve where too few players can be held out to learn any.
var DefaultWeights = Weights{
	{2, 0, 1, 1, 1.2},
	{2, 0, 4, 1.6, 1.2},
	{1.5, 0.3, 11, 1.6, 0.7},
	{1.2, 0.5, 15, 1.2, 0.3},
	{1, 0.5, 15, 1.1, 0.15},
	{0.8, 0.5, 13, 1.1, 0.1},
}

// Between returns the last knot that a history of n games has reached, and its
// share of the way to the next one, on a logarithmic scale.
func Between(n int) (knot int, share float32) {
	x := math.Log(float64(min(max(n, 1), LastKnot))) / math.Log(3)
	knot = min(int(x), Knots-2)
	return knot, float32(min(x-float64(knot), 1))
}

// At returns the weights for a history of n games.
func (w *Weights) At(n int) (at [Terms]float32) {
	knot, share := Between(n)
	for t := range at {
		at[t] = (1-share)*w[knot][t] + share*w[knot+1][t]
	}
	return at
}

// usable reports whether the weights are within range. A knot of zeros is not
// usable, because all games would tie.
func (w *Weights) usable() bool {
	return !slices.ContainsFunc(w[:], func(knot [Terms]float32) bool {
		return !within(knot[:], -1e6, 1e6) || knot == [Terms]float32{}
	})
}
