package kernel

//go:generate go run -C gen ./als -out ../als_amd64.s -stubs ../als_amd64.go -pkg kernel

// WideLanes is the number of floats in a cache line, and in the widest vector.
// The kernels in this file take matrices of one stride, a multiple of it.
const WideLanes = 16

// group is how many pairs the assembly takes at a time.
const group = 4

// Sparse holds pairs by rows: row i has the pairs from Start[i] up to
// Start[i+1]. A confidence is 1 or more, or 0 for a pair that is left out.
type Sparse struct {
	Start      []int
	Index      []int32
	Confidence []float32
}

// Slice returns the rows from one number up to another, sharing their storage.
func (s Sparse) Slice(from, to int) Sparse {
	s.Start = s.Start[from : to+1]
	return s
}

// inside returns how many of the first rows the assembly may take. It reads
// whole groups, so it reads past a row's end, and must not pass the last pair.
func (s Sparse) inside() int {
	rows := len(s.Start) - 1
	for rows > 0 && (!useAssembly() || s.Start[rows]+group-1 > min(len(s.Index), len(s.Confidence))) {
		rows--
	}
	return rows
}

// Gradients is one pass of weighted least squares for each row of s. It sets
// dst.Row(i) to the sum over that row's pairs of
//
//	((c − 1)·(x.Row(i)·y) − target·c)·y
//
// where c is the pair's confidence, and y is the row of m that it names.
func Gradients(dst, x Matrix, s Sparse, m Matrix, target float32) {
	k, rows, n := m.Stride, len(s.Start)-1, s.inside()
	out, in := dst.Data[:rows*k], x.Data[:rows*k]
	switch {
	case useAVX512:
		gradientsAVX512(out, in, s.Start[:n+1], s.Index, s.Confidence, m.Data, k, target)
	case useAVX2:
		gradientsAVX2(out, in, s.Start[:n+1], s.Index, s.Confidence, m.Data, k, target)
	case useNEON:
		gradientsNEON(out, in, s.Start[:n+1], s.Index, s.Confidence, m.Data, k, target)
	}
	gradientsGo(out[n*k:], in[n*k:], s.Start[n:], s.Index, s.Confidence, m.Data, k, target)
}

// Curvatures sets dst[i] to Σ (c − 1)·(x.Row(i)·y)², in the terms of Gradients
// and at half its cost.
func Curvatures(dst []float32, x Matrix, s Sparse, m Matrix) {
	k, rows, n := m.Stride, len(s.Start)-1, s.inside()
	out, in := dst[:rows], x.Data[:rows*k]
	switch {
	case useAVX512:
		curvaturesAVX512(out, in, s.Start[:n+1], s.Index, s.Confidence, m.Data, k)
	case useAVX2:
		curvaturesAVX2(out, in, s.Start[:n+1], s.Index, s.Confidence, m.Data, k)
	case useNEON:
		curvaturesNEON(out, in, s.Start[:n+1], s.Index, s.Confidence, m.Data, k)
	}
	curvaturesGo(out[n:], in[n*k:], s.Start[n:], s.Index, s.Confidence, m.Data, k)
}

func gradientsGo(dst, x []float32, start []int, index []int32, confidence, data []float32, k int, target float32) {
	clear(dst)
	var g pairGroup
	for i := range len(start) - 1 {
		for at, end := start[i], start[i+1]; at < end; at += group {
			g.load(index[at:end], confidence[at:end], data, x[i*k:][:k])
			var weights [group]float32
			for p := range weights {
				weights[p] = g.extra[p]*g.dots[p] - target*g.confidence[p]
			}
			addFour(dst[i*k:][:k], &g.rows, &weights)
		}
	}
}

func curvaturesGo(dst, x []float32, start []int, index []int32, confidence, data []float32, k int) {
	var g pairGroup
	for i := range len(start) - 1 {
		var sum float32
		for at, end := start[i], start[i+1]; at < end; at += group {
			g.load(index[at:end], confidence[at:end], data, x[i*k:][:k])
			for p := range group {
				sum += g.extra[p] * g.dots[p] * g.dots[p]
			}
		}
		dst[i] = sum
	}
}

