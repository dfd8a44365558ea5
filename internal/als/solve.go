package als

import (
	"context"
	"sync"

	"foldin/internal/kernel"
)

// rows is a batch of least-squares problems, each (I + Σ (c − 1)·yyᵀ)·x = Σ c·y
// over its own pairs. The methods give those sums as the kernels of their names do.
type rows interface {
	gradients(dst, x kernel.Matrix, target float32)
	curvatures(dst []float32, x kernel.Matrix)
}

// solver takes the same step for a whole batch before it takes the next, so that
// the CPU can overlap short rows.
type solver struct {
	x, gradient, direction, bend kernel.Matrix
	slope, next, scale           []float32 // one for each row; slope is |gradient|²
}

// improve moves s.x by some steps of conjugate gradient.
func (s *solver) improve(r rows, steps int) {
	r.gradients(s.gradient, s.x, 1)
	kernel.AddScaled(s.gradient.Data, s.gradient.Data, 1, s.x.Data)
	kernel.RowDots(s.slope, s.gradient, s.gradient)
	direction := s.gradient
	for range steps - 1 {
		r.gradients(s.bend, direction, 0)
		kernel.AddScaled(s.bend.Data, s.bend.Data, 1, direction.Data)
		kernel.RowDots(s.scale, direction, s.bend)
		s.move(direction)

		// The new gradient takes the place of bend, because the old may be the direction.
		kernel.AddScaledRows(s.bend, s.gradient, s.scale, s.bend)
		s.gradient, s.bend = s.bend, s.gradient
		kernel.RowDots(s.next, s.gradient, s.gradient)
		for i, next := range s.next {
			s.scale[i], s.slope[i] = ratio(next, s.slope[i]), next
		}
		kernel.AddScaledRows(s.direction, s.gradient, s.scale, direction)
		direction = s.direction
	}
	// The last step needs no new gradient, which saves half a pass.
	r.curvatures(s.scale, direction)
	kernel.RowDots(s.next, direction, direction)
	for i, length := range s.next {
		s.scale[i] += length
	}
	s.move(direction)
}

// move goes to the lowest point along each direction, whose curvature is in
// s.scale. It leaves the multiple that it took there.
func (s *solver) move(direction kernel.Matrix) {
	for i, curvature := range s.scale {
		s.scale[i] = -ratio(s.slope[i], curvature)
	}
	kernel.AddScaledRows(s.x, s.x, s.scale, direction)
}

// ratio is a/b, or 0 for a row that has converged.
func ratio(a, b float32) float32 {
	const tiny = 1e-24
	if b > tiny {
		return a / b
	}
	return 0
}

// solvers keeps the solvers of one side from iteration to iteration.
type solvers struct{ free sync.Pool }

// each calls do on all cores, for each batch of m's rows, with a solver whose
// x they are. It gives up when ctx ends.
func (p *solvers) each(ctx context.Context, m kernel.Matrix, batch int, do func(s *solver, from, to int)) {
	parallel(ctx, m.Rows, batch*max(1, min(8, m.Rows/batch/64)), func(first, end int) {
		s, _ := p.free.Get().(*solver)
		if s == nil {
			s = &solver{
				kernel.Matrix{}, newMatrix(batch, m.Cols), newMatrix(batch, m.Cols), newMatrix(batch, m.Cols),
				make([]float32, batch), make([]float32, batch), make([]float32, batch),
			}
		}
		for from := first; from < end; from += batch {
			n := min(batch, end-from)
			s.x, s.gradient, s.direction, s.bend = m.Slice(from, from+n), s.gradient.Slice(0, n), s.direction.Slice(0, n), s.bend.Slice(0, n)
			s.slope, s.next, s.scale = s.slope[:n], s.next[:n], s.scale[:n]
			do(s, from, from+n)
		}
		p.free.Put(s)
	})
}
