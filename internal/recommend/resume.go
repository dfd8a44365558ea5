package recommend

import (
	"cmp"
	"slices"

	"foldin/internal/player"
	"foldin/internal/plays"
	"foldin/internal/rules"
)

// habitDepth is how far down a list with played games the player's own are looked for.
const habitDepth = 64

// Resume returns the player's own games that may be offered, which is a lobby's
// continue_playing. The game played last comes first, and then those that the model
// expects the player to go back to. The rest follow latest first, as all do under
// q.LatestFirst or a model that knows no times.
func Resume(e *Edition, r *player.Record, q Query, now int64) []string {
	if r.Suppressed(now) {
		return []string{}
	}
	s := e.begin(r, &q, now)
	defer s.end()
	games := s.resume()
	return games[:min(len(games), cmp.Or(q.Size, rules.DefaultRowSize))]
}

func (s *scratch) resume() []string {
	history, scope := s.e.latestFirst(s.history), s.scope
	scope.rollouts = false // the player knows their own games
	games := make([]string, 0, len(history))
	numbers, eligible := make([]int32, 0, len(history)), s.eligibleFor(nil)
	for _, play := range history {
		g, known := s.numbers[play.Game]
		if !known {
			g = -1
		}
		if !known || !eligible.allowed[g] {
			if game := s.e.Game(play.Game); !scope.allows(&game) || !s.q.Filter.Allows(&game) {
				continue
			}
		}
		if !s.excludes(play.Game) {
			games, numbers = append(games, play.Game), append(numbers, g)
		}
	}
	// The model ranks moves away from the game played last, so it cannot place that game.
	others := games
	if len(games) > 0 && games[0] == history[0].Game {
		others = games[1:]
	}
	if len(others) > 1 && !s.q.LatestFirst && history[0].Last > 0 && s.arm.Model.Sequence != nil {
		s.orderByHabit(others, numbers[len(games)-len(others):])
	}
	return games
}

// orderByHabit moves the games that the model's best would have, were played games
// allowed, to the front in the model's order.
func (s *scratch) orderByHabit(games []string, numbers []int32) {
	from := s.scoringOf(true, byTaste, s.eligibleFor(nil).inModel)
	best, _ := from.first(habitDepth)
	if from.name() != Personal { // an experiment's popular arm
		return
	}
	for _, g := range best {
		if i := slices.Index(numbers, g); i >= 0 {
			copy(games[1:], games[:i])
			copy(numbers[1:], numbers[:i])
			games[0], games, numbers = s.ids[g], games[1:], numbers[1:]
		}
	}
}

// PlayedGame is a game of a history, with its active time.
type PlayedGame struct {
	*plays.Play
	ActiveSeconds float64
}

// LatestFirst returns the games that count as played, by their last round and
// then, as imported history may have no dates, by their active time.
func LatestFirst(e *Edition, r *player.Record) []PlayedGame {
	return e.latestFirst(e.History(r, make(plays.History, 0, len(r.Streamed)+len(r.Imported))))
}

func (e *Edition) latestFirst(history plays.History) []PlayedGame {
	games := make([]PlayedGame, 0, len(history))
	for i := range history {
		var speed float64
		if !history[i].IsTimed() {
			speed = e.Speed(history[i].Game)
		}
		if seconds := history[i].Seconds(speed); seconds > 0 {
			games = append(games, PlayedGame{&history[i], seconds})
		}
	}
	slices.SortFunc(games, func(x, y PlayedGame) int {
		if x.Last != y.Last {
			return cmp.Compare(y.Last, x.Last)
		}
		return cmp.Or(cmp.Compare(y.ActiveSeconds, x.ActiveSeconds), cmp.Compare(x.Game, y.Game))
	})
	return games
}
