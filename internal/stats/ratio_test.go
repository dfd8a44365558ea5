package stats

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

func TestMarginOfAMean(t *testing.T) {
	var r Ratio
	for _, x := range []float64{1, 2, 3, 4, 5} {
		r.Add(x, 1)
	}
	r.Add(100, 0)
	// Student's t with 4 degrees of freedom is 2.7764, and the standard error is √(2.5/5).
	if want := 2.7764 * math.Sqrt(0.5); r.Players() != 5 || r.Value() != 3 || math.Abs(r.Margin()-want) > 1e-4 {
		t.Errorf("got %v ± %v from %d players, want 3 ± %v from 5", r.Value(), r.Margin(), r.Players(), want)
	}
}

func TestVarianceIsThatOfTheResiduals(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var r Ratio
	x, w := make([]float64, 40), make([]float64, 40)
	for i := range x {
		w[i] = 1 + 9*random.Float64()
		x[i] = w[i] * random.Float64()
		r.Add(x[i], w[i])
	}
	value, meanWeight := floats.Sum(x)/floats.Sum(w), stat.Mean(w, nil)
	for _, imagined := range [][]float64{nil, {0, 1}} {
		residuals := floats.AddScaledTo(make([]float64, len(x)), x, -value, w)
		for _, more := range imagined {
			residuals = append(residuals, more-value)
		}
		if got, want := r.Variance(imagined...), stat.Variance(residuals, nil)/(meanWeight*meanWeight); math.Abs(got/want-1) > 1e-12 {
			t.Errorf("with %v: got %v, want %v", imagined, got, want)
		}
	}
}
