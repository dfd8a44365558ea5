package stream

import (
	"strings"
	"testing"
	"time"

	"foldin/internal/namespace"
	"foldin/internal/store"
)

func TestOnlyAHighShareOfRecentRejectsFails(t *testing.T) {
	var w rejectWindow
	start := time.Now()
	for _, step := range []struct {
		second, usable, rejected int64
		fails                    bool
	}{{0, 0, 9, false}, {1, 91, 10, false}, {2, 0, 10, true}, {31, 0, 0, true}, {33, 0, 0, false}, {34, 0, 10, true}, {35, 41, 0, false}} {
		now := start.Add(time.Duration(step.second) * time.Second)
		w.add(&namespace.Counts{Events: step.usable, Rejected: map[string]int64{"not_json": step.rejected}}, now, 29*time.Second)
		if err := w.check(now, 29*time.Second); (err != nil) != step.fails || err != nil && !strings.Contains(err.Error(), "not_json") {
			t.Errorf("after %+v: %v", step, err)
		}
	}
}

func TestAPartitionThatWaitsItsTurnHasNotStalled(t *testing.T) {
	in := newInbox([]store.Partition{{Number: 0}, {Number: 1}}, new(Kafka).partitionName, func(int) int64 { return 0 })
	in.update(func(_ int, p *partitionState) {
		p.leader, p.end, p.high, p.movedAt = 1, 1<<30, 1<<30, time.Now().Add(-time.Hour)
	})
	in.wanted(1)
	_, _, counted := in.take()
	counted()
	if err := in.stuck(time.Minute); err == nil || !strings.Contains(err.Error(), "partition 0") || strings.Contains(err.Error(), "partition 1") {
		t.Errorf("got %v, want only the partition that had its turn and did not move", err)
	}
}
