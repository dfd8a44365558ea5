package recommend

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"foldin/internal/player"
	"foldin/internal/plays"
	"foldin/internal/rules"
)

const inNewRowFor = 90 * 24 * time.Hour // after a game's launch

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
	Title   string   `json:"title,omitempty"`
	Because string   `json:"game_id,omitempty"`
	Games   []string `json:"games"`
}

// Lobby fills the rows that the rules give for the player's market and this time, in order,
// each from the games that no earlier row took. q.Size replaces the length of every row.
// trending is what Trending gave, and must not be changed afterwards.
func Lobby(e *Edition, r *player.Record, q Query, trending []string, now int64) Page {
	arm, market := e.rankerOf(q.Player), e.MarketOf(r, q)
	page := Page{Source: Suppressed, Model: arm.Label, Arm: arm.Arm, Rows: make([]Row, 0, len(e.rules.Rows))}
	rows := make([]*rules.Row, 0, len(e.rules.Rows))
	for i := range e.rules.Rows {
		if row := &e.rules.Rows[i]; row.Holds(market, now/1000) {
			rows, page.Rows = append(rows, row), append(page.Rows, Row{Name: row.Name, Title: row.Title, Games: []string{}})
		}
	}
	if r.Suppressed(now) {
		return page
	}
	l := lobby{scratch: e.begin(r, &q, now), trendingIDs: trending, rows: page.Rows}
	defer l.end()
	for i := range rows {
		l.fill(&page.Rows[i], rows[i:])
	}
	page.Source = l.source()
	return page
}

// A lobby is a Page while it is being filled.
type lobby struct {
	*scratch
	trendingIDs []string
	rows        []Row
	played      []string // see ownGames
}

// fill fills the first of rows.
func (l *lobby) fill(into *Row, rows []*rules.Row) {
	row, at := rows[0], l.spotOf(rows[0])
	eligible, size := at.among, at.end
	if row.Source == rules.ContinuePlaying {
		into.Games = l.resumeRow(row, size)
		return
	}
	includePlayed, taken := l.includesPlayed(row), len(l.barred)
	var from source
	var unnumbered []string
	switch row.Source {
	case rules.Recommended:
		from, at.tries = l.scoringOf(includePlayed, byTaste, eligible.inModel), true
	case rules.BecauseYouPlayed:
		if from, into.Because = l.likeOwnGame(eligible); from == nil {
			return
		}
		for i := 0; i < len(l.history) && !includePlayed; i++ {
			if l.history[i].Seconds(1) > 0 {
				l.barID(l.history[i].Game)
			}
		}
	default:
		order := l.orderOf(row)
		from, unnumbered = l.sourceOf(order, eligible), order.unnumbered
	}
	l.keepForLaterRows(rows)
	games, _, _ := l.arrange(from, at, size)
	l.unbarFrom(taken)
	for _, g := range games {
		l.bar(g)
	}
	into.Games = l.idsOf(games)
	for _, id := range unnumbered {
		if len(into.Games) < size && row.MatchesAll() && l.mayOfferUnnumbered(id) && !l.shows(id) {
			into.Games = append(into.Games, id)
		}
	}
}

func (s *scratch) spotOf(row *rules.Row) spot {
	return spot{row: row.Name, source: row.Source, among: s.eligibleFor(row), end: cmp.Or(max(s.q.Size, 0), row.Size, rules.DefaultRowSize)}
}

func (s *scratch) includesPlayed(row *rules.Row) bool {
	return s.e.IncludePlayed || s.q.IncludePlayed || row.IncludePlayed
}

// shows reports whether a row has a game so far.
func (l *lobby) shows(id string) bool {
	return slices.ContainsFunc(l.rows, func(row Row) bool { return slices.Contains(row.Games, id) })
}

// source says what the player's own list is made from.
func (l *lobby) source() string {
	if !l.own.scored {
		l.scoringOf(l.e.IncludePlayed, byTaste, nil).first(1)
	}
	return l.own.name()
}

// ownGames returns all that Resume could give.
func (l *lobby) ownGames() []string {
	if l.played == nil {
		l.played = l.resume()
	}
	return l.played
}

func (l *lobby) resumeRow(row *rules.Row, size int) []string {
	games := make([]string, 0, min(size, len(l.ownGames())))
	for _, id := range l.ownGames() {
		if len(games) == size {
			break
		}
		if g, known := l.numbers[id]; (row.MatchesAll() || known && l.eligibleFor(row).allowed[g]) && !l.shows(id) {
			games = append(games, id)
			l.barID(id)
		}
	}
	return games
}

// likeOwnGame returns the games like the first of the player's own that the model can say that
// of, or nil. An experiment's popular arm must get no personal games in this row either.
func (l *lobby) likeOwnGame(eligible *eligibleSet) (_ source, own string) {
	if l.source() != Personal {
		return nil, ""
	}
	for _, id := range l.ownGames() {
		if g, known := l.numbers[id]; known && g < l.inModel && l.engine.KnowsLikeness(g) {
			return l.scoringOf(false, g, eligible.inModel), id
		}
	}
	return nil, ""
}

// orderOf returns the games of a row that no model orders.
func (l *lobby) orderOf(row *rules.Row) *order {
	ids, kept := row.Games, l.orders[row]
	switch row.Source {
	case rules.Trending:
		ids = l.trendingIDs
	case rules.New:
		ids = l.e.launchedLately(l.now)
	}
	o := kept.Load()
	if !o.isOf(ids) {
		o = l.newOrder(ids)
		kept.Store(o)
	}
	return o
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
	players := make(map[string]int, len(recentPlayers))
	for id, n := range recentPlayers {
		players[e.Aliases.Main(id)] += n
	}
	games := slices.DeleteFunc(slices.Collect(maps.Keys(players)), func(game string) bool {
		n := players[game]
		return n <= 0 || e.Game(game).Unlisted && e.Trained != nil && max(n, e.Trained.PlayersOf(game)) < plays.FewestFirst
	})
	slices.SortFunc(games, func(a, b string) int { return cmp.Or(players[b]-players[a], cmp.Compare(a, b)) })
	return games
}
