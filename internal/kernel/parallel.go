package kernel

import (
	"runtime"
	"sync/atomic"
	"time"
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
	helpers := max(0, min(runtime.GOMAXPROCS(0), (n+size-1)/size)-1)
	done := make(chan struct{}, helpers)
	for range helpers {
		start(func() {
			work()
			done <- struct{}{}
		})
	}
	work()
	linger(func() bool { return len(done) == helpers })
	for range helpers {
		<-done
	}
}

// linger stays awake for a moment, or until it is no longer needed. Waking a
// thread takes as long as a whole step of a fit to small data.
func linger(over func() bool) {
	for began := time.Now(); !over() && time.Since(began) < 200*time.Microsecond; {
		runtime.Gosched()
	}
}

// A mailbox takes one job for a lingering helper. It holds gone once the helper has left.
type mailbox = atomic.Pointer[func()]

var (
	mailboxes = make(chan *mailbox, 256)
	gone      = new(func())
)

// start gives job to a lingering helper, or to a new one.
func start(job func()) {
	for {
		select {
		case box := <-mailboxes:
			if box.CompareAndSwap(nil, &job) {
				return
			}
		default:
			go help(&job)
			return
		}
	}
}

func help(job *func()) {
	for job != nil {
		(*job)()
		box := new(mailbox)
		select {
		case mailboxes <- box:
			linger(func() bool { return box.Load() != nil })
		default:
		}
		job = box.Swap(gone)
	}
}
