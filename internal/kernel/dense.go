package kernel

import (
	"math"
	"slices"
)

//go:generate go run -C gen ./dense -out ../dense_amd64.s -stubs ../dense_amd64.go -pkg kernel

// The part of a product's result that is held in registers.
const (
	tileRows = 4
	tileCols = 24
)

// product adds Σₚ a[i·aRow + p·aStep]·b[p·bStride + j] to c[i·cStride + j], for
// i below rows and j below cols. With assembly, that is a multiple of Lanes.
func product(c []float32, cStride int, a []float32, aRow, aStep int, b []float32, bStride, rows, cols, depth int) {
	if rows <= 0 || cols <= 0 || depth <= 0 {
		return
	}
	_, _, _ = c[(rows-1)*cStride+cols-1], a[(rows-1)*aRow+(depth-1)*aStep], b[(depth-1)*bStride+cols-1]
	var tiled, wide int // the rows that assembly takes, and the columns that AVX-512 takes
	if useAVX2 && rows >= tileRows {
		tiled = rows &^ (tileRows - 1)
		if useAVX512 && cols >= 2*WideLanes {
			wide = cols &^ (WideLanes - 1)
			productAVX512(c, cStride, a, aRow, aStep, b, bStride, tiled, wide, depth)
		}
		if wide < cols {
			productAVX2(c[wide:], cStride, a, aRow, aStep, b[wide:], bStride, tiled, cols-wide, depth)
		}
	} else if useNEON && rows >= tileRows {
		tiled = rows &^ (tileRows - 1)
		productNEON(c, cStride, a, aRow, aStep, b, bStride, tiled, cols, depth)
	}
	if tiled < rows {
		productGo(c[tiled*cStride:], cStride, a[tiled*aRow:], aRow, aStep, b, bStride, rows-tiled, cols, depth)
	}
}

func productGo(c []float32, cStride int, a []float32, aRow, aStep int, b []float32, bStride, rows, cols, depth int) {
	p := 0
	for ; p+4 <= depth; p += 4 {
		four := [4][]float32{b[p*bStride:], b[(p+1)*bStride:], b[(p+2)*bStride:], b[(p+3)*bStride:]}
		for i := range rows {
			a := a[i*aRow+p*aStep:]
			addFour(c[i*cStride:][:cols], &four, &[4]float32{a[0], a[aStep], a[2*aStep], a[3*aStep]})
		}
	}
	for ; p < depth; p++ {
		for i := range rows {
			dst := c[i*cStride:][:cols]
			addScaledGo(dst, dst, a[i*aRow+p*aStep], b[p*bStride:])
		}
	}
}

// AddProduct adds a·b to c. a has a row for each of c's, of which b.Rows columns
// count, and b and c have one stride.
func AddProduct(c, a, b Matrix) {
	product(c.Data, c.Stride, a.Data, a.Stride, 1, b.Data, b.Stride, c.Rows, b.Stride, b.Rows)
}

// AddGram adds the upper triangle of aᵀb to c, which has a.Stride rows or more.
// It also writes to some cells just below the diagonal.
func AddGram(c, a, b Matrix) {
	step, cols := Lanes, b.Stride
	if !useAssembly() { // plain Go pays for every cell, so it leaves out more
		step, cols = tileRows, roundTile(b.Cols)
	}
	for i := 0; i < a.Cols && a.Rows > 0; i += step {
		j := i
		if useAVX512 && b.Stride%WideLanes == 0 && b.Stride-i > WideLanes {
			j &^= WideLanes - 1
		}
		product(c.Data[i*c.Stride+j:], c.Stride, a.Data[i:], 1, a.Stride, b.Data[j:], b.Stride, step, cols-j, a.Rows)
	}
}

// Transform is a square matrix, prepared so that products skip the zeros of a
// triangular one.
type Transform struct {
	t     Matrix
	bands []band
}

// band is a rectangle of a matrix: cols columns from col on, in some rows.
type band struct{ col, cols, from, to int }

// NewTransform prepares t, and keeps it. It covers the cells that are not zero
// with tall bands for assembly, which holds a band's width in registers, and with
// wide ones for plain Go, which runs along rows.
func NewTransform(t Matrix) Transform {
	width, height := t.Stride, tileRows
	if useAVX512 {
		width, height = 2*WideLanes, t.Rows
	} else if useAssembly() {
		width, height = 2*Lanes, t.Rows
	}
	var bands []band
	for top := 0; top < t.Rows; top += height {
		for left := 0; left < t.Stride; left += width {
			if b := (band{left, min(width, t.Stride-left), top, min(top+height, t.Rows)}).trimmed(t); b.from < b.to {
				bands = append(bands, b)
			}
		}
	}
	return Transform{t, bands}
}

