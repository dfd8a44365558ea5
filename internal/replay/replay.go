// Package replay walks through a log as the programs would have seen it, and scores
// the lists that they would have served.
package replay

import (
	"context"
	"errors"
	"slices"
	"time"

	"foldin/internal/edition"
	"foldin/internal/eval"
	"foldin/internal/model"
	"foldin/internal/player"
	"foldin/internal/plays"
	"foldin/internal/progress"
	"foldin/internal/recommend"
)

// Target is a kind of row that is predicted.
type Target int

// Each target is predicted by lists that leave out what cannot be the answer, so Live
// gains nothing over Nightly by that alone.
const (
	NewGames Target = iota // first plays, by the player's list less the games played so far
	Returns                // moves to another played game, by recommend.Resume less the game just played
	Targets
)

// Upkeep is a way to keep lists.
type Upkeep int

// The lists that a replay compares.
const (
	Live    Upkeep = iota // as a consumer keeps them: with the play and the new games up to this moment
	Nightly               // last night's model, and the history up to last night
	Plain                 // with no model: last night's most played games, or for returns the latest first
	Upkeeps
)

// In seconds.
const (
	day = 24 * 60 * 60

	// A consumer looks for new games every few seconds. Each look can make a new model,
	// which would be most of a replay's work.
	newGamesEvery = 60 * 60
)

// Replay predicts each first play and each return in the end of a log, from the rows
// before it. The model is fitted anew at each midnight, UTC.
type Replay struct {
	Share float64       // of the rows, the latest, that are predicted
	K     int           // length of a list
	Delay time.Duration // the live list knows only rows at least this old, in whole seconds
	// Fit makes a night's model. previous is nil on the first night.
	Fit func(ctx context.Context, d *plays.Dataset, previous *model.Model) (*model.Model, error)
}

// Run replays l, which it sorts.
func (r Replay) Run(ctx context.Context, l *eval.Log, report progress.Func) (*Result, error) {
	before, after, err := l.Cut(r.Share)
	if err != nil {
		return nil, err
	}
	w := walk{Replay: r, rows: l.Rows, next: len(before), truth: map[string]*player.Record{}, scores: map[string]*playerScores{}, lastGame: map[string]string{}}
	// Begin at a midnight, unless that leaves nothing to fit on.
	if start := slices.IndexFunc(w.rows, func(r eval.Row) bool { return r.Last/day == after[0].Last/day }); start > 0 {
		w.next = start
	}
	if w.platform, err = NewPlatform(l.Catalogue, 0); err != nil {
		return nil, err
	}
	if err := w.platform.Amend(0, trustPlay); err != nil {
		return nil, err
	}
	for _, row := range w.rows[:w.next] {
		w.happen(row)
	}
	result := &Result{}
	for first := w.next; w.next < len(w.rows); report.Report("replaying", w.next-first, len(w.rows)-first) {
		start := time.Unix(w.rows[w.next].Last/day*day, 0).UTC()
		today, err := w.day(ctx)
		if err != nil {
			return nil, err
		}
		if today.plays > 0 {
			result.Days = append(result.Days, Day{start, today.hitRates()})
		}
	}
	if len(result.Days) == 0 {
		return nil, errors.New("nobody plays a game for the first time in the replayed rows: raise --holdout")
	}
	result.summarise(w.scores, w.truth, l.Catalogue.Speeds())
	return result, nil
}

// trustPlay takes every id of a log for a real game, as an import of it would.
func trustPlay(d *edition.Draft) error {
	d.Offers.TrustPlay = true
	return nil
}

// A walk is one run of a Replay.
type walk struct {
	Replay
	rows    []eval.Row
	next    int // the row to predict next
	counted int // the rows that the platform has been given

	platform *Platform
	truth    map[string]*player.Record // with every row before next, whatever the delay
	lastGame map[string]string         // of each player, likewise
	scores   map[string]*playerScores

	night    *recommend.Edition
	today    map[string]*playerDay
	lookedAt int64 // for new games, in Unix seconds
	model    *model.Model
}

// A playerDay is one player since the night's model was fitted.
type playerDay struct {
	lastNight *player.Record
	newGames  []string
}

