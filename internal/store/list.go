package store

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"math"
	"slices"
	"strconv"

	"github.com/go-faster/jx"
	"github.com/redis/go-redis/v9"

	"foldin/internal/events"
	"foldin/internal/fold"
	"foldin/internal/plays"
)

// What a list is made from.
const (
	Personal   = "personal"
	Popular    = "popular"
	Suppressed = "suppressed"
)

// MaxListSize is the longest list that may be stored or asked for.
const MaxListSize = 500

// A lineup is one way to rank lists: the usual one, or an experiment's arm.
type lineup struct {
	engine  *fold.Engine
	shelves *shelves
	label   string
	arm     string
	popular bool
	quoted  []string // each game's id in JSON
	trailer string   // the fields that name the model and the arm, in JSON
}

func quote(text string) string {
	var w jx.Writer
	w.Str(text)
	return string(w.Buf)
}

func newLineup(engine *fold.Engine, games plays.Catalogue, label string) *lineup {
	l := &lineup{engine: engine, shelves: newShelves(engine, games), label: label, trailer: `,"model":` + quote(label)}
	for _, game := range engine.Model().Games {
		l.quoted = append(l.quoted, quote(game))
	}
	return l
}

func (l lineup) as(arm Arm) *lineup {
	l.arm, l.popular = arm.Name, arm.Model == ArmPopular
	l.trailer += `,"arm":` + quote(arm.Name)
	return &l
}

// Query narrows a list. An empty Market is the player's own.
type Query struct {
	Size             int
	Market, Category string
	Exclude          []string
	Popular          bool
}

func (l *Lister) narrow(up *lineup, q *Query) fold.Query {
	return fold.Query{
		Size: cmp.Or(max(q.Size, 0), l.edition.ListSize), Eligible: up.shelves.of(q),
		Exclude: q.Exclude, IncludePlayed: l.edition.IncludePlayed, Popular: q.Popular,
	}
}

// Lister makes players' lists under one edition, on one goroutine. Every list,
// stored or asked for, comes from it.
type Lister struct {
	edition *Edition
	rankers map[*fold.Engine]*fold.Ranker
	history plays.History

	before       plays.History // a player's history before a batch
	own, popular []string      // the games that were listed for it
}

// Lister returns a new Lister.
func (e *Edition) Lister() *Lister {
	return &Lister{edition: e, rankers: map[*fold.Engine]*fold.Ranker{}}
}

// Edition returns the edition that l lists under.
func (l *Lister) Edition() *Edition { return l.edition }

// Listing is a list. It is valid until its Lister is used again.
type Listing struct {
	fold.List
	Source string
	lineup *lineup
	ranker *fold.Ranker
}

// start picks the lineup of a player, or of nobody in particular if id is "", and
// fits q to it.
func (l *Lister) start(id string, q *Query) Listing {
	up := l.edition.main
	if len(l.edition.arms) > 0 && id != "" {
		up = l.edition.arms[l.edition.Experiment.arm(id)]
	}
	q.Popular = q.Popular || up.popular
	ranker := l.rankers[up.engine]
	if ranker == nil {
		ranker = up.engine.Ranker()
		l.rankers[up.engine] = ranker
	}
	return Listing{Source: Suppressed, lineup: up, ranker: ranker}
}

// List returns the list that a player's record deserves at time now.
func (l *Lister) List(id string, r *Record, now int64, q Query) Listing {
	if r.Suppressed(now) {
		return l.start(id, &q)
	}
	l.history, q.Market = r.History(l.history), cmp.Or(q.Market, r.Market)
	return l.rank(id, l.history, q)
}

func (l *Lister) rank(id string, history plays.History, q Query) Listing {
	list := l.start(id, &q)
	list.fill(list.ranker.Rank(history, l.narrow(list.lineup, &q)))
	return list
}

func (l *Listing) fill(games fold.List) {
	if l.List, l.Source = games, Popular; games.Personal {
		l.Source = Personal
	}
}

