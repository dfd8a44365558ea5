package als

import (
	"context"
	"errors"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack"
	"gonum.org/v1/gonum/lapack/lapack64"

	"foldin/internal/kernel"
)

// newMatrix returns zeros, in rows of whole cache lines.
func newMatrix(rows, cols int) kernel.Matrix {
	m := kernel.NewMatrix(rows, (cols+kernel.WideLanes-1)&^(kernel.WideLanes-1))
	m.Cols = cols
	return m
}

// parallel calls do on all cores, for pieces of the range from 0 to n. It leaves
// out the rest when ctx ends.
func parallel(ctx context.Context, n, size int, do func(from, to int)) {
	kernel.Parallel(n, size, func() func(int, int) {
		return func(from, to int) {
			if ctx.Err() == nil {
				do(from, to)
			}
		}
	})
}

// apply sets dst to m·t, on all cores if that is much work.
func apply(dst, m kernel.Matrix, t kernel.Transform) {
	size := max(32, 1<<17/(m.Stride*m.Stride)&^31)
	if m.Rows <= size {
		t.Apply(dst, m)
		return
	}
	kernel.Parallel(m.Rows, size, func() func(int, int) {
		return func(from, to int) { t.Apply(dst.Slice(from, to), m.Slice(from, to)) }
	})
}

// A gram is the upper triangle of a sum of matrices mᵀm. Its memory is reused,
// because on small data, fresh memory costs more than the arithmetic.
type gram struct {
	blas64.Symmetric
	parts []kernel.Matrix
}

func newGram(k int) *gram {
	return &gram{Uplo: blas.Upper, N: k, Stride: k, Data: make([]float64, k*k)}
}

// of sets g to mᵀm, and returns it.
func (g *gram) of(ctx context.Context, m kernel.Matrix) *gram {
	clear(g.Data)
	g.add(ctx, 1, m)
	return g
}

// add adds weight·mᵀm, in parts whose order is fixed.
func (g *gram) add(ctx context.Context, weight float64, m kernel.Matrix) {
	const block, maxParts = 64, 128 // a block of rows stays in the first cache
	// A part is long enough to pay for its own sums, but a small matrix still gives each core one.
	k, size := m.Cols, min(max(1024, 16*m.Cols), (m.Rows+3)/4)
	size = max(size, k, m.Rows/maxParts+1)
	count := (m.Rows + size - 1) / size
	for len(g.parts) < count {
		g.parts = append(g.parts, newMatrix(m.Stride, k))
	}
	parallel(ctx, m.Rows, size, func(from, to int) {
		part := g.parts[from/size]
		clear(part.Data)
		for ; from < to; from += block {
			rows := m.Slice(from, min(from+block, to))
			kernel.AddGram(part, rows, rows)
		}
	})
	for _, part := range g.parts[:count] {
		for i := range k {
			sums := g.Data[i*k+i : (i+1)*k]
			for j, v := range part.Row(i)[i:][:len(sums)] {
				sums[j] += weight * float64(v)
			}
		}
	}
}

// A triangle is an upper triangular matrix, and its transpose.
type triangle struct {
	upper, lower kernel.Matrix
	wide         blas64.Triangular // room to work on it
}

func newTriangle(k int) triangle {
	wide := blas64.Triangular{Uplo: blas.Upper, Diag: blas.NonUnit, N: k, Stride: k, Data: make([]float64, k*k)}
	return triangle{newMatrix(k, k), newMatrix(k, k), wide}
}

// narrow sets t from t.wide.
func (t triangle) narrow() {
	for i := range t.wide.N {
		for j := i; j < t.wide.N; j++ {
			v := float32(t.wide.Data[i*t.wide.N+j])
			t.upper.Data[i*t.upper.Stride+j], t.lower.Data[j*t.lower.Stride+i] = v, v
		}
	}
}

var errNotFinite = errors.New("the factors are not finite")

// invert sets t to the inverse of an upper triangular matrix.
func (t triangle) invert(m kernel.Matrix) error {
	for i := range m.Rows {
		for j := i; j < m.Cols; j++ {
			t.wide.Data[i*m.Cols+j] = float64(m.Data[i*m.Stride+j])
		}
	}
	if !lapack64.Trtri(t.wide) {
		return errNotFinite
	}
	t.narrow()
	return nil
}

// mirror reflects t.wide in the diagonal that runs from its top right.
func (t triangle) mirror() {
	k, cells := t.wide.N, t.wide.Data
	for i := range k {
		for j := i; j < k-1-i; j++ {
			a, b := i*k+j, (k-1-j)*k+k-1-i
			cells[a], cells[b] = cells[b], cells[a]
		}
	}
}

// whitening is the U of a matrix UᵀU, or of UUᵀ if reversed, and its inverse.
type whitening struct {
	root, inverse triangle
	reversed      bool
}

func newWhitening(k int, reversed bool) whitening {
	return whitening{newTriangle(k), newTriangle(k), reversed}
}

// factor sets w from sums, a Gram matrix plus a penalty. That was summed in
// float32, so it gets a ridge just above the rounding, which matters only where λ
// is about 0 and the vectors do not span the space. It fails if ctx has ended,
// because sums may then be incomplete.
func (w whitening) factor(ctx context.Context, sums *gram) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	k, largest := sums.N, 1e-6
	for i := range k {
		largest = max(largest, sums.Data[i*k+i])
	}
	work := sums.Symmetric
	work.Data = w.root.wide.Data
	for ridge := 1e-5; ridge < 1; ridge *= 10 {
		copy(work.Data, sums.Data)
		for i := range k {
			work.Data[i*k+i] += ridge * max(work.Data[i*k+i], 1e-6*largest)
		}
		if w.reversed {
			w.root.mirror()
		}
		if _, ok := lapack64.Potrf(work); ok {
			if w.reversed {
				w.root.mirror()
			}
			w.root.narrow()
			return w.inverse.invert(w.root.upper)
		}
	}
	return errNotFinite
}

// eigen returns the eigenvectors of s, as columns, and its eigenvalues, rising.
func eigen(s blas64.Symmetric) (vectors, values []float64) {
	values, work := make([]float64, s.N), make([]float64, 66*s.N)
	lapack64.Syev(lapack.EVCompute, s, values, work, len(work)) // the vectors are orthonormal even if it stops short
	return s.Data, values
}
