package kernel

import "math"

// Pack rounds two numbers to eight significant bits each, and returns them as a
// pair in the space of one.
func Pack(a, b float32) uint32 {
	const half = 0x8000
	return (math.Float32bits(a)+half)&^0xffff | (math.Float32bits(b)+half)>>16
}

// Unpack returns the two numbers of a pair.
func Unpack(pair uint32) (a, b float32) {
	return math.Float32frombits(pair &^ 0xffff), math.Float32frombits(pair << 16)
}

// PairLanes is what the width of a table of pairs is a multiple of.
const PairLanes = 24

// SumPairs adds up some rows of a table of pairs (a, b), each times its row's
// weight, column by column. It sets sumA to Σ a, squares to Σ max(a, 0)² and sumB
// to Σ b. The table is as wide as sumA is long.
func SumPairs(sumA, squares, sumB []float32, table []uint32, rows []int32, weights []float32) {
	squares, sumB, weights = squares[:len(sumA)], sumB[:len(sumA)], weights[:len(rows)]
	if useAVX2 {
		sumPairsAVX2(sumA, squares, sumB, table, rows, weights)
		return
	} else if useNEON {
		sumPairsNEON(sumA, squares, sumB, table, rows, weights)
		return
	}
	sumPairsGo(sumA, squares, sumB, table, rows, weights)
}

func sumPairsGo(sumA, squares, sumB []float32, table []uint32, rows []int32, weights []float32) {
	clear(sumA)
	clear(squares)
	clear(sumB)
	squares, sumB = squares[:len(sumA)], sumB[:len(sumA)]
	for i, r := range rows {
		weight := weights[i]
		for j, p := range table[int(r)*len(sumA):][:len(sumA)] {
			a, b := Unpack(p)
			a *= weight
			sumA[j] += a
			squares[j] += positive(a) * a
			sumB[j] += weight * b
		}
	}
}

// rowsAhead is how many rows before its turn one is asked for. A processor drops
// requests when too many are waiting.
const rowsAhead = 4

// Prefetch asks for the first of some sparse rows, laid out as for Scatter, to be brought
// into the cache. A large table's rows are seldom there.
func Prefetch(table []uint32, start, columns, rows []int32) {
	if useAVX2 {
		prefetchAVX2(table, start, columns, rows[:min(len(rows), rowsAhead)])
	}
}

// PrefetchAfter goes on from Prefetch. Call it just before rows[i] is read.
func PrefetchAfter(table []uint32, start, columns, rows []int32, i int) {
	if i += rowsAhead; useAVX2 && i < len(rows) {
		prefetchAVX2(table, start, columns, rows[i:i+1])
	}
}

// Scatter adds up sparse rows of pairs. It is scratch space for one goroutine.
type Scatter struct {
	cells []float32 // four for each column; all zero between calls
}

// SumPairs is the function SumPairs for a table whose row r is the indexes
// start[r] to start[r+1] of table and columns. No weight is below zero, and the
// length of sumA is a multiple of Lanes.
func (s *Scatter) SumPairs(sumA, squares, sumB []float32, table []uint32, start, columns, rows []int32, weights []float32) {
	squares, sumB, weights = squares[:len(sumA)], sumB[:len(sumA)], weights[:len(rows)]
	pairs := 0
	for _, r := range rows {
		pairs += int(start[r+1] - start[r])
	}
	// The assembly is quicker for each pair, but has more to do for each column.
	if !useAssembly() || pairs < len(sumA)/4 {
		clear(sumA)
		clear(squares)
		clear(sumB)
		for i, r := range rows {
			scatterGo(sumA, squares, sumB, table[start[r]:start[r+1]], columns[start[r]:start[r+1]], weights[i])
		}
		return
	}
	if len(s.cells) < 4*len(sumA) {
		s.cells = Floats(4 * len(sumA))
	}
	if useNEON {
		for i, r := range rows {
			scatterNEON(s.cells, table[start[r]:start[r+1]], columns[start[r]:start[r+1]], weights[i])
		}
		drainNEON(sumA, squares, sumB, s.cells)
		return
	}
	for i, r := range rows {
		PrefetchAfter(table, start, columns, rows, i)
		scatterAVX2(s.cells, table[start[r]:start[r+1]], columns[start[r]:start[r+1]], weights[i])
	}
	drainAVX2(sumA, squares, sumB, s.cells)
}

// scatterGo is the twin of scatterAVX2 and drainAVX2 together.
func scatterGo(sumA, squares, sumB []float32, row []uint32, columns []int32, weight float32) {
	squares, sumB, row = squares[:len(sumA)], sumB[:len(sumA)], row[:len(columns)]
	for i, j := range columns {
		a, b := Unpack(row[i])
		a *= weight
		sumA[j] += a
		squares[j] += positive(a) * a
		sumB[j] += weight * b
	}
}

// positive is max(a, 0) without a branch.
func positive(a float32) float32 {
	bits := math.Float32bits(a)
	return math.Float32frombits(bits &^ uint32(int32(bits)>>31))
}
