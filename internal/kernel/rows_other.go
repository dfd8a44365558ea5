//go:build !amd64 || noasm

package kernel

var (
	dotsAVX2     = dotsGo
	combineAVX2  = combineGo
	prefetchAVX2 func(table []uint32, start, columns, rows []int32)
	sumPairsAVX2 = sumPairsGo
	scatterAVX2  func(cells []float32, row []uint32, columns []int32, weight float32)
	drainAVX2    func(sumA, squares, sumB, cells []float32)
)
