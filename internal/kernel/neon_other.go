//go:build !arm64 || noasm

package kernel

const useNEON = false

var (
	dotNEON           = dotGo
	addScaledNEON     = addScaledGo
	dotsNEON          = dotsGo
	combineNEON       = combineGo
	gradientsNEON     = gradientsGo
	curvaturesNEON    = curvaturesGo
	productNEON       = productGo
	solveNEON         = solveGo
	sumPairsNEON      = sumPairsGo
	scatterNEON       func(cells []float32, row []uint32, columns []int32, weight float32)
	drainNEON         func(sumA, squares, sumB, cells []float32)
	log1pNEON         = log1pGo
	mixLogsNEON       = mixLogsGo
	mixNEON           = mixGo
	wherePositiveNEON = wherePositiveGo
	maximaNEON        = maximaGo
	countGreaterNEON  = countGreaterGo
	atLeastNEON       = atLeastGo
)
