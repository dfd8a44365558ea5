package kernel

import (
	"cmp"
	"math"
	"slices"
)

//go:generate go run -C gen ./top -out ../top_amd64.s -stubs ../top_amd64.go -pkg kernel

// Out is the value of something that Top must not choose.
var Out = float32(math.Inf(-1))

// Top finds the largest of many values. It is scratch space for one goroutine.
type Top struct {
	values                   []float32
	candidates, counts, best []int32
}

// Up to this many values are put in order by comparing every two, which takes
// no branch that could be mispredicted.
const countLimit = 512

// Of returns where the k largest values are, largest first, and the earlier of
// equals first. It leaves out any that are Out or NaN. The length of values is a
// multiple of Lanes, and the result is valid until the next call.
func (t *Top) Of(values []float32, k int) []int32 {
	if k = min(k, len(values)); k <= 0 {
		return nil
	}
	candidates := t.AtLeast(values, t.floor(values, k))
	n := len(candidates)
	if n > countLimit {
		slices.SortFunc(candidates, func(a, b int32) int { return cmp.Or(cmp.Compare(values[b], values[a]), int(a-b)) })
		return candidates[:min(k, n)]
	}
	t.values, t.best = Resize(t.values, Pad(n)), Resize(t.best, 2*n)
	for i, at := range candidates {
		t.values[i] = values[at]
	}
	best, equals := t.best[:n], t.best[n:]
	clear(equals)
	for i, greater := range t.countGreater(n) {
		best[greater+equals[greater]] = candidates[i]
		equals[greater]++
	}
	return best[:min(k, n)]
}

// floor returns a number that the k largest values reach, and few others do: it
// deals the values into a few more than k groups, and takes the kth largest of
// the groups' maxima.
func (t *Top) floor(values []float32, k int) float32 {
	const lowest = -math.MaxFloat32
	groups := Pad(k + k/2)
	if groups >= len(values) {
		return lowest
	}
	t.values = Resize(t.values, groups)
	for i := range t.values {
		t.values[i] = lowest
	}
	switch {
	case useAVX2:
		maximaAVX2(t.values, values)
	case useNEON:
		maximaNEON(t.values, values)
	default:
		maximaGo(t.values, values)
	}
	if groups > countLimit {
		slices.Sort(t.values)
		return t.values[groups-k]
	}
	var kth int32 // how many exceed the kth largest, then its group
	for i, greater := range t.countGreater(groups) {
		greater |= (int32(k) - 1 - greater) >> 31 // -1 if it is k or more, with no branch to mispredict
		kth = max(kth, greater<<16|int32(i))
	}
	return t.values[kth&0xffff]
}

func maximaGo(dst, values []float32) {
	for chunk := range slices.Chunk(values, len(dst)) {
		for i, v := range chunk {
			if v > dst[i] {
				dst[i] = v
			}
		}
	}
}

// countGreater returns how many of the first n of t.values exceed each of them.
func (t *Top) countGreater(n int) []int32 {
	t.counts = Resize(t.counts, Pad(n))
	switch {
	case useAVX2:
		countGreaterAVX2(t.counts, t.values[:n])
	case useNEON:
		countGreaterNEON(t.counts, t.values[:n])
	default:
		countGreaterGo(t.counts, t.values[:n])
	}
	return t.counts[:n]
}

func countGreaterGo(dst []int32, values []float32) {
	for i, v := range values {
		var count int32
		for _, other := range values {
			var one int32
			if other > v {
				one = 1
			}
			count += one
		}
		dst[i] = count
	}
}

// AtLeast returns where the values are that reach floor, in rising order. The
// length of values is a multiple of Lanes, and the result is valid until the
// next call.
func (t *Top) AtLeast(values []float32, floor float32) []int32 {
	t.candidates = Resize(t.candidates, len(values))
	if useAVX2 {
		return t.candidates[:atLeastAVX2(t.candidates, values, floor)]
	} else if useNEON {
		return t.candidates[:atLeastNEON(t.candidates, values, floor)]
	}
	return t.candidates[:atLeastGo(t.candidates, values, floor)]
}

func atLeastGo(dst []int32, values []float32, floor float32) (n int) {
	for i, v := range values {
		if v >= floor {
			dst[n] = int32(i)
			n++
		}
	}
	return n
}

// Resize returns scratch space of length n and any content, reusing s if it can.
func Resize[T any](s []T, n int) []T {
	if cap(s) < n {
		return make([]T, n, n+n/2)
	}
	return s[:n]
}
