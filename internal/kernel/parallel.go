package kernel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// Parallel cuts the range from 0 to n into pieces of the given size, and works
// through them on all cores. It calls worker once for each goroutine, which is
// the place for scratch space, and then the result once for each piece. The
// pieces do not depend on the number of cores.
func Parallel(n, size int, worker func() func(from, to int)) {
	var next atomic.Int64
	work := func() {
		do := worker()
		for {
			from := int(next.Add(int64(size))) - size
			if from >= n {
				return
			}
			do(from, min(from+size, n))
		}
	}
	var others sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), (n+size-1)/size) - 1 {
		others.Go(work)
	}
	work()
	others.Wait()
}
