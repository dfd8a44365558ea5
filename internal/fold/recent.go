package fold

import (
	"slices"

	"foldin/internal/likeness"
	"foldin/internal/plays"
)

// RecentGames is how many of a player's latest games count as what they are playing now.
const RecentGames = 8

const (
	recentFade = 0.7 // what is left of a game's weight for each other game played since

	// A game's weight also falls with its age, counted from the latest round. It falls
	// towards earlierShare of the whole, and is halfway there at the age halfFaded.
	earlierShare = 0.5
	halfFaded    = 3 * hour
)

// view is some of the played games, each with a weight. The weights sum to 1.
type view struct {
	games   []int32
	weights []float32

	// Those that count as a trained game, as that game.
	rows       []int32
	rowWeights []float32

	labels likeness.Profile
}

func (e *Engine) newView() view {
	return view{labels: e.likeness.Profile()}
}

// setRecent makes v the latest games of the stops, at most so many, latest first.
func (v *view) setRecent(e *Engine, stops []plays.Stop, most int) {
	v.games, v.weights, v.rows, v.rowWeights = v.games[:0], v.weights[:0], v.rows[:0], v.rowWeights[:0]
	now := stops[len(stops)-1].At()
	faded, at, total := float32(1), now, float32(0)
	for i := len(stops) - 1; i >= 0 && len(v.games) < most; i-- {
		if slices.Contains(v.games, stops[i].Game()) {
			continue
		}
		if stops[i].At() < at { // games with one time have no order
			faded, at = faded*recentFade, stops[i].At()
		}
		weight := faded * (earlierShare + (1-earlierShare)*halfFaded/(halfFaded+float32(now-at)))
		v.games, v.weights, total = append(v.games, stops[i].Game()), append(v.weights, weight), total+weight
	}
	for i, g := range v.games {
		v.weights[i] /= total
		if row := e.rowOf(g); row >= 0 {
			v.rows, v.rowWeights = append(v.rows, row), append(v.rowWeights, v.weights[i])
		}
	}
	v.labels.Set(v.games, v.weights)
}

// mean returns the weighted mean of a value over the view's games.
func (v *view) mean(byGame []float32) (mean float32) {
	for i, g := range v.games {
		mean += v.weights[i] * byGame[g]
	}
	return mean
}
