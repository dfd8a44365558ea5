package eval

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"foldin/internal/events"
	"foldin/internal/player"
	"foldin/internal/plays"
)

// Log is rows of play in the order in which they were added.
type Log struct {
	Catalogue plays.Catalogue
	Rows      []Row
}

// Row is one row of a log. Its time is Last, and a void has a negative total.
type Row struct {
	Player string
	plays.Play
}

// Round returns the event that the row stands for.
func (r Row) Round() *player.Round {
	e := events.Round{Player: r.Player, Game: r.Game, Total: r.Total, Time: r.Last * 1000}
	if e.Voided = r.Rounds < 0 || r.Millis < 0; e.Voided {
		e.Total = e.Neg()
	}
	return &player.Round{Round: e, Stamp: e.Time}
}

// Add appends a row.
func (l *Log) Add(id string, p plays.Play) { l.Rows = append(l.Rows, Row{id, p}) }

// LogOf returns totals as a log. Each pair's play is shared among the times that
// the totals keep for it: its first round, its visits and its latest round.
func LogOf(d *plays.Dataset) *Log {
	l := &Log{Catalogue: d.Catalogue, Rows: make([]Row, 0, len(d.Game))}
	var visits []uint32
	for p, id := range d.Players {
		for i := d.Start[p]; i < d.Start[p+1]; i++ {
			visits = visits[:0]
			for _, v := range d.VisitsOf(p) {
				if v.Game() == d.Game[i] {
					visits = append(visits, uint32(v.At()))
				}
			}
			total := plays.Total{Millis: max(int64(float64(d.Seconds[i])*1000), 1)}
			pair := plays.Play{Game: d.Games[d.Game[i]], Total: total, First: int64(d.First[i]), Last: int64(d.Last[i])}
			for part := range pair.Parts(visits) {
				l.Add(id, part)
			}
		}
	}
	return l
}

// Dataset returns the log's totals.
func (l *Log) Dataset() *plays.Dataset { return l.dataset(l.Rows) }

func (l *Log) dataset(rows []Row) *plays.Dataset {
	records := map[string]*player.Record{}
	for _, row := range rows {
		if records[row.Player] == nil {
			records[row.Player] = new(player.Record)
		}
		player.Apply(records[row.Player], row.Round(), row.Last*1000)
	}
	return player.Dataset(records, l.Catalogue)
}

// Cut sorts the log by time, keeping the order of equal times, and divides it
// between two times so that about the given share of rows comes after. Rows
// with no time come first.
func (l *Log) Cut(share float64) (before, after []Row, err error) {
	slices.SortStableFunc(l.Rows, func(a, b Row) int { return cmp.Compare(a.Last, b.Last) })
	if len(l.Rows) == 0 || l.Rows[len(l.Rows)-1].Last == 0 {
		return nil, nil, errors.New("the history has no timestamps: add a timestamp column, or name one with --column timestamp=COLUMN")
	}
	from := func(time int64) int {
		i, _ := slices.BinarySearchFunc(l.Rows, time, func(r Row, time int64) int { return cmp.Compare(r.Last, time) })
		return i
	}
	at := from(l.Rows[len(l.Rows)-part(share, len(l.Rows))].Last)
	if at == 0 {
		at = from(l.Rows[0].Last + 1)
	}
	if at == len(l.Rows) {
		return nil, nil, errors.New("every row has the same timestamp, so nothing comes before or after")
	}
	return l.Rows[:at], l.Rows[at:], nil
}

// ByTime returns the totals before a moment, and those of the latest share of
// rows, from that moment on. It sorts the log.
func (l *Log) ByTime(share float64) (before, after *plays.Dataset, err error) {
	early, late, err := l.Cut(share)
	if err != nil {
		return nil, nil, err
	}
	return l.dataset(early), l.dataset(late), nil
}

// Given tests on the pairs of test that history lacks: a game played before is
// never listed. train is history, or the part of it that models may see. A player
// whom train lacks is tested with nothing shown.
func Given(train, history, test *plays.Dataset) *Split {
	before, _ := numberIn(history, test)
	number, games := numberIn(train, test)
	var cases []Case
	for p, id := range test.Players {
		c := Case{Player: id}
		if row, ok := slices.BinarySearch(train.Players, id); ok {
			c.Games, c.Seconds = train.Row(row)
			c.Timeline = new(plays.Timeline)
			train.Timeline(c.Timeline, row, plays.Ever)
		}
		var played []int32
		var times []float32
		if row, ok := slices.BinarySearch(history.Players, id); ok {
			played, times = history.Row(row)
		}
		for _, seconds := range times {
			c.Time += float64(seconds)
		}
		for i := test.Start[p]; i < test.Start[p+1]; i++ {
			c.Time += float64(test.Seconds[i])
			if _, again := slices.BinarySearch(played, before[test.Game[i]]); again {
				continue
			}
			if g := number[test.Game[i]]; g < 0 {
				c.Unseen++
			} else {
				c.Hidden = append(c.Hidden, g)
			}
		}
		if len(c.Hidden)+c.Unseen > 0 {
			cases = append(cases, c)
		}
	}
	MarkLight(cases)
	return &Split{Train: train, Tests: []Test{{Name: "all", Cases: cases}}, Games: games}
}

// GivenNewcomers is like Newcomers for the players of a log, whose games are
// shown in the log's order. None of them may be in history, of which train is a part.
func GivenNewcomers(train, history *plays.Dataset, l *Log) (*Split, error) {
	d := l.Dataset()
	newcomers := make([]int, len(d.Players))
	for p, id := range d.Players {
		if _, known := slices.BinarySearch(history.Players, id); known {
			return nil, fmt.Errorf("player %q is in the history too, and so is no newcomer", id)
		}
		newcomers[p] = p
	}
	orders, taken := make([][]int, len(d.Players)), make([]bool, len(d.Game))
	for _, r := range l.Rows {
		p, known := slices.BinarySearch(d.Players, r.Player)
		g, ok := slices.BinarySearch(d.Games, r.Game)
		if !known || !ok {
			continue // voided
		}
		games, _ := d.Row(p)
		if i, ok := slices.BinarySearch(games, int32(g)); ok && !taken[d.Start[p]+i] {
			orders[p], taken[d.Start[p]+i] = append(orders[p], d.Start[p]+i), true
		}
	}
	number, games := numberIn(train, d)
	return &Split{Train: train, Tests: reveal(d, newcomers, orders, number), Games: games}, nil
}

// numberIn gives each of test's games its number in train, or -1, and counts
// the games of both.
func numberIn(train, test *plays.Dataset) (number []int32, games int) {
	games = len(train.Games)
	for _, game := range test.Games {
		g, ok := slices.BinarySearch(train.Games, game)
		if !ok {
			g, games = -1, games+1
		}
		number = append(number, int32(g))
	}
	return number, games
}

// AllNewcomers reports whether train lacks every player of test.
func AllNewcomers(train, test *plays.Dataset) bool {
	return !slices.ContainsFunc(test.Players, func(id string) bool {
		_, trained := slices.BinarySearch(train.Players, id)
		return trained
	})
}
