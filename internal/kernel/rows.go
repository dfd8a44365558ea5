package kernel

//go:generate go run -C gen ./rows -out ../rows_amd64.s -stubs ../rows_amd64.go -pkg kernel

// Dots sets dst[i] = m.Row(rows[i])·x.
func Dots(dst []float32, m Matrix, rows []int32, x []float32) {
	dst, x = dst[:len(rows)], x[:m.Stride]
	if useAVX2 {
		dotsAVX2(dst, m.Data, rows, x)
		return
	} else if useNEON {
		dotsNEON(dst, m.Data, rows, x)
		return
	}
	dotsGo(dst, m.Data, rows, x)
}

func dotsGo(dst, data []float32, rows []int32, x []float32) {
	for i, r := range rows {
		dst[i] = dotGo(x, data[int(r)*len(x):])
	}
}

// Combine adds Σ weights[i]·m.Row(rows[i]) to dst.
func Combine(dst []float32, m Matrix, rows []int32, weights []float32) {
	dst, weights = dst[:m.Stride], weights[:len(rows)]
	if useAVX2 {
		combineAVX2(dst, m.Data, rows, weights)
		return
	} else if useNEON {
		combineNEON(dst, m.Data, rows, weights)
		return
	}
	combineGo(dst, m.Data, rows, weights)
}

func combineGo(dst, data []float32, rows []int32, weights []float32) {
	row := func(i int) []float32 { return data[int(rows[i])*len(dst):][:len(dst)] }
	i := 0
	for ; i+4 <= len(rows); i += 4 {
		a, b, c, d := row(i), row(i+1), row(i+2), row(i+3)
		wa, wb, wc, wd := weights[i], weights[i+1], weights[i+2], weights[i+3]
		for j := range dst {
			dst[j] += (wa*a[j] + wb*b[j]) + (wc*c[j] + wd*d[j])
		}
	}
	for ; i < len(rows); i++ {
		addScaledGo(dst, dst, weights[i], row(i))
	}
}

// Pick sets the upper triangle of dst to the cells of m where the given rows meet
// the columns of the same numbers. It also writes to some cells just below the
// diagonal.
func Pick(dst, m Matrix, rows []int32) {
	i := 0
	for ; i+4 <= len(rows); i += 4 {
		columns := rows[i:]
		a := m.Row(int(rows[i]))
		b, c, d := m.Row(int(rows[i+1]))[:len(a)], m.Row(int(rows[i+2]))[:len(a)], m.Row(int(rows[i+3]))[:len(a)]
		toA, toB := dst.Row(i)[i:][:len(columns)], dst.Row(i + 1)[i:][:len(columns)]
		toC, toD := dst.Row(i + 2)[i:][:len(columns)], dst.Row(i + 3)[i:][:len(columns)]
		for j, g := range columns {
			toA[j], toB[j], toC[j], toD[j] = a[g], b[g], c[g], d[g]
		}
	}
	for ; i < len(rows); i++ {
		from, to := m.Row(int(rows[i])), dst.Row(i)[i:]
		for j, g := range rows[i:] {
			to[j] = from[g]
		}
	}
}
