package eval

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"foldin/internal/fold"
	"foldin/internal/kernel"
	"foldin/internal/model"
	"foldin/internal/plays"
	"foldin/internal/progress"
)

// Arm is a way to keep lists. Every arm leaves out the games that the player
// has played so far, so live gains nothing over nightly by that alone.
type Arm int

// The arms of a replay.
const (
	Live    Arm = iota // last night's model, and the history up to this moment
	Nightly            // last night's model, and the history up to last night
	Popular            // last night's most played games
	Arms
)

const day = 24 * 60 * 60

// Replay walks through the end of a log, and predicts each first play of a game
// from the rows before it. The model is fitted anew at each midnight, UTC.
type Replay struct {
	Share float64       // of the rows, the latest, that are predicted
	K     int           // length of a list
	Delay time.Duration // the live list knows only rows at least this old, in whole seconds
	// Fit makes a night's model. previous is nil on the first night.
	Fit func(ctx context.Context, d *plays.Dataset, previous *model.Model) (*model.Model, error)
}

// ReplaySummary is one group's means over first plays. Intervals allow for one
// player's plays being alike.
type ReplaySummary struct {
	Players, FirstPlays int
	HitRate, NDCG       [Arms]Estimate
	Gain                Estimate // in hit rate, of Live over Nightly
}

// ReplayDay is everyone's hit rates on one day.
type ReplayDay struct {
	Start   time.Time
	HitRate [Arms]float64
}

// ReplayResult is what a Replay found.
type ReplayResult struct {
	Groups [groups]ReplaySummary
	Days   []ReplayDay // those with a first play
}

// score is sums over first plays.
type score struct {
	plays       float64
	hits, gains [Arms]float64
}

func (s *score) add(t score) {
	s.plays += t.plays
	for arm := range Arms {
		s.hits[arm] += t.hits[arm]
		s.gains[arm] += t.gains[arm]
	}
}

// Run replays l, which it sorts.
func (r Replay) Run(ctx context.Context, l *Log, p progress.Func) (*ReplayResult, error) {
	before, rows, err := l.cut(r.Share)
	if err != nil {
		return nil, err
	}
	// Begin at a midnight, unless that leaves nothing to fit on.
	if start := slices.IndexFunc(l.rows, func(r row) bool { return r.Last/day == rows[0].Last/day }); start > 0 {
		before, rows = l.rows[:start], l.rows[start:]
	}
	histories, scores := l.histories(before), make([]score, len(l.players))
	result := &ReplayResult{}
	var m *model.Model
	for total := len(rows); len(rows) > 0; {
		d := l.dataset(histories)
		if m, err = r.Fit(ctx, d, m); err != nil {
			return nil, err
		}
		date, n := rows[0].Last/day, 0
		for n < len(rows) && rows[n].Last/day == date {
			n++
		}
		today := r.day(ctx, rows[:n], histories, scores, fold.New(m), fold.New(model.Popular(d)))
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if today.plays > 0 {
			rates := today.hits
			for arm := range rates {
				rates[arm] /= today.plays
			}
			result.Days = append(result.Days, ReplayDay{time.Unix(date*day, 0).UTC(), rates})
		}
		rows = rows[n:]
		p.Report("replaying", total-len(rows), total)
	}
	if len(result.Days) == 0 {
		return nil, errors.New("nobody plays a game for the first time in the replayed rows: raise --holdout")
	}
	result.summarise(scores, histories, l.Catalogue.Speeds())
	return result, nil
}

