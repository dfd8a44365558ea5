package crm

import (
	"cmp"
	"context"
	"io"
	"strconv"
	"sync"

	"github.com/go-faster/jx"

	"foldin/internal/fold"
	"foldin/internal/player"
	"foldin/internal/recommend"
)

const listsHeader = "player_id,rank,game_id,score,name,market,source\n"

// Lists writes a row for each of the first size games of each player's list, in order of
// player. A size of 0 is that of a stored list.
func (j Job) Lists(ctx context.Context, out io.Writer, size int) (total Summary, err error) {
	r, err := j.begin(ctx)
	if err != nil {
		return total, err
	}
	storedSize := cmp.Or(r.edition.ListSize, fold.DefaultSize)
	buffers := sync.Pool{New: func() any { return new(listPage) }}
	newWorker := func() func(context.Context, []string) (*listPage, error) {
		w := &listWriter{reading: r, size: cmp.Or(size, storedSize), storedSize: storedSize, markets: map[string]map[string]*gameCells{}}
		return func(ctx context.Context, players []string) (*listPage, error) {
			w.page = buffers.Get().(*listPage) //nolint:forcetypeassert // the pool holds nothing else
			return w.page, w.write(ctx, players)
		}
	}
	header := listsHeader // it waits for the first page, so that most failures leave no file at all
	err = eachPage(ctx, r, newWorker, func(page *listPage) error {
		defer buffers.Put(page)
		if _, err := io.WriteString(out, header); err != nil {
			return err
		}
		header = ""
		total.add(page.Summary)
		_, err := out.Write(page.rows)
		return err
	})
	return total, err
}

// A listPage is the rows of some players.
type listPage struct {
	rows []byte
	Summary
}

// A listWriter is one goroutine's scratch space.
type listWriter struct {
	*reading
	size, storedSize int
	markets          map[string]map[string]*gameCells // by market, and then by game
	page             *listPage

	// Of the player in hand.
	record player.Record
	json   jx.Decoder
	text   []byte
	games  []*gameCells
	scores [][]byte
	source []byte
	head   []byte
}

// gameCells is what the rows of one game in one market have in common.
type gameCells struct {
	id            string
	before, after []byte // the score
	marked        int
	forAll        bool // the rules let every player in the market be offered it
}

// write reads the records after the lists, so that a record is never older than the list that it vouches for.
func (w *listWriter) write(ctx context.Context, players []string) error {
	*w.page = listPage{rows: w.page.rows[:0]}
	stored, err := w.Namespace.CurrentLists(ctx, players)
	if err != nil {
		return err
	}
	i := 0
	damaged, err := w.Namespace.CurrentPlayers(ctx, players, &w.record, func(id string) error {
		for players[i] != id {
			i++
		}
		if !w.admits(&w.record, &w.page.Summary) {
			return nil
		}
		// Ranking takes several times as long as reading, so it is only for a list that will not do.
		if w.size > w.storedSize || !w.read(id, append(w.text[:0], stored[i]...)) {
			list := recommend.List(w.edition, &w.record, recommend.Query{Player: id, Size: max(w.size, w.storedSize)}, w.now)
			w.read(id, list.AppendJSON(w.text[:0], w.now))
		}
		w.appendRows(id)
		return nil
	})
	w.page.Damaged = len(damaged)
	return err
}

// read takes in a list as lobbies read it. It keeps no game, and reports false, unless
// the list has some and the rules let the player be offered them all.
func (w *listWriter) read(id string, list []byte) bool {
	w.text, w.games, w.scores, w.source = list, w.games[:0], w.scores[:0], nil
	market, allowed := w.edition.MarketOf(&w.record, recommend.Query{}), true
	if w.markets[market] == nil {
		w.markets[market] = map[string]*gameCells{}
	}
	known := w.markets[market]
	w.json.ResetBytes(list)
	err := w.json.ObjBytes(func(d *jx.Decoder, key []byte) (err error) {
		switch string(key) {
		case "games":
			return d.Arr(func(d *jx.Decoder) error {
				name, err := d.StrBytes()
				game := known[string(name)]
				if game == nil {
					game = w.cellsOf(string(name), market)
					known[game.id] = game
				}
				w.games = append(w.games, game)
				allowed = allowed && (game.forAll || w.mayOffer(&w.record, id, game.id))
				return err
			})
		case "scores":
			return d.Arr(func(d *jx.Decoder) error {
				score, err := d.Num()
				w.scores = append(w.scores, score)
				return err
			})
		case "source":
			w.source, err = d.StrBytes()
			return err
		}
		return d.Skip()
	})
	if err != nil || !allowed || len(w.scores) != len(w.games) {
		w.games = w.games[:0]
	}
	return len(w.games) > 0
}

func (w *listWriter) mayOffer(r *player.Record, id, game string) bool {
	return w.edition.Aliases.Main(game) == game && recommend.MayOffer(w.edition, r, recommend.Query{Player: id}, game, w.now)
}

func (w *listWriter) cellsOf(id, market string) *gameCells {
	var s Summary
	g := &gameCells{id: id, before: append(w.appendID([]byte{','}, id, &s), ',')}
	g.after = append(appendText(append(appendText([]byte{','}, w.edition.Game(id).Name), ','), market), ',')
	g.marked, g.forAll = s.Marked, w.mayOffer(&player.Record{Market: market}, recommend.Nobody, id)
	return g
}

func (w *listWriter) appendRows(id string) {
	if len(w.games) == 0 {
		return
	}
	w.page.Written++
	w.head = append(w.appendID(w.head[:0], id, &w.page.Summary), ',')
	rows := w.page.rows
	for i, game := range w.games[:min(len(w.games), w.size)] {
		rows = strconv.AppendInt(append(rows, w.head...), int64(i+1), 10)
		rows = append(append(append(rows, game.before...), w.scores[i]...), game.after...)
		rows = append(append(rows, w.source...), '\n')
		w.page.Marked += game.marked
	}
	w.page.rows = rows
}
