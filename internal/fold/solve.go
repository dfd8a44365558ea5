package fold

import (
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/gonum"

	"foldin/internal/kernel"
	"foldin/internal/plays"
)

// solver is the exact ALS fold-in. With W the whitened factors of the n played
// games, c their confidences and D = diag(c − 1), the player's vector is
//
//	x = (I + WᵀDW)⁻¹ Wᵀc          k equations, or
//	x = Wᵀz, (D⁻¹ + WWᵀ) z = D⁻¹c  n equations.
//
// It takes the cheaper form, in float32, and starts again in float64 if the
// elimination shows that this was not enough.
type solver struct {
	factors  kernel.Matrix
	products kernel.Matrix // of every two games' factors, or empty
	shortest int           // the shortest history that takes the form with k equations

	system          kernel.System
	extra           []float32 // c − 1
	right, diagonal []float32
	x, zero         []float32
	block           kernel.Matrix // some rows of √D·W

	wide struct{ a, x, row []float64 } // the system in float64
}

// A pivot that has shrunk to less than this share of its cell has lost too many digits.
var leastPivot float32 = 1.0 / 50

func newSolver(factors, products kernel.Matrix) solver {
	s := solver{
		factors: factors, products: products, shortest: factors.Cols*3/4 + 1,
		x: kernel.Floats(factors.Stride), zero: kernel.Floats(factors.Stride), block: kernel.NewMatrix(64, factors.Cols),
	}
	if products.Rows > 0 {
		s.shortest = factors.Cols*5/4 + 1
	}
	return s
}

// solve returns the taste, times weight, of a player of the given games. It is
// valid until the next call.
func (s *solver) solve(rows []int32, times []float32, rule *plays.Confidence, weight float32) taste {
	s.weigh(times, rule)
	return s.solveWeighed(rows, weight)
}

// solveWeighed is solve for the confidences that s.extra holds.
func (s *solver) solveWeighed(rows []int32, weight float32) taste {
	if len(rows) < s.shortest {
		if z := s.byGame(rows, weight); s.precise() {
			return taste{z: z}
		}
	} else if copy(s.x, s.byFactor(rows, weight)); s.precise() {
		return taste{x: s.x}
	}
	for f, v := range s.inFloat64(rows) {
		s.x[f] = weight * float32(v)
	}
	return taste{x: s.x}
}

func (s *solver) weigh(times []float32, rule *plays.Confidence) {
	s.extra = kernel.Resize(s.extra, len(times))
	rule.Extra(s.extra, times)
}

// vector returns Wᵀz.
func (s *solver) vector(rows []int32, z []float32) []float32 {
	clear(s.x)
	kernel.Combine(s.x, s.factors, rows, z)
	return s.x
}

// byGame returns z.
func (s *solver) byGame(rows []int32, weight float32) []float32 {
	n := len(rows)
	s.system.Reset(n)
	if s.products.Rows > 0 {
		kernel.Pick(s.system.Matrix, s.products, rows)
	} else {
		for i, g := range rows {
			kernel.Dots(s.system.Row(i)[i:], s.factors, rows[i:], s.factors.Row(int(g)))
		}
	}
	s.right, s.diagonal = kernel.Resize(s.right, n), kernel.Resize(s.diagonal, n)
	cells, step, right, diagonal := s.system.Data, s.system.Stride+1, s.right, s.diagonal
	for i, extra := range s.extra {
		inverse := 1 / (extra + 1e-9) // a confidence of exactly 1 gives z = 1
		diagonal[i], right[i] = cells[i*step]+inverse, weight*(1+inverse)
		cells[i*step] = diagonal[i]
	}
	return s.system.Solve(right)
}

// byFactor returns x.
func (s *solver) byFactor(rows []int32, weight float32) []float32 {
	k := s.factors.Cols
	s.system.Reset(k)
	s.right, s.diagonal = kernel.Resize(s.right, len(rows)), kernel.Resize(s.diagonal, k)
	for from := 0; from < len(rows); from += s.block.Rows {
		block := s.block.Slice(0, min(s.block.Rows, len(rows)-from))
		for i := range block.Rows {
			extra := s.extra[from+i]
			s.right[from+i] = weight * (1 + extra)
			kernel.AddScaled(block.Row(i), s.zero, float32(math.Sqrt(float64(extra))), s.factors.Row(int(rows[from+i])))
		}
		kernel.AddGram(s.system.Matrix, block, block)
	}
	for f := range k {
		s.system.Row(f)[f]++
		s.diagonal[f] = s.system.Row(f)[f]
	}
	return s.system.Solve(s.vector(rows, s.right))
}

// precise reports whether the last system kept enough digits.
func (s *solver) precise() bool {
	cells, step := s.system.Data, s.system.Stride+1
	for i, cell := range s.diagonal {
		if root := cells[i*step]; !(root*root >= leastPivot*cell) {
			return false
		}
	}
	return true
}

// inFloat64 returns x. Where even float64 cannot tell the identity from nothing
// beside the confidences, the identity grows until it can.
func (s *solver) inFloat64(rows []int32) []float64 {
	k, w := s.factors.Cols, &s.wide
	w.a, w.x = kernel.Resize(w.a, k*k), kernel.Resize(w.x, k)
	clear(w.a)
	clear(w.x)
	var trace float64
	for i, g := range rows {
		row, extra := s.widen(g), float64(s.extra[i])
		floats.AddScaled(w.x, 1+extra, row)
		for f, v := range row {
			floats.AddScaled(w.a[f*k+f:(f+1)*k], extra*v, row[f:])
			trace += extra * v * v
		}
	}
	for f := range k {
		w.a[f*k+f] += max(1, 1e-13*trace)
	}
	gonum.Implementation{}.Dpotf2(blas.Upper, k, w.a, k) // positive definite by the line above
	blas64.Implementation().Dtrsv(blas.Upper, blas.Trans, blas.NonUnit, k, w.a, k, w.x, 1)
	blas64.Implementation().Dtrsv(blas.Upper, blas.NoTrans, blas.NonUnit, k, w.a, k, w.x, 1)
	return w.x
}

// widen returns a game's factors in float64, valid until the next call.
func (s *solver) widen(g int32) []float64 {
	s.wide.row = kernel.Resize(s.wide.row, s.factors.Cols)
	for f := range s.wide.row {
		s.wide.row[f] = float64(s.factors.Row(int(g))[f])
	}
	return s.wide.row
}

// parts splits x into one row for each played game: z[i] times its factors,
// where z = c − DWx. It follows a solve for the same rows.
func (s *solver) parts(rows []int32) kernel.Matrix {
	x, parts := s.inFloat64(rows), kernel.NewMatrix(len(rows), s.factors.Cols)
	for i, g := range rows {
		z := 1 + float64(s.extra[i])*(1-floats.Dot(s.widen(g), x))
		kernel.AddScaled(parts.Row(i), s.zero, float32(z), s.factors.Row(int(g)))
	}
	return parts
}