// pairGroup is a group of pairs, with their rows and those rows' products with x.
type pairGroup struct {
	rows                    [group][]float32
	confidence, extra, dots [group]float32
}

// load takes the first pairs. If there are too few, it leaves the rest out.
func (g *pairGroup) load(index []int32, confidence, data, x []float32) {
	for p := range group {
		row, c := index[0], float32(0)
		if p < len(index) {
			row, c = index[p], confidence[p]
		}
		g.rows[p], g.confidence[p], g.extra[p] = data[int(row)*len(x):], c, positive(c-1)
	}
	dotFour(&g.dots, &g.rows, x)
}

// dotFour sets dst[p] to x·rows[p]. The length of x is a multiple of 4.
func dotFour(dst *[4]float32, rows *[4][]float32, x []float32) {
	a, b, c, d := rows[0][:len(x)], rows[1][:len(x)], rows[2][:len(x)], rows[3][:len(x)]
	var sa, sb, sc, sd float32
	for j := 0; j < len(x)-3; j += 4 {
		x0, x1, x2, x3 := x[j], x[j+1], x[j+2], x[j+3]
		sa += (x0*a[j] + x1*a[j+1]) + (x2*a[j+2] + x3*a[j+3])
		sb += (x0*b[j] + x1*b[j+1]) + (x2*b[j+2] + x3*b[j+3])
		sc += (x0*c[j] + x1*c[j+1]) + (x2*c[j+2] + x3*c[j+3])
		sd += (x0*d[j] + x1*d[j+1]) + (x2*d[j+2] + x3*d[j+3])
	}
	dst[0], dst[1], dst[2], dst[3] = sa, sb, sc, sd
}

// addFour adds Σ weights[p]·rows[p] to dst.
func addFour(dst []float32, rows *[4][]float32, weights *[4]float32) {
	a, b, c, d := rows[0][:len(dst)], rows[1][:len(dst)], rows[2][:len(dst)], rows[3][:len(dst)]
	wa, wb, wc, wd := weights[0], weights[1], weights[2], weights[3]
	j := 0
	for ; j < len(dst)-3; j += 4 {
		dst[j] += (wa*a[j] + wb*b[j]) + (wc*c[j] + wd*d[j])
		dst[j+1] += (wa*a[j+1] + wb*b[j+1]) + (wc*c[j+1] + wd*d[j+1])
		dst[j+2] += (wa*a[j+2] + wb*b[j+2]) + (wc*c[j+2] + wd*d[j+2])
		dst[j+3] += (wa*a[j+3] + wb*b[j+3]) + (wc*c[j+3] + wd*d[j+3])
	}
	for ; j < len(dst); j++ {
		dst[j] += (wa*a[j] + wb*b[j]) + (wc*c[j] + wd*d[j])
	}
}

// RowDots sets dst[i] to a.Row(i)·b.Row(i).
func RowDots(dst []float32, a, b Matrix) {
	size := len(dst) * a.Stride
	if useAVX2 {
		rowDotsAVX2(dst, a.Data[:size], b.Data[:size], a.Stride)
		return
	}
	for i := range dst {
		dst[i] = Dot(a.Row(i), b.Row(i))
	}
}

// AddScaledRows sets dst.Row(i) to a.Row(i) + scales[i]·b.Row(i). dst may be a or b.
func AddScaledRows(dst, a Matrix, scales []float32, b Matrix) {
	size := len(scales) * a.Stride
	if useAVX2 {
		addScaledRowsAVX2(dst.Data[:size], a.Data[:size], scales, b.Data[:size], a.Stride)
		return
	}
	for i, scale := range scales {
		AddScaled(dst.Row(i), a.Row(i), scale, b.Row(i))
	}
}
