package kernel

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"
)

func normalMatrix(random *rand.Rand, rows, cols int) Matrix {
	m := NewMatrix(rows, cols)
	for i := range rows {
		for j := range cols {
			m.Row(i)[j] = float32(random.NormFloat64())
		}
	}
	return m
}

func widen(m Matrix) *mat.Dense {
	d := mat.NewDense(m.Rows, m.Cols, nil)
	d.Apply(func(i, j int, _ float64) float64 { return float64(m.Row(i)[j]) }, d)
	return d
}

func wantNear(t *testing.T, what string, got float32, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(float64(got)-want) <= tolerance*(1+math.Abs(want))) {
		t.Fatalf("%s: got %g, want %g", what, got, want)
	}
}

// fenced returns n zeros between sentinels, which are checked when the test ends.
func fenced(t *testing.T, n int) []float32 {
	const fence, sentinel = 16, 12345
	buf := slices.Repeat([]float32{sentinel}, n+2*fence)
	clear(buf[fence : fence+n])
	t.Cleanup(func() {
		if slices.ContainsFunc(slices.Concat(buf[:fence], buf[fence+n:]), func(v float32) bool { return v != sentinel }) {
			t.Errorf("a kernel wrote outside its %d floats", n)
		}
	})
	return buf[fence : fence+n : fence+n]
}

func TestRowKernelsMatchTheirFormulas(t *testing.T) { eachForm(t, testRowKernels) }

func testRowKernels(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for cols := 1; cols < 150; cols += 7 {
		for _, n := range []int{0, 1, 3, 4, 7, 64, 65, 131} {
			m, x := normalMatrix(random, 20, cols), normalMatrix(random, 1, cols).Row(0)
			rows, extra := make([]int32, n), make([]float32, n)
			for i := range rows {
				rows[i], extra[i] = random.Int32N(20), random.Float32()
			}
			dots, combined := fenced(t, n), fenced(t, m.Stride)
			Dots(dots, m, rows, x)
			AddScaled(combined, combined, 2, x)
			Combine(combined, m, rows, extra)

			wantCombined := make([]float64, m.Stride)
			for i, r := range rows {
				var dot float64
				for j, y := range m.Row(int(r)) {
					dot += float64(y) * float64(x[j])
				}
				wantNear(t, "Dots", dots[i], dot, 1e-4)
				wantNear(t, "Dot", Dot(x, m.Row(int(r))), dot, 1e-4)
				d := float64(extra[i])
				for j, y := range m.Row(int(r)) {
					wantCombined[j] += d * float64(y)
				}
			}
			for j := range m.Stride {
				wantNear(t, "Combine", combined[j], wantCombined[j]+2*float64(x[j]), 1e-4)
			}
		}
	}
}

func TestPairSumsAgreeDenseAndSparse(t *testing.T) { eachForm(t, testPairSums) }

func testPairSums(t *testing.T) {
	const width = 3 * PairLanes
	random := rand.New(rand.NewPCG(2, 2))
	table, columns := make([]uint32, 5*width), make([]int32, 5*width)
	for i := range table {
		a, b := float32(random.NormFloat64()), random.Float32()
		table[i], columns[i] = Pack(a, b), int32(i%width)
		gotA, gotB := Unpack(table[i])
		wantNear(t, "a", gotA/a, 1, 1.0/512)
		wantNear(t, "b", gotB/b, 1, 1.0/512)
	}
	rows, weights := []int32{4, 0, 2}, []float32{0.5, 1, 3}
	var dense, sparse [3][]float32
	for s := range dense {
		dense[s], sparse[s] = fenced(t, width), fenced(t, width)
	}
	SumPairs(dense[0], dense[1], dense[2], table, []int32{1}, weights)
	SumPairs(dense[0], dense[1], dense[2], table, rows, weights)
	var scatter Scatter
	start := []int32{0, width, 2 * width, 3 * width, 4 * width, 5 * width}
	scatter.SumPairs(sparse[0], sparse[1], sparse[2], table, start, columns, []int32{1}, weights)
	scatter.SumPairs(sparse[0], sparse[1], sparse[2], table, start, columns, rows, weights)
	for j := range width {
		var want [3]float32
		for i, r := range rows {
			a, b := Unpack(table[int(r)*width+j])
			a, b = weights[i]*a, weights[i]*b
			want = [3]float32{want[0] + a, want[1] + max(a, 0)*a, want[2] + b}
		}
		for s := range want {
			wantNear(t, "SumPairs", dense[s][j], float64(want[s]), 1e-6)
			wantNear(t, "Scatter", sparse[s][j], float64(want[s]), 1e-6)
		}
	}
}

func TestSystemSolvesAGramMatrix(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 4))
	var s System
	for _, n := range []int{130, 1, 2, 3, 4, 5, 7, 8, 9, 12, 23, 24, 33, 60, 64} {
		a, right := normalMatrix(random, 2*n+5, n), normalMatrix(random, n, 1)
		var gram, want mat.Dense
		gram.Mul(widen(a).T(), widen(a))
		if err := want.Solve(&gram, widen(right)); err != nil {
			t.Fatal(err)
		}
		s.Reset(n)
		AddGram(s.Matrix, a, a)
		column := make([]float32, n)
		for i := range column {
			column[i] = right.Row(i)[0]
		}
		for i, x := range s.Solve(column) {
			wantNear(t, "x", x, want.At(i, 0), 1e-5)
		}
	}
}

func TestInvertGivesTheInverse(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 5))
	for _, n := range []int{8, 96, 200, 504} {
		a := NewMatrix(n, n)
		for i := range n {
			for j := range i {
				a.Row(i)[j] = random.Float32()
				a.Row(j)[i] = a.Row(i)[j]
			}
			a.Row(i)[i] = float32(n) / 4
		}
		inverse := a.Clone()
		if err := Invert(t.Context(), inverse); err != nil {
			t.Fatal(err)
		}
		for i := 0; i < n; i += 7 {
			for j := range n {
				want := 0.0
				if i == j {
					want = 1
				}
				wantNear(t, "a·a⁻¹", Dot(a.Row(i), inverse.Row(j)), want, 1e-4)
			}
		}
	}
}

func TestTopEqualsAStableSort(t *testing.T) {
	var top Top
	rapid.Check(t, func(t *rapid.T) {
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		values := make([]float32, Lanes*rapid.IntRange(0, 200).Draw(t, "vectors"))
		levels, out := rapid.IntRange(1, 5000).Draw(t, "levels"), rapid.Float64Range(0, 1).Draw(t, "out")
		var want []int32
		for i := range values {
			values[i] = float32(random.IntN(levels) - levels/2)
			if random.Float64() < out {
				values[i] = []float32{Out, float32(math.NaN())}[random.IntN(2)]
			} else {
				want = append(want, int32(i))
			}
		}
		slices.SortStableFunc(want, func(a, b int32) int { return cmp.Compare(values[b], values[a]) })
		for _, k := range []int{0, 1, 20, 400, math.MaxInt, rapid.IntRange(0, 2000).Draw(t, "k")} {
			if got := top.Of(values, k); !slices.Equal(got, want[:min(k, len(want))]) {
				t.Fatalf("top %d: got %v, want %v", k, got, want[:min(k, len(want))])
			}
		}
	})
}
