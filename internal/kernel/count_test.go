package kernel

import (
	"math"
	"slices"
	"testing"
)

func TestCountAround(t *testing.T) {
	nan, inf := float32(math.NaN()), float32(math.Inf(1))
	values := slices.Repeat([]float32{1, 2, 2, 3, nan, -inf, inf, 0}, 6*CountLanes/8)
	eachForm(t, func(t *testing.T) {
		for n := 0; n <= len(values); n += CountLanes {
			if above, below := CountAround(values[:n], 2); above != 2*n/8 || below != 3*n/8 {
				t.Errorf("in %d values: %d above and %d below", n, above, below)
			}
		}
	})
}