// Similar returns the games most like game, by the model that player id is
// served from. It reports false if that model lacks the game.
func (l *Lister) Similar(id, game string, q Query) (Listing, bool) {
	list := l.start(id, &q)
	games, known := list.ranker.Similar(game, l.narrow(list.lineup, &q))
	list.fill(games)
	return list, known
}

// recall works out the lists that l.before had, for held.
func (l *Lister) recall(id, market string) {
	l.own = l.rank(id, l.before, Query{Market: market}).appendIDs(l.own[:0])
	l.popular = l.rank("", l.before, Query{Market: market, Popular: true}).appendIDs(l.popular[:0])
}

// held gives 1 for each recalled list that has game.
func (l *Lister) held(game string) (own, popular int64) {
	if slices.Contains(l.own, game) {
		own = 1
	}
	if slices.Contains(l.popular, game) {
		popular = 1
	}
	return own, popular
}

// IDs returns the games, best first.
func (l Listing) IDs() []string { return l.appendIDs(make([]string, 0, len(l.Games))) }

func (l Listing) appendIDs(ids []string) []string {
	games := l.lineup.engine.Model().Games
	for _, g := range l.Games {
		ids = append(ids, games[g])
	}
	return ids
}

// Model names the model that ranked the list.
func (l Listing) Model() string { return l.lineup.label }

// Arm names the player's arm in the running experiment, if there is one.
func (l Listing) Arm() string { return l.lineup.arm }

// Explain returns the parts of each game's score in the list that List made last.
func (l *Lister) Explain(list Listing) iter.Seq2[int, []fold.Reason] {
	if len(list.Games) == 0 {
		return slices.All[[][]fold.Reason](nil)
	}
	if !list.Personal {
		return list.ranker.Explain(nil, list.Games)
	}
	return list.ranker.Explain(l.history, list.Games)
}

// AppendJSON appends the list as lobbies read it, updated at time now.
func (l Listing) AppendJSON(dst []byte, now int64) []byte {
	dst = append(dst, `{"games":[`...)
	for i, g := range l.Games {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = append(dst, l.lineup.quoted[g]...)
	}
	dst = append(dst, `],"scores":[`...)
	for i, score := range l.Scores {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = appendScore(dst, score)
	}
	dst = append(append(append(dst, `],"source":"`...), l.Source...), '"')
	dst = append(append(dst, l.lineup.trailer...), `,"updated_at":"`...)
	return append(events.AppendTime(dst, now), `"}`...)
}

// appendScore writes six decimals, several times faster than the shortest form.
func appendScore(dst []byte, score float32) []byte {
	millionths := int64(math.Round(float64(score) * 1e6))
	if millionths < 0 {
		dst, millionths = append(dst, '-'), -millionths
	}
	if millionths < 1e6 {
		dst = append(dst, '0')
	} else {
		dst = strconv.AppendInt(dst, millionths/1e6, 10)
	}
	a, b, c := byte(millionths/1e4%100), byte(millionths/100%100), byte(millionths%100)
	return append(dst, '.', '0'+a/10, '0'+a%10, '0'+b/10, '0'+b%10, '0'+c/10, '0'+c%10)
}

// StoredLists returns each player's list as a lobby would read it, or "" where
// there is none.
func (s *Store) StoredLists(ctx context.Context, players ...string) ([]string, error) {
	if err := checkPlayers(players...); err != nil {
		return nil, err
	}
	return s.readLists(ctx, players, s.listKey)
}

func (s *Store) readLists(ctx context.Context, names []string, key func(string) string) ([]string, error) {
	lists := make([]string, len(names))
	for i, cmd := range s.getEach(ctx, names, key) {
		if err := cmd.Err(); err != nil && !errors.Is(err, redis.Nil) {
			return nil, s.fail("reading lists", err)
		}
		lists[i] = cmd.Val()
	}
	return lists, nil
}