// day scores one day's rows, adds them to the histories, and returns the day's sums.
func (r Replay) day(ctx context.Context, rows []row, histories []plays.History, scores []score, personal, popular *fold.Engine) (total score) {
	visits := map[int32][]plays.Play{}
	for _, row := range rows {
		visits[row.player] = append(visits[row.player], row.Play)
	}
	players := slices.Sorted(maps.Keys(visits))
	today := make([]score, len(players))
	kernel.Parallel(len(players), 1, func() func(int, int) {
		lobbies := [Arms]lobby{
			Live:    {engine: personal, delay: int64(r.Delay / time.Second)},
			Nightly: {engine: personal, delay: day},
			Popular: {engine: popular, delay: day},
		}
		for arm := range lobbies {
			lobbies[arm].ranker = lobbies[arm].engine.Ranker()
		}
		return func(i, _ int) {
			if p := players[i]; ctx.Err() == nil {
				histories[p], today[i] = r.visit(histories[p], visits[p], &lobbies)
			}
		}
	})
	for i, p := range players {
		scores[p].add(today[i])
		total.add(today[i])
	}
	return total
}

// visit scores one player's day, and returns their history after it.
func (r Replay) visit(h plays.History, visit []plays.Play, lobbies *[Arms]lobby) (_ plays.History, s score) {
	for arm := range lobbies {
		lobbies[arm].open(h)
	}
	for i, play := range visit {
		if !hasPlayed(h, play.Game) && play.Seconds(1) > 0 {
			s.plays++
			for arm := range lobbies {
				if place, ok := lobbies[arm].place(play, visit[:i], h, r.K); ok {
					s.hits[arm]++
					s.gains[arm] += discount(place)
				}
			}
		}
		h = h.Add(play)
	}
	return h, s
}

func hasPlayed(h plays.History, game string) bool {
	i, ok := h.Find(game)
	return ok && h[i].Seconds(1) > 0
}

// lobby is one arm's list for one player through a day.
type lobby struct {
	engine *fold.Engine
	ranker *fold.Ranker
	delay  int64 // seconds until it knows of a row

	history plays.History // as far as it knows
	known   int           // how many of the day's rows are in history
	list    []int32
	size    int // that list was asked for, or 0 if it is stale
}

func (l *lobby) open(h plays.History) { l.history, l.known, l.size = append(l.history[:0], h...), 0, 0 }

// place finds play's game in the first k of the list, given the day's earlier
// rows and the player's true history.
func (l *lobby) place(play plays.Play, earlier []plays.Play, h plays.History, k int) (place int, listed bool) {
	for ; l.known < len(earlier) && earlier[l.known].Last <= play.Last-l.delay; l.known++ {
		l.history, l.size = l.history.Add(earlier[l.known]), 0
	}
	if unknown := len(earlier) - l.known; l.size < k+unknown { // each may take a game off the list
		l.size = k + 2*unknown
		l.list = l.ranker.Rank(l.history, fold.Query{Size: l.size}).Games
	}
	games := l.engine.Model().Games
	for _, g := range l.list {
		if games[g] == play.Game {
			return place, true
		}
		if !hasPlayed(h, games[g]) {
			if place++; place == k {
				break
			}
		}
	}
	return 0, false
}

func (r *ReplayResult) summarise(scores []score, histories []plays.History, speed func(string) float64) {
	var cases []Case
	var tested []score
	for p, s := range scores {
		if s.plays > 0 {
			var c Case
			for _, play := range histories[p] {
				c.Time += max(play.Seconds(speed(play.Game)), 0)
			}
			cases, tested = append(cases, c), append(tested, s)
		}
	}
	markLight(cases)
	for group := range groups {
		var hits, gains [Arms]ratio
		var gain ratio
		summary := &r.Groups[group]
		for i, s := range tested {
			if !group.has(cases[i].Light) {
				continue
			}
			summary.Players, summary.FirstPlays = summary.Players+1, summary.FirstPlays+int(s.plays)
			gain.add(s.hits[Live]-s.hits[Nightly], s.plays)
			for arm := range Arms {
				hits[arm].add(s.hits[arm], s.plays)
				gains[arm].add(s.gains[arm], s.plays)
			}
		}
		summary.Gain = gain.estimate(0, -1)
		for arm := range Arms {
			summary.HitRate[arm], summary.NDCG[arm] = hits[arm].estimate(0, 0), gains[arm].estimate(0, 0)
		}
	}
}
