//go:build !noasm

package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// eachForm runs test on every form of the kernels that this CPU has.
func eachForm(t *testing.T, test func(*testing.T)) {
	defer func() { useNEON = true }()
	t.Run("NEON", test)
	useNEON = false
	t.Run("Go", test)
}

// A trial makes inputs that are the same for both twins.
type trial struct {
	*testing.T
	random *rand.Rand
}

func (t trial) floats(n int) []float32 {
	v := fenced(t.T, n)
	for i := range v {
		v[i] = float32(t.random.NormFloat64())
	}
	return v
}

func (t trial) matrix(rows, stride int) Matrix {
	return Matrix{rows, stride, stride, t.floats(rows * stride)}
}

func (t trial) indexes(n, below int) []int32 {
	v := make([]int32, n)
	for i := range v {
		v[i] = int32(t.random.IntN(below))
	}
	return v
}

func (t trial) pairs(n int) []uint32 {
	v := make([]uint32, n)
	for i, a := range t.floats(n) {
		v[i] = Pack(a, t.random.Float32())
	}
	return v
}

func squared(v []float32) []float32 {
	for i := range v {
		v[i] *= v[i]
	}
	return v
}

// Each of these calls some kernels at a size n, which may be 0, and returns all that they wrote.
var twinTrials = map[string]func(t trial, n int) []float32{
	"vectors": func(t trial, n int) []float32 {
		a, b, sum, kept := t.floats(n*Lanes), t.floats(n*Lanes), t.floats(n*Lanes), t.floats(n*Lanes)
		AddScaled(sum, a, 3, b)
		AddScaled(b, a, -2, b)
		WherePositive(kept, a, b)
		return slices.Concat(sum, b, kept, []float32{Dot(a, b)})
	},
	"rows": func(t trial, n int) []float32 {
		m, rows := t.matrix(9, (1+n%7)*Lanes), t.indexes(n, 9)
		dots, sum := t.floats(n), t.floats(m.Stride)
		Dots(dots, m, rows, sum)
		Combine(sum, m, rows, t.floats(n))
		return slices.Concat(dots, sum)
	},
	"sparse passes": func(t trial, n int) []float32 {
		k, s := (1+n%4)*WideLanes, randomPairs(t.random, []int{n, 0, 1, n / 2, 5}, 9)
		m, x, gradients, curvatures := t.matrix(9, k), t.matrix(5, k), t.matrix(5, k), t.floats(5)
		Gradients(gradients, x, s, m, 0.5)
		Curvatures(curvatures, x, s, m)
		return slices.Concat(gradients.Data, curvatures)
	},
	"product": func(t trial, n int) []float32 {
		c, b := t.matrix(n, (1+n%5)*Lanes), t.matrix(1+n%9, (1+n%5)*Lanes)
		AddProduct(c, t.matrix(n, 2*Lanes), b)
		return c.Data
	},
	"solve": func(t trial, n int) []float32 {
		var s System
		a := normalMatrix(t.random, 3*n+5, n+1)
		s.Reset(n + 1)
		AddGram(s.Matrix, a, a)
		result := slices.Clone(s.Solve(t.floats(n + 1)))
		for i := range n + 1 {
			result = append(result, s.Row(i)[i:n+1]...) // the factor
		}
		return result
	},
	"pairs": func(t trial, n int) []float32 {
		width, rows, weights := (1+n%3)*PairLanes, t.indexes(n, 3), squared(t.floats(n))
		dense, sparse, start := t.matrix(3, width), t.matrix(3, width), []int32{0, 0, int32(n), int32(2*n + 7)}
		SumPairs(dense.Row(0), dense.Row(1), dense.Row(2), t.pairs(3*width), rows, weights)
		var scatter Scatter
		for range 2 { // the first must leave nothing behind
			scatter.SumPairs(sparse.Row(0), sparse.Row(1), sparse.Row(2), t.pairs(2*n+7), start, t.indexes(2*n+7, width), rows, weights)
		}
		return slices.Concat(dense.Data, sparse.Data)
	},
	"mixes": func(t trial, n int) []float32 {
		logs, rough, mixed := t.floats(n), t.floats(n*Lanes), t.floats(n*Lanes)
		Log1p(logs, 30)
		var logged [4]Logged
		for i := range logged {
			logged[i] = Logged{t.floats(n * Lanes), float32(i + 1), float32(30 - i)}
		}
		MixLogs(rough, t.floats(n*Lanes), t.floats(n*Lanes), squared(t.floats(n*Lanes)), 2, 3, logged)
		Mix(mixed, rough, squared(t.floats(n*Lanes)), t.floats(n*Lanes), t.floats(n*Lanes), 2, 3, 5, 7)
		return slices.Concat(logs, rough, mixed)
	},
	"top": func(t trial, n int) (places []float32) {
		values := t.floats(n * Lanes)
		for _, at := range t.indexes(2*n, len(values)) {
			values[at] = []float32{Out, float32(math.NaN()), 1}[at%3]
		}
		var top Top
		for _, at := range slices.Concat(slices.Clone(top.AtLeast(values, 1)), top.Of(values, 1+n)) {
			places = append(places, float32(at))
		}
		return places
	},
}

func TestNEONKernelsMatchTheirTwins(t *testing.T) {
	defer func() { useNEON = true }()
	for name, run := range twinTrials {
		t.Run(name, func(t *testing.T) {
			for n := range 41 {
				useNEON = false
				want := run(trial{t, rand.New(rand.NewPCG(9, uint64(n)))}, n)
				useNEON = true
				got := run(trial{t, rand.New(rand.NewPCG(9, uint64(n)))}, n)
				if len(got) != len(want) {
					t.Fatalf("at size %d there are %d results, want %d", n, len(got), len(want))
				}
				for i := range want {
					wantNear(t, name, got[i], float64(want[i]), 1e-4)
				}
			}
		})
	}
}
