package kernel

import (
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"
)

// The calls are nested, so that several run at once.
func TestParallelDoesEachPieceOnceBeforeItReturns(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rows, cols, size := rapid.IntRange(0, 40).Draw(t, "rows"), rapid.IntRange(0, 40).Draw(t, "cols"), rapid.IntRange(1, 9).Draw(t, "size")
		visits := make([]atomic.Int32, rows*cols)
		Parallel(rows, 1, func() func(int, int) {
			return func(row, _ int) {
				Parallel(cols, size, func() func(int, int) {
					return func(from, to int) {
						for col := from; col < to; col++ {
							visits[row*cols+col].Add(1)
						}
					}
				})
			}
		})
		for i := range visits {
			if n := visits[i].Load(); n != 1 {
				t.Fatalf("cell %d was visited %d times", i, n)
			}
		}
	})
}
