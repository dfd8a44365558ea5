package kernel

//go:generate go run -C gen ./count -out ../count_amd64.s -stubs ../count_amd64.go -pkg kernel

// CountLanes is what the length of CountAround's values is a multiple of.
const CountLanes = 2 * WideLanes

// CountAround returns how many values are above pivot, and how many below. A
// NaN is neither.
func CountAround(values []float32, pivot float32) (above, below int) {
	if useAVX512 {
		return countAroundAVX512(values, pivot)
	} else if useAVX2 {
		return countAroundAVX2(values, pivot)
	}
	return countAroundGo(values, pivot)
}

func countAroundGo(values []float32, pivot float32) (above, below int) {
	for _, v := range values {
		above += oneIf(v > pivot)
		below += oneIf(v < pivot)
	}
	return above, below
}

// oneIf compiles to no branch.
func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