func (w *walk) happen(row eval.Row) player.Facts {
	if w.truth[row.Player] == nil {
		w.truth[row.Player] = new(player.Record)
	}
	round := row.Round()
	if !round.Voided {
		w.lastGame[row.Player] = row.Game
	}
	return player.Apply(w.truth[row.Player], round, row.Last*1000)
}

// countUpTo gives the platform the rows that have happened up to a time in Unix seconds.
func (w *walk) countUpTo(at int64) {
	for ; w.counted < w.next && w.rows[w.counted].Last <= at; w.counted++ {
		w.platform.Count(w.rows[w.counted].Round(), w.rows[w.counted].Last*1000)
	}
}

// day fits the night's model, and then scores the rows of the next day. It returns the
// score of its first plays.
func (w *walk) day(ctx context.Context) (total score, err error) {
	date, dawn := w.rows[w.next].Last/day, w.rows[w.next-1].Last
	w.countUpTo(dawn)
	if w.model, err = w.Fit(ctx, w.platform.Dataset(), w.model); err != nil {
		return total, err
	}
	w.lookedAt = max(dawn, date*day)
	if err := w.platform.Publish(ctx, w.model, w.lookedAt*1000); err != nil {
		return total, err
	}
	w.night, w.today = w.platform.Edition(), map[string]*playerDay{}
	for ; w.next < len(w.rows) && w.rows[w.next].Last/day == date; w.next++ {
		row := w.rows[w.next]
		if w.countUpTo(row.Last - int64(w.Delay/time.Second)); row.Last >= w.lookedAt+newGamesEvery {
			if w.lookedAt, err = row.Last, errors.Join(ctx.Err(), w.platform.PlaceNewGames(ctx, row.Last*1000)); err != nil {
				return total, err
			}
		}
		if target, s := w.predict(row); target == NewGames {
			total.add(s)
		}
	}
	return total, ctx.Err()
}

// predict scores a row if it is a first play or a return.
func (w *walk) predict(row eval.Row) (target Target, s score) {
	today := w.today[row.Player]
	if today == nil {
		today = &playerDay{lastNight: w.platform.Record(row.Player).Clone()}
		w.today[row.Player] = today
	}
	previous := w.lastGame[row.Player]
	first := w.happen(row).FirstPlay
	q, now := recommend.Query{Player: row.Player, Size: w.K}, row.Last*1000
	var lists [Upkeeps][]string
	switch {
	case first:
		q.Exclude, today.newGames = today.newGames, append(today.newGames, row.Game)
		target, lists = NewGames, w.newGameLists(today.lastNight, q, now)
	case w.lastGame[row.Player] != previous:
		q.Exclude = []string{previous}
		target, lists = Returns, w.returnLists(today.lastNight, q, now)
	default: // one more round of the same game, or a void
		return target, s
	}
	s.plays = 1
	for upkeep, list := range lists {
		if place := slices.Index(list, row.Game); place >= 0 {
			s.hits[upkeep], s.gains[upkeep] = 1, eval.Discount(place)
		}
	}
	known := len(recommend.LatestFirst(w.night, w.truth[row.Player]))
	if first {
		known--
	}
	if w.scores[row.Player] == nil {
		w.scores[row.Player] = new(playerScores)
	}
	w.scores[row.Player][target][lengthOf(known)].add(s)
	return target, s
}

func (w *walk) newGameLists(lastNight *player.Record, q recommend.Query, now int64) [Upkeeps][]string {
	popular := q
	popular.Popular = true
	return [...][]string{
		Live:    w.platform.List(q, now).Games(),
		Nightly: recommend.List(w.night, lastNight, q, now).Games(),
		Plain:   recommend.List(w.night, lastNight, popular, now).Games(),
	}
}

func (w *walk) returnLists(lastNight *player.Record, q recommend.Query, now int64) [Upkeeps][]string {
	latest := q
	latest.LatestFirst = true
	return [...][]string{
		Live:    w.platform.Resume(q, now),
		Nightly: recommend.Resume(w.night, lastNight, q, now),
		Plain:   w.platform.Resume(latest, now),
	}
}
