package namespace_test

import (
	"testing"

	"foldin/internal/namespace"
)

func TestARebuildKeepsTheCountOfImpressions(t *testing.T) {
	s := open(t)
	for _, c := range (&namespace.Counts{Events: 3, Impressions: 2, Rejected: map[string]int64{"not_json": 1}}).Stored() {
		check(t, s.redis.HIncrBy(t.Context(), s.key("bucket:0"), c.Name, c.By).Err())
	}
	check(t, s.ForgetStream(t.Context(), 1, nil))
	counts, _, err := s.Counts(t.Context())
	if err != nil || counts.Impressions != 2 || counts.Events != 0 || len(counts.Rejected) > 0 {
		t.Errorf("got %+v and %v, want only 2 impressions", counts, err)
	}
}
