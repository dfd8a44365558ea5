package recommend

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"foldin/internal/player"
	"foldin/internal/plays"
)

const (
	defaultRowSize = 10
	inNewRowFor    = 90 * 24 * time.Hour // after a game's launch
)

// Page is a lobby's rows. Its JSON is public.
type Page struct {
	Rows   []Row  `json:"rows"`
	Source string `json:"source"`
	Model  string `json:"model"`
	Arm    string `json:"arm,omitempty"`
}

// Row is one row of a lobby.
type Row struct {
	Name    string   `json:"name"`
	Because string   `json:"game_id,omitempty"`
	Games   []string `json:"games"`
}

// Lobby fills the rows in order, each from the games that no earlier row took.
// q.Size is the length of a row, and trending is what Trending gave.
func Lobby(e *Edition, r *player.Record, q Query, trending []string, now int64) Page {
	q.Size, q.Exclude = cmp.Or(q.Size, defaultRowSize), slices.Clip(q.Exclude)
	scope, suppressed := e.scopeOf(r, q, now), r.Suppressed(now)
	taken := make(map[string]bool, len(q.Exclude)+5*min(q.Size, defaultRowSize))
	for _, game := range q.Exclude {
		taken[game] = true
	}
	var game plays.Game
	take := func(games []string) []string {
		chosen := make([]string, 0, min(q.Size, len(games)))
		for _, id := range games {
			if len(chosen) == q.Size || suppressed {
				break
			}
			if game = e.Game(id); !taken[id] && scope.allows(&game) && (!scope.trials || e.reaches(id, &game, q.Player)) {
				chosen, taken[id] = append(chosen, id), true
			}
		}
		q.Exclude = append(q.Exclude, chosen...)
		return chosen
	}

	history := LatestFirst(e, r)
	played := make([]string, len(history))
	for i, play := range history {
		played[i] = play.Game
	}
	resume := e.resume(r, history, q, now)
	for _, game := range resume {
		q.Exclude, taken[game] = append(q.Exclude, game), true
	}
	list := List(e, r, q, now)
	forYou := take(list.Games())

	because := Row{Name: "because_you_played", Games: []string{}}
	if list.Source == Personal { // an experiment's popular arm must get no personal games in this row either
		unplayed := q
		if !e.IncludePlayed {
			unplayed.Exclude = slices.Concat(q.Exclude, played)
		}
		for _, game := range resume {
			if like, known := Similar(e, r, game, unplayed, now); known && like.Source == Personal {
				because.Because, because.Games = game, take(like.Games())
				break
			}
		}
	}
	return Page{Source: list.Source, Model: list.Model(), Arm: list.Arm(), Rows: []Row{
		{Name: "continue_playing", Games: resume},
		{Name: "for_you", Games: forYou},
		because,
		{Name: "trending", Games: take(trending)},
		{Name: "new", Games: take(e.launchedLately(now))},
	}}
}

// launchedLately returns the new games, latest first, and none that is yet to launch.
func (e *Edition) launchedLately(now int64) []string {
	newest := e.newest()
	after := func(millis int64) int {
		n, _ := slices.BinarySearchFunc(newest, millis/1000, func(game string, when int64) int {
			return cmp.Compare(when, e.Games[game].Launch())
		})
		return n
	}
	return newest[after(now):after(now-inNewRowFor.Milliseconds())]
}

// Trending orders games by their recent players. It leaves out an id that the
// catalogue lacks and hardly anybody has played, which may be mistyped.
func Trending(e *Edition, recentPlayers map[string]int) []string {
	games := slices.DeleteFunc(slices.Collect(maps.Keys(recentPlayers)), func(game string) bool {
		n := recentPlayers[game]
		return n <= 0 || e.Game(game).Unlisted && e.Trained != nil && max(n, e.Trained.PlayersOf(game)) < plays.FewestFirst
	})
	slices.SortFunc(games, func(a, b string) int { return cmp.Or(recentPlayers[b]-recentPlayers[a], cmp.Compare(a, b)) })
	return games
}
