package plays

import (
	"cmp"
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestVisitsAreTheLatestPeriodsInAnyOrderOfRounds(t *testing.T) {
	round := rapid.Custom(func(t *rapid.T) Visit {
		return Visit{rapid.SampledFrom([]string{"a", "b", "c"}).Draw(t, "game"), rapid.Int64Range(0, 160).Draw(t, "at") * VisitSeconds / 4}
	})
	rapid.Check(t, func(t *rapid.T) {
		var got Visits
		latest := map[Visit]Visit{}
		for _, r := range rapid.SliceOfN(round, 100, 400).Draw(t, "rounds") {
			got = got.Add(r)
			if period := (Visit{r.Game, r.At / VisitSeconds}); r.At > latest[period].At {
				latest[period] = r
			}
		}
		want := slices.SortedFunc(maps.Values(latest), func(a, b Visit) int { return cmp.Or(cmp.Compare(a.At, b.At), cmp.Compare(a.Game, b.Game)) })
		if want = want[max(0, len(want)-MaxVisits):]; !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}
