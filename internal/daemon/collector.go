package daemon

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"

	"foldin/internal/clock"
)

const (
	mostGarbage    = 96 << 20
	leastGCPercent = 25
)

// paceCollector bounds the garbage between collections, unless GOGC is set. By default Go lets it grow as
// large as the live heap, which doubles a backlog's buffers. A fixed lower percentage would instead
// hold up a quiet consumer's lists more often.
func paceCollector(ctx context.Context) {
	if os.Getenv("GOGC") != "" {
		return
	}
	defer debug.SetGCPercent(100)
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	for last := 100; clock.Sleep(ctx, followEvery) == nil; {
		metrics.Read(live)
		if percent := int(min(max(100*mostGarbage/(1+live[0].Value.Uint64()), leastGCPercent), 100)); percent != last {
			debug.SetGCPercent(percent)
			last = percent
		}
	}
}
