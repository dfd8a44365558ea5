package namespace

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"foldin/internal/player"
	"foldin/internal/store"
)

// An exposure is an impression, or a first play that followed one. It names no player.
type exposure struct {
	at    int64 // Unix milliseconds
	row   string
	games []string
	hit   bool
}

// A stored count's name is one of these, a colon, and a row or a game.
const (
	rowImpressions = "row-impressions"
	rowPlaces      = "row-places"
	rowHits        = "row-hits"
	gamePlaces     = "game-places"
	gameHits       = "game-hits"
)

// mostRowNames is how many rows a process tells apart in a day, as callers choose their names.
const mostRowNames = 200

const dayMillis = 24 * 60 * 60 * 1000

// An exposureBuffer gathers counts by row and game, which belong to no bucket. It is written
// after the commits, and a crash loses at most its last second.
type exposureBuffer struct {
	mu     sync.Mutex
	counts map[store.DayCount]int64
	rows   map[string]bool
	today  int64 // the day of rows
}

func (b *exposureBuffer) add(exposures []exposure) {
	if len(exposures) == 0 {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.counts == nil {
		b.counts = map[store.DayCount]int64{}
	}
	if today := time.Now().UnixMilli() / dayMillis; today != b.today {
		b.today, b.rows = today, map[string]bool{}
	}
	for _, e := range exposures {
		day := min(e.at/dayMillis, b.today)
		if day <= b.today-store.ExposureDays {
			continue
		}
		if !b.rows[e.row] && len(b.rows) >= mostRowNames {
			e.row = player.OtherRows
		}
		b.rows[e.row] = true
		count := func(kind, name string, n int) {
			b.counts[store.DayCount{Name: kind + ":" + name, Day: day}] += int64(n)
		}
		ofRow, ofGame := rowHits, gameHits
		if !e.hit {
			ofRow, ofGame = rowPlaces, gamePlaces
			count(rowImpressions, e.row, 1)
		}
		count(ofRow, e.row, len(e.games))
		for _, game := range e.games {
			count(ofGame, game, 1)
		}
	}
}

// ShareExposure adds the impressions that were counted here to the namespace's counts.
func (n *Namespace) ShareExposure(ctx context.Context) error {
	n.exposure.mu.Lock()
	counts := n.exposure.counts
	n.exposure.counts = nil
	n.exposure.mu.Unlock()
	if len(counts) == 0 {
		return nil
	}
	return n.AddExposure(ctx, counts)
}

// Exposure is what lobbies have shown in the last days, the most shown first. A place is one
// game in one impression, and a hit is a first play that followed one. Its JSON is public.
type Exposure struct {
	Days           int                `json:"days"`
	Rows           []RowExposure      `json:"rows"`
	Games          []GameExposure     `json:"games"`
	Providers      []ProviderExposure `json:"providers"`
	CatalogueGames int                `json:"catalogue_games"` // that are enabled, shown or not
}

// RowExposure is the impressions of one row.
type RowExposure struct {
	Row         string  `json:"row"`
	Impressions int64   `json:"impressions"`
	Places      int64   `json:"places"`
	Hits        int64   `json:"hits"`
	HitRate     float64 `json:"hit_rate"` // hits for each impression
}

// GameExposure is the places of one game.
type GameExposure struct {
	Game     string `json:"game_id"`
	Provider string `json:"provider,omitempty"`
	Places   int64  `json:"places"`
	Hits     int64  `json:"hits"`
}

// ProviderExposure is the places of one provider's games. "" is the games that have none.
type ProviderExposure struct {
	Provider string `json:"provider"`
	Places   int64  `json:"places"`
	Hits     int64  `json:"hits"`
}

// Exposure returns what has been shown in the last store.ExposureDays.
func (n *Namespace) Exposure(ctx context.Context) (Exposure, error) {
	x := Exposure{Days: store.ExposureDays, Rows: []RowExposure{}, Games: []GameExposure{}, Providers: []ProviderExposure{}}
	e, err := n.Edition(ctx)
	if err = cmp.Or(err, n.ShareExposure(ctx)); err != nil {
		return x, err
	}
	sums, err := n.SumExposure(ctx)
	games, providers := map[string]GameExposure{}, map[string]ProviderExposure{}
	for count, sum := range sums {
		switch kind, name, _ := strings.Cut(count, ":"); kind {
		case rowImpressions:
			hits := sums[rowHits+":"+name]
			x.Rows = append(x.Rows, RowExposure{name, sum, sums[rowPlaces+":"+name], hits, float64(hits) / float64(max(sum, 1))})
		case gamePlaces:
			id, hits := e.Aliases.Main(name), sums[gameHits+":"+name]
			provider := e.Games[id].Provider
			games[id] = GameExposure{id, provider, games[id].Places + sum, games[id].Hits + hits}
			providers[provider] = ProviderExposure{provider, providers[provider].Places + sum, providers[provider].Hits + hits}
		}
	}
	x.Games, x.Providers = slices.AppendSeq(x.Games, maps.Values(games)), slices.AppendSeq(x.Providers, maps.Values(providers))
	slices.SortFunc(x.Rows, func(a, b RowExposure) int { return cmp.Or(cmp.Compare(b.Places, a.Places), cmp.Compare(a.Row, b.Row)) })
	slices.SortFunc(x.Games, func(a, b GameExposure) int {
		return cmp.Or(cmp.Compare(b.Places, a.Places), cmp.Compare(a.Game, b.Game))
	})
	slices.SortFunc(x.Providers, func(a, b ProviderExposure) int {
		return cmp.Or(cmp.Compare(b.Places, a.Places), cmp.Compare(a.Provider, b.Provider))
	})
	for _, game := range e.Games {
		if game.SameAs == "" && !game.Disabled && (!game.Unlisted || !e.ListedOnly) {
			x.CatalogueGames++
		}
	}
	return x, err
}
