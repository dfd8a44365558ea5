package web

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"

	"foldin/internal/plays"
	"foldin/internal/store"
)

const (
	defaultRow = 10
	newFor     = 90 * 24 * time.Hour // after its launch
)

type lobby struct {
	Rows   []row  `json:"rows"`
	Source string `json:"source"`
	Model  string `json:"model"`
	Arm    string `json:"arm,omitempty"`
}

type row struct {
	Name    string   `json:"name"`
	Because string   `json:"game_id,omitempty"`
	Games   []string `json:"games"`
}

func (a *api) lobby(ctx context.Context, r *http.Request) (any, error) {
	p := parseParams(r)
	player, q := p.id("player_id", true), p.query(false)
	s, err := a.look(ctx, p, player)
	if err != nil {
		return nil, err
	}
	trending, err := a.trending.get(ctx, nil)
	if err != nil {
		return nil, err
	}
	q.Size, q.Market = cmp.Or(q.Size, defaultRow), cmp.Or(q.Market, s.record.Market)
	return a.rank(ctx, s, func(l *store.Lister) (any, error) { return s.lobby(l, q, trending), nil })
}

// lobby fills the rows in order, each from the games that no earlier row took.
func (s *snapshot) lobby(l *store.Lister, q store.Query, trending []string) lobby {
	suppressed := s.record.Suppressed(s.now)
	taken := make(map[string]bool, len(q.Exclude)+5*min(q.Size, defaultRow))
	for _, game := range q.Exclude {
		taken[game] = true
	}
	take := func(games []string) []string {
		chosen := make([]string, 0, min(q.Size, len(games)))
		for _, id := range games {
			if len(chosen) == q.Size || suppressed {
				break
			}
			if game := s.Games[id]; !taken[id] && game.OfferedIn(q.Market, time.Now().Unix()) && (q.Category == "" || q.Category == game.Category) {
				chosen, taken[id] = append(chosen, id), true
			}
		}
		q.Exclude = append(q.Exclude, chosen...)
		return chosen
	}

	history := s.latestFirst()
	played := make([]string, len(history))
	for i, play := range history {
		played[i] = play.Game
	}
	resume := take(played)
	list := s.listing(l, q)
	forYou := take(list.IDs())

	// A popular control must not get personal games by another door.
	because := row{Name: "because_you_played", Games: []string{}}
	if list.Source == store.Personal {
		unplayed := q
		if !s.IncludePlayed {
			unplayed.Exclude = slices.Concat(q.Exclude, played)
		}
		for _, game := range resume {
			if like, known := l.Similar(s.id, game, unplayed); known && like.Personal {
				because.Because, because.Games = game, take(like.IDs())
				break
			}
		}
	}
	return lobby{Source: list.Source, Model: list.Model(), Arm: list.Arm(), Rows: []row{
		{Name: "continue_playing", Games: resume},
		{Name: "for_you", Games: forYou},
		because,
		{Name: "trending", Games: take(trending)},
		{Name: "new", Games: take(s.launchedLately())},
	}}
}

// latestFirst returns the games that count as played, by their last round and
// then, as imported history may have no dates, by their time.
func (s *snapshot) latestFirst() []playedGame {
	games := make([]playedGame, 0, len(s.record.Imported))
	for i := range s.record.Imported {
		play := &s.record.Imported[i]
		if seconds := play.Seconds(s.Speed(play.Game)); seconds > 0 {
			games = append(games, playedGame{play, seconds})
		}
	}
	slices.SortFunc(games, func(x, y playedGame) int {
		if x.Last != y.Last {
			return cmp.Compare(y.Last, x.Last)
		}
		return cmp.Or(cmp.Compare(y.seconds, x.seconds), cmp.Compare(x.Game, y.Game))
	})
	return games
}

type playedGame struct {
	*plays.Play
	seconds float64
}

// launchedLately returns the new games, latest first, and none that is yet to launch.
func (s *snapshot) launchedLately() []string {
	after := func(millis int64) int {
		n, _ := slices.BinarySearchFunc(s.newest, millis/1000, func(game string, when int64) int {
			return cmp.Compare(when, s.Games[game].Launch())
		})
		return n
	}
	return s.newest[after(s.now):after(s.now-newFor.Milliseconds())]
}
