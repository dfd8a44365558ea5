package recommend

import (
	"slices"

	"foldin/internal/fold"
	"foldin/internal/player"
	"foldin/internal/trend"
)

// Trends begin as the trained model's, and move on with each first play that is
// counted after it. That makes no new edition and refreshes no list: a list has the
// trends of the moment at which it was ranked.

// SeedTrends returns a copy of the counts that the trained model began with. They are
// empty if it has no use for trends.
func (e *Edition) SeedTrends() *trend.Counts {
	counts := new(trend.Counts)
	if e.FollowsTrends() {
		counts.Merge(e.Trained.Sequence.Trends)
	}
	return counts
}

// FollowsTrends reports whether the trained model has any use for trends.
func (e *Edition) FollowsTrends() bool { return e.Trained != nil && e.Trained.Sequence != nil }

// TrendTime returns the Unix seconds at which a round counts for its game's trend, or
// 0 if it does not count. A time ahead of now would make every other play look old.
func TrendTime(facts *player.Facts, now int64) int64 {
	if !facts.FirstPlay {
		return 0
	}
	return min(facts.At, now) / 1000
}

// WithTrends returns the same edition with other trends. It does not keep counts.
func (e *Edition) WithTrends(counts *trend.Counts) *Edition {
	next, prepared := *e, map[*modelRanker]*fold.Trends{}
	update := func(r *armRanker) {
		if prepared[r.modelRanker] == nil {
			prepared[r.modelRanker] = r.engine.LiveTrends(counts)
		}
		r.trends = prepared[r.modelRanker]
	}
	update(&next.main)
	next.arms = slices.Clone(e.arms)
	for i := range next.arms {
		update(&next.arms[i])
	}
	return &next
}
