package eval

import (
	"cmp"
	"slices"
)

// Last hides the last game that each player took up, and any play of theirs after
// that. Rows with the same time, or with none, keep the log's order. A player with
// one game is not tested. It sorts the log.
func (l *Log) Last() *Split {
	slices.SortStableFunc(l.Rows, func(a, b Row) int { return cmp.Compare(a.Last, b.Last) })
	type pair struct{ player, game string }
	played, games, last := map[pair]bool{}, map[string]int{}, map[string]int{}
	for i, row := range l.Rows {
		if p := (pair{row.Player, row.Game}); !played[p] && row.Seconds(1) > 0 {
			played[p], last[row.Player] = true, i
			games[row.Player]++
		}
	}
	var shown, hidden []Row
	for i, row := range l.Rows {
		switch {
		case games[row.Player] < 2 || i < last[row.Player]:
			shown = append(shown, row)
		case i == last[row.Player]:
			hidden = append(hidden, row)
		}
	}
	train := l.dataset(shown)
	return Given(train, train, l.dataset(hidden))
}
