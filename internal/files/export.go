package files

import (
	"bufio"
	"bytes"
	"cmp"
	"io"
	"slices"
	"strconv"
	"strings"

	"foldin/internal/plays"
)

// exportHeader is also the version of the format: untimed_rounds and timed_ms
// tell a reader that textMark is in use. Another format needs other names.
const exportHeader = "player_id,game_id,rounds,minutes,timestamp,untimed_rounds,timed_ms,first_unix,visits_unix,market\n"

// textMark goes before text that a spreadsheet would run as a formula.
const textMark = '\''

// HistoryWriter writes CSV that reads back as exactly the same totals and
// times. Its rounds and minutes are all of a pair's rounds and active time.
// Where those two do not determine the total, because it has untimed rounds, a
// void that waits, or more than one row may hold, untimed_rounds and timed_ms
// are filled in, and a reader takes them instead of minutes. Then come the
// first play and the visits to the game, and the player's market.
type HistoryWriter struct {
	out      *bufio.Writer
	speed    func(game string) float64
	games    map[string][]byte // each as a cell, with its comma
	row      []byte
	blank    string       // what stands for untimed_rounds and timed_ms in a row that needs neither
	isLog    bool         // rows end before first_unix
	isExport bool         // rows end with the market
	visits   plays.Visits // the current player's, by game

	parquet *parquetExport // if set, it takes the place of out
}

// NewHistoryWriter returns a writer that takes the time of untimed rounds from c.
func NewHistoryWriter(w io.Writer, c plays.Catalogue) *HistoryWriter {
	export := newHistoryWriter(w, c, exportHeader, ",,")
	export.isExport = true
	return export
}

// NewPlainWriter returns a writer whose file is an ordinary history, and not an
// export. It is for timed play and for ids that need no textMark.
func NewPlainWriter(w io.Writer) *HistoryWriter {
	return newHistoryWriter(w, nil, "player_id,game_id,rounds,minutes,timestamp,first_unix,visits_unix\n", "")
}

// NewLogWriter returns a plain writer for a log: each play that it is given is one visit, at its Last.
func NewLogWriter(w io.Writer) *HistoryWriter {
	log := newHistoryWriter(w, nil, "player_id,game_id,rounds,minutes,timestamp\n", "")
	log.isLog = true
	return log
}

func newHistoryWriter(w io.Writer, c plays.Catalogue, header, blank string) *HistoryWriter {
	out := bufio.NewWriterSize(w, 64<<10)
	_, _ = out.WriteString(header) // Flush reports a failure
	return &HistoryWriter{out: out, speed: c.Speeds(), games: map[string][]byte{}, blank: blank}
}

// Write adds a row for each of a player's games that has a total other than zero,
// or a visit. A game whose every round was voided has only its visits.
func (w *HistoryWriter) Write(player string, h plays.History, visits plays.Visits) error {
	return w.WriteInMarket(player, h, visits, PlayerMarket{})
}

// WriteInMarket is Write for a player whose market may be known. If they have
// played nothing, the market gets a row with no game.
func (w *HistoryWriter) WriteInMarket(player string, h plays.History, visits plays.Visits, m PlayerMarket) error {
	if len(h)+len(visits) == 0 && m.Market != "" {
		h = plays.History{{Last: m.At}}
	}
	w.visits = append(w.visits[:0], visits...)
	slices.SortFunc(w.visits, func(a, b plays.Visit) int { return cmp.Or(strings.Compare(a.Game, b.Game), cmp.Compare(a.At, b.At)) })
	w.row = appendID(w.row[:0], player)
	prefix := len(w.row)
	for visits = w.visits; len(h)+len(visits) > 0; {
		var p plays.Play
		if len(h) > 0 && (len(visits) == 0 || h[0].Game <= visits[0].Game) {
			p, h = h[0], h[1:]
		} else {
			p.Game = visits[0].Game
		}
		n := 0
		for n < len(visits) && visits[n].Game == p.Game {
			n++
		}
		if p.Total == (plays.Total{}) && n == 0 && p.Game != "" {
			continue
		}
		if w.parquet != nil {
			if err := w.writeParquet(player, p, visits[:n], m.Market); err != nil {
				return err
			}
			visits = visits[n:]
			continue
		}
		game, known := w.games[p.Game]
		if !known {
			game = appendID(nil, p.Game)
			w.games[strings.Clone(p.Game)] = game
		}
		w.row = w.appendPlay(append(w.row[:prefix], game...), p)
		if !w.isLog {
			w.row = appendTimes(w.row, p.First, visits[:n])
		}
		if w.isExport {
			w.row = appendID(append(w.row, ','), m.Market)
			w.row = w.row[:len(w.row)-1] // its comma
		}
		w.row, visits = append(w.row, '\n'), visits[n:]
		if _, err := w.out.Write(w.row); err != nil {
			return err
		}
	}
	return nil
}

// Flush writes what is buffered. Call it after the last player.
func (w *HistoryWriter) Flush() error {
	if w.parquet != nil {
		return w.parquet.close()
	}
	return w.out.Flush()
}

// isPlain reports whether rounds and minutes determine a total.
func isPlain(t plays.Total) bool {
	return t.Untimed == 0 && t.Rounds >= 0 && t.Rounds <= plays.MaxRounds && t.Millis >= 0 && t.Millis <= plays.MaxSeconds*1000
}

func appendID(dst []byte, id string) []byte {
	if bare := plays.TrimPadding(id); strings.IndexAny(bare, "=+-@＝＋－＠") == 0 || strings.IndexAny(id, "'\t\r\n") == 0 || looksRounded(id) {
		id = string(textMark) + id
	}
	return append(appendCell(dst, id), ',')
}

func (w *HistoryWriter) appendPlay(dst []byte, p plays.Play) []byte {
	dst = append(strconv.AppendInt(dst, p.Rounds, 10), ',')
	// Five decimals of a minute are 0.6 ms, so they round back to the same ms.
	plain := isPlain(p.Total)
	if plain {
		units := (p.Millis*10 + 3) / 6
		dst = strconv.AppendInt(dst, units/1e5, 10)
		dst = strconv.AppendInt(dst, 1e5+units%1e5, 10)
		dst[len(dst)-6] = '.' // over the 1 that kept the leading zeros
	} else {
		dst = strconv.AppendFloat(dst, p.Seconds(w.speed(p.Game))/60, 'f', 5, 64)
	}
	dst = append(bytes.TrimSuffix(bytes.TrimRight(dst, "0"), []byte(".")), ',')
	if p.Last != 0 {
		dst = strconv.AppendInt(dst, p.Last, 10)
	}
	if plain {
		return append(dst, w.blank...)
	}
	dst = strconv.AppendInt(append(dst, ','), p.Untimed, 10)
	return strconv.AppendInt(append(dst, ','), p.Millis, 10)
}

// appendTimes appends first_unix and visits_unix.
func appendTimes(dst []byte, first int64, visits plays.Visits) []byte {
	if dst = append(dst, ','); first != 0 {
		dst = strconv.AppendInt(dst, first, 10)
	}
	dst = append(dst, ',')
	for i, v := range visits {
		if i > 0 {
			dst = append(dst, ' ')
		}
		dst = strconv.AppendInt(dst, v.At, 10)
	}
	return dst
}
