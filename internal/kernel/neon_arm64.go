//go:build !noasm

package kernel

// useNEON chooses the NEON kernels over their plain Go twins. Every arm64 CPU
// has NEON, so only tests turn it off.
var useNEON = true

// Each of these does what its twin does, whose name ends in Go.

//go:noescape
func dotNEON(a, b []float32) float32

//go:noescape
func addScaledNEON(dst, a []float32, scale float32, b []float32)

//go:noescape
func dotsNEON(dst, data []float32, rows []int32, x []float32)

//go:noescape
func combineNEON(dst, data []float32, rows []int32, weights []float32)

//go:noescape
func gradientsNEON(dst, x []float32, start []int, index []int32, confidence, data []float32, k int, target float32)

//go:noescape
func curvaturesNEON(dst, x []float32, start []int, index []int32, confidence, data []float32, k int)

//go:noescape
func productNEON(c []float32, cStride int, a []float32, aRow, aStep int, b []float32, bStride, rows, cols, depth int)

//go:noescape
func solveNEON(x, a []float32, stride int)

//go:noescape
func sumPairsNEON(sumA, squares, sumB []float32, table []uint32, rows []int32, weights []float32)

//go:noescape
func scatterNEON(cells []float32, row []uint32, columns []int32, weight float32)

//go:noescape
func drainNEON(sumA, squares, sumB, cells []float32)

//go:noescape
func log1pNEON(v []float32, scale float32)

//go:noescape
func mixLogsNEON(dst, base, a, b []float32, wa, wb float32, rows [4][]float32, weights, scales [4]float32)

//go:noescape
func mixNEON(dst, a, b, c, d []float32, wa, wb, wc, wd float32)

//go:noescape
func wherePositiveNEON(dst, a, test []float32)

//go:noescape
func maximaNEON(dst, values []float32)

//go:noescape
func countGreaterNEON(dst []int32, values []float32)

//go:noescape
func atLeastNEON(dst []int32, values []float32, floor float32) int

// setBits lists where the ones of each byte are, for atLeastNEON.
var setBits [256][Lanes]int32

func init() {
	for b := range setBits {
		places := setBits[b][:0]
		for place := range int32(Lanes) {
			if b>>place&1 == 1 {
				places = append(places, place)
			}
		}
	}
}
