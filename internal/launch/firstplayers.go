package launch

import (
	"maps"
	"slices"
)

const (
	mostForGame = 256
	mostInAll   = 50_000
)

// FirstPlayers picks the first players of each new game. The zero value is ready for use.
type FirstPlayers struct {
	byGame map[string]map[string]bool
	count  int
}

// Add takes in a player of a game. It reports whether they are among its first ones,
// and whether that is news.
func (f *FirstPlayers) Add(game, player string) (among, fresh bool) {
	if known := f.byGame[game]; known[player] || len(known) >= mostForGame {
		return known[player], false
	}
	if f.count++; f.byGame == nil || f.count > mostInAll { // by then, most are of games that have been learned
		f.byGame, f.count = map[string]map[string]bool{}, 1
	}
	if f.byGame[game] == nil {
		f.byGame[game] = map[string]bool{}
	}
	f.byGame[game][player] = true
	return true, true
}

// Remove forgets a player.
func (f *FirstPlayers) Remove(player string) {
	for _, players := range f.byGame {
		delete(players, player)
	}
}

// Of returns the first players of the games that keep picks, and forgets those of the others.
func (f *FirstPlayers) Of(keep func(game string) bool) map[string][]string {
	maps.DeleteFunc(f.byGame, func(game string, players map[string]bool) bool { return len(players) == 0 || !keep(game) })
	byGame := make(map[string][]string, len(f.byGame))
	for game, players := range f.byGame {
		byGame[game] = slices.Collect(maps.Keys(players))
	}
	return byGame
}
