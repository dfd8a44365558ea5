package eval

import "foldin/internal/stats"

// Estimate is a mean over players, with its 95% confidence interval.
type Estimate struct {
	Mean float64 `json:"mean"`
	Low  float64 `json:"low"`
	High float64 `json:"high"`
}

// Mean estimates the mean of one value per player, each between -1 and 1.
// Fewer than two players say nothing of the spread, and get that whole range.
func Mean(values []float64) Estimate {
	var r Ratio
	for _, v := range values {
		r.Add(v, 1)
	}
	return r.Estimate(0, -1)
}

// Difference estimates how far a lies above b, from the same players' values
// under each. Pairing removes the spread between players, so a is clearly
// worse than b when High is below zero.
func Difference(a, b []float64) Estimate {
	gaps := make([]float64, len(a))
	for i := range gaps {
		gaps[i] = a[i] - b[i]
	}
	return Mean(gaps)
}

// Ratio is a figure that is at most 1.
type Ratio struct{ sums stats.Ratio }

// Add takes in one player, as stats.Ratio does.
func (r *Ratio) Add(x, w float64) { r.sums.Add(x, w) }

// Estimate gives the 95% interval, cut to [least, 1]. With no player the mean is otherwise.
func (r *Ratio) Estimate(otherwise, least float64) Estimate {
	e := Estimate{otherwise, least, 1}
	if r.sums.Players() > 0 {
		e.Mean = r.sums.Value()
	}
	if r.sums.Players() > 1 {
		margin := r.sums.Margin()
		e.Low, e.High = max(e.Mean-margin, least), min(e.Mean+margin, 1)
	}
	return e
}
