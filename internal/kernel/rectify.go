package kernel

//go:generate go run -C gen ./rectify -out ../rectify_amd64.s -stubs ../rectify_amd64.go -pkg kernel

// WherePositive sets dst[i] to a[i] if test[i] > 0, and to 0 otherwise. The length
// of dst is a multiple of Lanes, and dst may be a or test.
func WherePositive(dst, a, test []float32) {
	a, test = a[:len(dst)], test[:len(dst)]
	if useAVX2 {
		wherePositiveAVX2(dst, a, test)
		return
	} else if useNEON {
		wherePositiveNEON(dst, a, test)
		return
	}
	wherePositiveGo(dst, a, test)
}

func wherePositiveGo(dst, a, test []float32) {
	for i := range dst {
		if test[i] > 0 {
			dst[i] = a[i]
		} else {
			dst[i] = 0
		}
	}
}
