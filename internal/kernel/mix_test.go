package kernel

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestLog1pMatchesTheLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(6, 6))
	for n := range 70 {
		v, want := fenced(t, n), make([]float64, n)
		for i := range v {
			v[i] = float32(math.Exp(8*random.NormFloat64()) - 2.5)
			want[i] = math.Log(max(1+0.5*float64(v[i]), 1.0/64))
		}
		Log1p(v, 0.5)
		for i := range v {
			wantNear(t, "Log1p", v[i], want[i], 3e-7)
		}
	}
}

func TestMixMatchesItsFormula(t *testing.T) {
	m := normalMatrix(rand.New(rand.NewPCG(7, 7)), 4, 24)
	a, b, c, d, dst := m.Row(0), m.Row(1), m.Row(2), m.Row(3), fenced(t, 24)
	for i := range b {
		b[i] *= b[i]
	}
	Mix(dst, a, b, c, d, 2, 3, 5, 7)
	for i := range dst {
		wantNear(t, "Mix", dst[i], float64(2*a[i]+5*c[i]+7*d[i])+3*math.Sqrt(float64(b[i])), 1e-5)
	}
}

func TestMixLogsStaysJustBelowTheLogarithms(t *testing.T) {
	random := rand.New(rand.NewPCG(8, 8))
	v, dst, zero, base, a, b := fenced(t, 512), fenced(t, 512), fenced(t, 512), fenced(t, 512), fenced(t, 512), fenced(t, 512)
	for i := range v {
		v[i], zero[i], base[i], a[i], b[i] = float32(math.Exp(4*random.NormFloat64())-2.5), 0, -12, 1, 9
	}
	v[0] = 0
	for k := range 4 {
		logs := [4]Logged{{zero, 7, 3}, {zero, 7, 3}, {zero, 7, 3}, {zero, 7, 3}}
		logs[k] = Logged{v, 2, 0.5}
		MixLogs(dst, base, a, b, 3, 4, logs) // which come to 3
		for i := range v {
			short := math.Log(max(1+0.5*float64(v[i]), 1.0/64)) - float64(dst[i]-3)/2
			if short < -1e-5 || short > 0.06 || v[i] == 0 && dst[i] != 3 {
				t.Errorf("logarithm %d of %g is %g too low", k, v[i], short)
			}
		}
	}
}
