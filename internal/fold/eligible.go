package fold

import (
	"cmp"
	"slices"

	"foldin/internal/kernel"
)

// EligibleGames is the games that a list may hold. It never changes, so any
// goroutine may use it, but only with the Engine that made it.
type EligibleGames struct {
	mask    []float32 // by game, padded: 0 for an eligible game, and kernel.Out for the rest
	popular []int32   // the eligible games, most played first

	unsorted bool // popular is in any order, as it is a Subset's and few lists need one
}

// Eligible returns the games that allow accepts, each given as its index in the
// model's Games. It visits every game, so keep the result for further lists.
func (e *Engine) Eligible(allow func(game int32) bool) *EligibleGames {
	return e.eligibleAmong(e.allGames.popular, allow)
}

func (e *Engine) eligibleAmong(popular []int32, allow func(game int32) bool) *EligibleGames {
	eligible := &EligibleGames{mask: slices.Repeat([]float32{kernel.Out}, kernel.Pad(len(e.model.Games)))}
	for _, g := range popular {
		if allow(g) {
			eligible.mask[g], eligible.popular = 0, append(eligible.popular, g)
		}
	}
	return eligible
}

func (e *Engine) sortByPlayers(games []int32) {
	slices.SortFunc(games, func(a, b int32) int { return cmp.Or(cmp.Compare(e.share[b], e.share[a]), int(a-b)) })
}

// everyGame returns the games of a query that sets no limit.
func (e *Engine) everyGame() *EligibleGames {
	popular := slices.Clone(e.counting[:len(e.model.Games)])
	e.sortByPlayers(popular)
	return e.eligibleAmong(popular, func(int32) bool { return true })
}
