package kernel

//go:generate go run -C gen ./vector -out ../vector_amd64.s -stubs ../vector_amd64.go -pkg kernel

// Dot returns Σ a[i]·b[i]. The length of a is a multiple of Lanes.
func Dot(a, b []float32) float32 {
	b = b[:len(a)]
	if useAVX2 {
		return dotAVX2(a, b)
	} else if useNEON {
		return dotNEON(a, b)
	}
	return dotGo(a, b)
}

func dotGo(a, b []float32) float32 {
	var s0, s1, s2, s3 float32
	for len(a) >= 4 && len(b) >= 4 {
		s0 += a[0] * b[0]
		s1 += a[1] * b[1]
		s2 += a[2] * b[2]
		s3 += a[3] * b[3]
		a, b = a[4:], b[4:]
	}
	return (s0 + s1) + (s2 + s3)
}

// AddScaled sets dst = a + scale·b. The length of dst is a multiple of Lanes,
// and dst may be a or b.
func AddScaled(dst, a []float32, scale float32, b []float32) {
	a, b = a[:len(dst)], b[:len(dst)]
	if useAVX2 {
		addScaledAVX2(dst, a, scale, b)
		return
	} else if useNEON {
		addScaledNEON(dst, a, scale, b)
		return
	}
	addScaledGo(dst, a, scale, b)
}

func addScaledGo(dst, a []float32, scale float32, b []float32) {
	a, b = a[:len(dst)], b[:len(dst)]
	for i := range dst {
		dst[i] = a[i] + scale*b[i]
	}
}
