package kernel

import (
	"math"
	"slices"
	"testing"
)

func TestWherePositiveKeepsOnlyThose(t *testing.T) {
	dst, nan := fenced(t, 8), float32(math.NaN())
	WherePositive(dst, []float32{1, 2, 3, 4, -5, 6, 7, 8}, []float32{1, -1, 0, nan, 1e-30, Out, 9, -9})
	if want := []float32{1, 0, 0, 0, -5, 0, 7, 0}; !slices.Equal(dst, want) {
		t.Errorf("got %v, want %v", dst, want)
	}
}
