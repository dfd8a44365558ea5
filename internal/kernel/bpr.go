package kernel

import "math"

//go:generate go run -C gen ./bpr -out ../bpr_amd64.s -stubs ../bpr_amd64.go -pkg kernel

// Duels is a batch of one player's comparisons: row Won[i] of a matrix should
// score above row Lost[i]. Entries from N on are ignored, but must be rows too.
type Duels struct {
	Won, Lost [MaxDuels]int32
	N         int
	pull      [MaxDuels]float32
}

// MaxDuels is the size of a full batch.
const MaxDuels = 32

// Step takes one gradient step on Σ ln σ(x·(won − lost)). With each duel's
// pull = rate·σ(−x·(won − lost)) taken first, it does for each duel in turn
//
//	move += pull·(won − lost)
//	won   = keep·won + pull·x
//	lost  = keep·lost − pull·x
//
// and then sets x = keepX·x + move. The two rows of a duel differ.
func (d *Duels) Step(x []float32, m Matrix, rate, keep, keepX float32) {
	x = x[:m.Stride]
	won, lost := d.Won[:d.N], d.Lost[:d.N]
	d.pull = [MaxDuels]float32{}
	if useAVX2 {
		marginsAVX2(d.pull[:d.N], x, m.Data, won, lost)
		logisticAVX2(d.pull[:Pad(d.N)], rate)
		pullAVX2(d.pull[:d.N], x, m.Data, won, lost, keep, keepX)
		return
	}
	marginsGo(d.pull[:d.N], x, m.Data, won, lost)
	logisticGo(d.pull[:d.N], rate)
	pullGo(d.pull[:d.N], x, m.Data, won, lost, keep, keepX)
}

// marginsGo takes two duels at a time, which share the loads of x.
func marginsGo(dst, x, rows []float32, won, lost []int32) {
	row := func(r int32) []float32 { return rows[int(r)*len(x):] }
	var dots [4]float32
	for i := 0; i < len(dst); i += 2 {
		next := min(i+1, len(dst)-1)
		dotFour(&dots, &[4][]float32{row(won[i]), row(lost[i]), row(won[next]), row(lost[next])}, x)
		if dst[i] += dots[0] - dots[1]; next > i {
			dst[next] += dots[2] - dots[3]
		}
	}
}

// pullGo holds four columns of x and of its move in registers, through all duels.
func pullGo(pull, x, rows []float32, won, lost []int32, keep, keepX float32) {
	won, lost = won[:len(pull)], lost[:len(pull)]
	for from := 0; from < len(x); from += 4 {
		v, columns := (*[4]float32)(x[from:]), rows[from:]
		v0, v1, v2, v3 := v[0], v[1], v[2], v[3]
		m0, m1, m2, m3 := keepX*v0, keepX*v1, keepX*v2, keepX*v3
		for i, p := range pull {
			wonAt, lostAt := int(won[i])*len(x), int(lost[i])*len(x)
			a, b := (*[4]float32)(columns[wonAt:wonAt+4:wonAt+4]), (*[4]float32)(columns[lostAt:lostAt+4:lostAt+4])
			m0 += duel(&a[0], &b[0], p, v0, keep)
			m1 += duel(&a[1], &b[1], p, v1, keep)
			m2 += duel(&a[2], &b[2], p, v2, keep)
			m3 += duel(&a[3], &b[3], p, v3, keep)
		}
		*v = [4]float32{m0, m1, m2, m3}
	}
}

// duel moves one column of two rows, and returns its part of the move of x.
func duel(won, lost *float32, pull, x, keep float32) float32 {
	a, b, step := *won, *lost, pull*x
	*won, *lost = keep*a+step, keep*b-step
	return pull * (a - b)
}

// Logistic sets v[i] = scale / (1 + exp(v[i])), which is scale·σ(−v[i]), to
// five digits. The length of v is a multiple of Lanes.
func Logistic(v []float32, scale float32) {
	if useAVX2 {
		logisticAVX2(v, scale)
		return
	}
	logisticGo(v, scale)
}

func logisticGo(v []float32, scale float32) {
	for i, x := range v {
		v[i] = scale / (1 + float32(math.Exp(float64(min(x, 40)))))
	}
}

// Multiply sets dst[i] = a[i]·b[i]. The length of dst is a multiple of Lanes.
func Multiply(dst, a, b []float32) {
	a, b = a[:len(dst)], b[:len(dst)]
	if useAVX2 {
		multiplyAVX2(dst, a, b)
		return
	}
	multiplyGo(dst, a, b)
}

func multiplyGo(dst, a, b []float32) {
	for i := range dst {
		dst[i] = a[i] * b[i]
	}
}

// Divide sets dst[i] = a[i] / (base + scale·b[i]). The length of dst is a
// multiple of Lanes.
func Divide(dst, a []float32, base, scale float32, b []float32) {
	a, b = a[:len(dst)], b[:len(dst)]
	if useAVX2 {
		divideAVX2(dst, a, base, scale, b)
		return
	}
	divideGo(dst, a, base, scale, b)
}

func divideGo(dst, a []float32, base, scale float32, b []float32) {
	for i := range dst {
		dst[i] = a[i] / (base + scale*b[i])
	}
}
