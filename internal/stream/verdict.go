package stream

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"foldin/internal/namespace"
)

// A consumer is the one judge of its health, in Ready. Whoever is not in its process
// learns the verdict from the note that goes with each offset that it commits to
// Kafka. Redis could not carry it, being so often the cause.

// DefaultHealthWindow is Options.HealthWindow if that is zero.
const DefaultHealthWindow = 30 * time.Second

const (
	longestNote = 2000 // bytes; brokers allow 4,096 by default

	// Rejects fail health when they are this many, and this share of the selected records.
	fewestRejects = 10
	highRejects   = 0.2
)

func (c *Consumer) healthWindow() time.Duration {
	return cmp.Or(c.options.HealthWindow, DefaultHealthWindow)
}

// note returns the verdict as it is committed. It is empty for a healthy consumer.
func (c *Consumer) note() string {
	err := c.Ready()
	if err == nil {
		return ""
	}
	text := err.Error()
	return strings.ToValidUTF8(text[:min(len(text), longestNote)], "")
}

// Verdicts returns why members of a group are not ready, a cause on each line of theirs.
// The notes of a group that has no members are those of its last ones.
func (k *Kafka) Verdicts(ctx context.Context, group string, partitions []PartitionStatus) (causes []string, err error) {
	counts := map[string]int{}
	for _, p := range partitions {
		counts[p.Topic]++
	}
	for name, count := range counts {
		committed, err := k.on(name).committed(ctx, group, count)
		if err != nil {
			return nil, err
		}
		for _, p := range committed {
			if p.Metadata != "" {
				causes = append(causes, strings.Split(p.Metadata, "\n")...)
			}
		}
	}
	slices.Sort(causes)
	return slices.Compact(causes), nil
}

// offsetsOf returns what to commit for a generation's partitions. One that no session
// has counted keeps its offset, so that its note can still be written.
func (h *health) offsetsOf(assignments assignments) map[string]map[int]int64 {
	offsets := map[string]map[int]int64{}
	for name, partitions := range assignments {
		for _, a := range partitions {
			if offsets[name] == nil {
				offsets[name] = map[int]int64{}
			}
			offsets[name][a.ID] = max(a.Offset, -1) // Kafka's "none"
		}
	}
	for _, p := range h.lastInbox().snapshot() {
		if _, ours := offsets[p.Topic][int(p.Number)]; ours && p.gap == nil {
			offsets[p.Topic][int(p.Number)] = p.counted.Offset
		}
	}
	return offsets
}

// A rejectWindow is what became of the latest records, by the second, oldest first.
type rejectWindow []countedSecond

type countedSecond struct {
	start    time.Time
	usable   int64
	rejected map[string]int64 // by reason
}

func (w *rejectWindow) add(counts *namespace.Counts, now time.Time, length time.Duration) {
	if n := len(*w); n == 0 || now.Sub((*w)[n-1].start) >= time.Second {
		*w = append(w.since(now.Add(-length)), countedSecond{start: now, rejected: map[string]int64{}})
	}
	last := &(*w)[len(*w)-1]
	last.usable += counts.Events + counts.Duplicates + counts.Erased + counts.Impressions
	for reason, n := range counts.Rejected {
		last.rejected[reason] += n
	}
}

func (w *rejectWindow) since(start time.Time) rejectWindow {
	old := 0
	for old < len(*w) && (*w)[old].start.Before(start) {
		old++
	}
	return (*w)[old:]
}

// check says that too many records are being rejected, or returns nil.
func (w *rejectWindow) check(now time.Time, length time.Duration) error {
	var usable, rejected int64
	reasons := map[string]int64{}
	for _, second := range w.since(now.Add(-length)) {
		usable += second.usable
		for reason, n := range second.rejected {
			rejected, reasons[reason] = rejected+n, reasons[reason]+n
		}
	}
	if rejected < fewestRejects || float64(rejected) < highRejects*float64(usable+rejected) {
		return nil
	}
	commonest := slices.MaxFunc(slices.Sorted(maps.Keys(reasons)), func(a, b string) int { return cmp.Compare(reasons[a], reasons[b]) })
	return fmt.Errorf("%.0f%% or more of recent records were rejected, mostly as %s: foldin status shows the latest; mend their producer, or the mapping",
		100*highRejects, commonest)
}
