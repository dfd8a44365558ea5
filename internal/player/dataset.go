package player

import (
	"maps"
	"slices"

	"foldin/internal/plays"
)

// Dataset returns the totals of records, which are by player id.
func Dataset(records map[string]*Record, catalogue plays.Catalogue) *plays.Dataset {
	b := plays.NewBuilder(catalogue, 0)
	var history plays.History
	for _, id := range slices.Sorted(maps.Keys(records)) {
		history = records[id].History(history)
		b.Add(id, history, records[id].Visits...)
	}
	return b.Dataset()
}
