package stream

import (
	"math"
	"slices"
	"sync"
	"time"

	"foldin/internal/namespace"

	"github.com/prometheus/client_golang/prometheus"
)

// latencyBounds are in milliseconds, which is all that Kafka's timestamps have.
var latencyBounds = [...]int64{1, 2, 3, 5, 10, 20, 50, 100, 250, 500, 1000, 2500, 10_000, 60_000, 600_000}

// Latencies counts events by the time from their Kafka timestamp to their commit.
type Latencies struct {
	counts [len(latencyBounds) + 1]uint64
	millis float64
}

// Since returns the events in l that are not in earlier.
func (l Latencies) Since(earlier Latencies) Latencies {
	for i := range l.counts {
		l.counts[i] -= earlier.counts[i]
	}
	l.millis -= earlier.millis
	return l
}

// Quantile returns a bound, in milliseconds, on the latency of share q of the
// events: 0 if there are none, and at most ten minutes.
func (l Latencies) Quantile(q float64) int64 {
	var total, below uint64
	for _, n := range l.counts {
		total += n
	}
	for i, n := range l.counts {
		if below += n; n > 0 && below >= uint64(math.Ceil(q*float64(total))) {
			return latencyBounds[min(i, len(latencyBounds)-1)]
		}
	}
	return 0
}

// A netCounter exports a count that voids can lower. Prometheus reads any fall of a
// counter as a restart, so what is taken back is withheld from later rises.
type netCounter struct {
	counter prometheus.Counter
	owed    int64
}

func (c *netCounter) add(n int64) {
	c.counter.Add(float64(max(0, n-c.owed)))
	c.owed = max(0, c.owed-n)
}

type metrics struct {
	events, duplicates, ignored, erased, impressions               prometheus.Counter
	conflicts, restarts                                            prometheus.Counter
	firstPlays, ownHits, popularHits                               netCounter
	unmatchedVoids, earlyVoids, wrongTimes, longRounds, lostChunks prometheus.Counter
	rejects                                                        *prometheus.CounterVec
	all                                                            []prometheus.Collector

	mu        sync.Mutex
	latencies Latencies
}

func newMetrics() *metrics {
	m := new(metrics)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		c := prometheus.NewCounterVec(prometheus.CounterOpts{Name: "foldin_" + name + "_total", Help: help}, labels)
		m.all = append(m.all, c)
		return c
	}
	m.events = counter("events", "Events added to totals.").WithLabelValues()
	m.duplicates = counter("duplicates", "Events that repeated a round_id.").WithLabelValues()
	m.ignored = counter("ignored", "Tombstones, and records that --where left out or that had zero rounds.").WithLabelValues()
	m.erased = counter("erased_events", "Events from before their player was erased.").WithLabelValues()
	m.impressions = counter("impression_events", "Impressions read from their topic.").WithLabelValues()
	m.rejects = counter("rejects", "Records that could not be used.", "reason")
	m.unmatchedVoids = counter("unmatched_voids", "Voids by id that came when their round was unknown.").WithLabelValues()
	m.earlyVoids = counter("early_voids", "Unmatched voids whose round has come since.").WithLabelValues()
	m.wrongTimes = counter("wrong_times", "Counted events whose timestamp could not be read or lay in the future.").WithLabelValues()
	m.longRounds = counter("long_rounds", "Counted events of over 15 minutes a round.").WithLabelValues()
	m.lostChunks = counter("lost_ledger_chunks", "Parts of the round ledger that were found damaged or missing.").WithLabelValues()
	m.conflicts = counter("conflicts", "Commits done again because another writer changed a player first.").WithLabelValues()
	m.restarts = counter("restarts", "Times that reading began again from the stored positions.").WithLabelValues()
	m.firstPlays.counter = counter("first_plays", "First plays of a game by a player.").WithLabelValues()
	hits := counter("first_play_hits", "First plays of a game that was in the player's own list, or in the popular one.", "list")
	m.ownHits.counter, m.popularHits.counter = hits.WithLabelValues("own"), hits.WithLabelValues("popular")
	return m
}

// addCounts adds what a commit has stored.
func (m *metrics) addCounts(counts namespace.Counts) {
	m.events.Add(float64(counts.Events))
	m.duplicates.Add(float64(counts.Duplicates))
	m.erased.Add(float64(counts.Erased))
	m.impressions.Add(float64(counts.Impressions))
	m.unmatchedVoids.Add(float64(counts.UnmatchedVoids + counts.EarlyVoids))
	m.earlyVoids.Add(float64(counts.EarlyVoids))
	m.wrongTimes.Add(float64(counts.WrongTimes))
	m.longRounds.Add(float64(counts.LongRounds))
	m.lostChunks.Add(float64(counts.LostChunks))
	for reason, n := range counts.Rejected {
		m.rejects.WithLabelValues(reason).Add(float64(n))
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.firstPlays.add(counts.FirstPlays)
	m.ownHits.add(counts.Hits)
	m.popularHits.add(counts.PopularHits)
}

// addLatencies times the events of batches that have just been committed.
func (m *metrics) addLatencies(batches []namespace.PartitionBatch) {
	m.mu.Lock()
	defer m.mu.Unlock()
	now := time.Now().UnixMilli()
	for _, b := range batches {
		for stamp := range b.Messages.Stamps() {
			millis := max(0, now-stamp)
			bucket, _ := slices.BinarySearch(latencyBounds[:], millis)
			m.latencies.counts[bucket]++
			m.latencies.millis += float64(millis)
		}
	}
}

// Latencies returns the latencies of all events so far.
func (c *Consumer) Latencies() Latencies {
	c.metrics.mu.Lock()
	defer c.metrics.mu.Unlock()
	return c.metrics.latencies
}

var (
	latencyDesc = prometheus.NewDesc("foldin_event_to_list_seconds", "Time from an event's Kafka timestamp to its list in Redis.", nil, nil)
	lagDesc     = prometheus.NewDesc("foldin_lag_records", "Offsets between what is counted and the end of the log.", []string{"partition"}, nil)
	stuckDesc   = prometheus.NewDesc("foldin_partition_stuck", "1 if the partition is stopped, cannot be read, or stands still while records wait.", []string{"partition"}, nil)
)

// Describe makes c a prometheus.Collector.
func (c *Consumer) Describe(out chan<- *prometheus.Desc) {
	for _, collector := range c.metrics.all {
		collector.Describe(out)
	}
	out <- latencyDesc
	out <- lagDesc
	out <- stuckDesc
}

// Collect makes c a prometheus.Collector.
func (c *Consumer) Collect(out chan<- prometheus.Metric) {
	for _, collector := range c.metrics.all {
		collector.Collect(out)
	}
	latencies, buckets := c.Latencies(), map[float64]uint64{}
	var total uint64
	for i, n := range latencies.counts {
		if total += n; i < len(latencyBounds) {
			buckets[float64(latencyBounds[i])/1000] = total
		}
	}
	out <- prometheus.MustNewConstHistogram(latencyDesc, total, latencies.millis/1000, buckets)
	for _, p := range c.health.lastInbox().snapshot() {
		partition, stuck := p.name, 0.0
		if p.stuck(c.healthWindow()) != nil {
			stuck = 1
		}
		out <- prometheus.MustNewConstMetric(lagDesc, prometheus.GaugeValue, float64(max(0, p.high-p.counted.Offset)), partition)
		out <- prometheus.MustNewConstMetric(stuckDesc, prometheus.GaugeValue, stuck, partition)
	}
}
