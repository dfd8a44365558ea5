package recommend

import (
	"maps"
	"slices"

	"foldin/internal/model"
	"foldin/internal/player"
	"foldin/internal/plays"
	"foldin/internal/rules"
)

// A gameTable numbers an edition's games, so that the stages can keep what they know of
// each in slices. A model's games have the model's numbers, and the others follow.
type gameTable struct {
	ids     []string
	details []plays.Game
	quoted  []string // each id in JSON
	inModel int32    // how many the model has

	numbers map[string]int32 // any name of a game gives the number of its main id
	byHash  map[uint32]int32 // by player.HashOf
}

func newGameTable(m *model.Model, e *Edition) *gameTable {
	t := &gameTable{ids: slices.Clone(m.Games), inModel: int32(len(m.Games)), numbers: make(map[string]int32, len(e.Games)), byHash: map[uint32]int32{}}
	for g, id := range t.ids {
		t.numbers[id] = int32(g)
	}
	for _, id := range slices.Sorted(maps.Keys(e.Games)) {
		if _, numbered := t.numbers[id]; !numbered && e.Games[id].SameAs == "" {
			t.numbers[id], t.ids = int32(len(t.ids)), append(t.ids, id)
		}
	}
	for other, main := range e.Aliases {
		t.numbers[other], t.byHash[player.HashOf(other)] = t.numbers[main], t.numbers[main] // it may have been shown before it was joined
	}
	t.details, t.quoted = make([]plays.Game, len(t.ids)), make([]string, len(t.ids))
	for g, id := range t.ids {
		game := e.Game(id)
		game.Disabled = game.Disabled || e.rolloutOf(id, &game).reach == 0 // a rollout that reaches nobody
		t.details[g], t.quoted[g], t.byHash[player.HashOf(id)] = game, quote(id), int32(g)
	}
	return t
}

// matching returns, by game, whether m picks it.
func (t *gameTable) matching(m *rules.Match) []bool {
	picked := slices.Repeat([]bool{len(m.Games) == 0}, len(t.ids))
	for _, id := range m.Games {
		if g, known := t.numbers[id]; known {
			picked[g] = true
		}
	}
	for g := range picked {
		picked[g] = picked[g] && m.Allows(&t.details[g])
	}
	return picked
}
