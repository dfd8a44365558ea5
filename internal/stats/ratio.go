// Package stats estimates figures that are measured over players, with their uncertainty.
package stats

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"
)

// Ratio estimates Σx / Σw from one (x, w) for each player. With w = 1 that is a
// plain mean. The player is the unit because one player's rounds are alike, and
// counting each as independent would make the interval too narrow.
type Ratio struct{ n, x, w, xx, xw, ww float64 }

// Add takes in one player. One with no weight is left out.
func (r *Ratio) Add(x, w float64) {
	if w > 0 {
		*r = Ratio{r.n + 1, r.x + x, r.w + w, r.xx + x*x, r.xw + x*w, r.ww + w*w}
	}
}

// Players returns how many were taken in.
func (r *Ratio) Players() int { return int(r.n) }

// Value returns Σx / Σw. It needs one player.
func (r *Ratio) Value() float64 { return r.x / r.w }

// Variance returns one player's variance by the delta method: the sample variance
// of the residuals x − Value·w, over the square of the mean weight. It needs two
// players. Each imagined x joins the residuals with a weight of 1, and leaves
// Value as it is.
func (r *Ratio) Variance(imagined ...float64) float64 {
	value := r.Value()
	count, sum, squares := r.n, 0.0, max(r.xx-2*value*r.xw+value*value*r.ww, 0)
	for _, x := range imagined {
		count, sum, squares = count+1, sum+x-value, squares+(x-value)*(x-value)
	}
	meanWeight := r.w / r.n
	return (squares - sum*sum/count) / (count - 1) / (meanWeight * meanWeight)
}

// Margin returns half the width of Student's 95% interval around Value. It needs
// two players, and takes imagined as Variance does.
func (r *Ratio) Margin(imagined ...float64) float64 {
	return distuv.StudentsT{Sigma: 1, Nu: r.n - 1}.Quantile(0.975) * math.Sqrt(r.Variance(imagined...)/r.n)
}