// trimmed returns b without the zeros at its edges. Assembly keeps its full width.
func (b band) trimmed(t Matrix) band {
	zero := func(col, cols, from, to int) bool {
		for p := from; p < to; p++ {
			if slices.ContainsFunc(t.Row(p)[col:col+cols], func(v float32) bool { return v != 0 }) {
				return false
			}
		}
		return true
	}
	for b.from < b.to && zero(b.col, b.cols, b.from, b.from+1) {
		b.from++
	}
	for b.from < b.to && zero(b.col, b.cols, b.to-1, b.to) {
		b.to--
	}
	for !useAssembly() && b.from < b.to && zero(b.col, tileRows, b.from, b.to) {
		b.col, b.cols = b.col+tileRows, b.cols-tileRows
	}
	for !useAssembly() && b.from < b.to && zero(b.col+b.cols-tileRows, tileRows, b.from, b.to) {
		b.cols -= tileRows
	}
	return b
}

// Apply sets dst to m·t. dst is not m, and all three have one stride.
func (t Transform) Apply(dst, m Matrix) {
	const block = 32 // rows that stay in the first cache from band to band
	k := t.t.Stride
	for from := 0; from < m.Rows; from += block {
		rows := min(block, m.Rows-from)
		out, in := dst.Data[from*k:][:rows*k], m.Data[from*k:][:rows*k]
		clear(out)
		for _, b := range t.bands {
			product(out[b.col:], k, in[b.from:], k, 1, t.t.Data[b.from*k+b.col:], k, rows, b.cols, b.to-b.from)
		}
	}
}

// System is room for a symmetric positive definite system of equations.
type System struct {
	Matrix // the upper triangle of the left side
	size   int
	x      []float32
}

// Reset makes s a system of size equations, all zero.
func (s *System) Reset(size int) {
	// The right side is a further column, after the padding of the left.
	rows, stride := Pad(size), Pad(roundTile(size)+1)
	if cap(s.Data) < rows*stride {
		s.Data, s.x = Floats(2*rows*stride), Floats(2*stride)
	}
	s.Matrix, s.size = Matrix{Rows: rows, Cols: size, Stride: stride, Data: s.Data[:rows*stride]}, size
	clear(s.Data)
}

func roundTile(n int) int { return (n + tileRows - 1) &^ (tileRows - 1) }

// Solve returns the solution for the given right side, valid until the next
// Reset. It leaves the Cholesky factor in the upper triangle, so a diagonal cell
// that has shrunk a lot, or is NaN, tells that precision was lost.
func (s *System) Solve(right []float32) []float32 {
	n := roundTile(s.size)
	for i, v := range right[:s.size] {
		s.Data[i*s.Stride+n] = v
	}
	for i := s.size; i < n; i++ {
		s.Data[i*s.Stride+i] = 1
	}
	x := s.x[:Pad(n)]
	clear(x)
	switch {
	case useAVX2:
		solveAVX2(x[:n], s.Data, s.Stride)
	case useNEON:
		solveNEON(x[:n], s.Data, s.Stride)
	default:
		solveGo(x[:n], s.Data, s.Stride)
	}
	return x[:s.size]
}

func solveGo(x, a []float32, stride int) {
	n := len(x)
	var column [4]float32
	for i := range n {
		row := a[i*stride+i:][:n+1-i]
		for p := 0; p < i; p += len(column) {
			depth := min(len(column), i-p)
			for j := range depth {
				column[j] = -a[(p+j)*stride+i]
			}
			productGo(row, 0, column[:], 0, 1, a[p*stride+i:], stride, 1, len(row), depth)
		}
		scale := float32(1 / math.Sqrt(float64(row[0])))
		for j := range row {
			row[j] *= scale
		}
	}
	for i := n - 1; i >= 0; i-- {
		row := a[i*stride:][:n+1]
		sum := row[n]
		for j := i + 1; j < n; j++ {
			sum -= row[j] * x[j]
		}
		x[i] = sum / row[i]
	}
}
