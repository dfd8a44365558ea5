package namespace

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"foldin/internal/launch"
	"foldin/internal/player"
	"foldin/internal/recommend"
	"foldin/internal/store"
)

// An activity is what a counted round tells about its game.
type activity struct {
	player, game  string
	before, after int64 // the hour, since 1970, of the player's last round in the game
	launching     bool  // the model has learned little or nothing of the game
	firstPlay     bool
	unknown       bool // the game is, so its markets are those of its players
	market        string
}

func hourOf(unixSeconds int64) int64 { return unixSeconds / 3600 }

// trendingHours is how long a player counts for the lobby's trending row.
const trendingHours = 24

// noteActivity keeps what is news: most rounds are one more of the same game in the same hour.
func (u *recordUpdate) noteActivity(round *player.Round, facts *player.Facts) {
	before, after := hourOf(facts.LastBefore), hourOf(facts.At/1000)
	if round.Voided || round.Game == u.rounds.lastGame && after <= before && !facts.FirstPlay {
		return
	}
	u.rounds.lastGame = round.Game
	launching, recent := u.edition.Launching(round.Game), hourOf(u.now/1000)-after < trendingHours
	if unknown := u.edition.Game(round.Game).IsUnknown(); launching || unknown || recent && after > before {
		u.activity = append(u.activity, activity{u.id, round.Game, before, max(before, after), launching, facts.FirstPlay, unknown, cmp.Or(round.Market, u.Market)})
	}
}

// An activityBuffer gathers what is known by game, and so belongs to no bucket. It is
// written after the commits, and a crash loses at most its last second.
type activityBuffer struct {
	lastPlayed   map[store.GameHour]int64 // changes in the number of players whose last play was then
	firstPlayers launch.FirstPlayers
	unwritten    []store.FirstPlayer
	markets      map[store.GameMarket]bool
}

func (b *activityBuffer) add(activities []activity) {
	if b.lastPlayed == nil {
		b.lastPlayed, b.markets = map[store.GameHour]int64{}, map[store.GameMarket]bool{}
	}
	oldest := hourOf(time.Now().Unix()) - trendingHours
	for _, a := range activities {
		if a.after > a.before && a.after > oldest {
			b.lastPlayed[store.GameHour{Game: a.game, Hour: a.after}]++
			if a.before > oldest {
				b.lastPlayed[store.GameHour{Game: a.game, Hour: a.before}]--
			}
		}
		if a.unknown && len(b.markets) < store.MostGameMarkets {
			b.markets[store.GameMarket{Game: a.game, Market: a.market}] = true
		}
		if a.launching && len(b.unwritten) < store.MostFirstPlayers {
			// A first play by a player who is known already follows their erasure.
			if among, fresh := b.firstPlayers.Add(a.game, a.player); fresh || among && a.firstPlay {
				b.unwritten = append(b.unwritten, store.FirstPlayer{Game: a.game, Player: a.player})
			}
		}
	}
}

func (b *activityBuffer) flush(ctx context.Context, n *Namespace) error {
	counts, pairs, markets := b.lastPlayed, b.unwritten, b.markets
	b.lastPlayed, b.unwritten, b.markets = nil, nil, nil
	if err := n.AddGameMarkets(ctx, slices.Collect(maps.Keys(markets))); err != nil {
		return err
	}
	if err := n.AddHourCounts(ctx, counts, (trendingHours+1)*time.Hour); err != nil {
		return err
	}
	return n.AddFirstPlayers(ctx, pairs, func(pairs []store.FirstPlayer) ([]store.FirstPlayer, error) { return n.unerased(ctx, pairs) })
}

// unerased returns the pairs that are still in their players' records.
func (n *Namespace) unerased(ctx context.Context, pairs []store.FirstPlayer) (kept []store.FirstPlayer, err error) {
	games := map[string][]string{}
	var ids []string
	for _, p := range pairs {
		games[p.Player], ids = append(games[p.Player], p.Game), append(ids, p.Player)
	}
	slices.Sort(ids)
	var r player.Record
	_, err = n.Scan(ctx, slices.Compact(ids), &r, nil, func(id string) error {
		for _, game := range games[id] {
			if _, found := r.Streamed.Find(game); found {
				kept = append(kept, store.FirstPlayer{Game: game, Player: id})
			}
		}
		return nil
	})
	return kept, err
}

// Trending returns the games played in the last 24 hours, by their number of
// different players. Each player counts in the hour of their last round only.
func (n *Namespace) Trending(ctx context.Context) ([]string, error) {
	now := hourOf(time.Now().Unix())
	players, err := n.SumHourCounts(ctx, now-trendingHours+1, now+1) // one more, for clocks that run fast
	if err != nil {
		return nil, err
	}
	e, err := n.Edition(ctx)
	if err != nil {
		return nil, err
	}
	return recommend.Trending(e, players), nil
}
