package files

import (
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"foldin/internal/events"
	"foldin/internal/ledger"
	"foldin/internal/plays"
)

// meaning is what the amounts of a history stand for.
type meaning int

const (
	asTotals meaning = iota // rounds and time
	asValues                // bare numbers, kept in Total.Millis times valueScale
	asPairs                 // nothing: the row only names a player and a game
)

const valueScale = 1e6

var millisPer = [fieldCount]float64{seconds: 1e3, minutes: 60e3, hours: 3600e3}

// ScanHistory calls row for each row with play in it, in the file's order, and
// stops at the first error. The caller may keep the strings.
//
// A row is read as an event is, so one that gives no rounds is one round. A void
// has a negative total and no First. Its Last is its own time, to order it by. Of
// the rows of one round_id, it gives only those that change the totals. A row whose
// first_unix or visits_unix covers a longer time is given as its [plays.Play.Parts].
func ScanHistory(path string, o Options, row func(player string, p plays.Play) error) error {
	return scan(path, historySchema, o, asTotals, row)
}

// ScanPairs is like ScanHistory for a file that needs no amounts.
func ScanPairs(path string, o Options, row func(player, game string) error) error {
	return scan(path, pairsSchema, o, asPairs, func(player string, p plays.Play) error { return row(player, p.Game) })
}

