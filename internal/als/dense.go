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
	size := max(64, 1<<19/(m.Stride*m.Stride)&^63)
	if m.Rows <= size {
		t.Apply(dst, m)
		return
	}
	kernel.Parallel(m.Rows, size, func() func(int, int) {
		return func(from, to int) { t.Apply(dst.Slice(from, to), m.Slice(from, to)) }
	})
}

func transposed(m kernel.Matrix) kernel.Matrix {
	t := newMatrix(m.Cols, m.Rows)
	for i := range m.Rows {
		for j, v := range m.Row(i)[:m.Cols] {
			t.Data[j*t.Stride+i] = v
		}
	}
	return t
}

// gram returns the upper triangle of mᵀm. Its parts are added in a fixed order.
func gram(ctx context.Context, m kernel.Matrix) blas64.Symmetric {
	const block, maxParts = 64, 128 // a block of rows stays in the first cache
	// A part is long enough to pay for its own sums, but a small matrix still gives each core one.
	k, size := m.Cols, min(max(1024, 16*m.Cols), m.Rows/4)
	size = max(size, 2*k, m.Rows/maxParts+1)
	parts := make([]kernel.Matrix, (m.Rows+size-1)/size)
	parallel(ctx, m.Rows, size, func(from, to int) {
		part := newMatrix(m.Stride, k)
		parts[from/size] = part
		for ; from < to; from += block {
			rows := m.Slice(from, min(from+block, to))
			kernel.AddGram(part, rows, rows)
		}
	})
	sums := blas64.Symmetric{Uplo: blas.Upper, N: k, Stride: k, Data: make([]float64, k*k)}
	for _, part := range parts {
		for i := range min(k, part.Rows) {
			for j, v := range part.Row(i)[i:k] {
				sums.Data[i*k+i+j] += float64(v)
			}
		}
	}
	return sums
}

// whitening is the upper triangular U of a matrix UᵀU, and its inverse.
type whitening struct{ root, inverse kernel.Matrix }

// whiten factors sums, a Gram matrix plus a penalty. That was summed in float32,
// so it gets a ridge just above the rounding, which matters only where λ is about
// 0 and the vectors do not span the space. It fails if ctx has ended, because
// sums may then be incomplete.
func whiten(ctx context.Context, sums blas64.Symmetric) (whitening, error) {
	if err := ctx.Err(); err != nil {
		return whitening{}, err
	}
	k, largest := sums.N, 1e-6
	for i := range k {
		largest = max(largest, sums.Data[i*k+i])
	}
	work := sums
	for ridge := 1e-5; ridge < 1; ridge *= 10 {
		work.Data = append(work.Data[:0:0], sums.Data...)
		for i := range k {
			work.Data[i*k+i] += ridge * max(work.Data[i*k+i], 1e-6*largest)
		}
		if u, ok := lapack64.Potrf(work); ok {
			root := narrow(u)
			if lapack64.Trtri(u) {
				return whitening{root, narrow(u)}, nil
			}
		}
	}
	return whitening{}, errors.New("the factors are not finite")
}

func narrow(u blas64.Triangular) kernel.Matrix {
	m := newMatrix(u.N, u.N)
	for i := range u.N {
		for j := i; j < u.N; j++ {
			m.Data[i*m.Stride+j] = float32(u.Data[i*u.Stride+j])
		}
	}
	return m
}

// addPenalty adds λUUᵀ to sums.
func (w whitening) addPenalty(ctx context.Context, sums blas64.Symmetric, lambda float64) {
	for i, v := range gram(ctx, transposed(w.root)).Data {
		sums.Data[i] += lambda * v
	}
}

func times(a, b kernel.Matrix) kernel.Matrix {
	c := newMatrix(a.Rows, b.Cols)
	apply(c, a, kernel.NewTransform(b))
	return c
}

// eigen returns the eigenvectors of s, as columns, and its eigenvalues, rising.
func eigen(s blas64.Symmetric) (vectors, values []float64) {
	values, work := make([]float64, s.N), make([]float64, 66*s.N)
	lapack64.Syev(lapack.EVCompute, s, values, work, len(work)) // the vectors are orthonormal even if it stops short
	return s.Data, values
}
