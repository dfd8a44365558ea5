package kernel

import "math"

//go:generate go run -C gen ./mix -out ../mix_amd64.s -stubs ../mix_amd64.go -pkg kernel

// Log1p sets v[i] = ln(max(1 + scale·v[i], 1/64)), to about 1e-7. A result
// depends on its own value alone, not on its place in v.
func Log1p(v []float32, scale float32) {
	if !useAssembly() {
		log1pGo(v, scale)
		return
	}
	whole := len(v) &^ (Lanes - 1)
	log1pWhole(v[:whole], scale)
	if whole < len(v) {
		var rest [Lanes]float32
		copy(rest[:], v[whole:])
		log1pWhole(rest[:], scale)
		copy(v[whole:], rest[:])
	}
}

func log1pWhole(v []float32, scale float32) {
	if useNEON {
		log1pNEON(v, scale)
	} else {
		log1pAVX2(v, scale)
	}
}

// log1pGo splits x into m·2ᵉ with m between √½ and √2, and sums the series of
// ln m = 2·atanh((m − 1)/(m + 1)).
func log1pGo(v []float32, scale float32) {
	for i, x := range v {
		if x = 1 + scale*x; x < 1.0/64 {
			x = 1.0 / 64
		}
		bits := math.Float32bits(x)
		exponent := int32(bits-math.Float32bits(math.Sqrt2/2)) >> 23
		m := math.Float32frombits(bits - uint32(exponent<<23))
		s := (m - 1) / (m + 1)
		t := s * s
		v[i] = s*(2+t*(2.0/3+t*(2.0/5+t*(2.0/7)))) + math.Ln2*float32(exponent)
	}
}

// A Logged is a row of values that counts as Weight·ln(max(1 + Scale·value, 1/64)).
type Logged struct {
	Values        []float32
	Weight, Scale float32
}

// MixLogs sets dst[i] = base[i] + wa·a[i] + wb·√b[i], plus four rough logarithms, in one
// pass. Each is exact at the powers of two and straight in between, so up to 0.06 too low,
// and takes a fraction of the time of Log1p. The length of dst is a multiple of Lanes.
func MixLogs(dst, base, a, b []float32, wa, wb float32, logs [4]Logged) {
	base, a, b = base[:len(dst)], a[:len(dst)], b[:len(dst)]
	var rows [4][]float32
	var weights, scales [4]float32
	for i, l := range logs {
		// A float's bits rise by 2²³ each time it doubles.
		rows[i], weights[i], scales[i] = l.Values[:len(dst)], l.Weight*(math.Ln2/(1<<23)), l.Scale
	}
	if useAVX2 {
		mixLogsAVX2(dst, base, a, b, wa, wb, rows, weights, scales)
		return
	} else if useNEON {
		mixLogsNEON(dst, base, a, b, wa, wb, rows, weights, scales)
		return
	}
	mixLogsGo(dst, base, a, b, wa, wb, rows, weights, scales)
}

func mixLogsGo(dst, base, a, b []float32, wa, wb float32, rows [4][]float32, weights, scales [4]float32) {
	base, a, b = base[:len(dst)], a[:len(dst)], b[:len(dst)]
	for i := range dst {
		dst[i] = base[i] + wa*a[i] + wb*float32(math.Sqrt(float64(b[i])))
	}
	for k, row := range rows {
		weight, scale := weights[k], scales[k]
		for i, x := range row[:len(dst)] {
			if x = 1 + scale*x; x < 1.0/64 {
				x = 1.0 / 64
			}
			dst[i] += weight * float32(int32(math.Float32bits(x)-math.Float32bits(1)))
		}
	}
}

// Mix sets dst[i] = wa·a[i] + wb·√b[i] + wc·c[i] + wd·d[i]. The length of dst is
// a multiple of Lanes.
func Mix(dst, a, b, c, d []float32, wa, wb, wc, wd float32) {
	a, b, c, d = a[:len(dst)], b[:len(dst)], c[:len(dst)], d[:len(dst)]
	if useAVX2 {
		mixAVX2(dst, a, b, c, d, wa, wb, wc, wd)
		return
	} else if useNEON {
		mixNEON(dst, a, b, c, d, wa, wb, wc, wd)
		return
	}
	mixGo(dst, a, b, c, d, wa, wb, wc, wd)
}

func mixGo(dst, a, b, c, d []float32, wa, wb, wc, wd float32) {
	a, b, c, d = a[:len(dst)], b[:len(dst)], c[:len(dst)], d[:len(dst)]
	for i := range dst {
		dst[i] = wa*a[i] + wb*float32(math.Sqrt(float64(b[i]))) + wc*c[i] + wd*d[i]
	}
}