func scan(path string, s schema, o Options, m meaning, visit func(string, plays.Play) error) error {
	t, err := openTable(path, s, o)
	if err != nil {
		return err
	}
	defer t.close()
	h := newHistoryReader(t, o, m, &gameList{})
	var kept string
	ledgers := map[string]*ledger.Ledger{}
	err = h.each(func(player string, g *listedGame, e *entry) error {
		if player != "" {
			kept = strings.Clone(player)
		}
		if e.flags&noAmount != 0 {
			return nil
		}
		if h.round.Hash != 0 {
			if ledgers[kept] == nil {
				ledgers[kept] = new(ledger.Ledger)
			}
			return visitChanges(ledgers[kept].Enter(&h.round, ledger.Delivery{}), g.id, int64(e.latest), func(p plays.Play) error { return visit(kept, p) })
		}
		p := e.play(g.id, e.total(true))
		p.Last = int64(e.latest)
		for part := range p.Parts(h.visits) {
			if err := visit(kept, part); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return t.checkSelection(h.count, h.unselected)
}

// visitChanges calls visit for what a row with an id, of the given time, does to the totals.
func visitChanges(effect ledger.Effect, game string, at int64, visit func(plays.Play) error) error {
	for _, removed := range effect.Removed {
		if err := visit(plays.Play{Game: game, Total: removed.Neg(), Last: at}); err != nil {
			return err
		}
	}
	if effect.Added == nil {
		return nil
	}
	return visit(plays.Play{Game: game, Total: effect.Added.Total, First: at, Last: at})
}

// historyReader turns one goroutine's rows into plays.
type historyReader struct {
	*row
	meaning                meaning
	skipOutliers           bool
	list                   *gameList
	games                  map[string]*listedGame // by their spelling in the file
	player                 []byte                 // the cell of the previous row with play
	skipped                int                    // rows with no play, and outliers
	entry                  entry                  // of the current row
	visits                 []uint32               // the times in its visits_unix
	markets                *marketReader
	round                  ledger.Entry // the current row, as the ledger has rounds; its hash is 0 if it has no id
	now                    int64        // Unix milliseconds
	latest                 int64        // of any row, in Unix milliseconds
	wrongTimes, longRounds int          // rows dated in the future, and rows of long rounds
}

// listedGame is what one reader knows of a game.
type listedGame struct {
	id       string
	number   uint32 // in the gameList
	category string // of the latest row that has one
	spelled  string // that category as written
	seenAt   int    // the first line of that row's chunk
}

func newHistoryReader(t *table, o Options, m meaning, list *gameList) *historyReader {
	return &historyReader{row: t.newRow(), meaning: m, skipOutliers: o.SkipOutliers, list: list, games: map[string]*listedGame{}, markets: newMarketReader(), now: time.Now().UnixMilli()}
}

// each calls visit for the rows with play or visits. The player's id is empty if
// it is that of the call before, as it mostly is. It and the entry are valid only
// during the call.
func (h *historyReader) each(visit func(player string, g *listedGame, e *entry) error) error {
	return h.row.each(func(r *row) error {
		e := &h.entry
		*e = entry{}
		isVoid, err := h.amounts(e)
		outlier := h.skipOutliers && errors.Is(err, errOutlier)
		if err != nil && !outlier {
			return err
		}
		if !isVoid && r.cell(market) != "" {
			if err := h.markets.read(r); err != nil {
				return err
			}
		}
		if outlier || e.Total == (plays.Total{}) && (e.bareRows == 0 || !h.hasID()) {
			if h.skipped++; outlier || isVoid || r.cell(visitsUnix) == "" {
				return nil
			}
			*e = entry{flags: noAmount} // every round was voided, and the visits remain
		}
		var player string
		if cell := r.cell(playerID); cell != string(h.player) || cell == "" {
			if player, err = r.id(playerID); err != nil {
				return err
			}
			h.player = append(h.player[:0], cell...)
		}
		g, err := h.game()
		if err != nil {
			return err
		}
		e.game = g.number
		if err := h.times(e, isVoid); err != nil {
			return err
		}
		h.describeRound(g, e, isVoid)
		return visit(player, g, e)
	})
}

// hasID reports whether the row names its round.
func (h *historyReader) hasID() bool {
	return h.column[roundID] >= 0 && h.meaning == asTotals && filled(h.cell(roundID)) && !h.isExport()
}

// describeRound completes h.round, which has the row's time.
func (h *historyReader) describeRound(g *listedGame, e *entry, isVoid bool) {
	row := &h.round
	if row.Total, row.Flags, row.Hash = e.total(true), ledger.Imported, 0; isVoid {
		row.Total, row.Flags = row.Neg(), ledger.Imported|ledger.Void
	} else if h.meaning == asTotals && (e.bareRows == 0 || h.hasID()) && row.HasLongRounds() {
		h.longRounds++
	}
	if h.hasID() {
		row.Hash = ledger.HashOf(g.id, h.cell(roundID))
	}
}

// believed returns a row's time in Unix seconds, or 0 if it lies in the future.
func (h *historyReader) believed(millis int64) uint32 {
	if events.InFuture(millis, h.now) {
		return 0
	}
	return uint32(millis / 1000)
}

// timestamp reads the row's into h.round, and returns it in Unix seconds. A row dated
// in the future has no record's time to take instead, and counts as having none.
func (h *historyReader) timestamp(cell string) (uint32, error) {
	if h.isExport() {
		if at, err := strconv.ParseUint(cell, 10, 32); err == nil { // Unix seconds, whatever their size
			h.latest = max(h.latest, 1000*int64(h.believed(1000*int64(at))))
			return uint32(at), nil
		}
	}
	millis, err := h.dates.parseMillis(cell)
	if err != nil {
		return 0, h.failField(timestamp, err)
	}
	if h.round.At, h.round.Claimed = millis, millis; events.InFuture(millis, h.now) {
		h.wrongTimes++
	} else {
		h.latest = max(h.latest, millis)
	}
	return h.believed(millis), nil
}

// times reads when a row was played. Its timestamp is its first play, its last
// and one visit, unless first_unix and visits_unix say more. A void is not play,
// so its time moves none of them.
func (h *historyReader) times(e *entry, isVoid bool) (err error) {
	h.visits, h.round.At, h.round.Claimed = h.visits[:0], 0, 0
	if cell := h.cell(timestamp); filled(cell) && e.flags&noAmount == 0 {
		if e.latest, err = h.timestamp(cell); err != nil {
			return err
		}
	}
	if isVoid {
		return nil
	}
	e.first, e.last = e.latest, e.latest
	if h.has(firstUnix) {
		if e.first, err = h.unixSeconds(firstUnix, h.optional(firstUnix)); err != nil {
			return err
		}
	}
	if !h.has(visitsUnix) {
		if e.last != 0 && e.Rounds >= 0 { // an export writes a void that waits as negative rounds
			e.flags |= isVisit
		}
		return nil
	}
	for text := range strings.FieldsSeq(h.optional(visitsUnix)) {
		switch at, err := h.unixSeconds(visitsUnix, text); {
		case err != nil:
			return err
		case at == 0:
		case at == e.last:
			e.flags |= isVisit
		default:
			h.visits = append(h.visits, at)
		}
	}
	return nil
}

// unixSeconds reads one time from f's cell. Empty text is 0.
func (r *row) unixSeconds(f field, text string) (uint32, error) {
	if text == "" {
		return 0, nil
	}
	at, err := strconv.Atoi(text)
	if err != nil || at < 0 || int64(at) > math.MaxUint32 {
		return 0, r.failField(f, errors.New("is not in whole Unix seconds"))
	}
	return uint32(at), nil
}

// isExport reports whether the row comes from a HistoryWriter.
func (r *row) isExport() bool { return r.has(timedMillis) && r.has(untimedRounds) }

// roundedID is what a spreadsheet or pandas makes of a long number.
var roundedID = regexp.MustCompile(`^\d[.,]\d+[Ee]\+\d\d$`)

func looksRounded(id string) bool {
	return len(id) > 6 && id[len(id)-3] == '+' && roundedID.MatchString(id)
}

// floatID is what pandas and others make of a whole number in a column with gaps.
var floatID = regexp.MustCompile(`^\d+[.,]0+$`)

// checkIDs refuses a column in which every id of sample is a floatID, because
// none would match its events. Among other ids, or in quotes, 7.0 is plain text.
func (t *table) checkIDs(sample chunk) error {
	for _, f := range []field{playerID, gameID} {
		var first error
		_ = t.newRow().scan(sample, func(r *row) error { // a bad row is reported when its turn comes
			switch id := r.cell(f); {
			case id == "" && t.column[f] >= 0:
			case !floatID.MatchString(id) || r.isExport() || first == nil && strings.Contains(sample.text, `"`+id+`"`):
				first = nil
				return io.EOF
			case first == nil:
				first = r.failField(f, errors.New("has decimals, as all in its column do; write ids as the events have them, or in quotes if the decimals belong"))
			}
			return nil
		})
		if first != nil {
			return first
		}
	}
	return nil
}

// id reads the id of a player or a game.
func (r *row) id(f field) (string, error) {
	id := r.cell(f)
	if looksRounded(id) {
		return "", r.failField(f, errors.New("is a long number that a spreadsheet has rounded; save the file again with that column formatted as text"))
	}
	if (id == `\N` || id == "NULL" || id == "#N/A") && !r.isExport() && !r.isQuoted(id) {
		return "", r.failField(f, errors.New("stands for a missing value; leave such rows out with --where, or put it in quotes if it is an id"))
	}
	if id != "" && id[0] == textMark && r.isExport() {
		id = id[1:]
	}
	if err := plays.CheckID(id); err != nil {
		return "", r.failText(f, err)
	}
	return id, nil
}

// isQuoted reports whether the row has text in quotes. In JSON, null is the missing value.
func (r *row) isQuoted(text string) bool {
	line := r.chunk.text[r.offset:]
	if end := strings.IndexAny(line, "\r\n"); end >= 0 {
		line = line[:end]
	}
	return r.sep == 0 || strings.Contains(line, `"`+text+`"`)
}

// failText is failField for an error of plays.CheckID.
func (r *row) failText(f field, err error) error {
	if !utf8.ValidString(r.cell(f)) {
		err = fmt.Errorf("%w; save the file as UTF-8", err)
	}
	return r.failField(f, err)
}

// gameID reads a game's id in its one spelling. The caller may keep it.
func (r *row) gameID() (string, error) {
	id, err := r.id(gameID)
	if err != nil {
		return "", err
	}
	id = strings.Clone(plays.GameID(id))
	if err := plays.CheckID(id); err != nil { // trimming can empty it, and composing lengthen it
		return "", r.failText(gameID, err)
	}
	return id, nil
}

// label reads a category or a provider in its one spelling. The caller may keep it.
func (r *row) label(f field, spell func(string) string) (string, error) {
	cell := r.optional(f)
	if cell != "" && cell[0] == textMark && r.isExport() {
		cell = cell[1:]
	}
	name := spell(cell)
	if !utf8.ValidString(cell) {
		name = cell
	}
	if err := plays.CheckID(name); err != nil && name != "" {
		return "", r.failText(f, err)
	}
	return strings.Clone(name), nil
}

func (h *historyReader) game() (*listedGame, error) {
	g := h.games[h.cell(gameID)]
	if g == nil {
		id, err := h.gameID()
		if err != nil {
			return nil, err
		}
		g = &listedGame{id: id}
		if g.number, err = h.list.number(id); err != nil {
			return nil, h.fail(err)
		}
		h.games[strings.Clone(h.cell(gameID))] = g
	}
	if cell := h.cell(category); filled(cell) {
		if g.seenAt = h.chunk.line; cell != g.spelled {
			var err error
			if g.category, err = h.label(category, plays.Category); err != nil {
				return nil, err
			}
			g.spelled = strings.Clone(cell)
		}
	}
	return g, nil
}

var errOutlier = errors.New("is above the limit for one row")

// amounts sets e's total, which is negative for a void.
func (h *historyReader) amounts(e *entry) (isVoid bool, err error) {
	switch {
	case h.meaning == asPairs:
		e.Rounds = 1
		return false, nil
	case h.meaning == asValues:
		e.Total, err = h.value()
		return false, err
	case h.cell(timedMillis) != "" || h.cell(untimedRounds) != "":
		e.Total, err = h.exactTotal()
		return false, err
	}
	given, err := h.roundsAndTime(e)
	if err == nil && h.cell(voided) != "" {
		isVoid, _, err = h.flag(voided)
	}
	switch {
	case err != nil:
		return false, err
	case !given && !isVoid && !h.hasID():
		return false, h.fail(errNoAmount)
	case !given || isVoid && h.hasID(): // as in an event
		e.Total, e.bareRows = plays.Total{Rounds: 1, Untimed: 1}, 0
	}
	if isVoid {
		e.Total, e.bareRows = e.Neg(), -e.bareRows
	}
	return isVoid, nil
}

// roundsAndTime reads a row's rounds and time into e, and reports whether it gives
// either. Rounds are timed if the row has a time.
func (r *row) roundsAndTime(e *entry) (given bool, err error) {
	hasRounds := filled(r.cell(rounds))
	if hasRounds {
		n, err := r.amount(rounds, plays.MaxRounds)
		if err != nil {
			return false, err
		}
		if e.Rounds = int64(n); float64(e.Rounds) != n {
			return false, r.failField(rounds, errors.New("is not a whole number"))
		}
	}
	unit, timed := r.firstFilled(timeFields)
	if !timed {
		e.Untimed = e.Rounds
		return hasRounds, nil
	}
	n, err := r.amount(unit, plays.MaxSeconds*1000/millisPer[unit])
	if e.Millis = int64(n*millisPer[unit] + 0.5); !hasRounds {
		e.bareRows = 1
	}
	return true, err
}

var errNoAmount = errors.New("the row has no rounds, seconds, minutes or hours; write 0 for no play, or leave such rows out with --where COLUMN!=VALUE")

func (r *row) firstFilled(fields []field) (field, bool) {
	for _, f := range fields {
		if filled(r.cell(f)) {
			return f, true
		}
	}
	return fields[0], false
}

// amount reads a number from 0 to limit.
func (r *row) amount(f field, limit float64) (float64, error) {
	n, err := r.numbers.parse(r.cell(f), f == rounds)
	switch {
	case err != nil:
		return 0, r.failField(f, err)
	case n < 0:
		return 0, r.failField(f, errors.New("is negative"))
	case n > limit:
		return 0, r.failField(f, fmt.Errorf("%w, %.0f; check the column's unit", errOutlier, limit))
	}
	return n, nil
}

// exactTotal reads the columns in which an export keeps a total that rounds
// and minutes cannot express.
func (r *row) exactTotal() (plays.Total, error) {
	var parts [3]int64
	for i, f := range [...]field{rounds, untimedRounds, timedMillis} {
		var err error
		if parts[i], err = strconv.ParseInt(r.cell(f), 10, 64); err != nil {
			return plays.Total{}, r.failField(f, fmt.Errorf("is not a whole number; %s, %s and %s go together", rounds, untimedRounds, timedMillis))
		}
	}
	return plays.Total{Rounds: parts[0], Untimed: parts[1], Millis: parts[2]}, nil
}

// value reads a row's bare number. Rounds counts the row, so that 0 is kept.
func (r *row) value() (plays.Total, error) {
	const limit = 1e12
	n, err := r.numbers.parse(r.cell(r.unit), false)
	if err == nil && math.Abs(n) > limit {
		err = fmt.Errorf("%w, %.0f", errOutlier, limit)
	}
	if err != nil {
		return plays.Total{}, r.failField(r.unit, err)
	}
	return plays.Total{Rounds: 1, Millis: int64(math.Round(n * valueScale))}, nil
}
