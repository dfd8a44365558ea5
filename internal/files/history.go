package files

import (
	"errors"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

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
	inputs, err := listInputs([]string{path})
	if err != nil {
		return err
	}
	h := newHistoryReader(o, m, &gameList{})
	var kept string
	ledgers := map[string]*ledger.Ledger{}
	visitEntry := func(player string, g *listedGame, e *entry) error {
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
	}
	return eachTable(inputs, s, o, func(t *table) (rows, unselected int, err error) {
		h.begin(t)
		err = h.each(visitEntry)
		return h.count, h.unselected, err
	})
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
	longIfRounds           int          // rows with a time and no rounds that are long if they are one
	hasEvents              bool         // some row has no amount, as an event may
	hasSums                bool         // some row gives minutes or hours, and no rounds
}

// listedGame is what one reader knows of a game.
type listedGame struct {
	id       string
	number   uint32 // in the gameList
	category string // of the latest row that has one
	spelled  string // that category as written
	seenAt   int64  // the place of that row's chunk
}

func newHistoryReader(o Options, m meaning, list *gameList) *historyReader {
	return &historyReader{meaning: m, skipOutliers: o.SkipOutliers, list: list, games: map[string]*listedGame{}, markets: newMarketReader(), now: time.Now().UnixMilli()}
}

// begin turns to the next file, in which the same spelling may mean another id.
func (h *historyReader) begin(t *table) {
	h.row, h.player = t.newRow(), h.player[:0]
	clear(h.games)
	clear(h.markets.spellings)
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
		if outlier || e.Total == (plays.Total{}) && (e.bareRows == 0 || !h.isSurelyRound()) {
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

// isSurelyRound reports whether a row with no rounds is one even if its time is 0. That is
// so if it has an id, or gives seconds where --compute tells voids from rounds.
// Other files must keep the digests that the first release gave them.
func (h *historyReader) isSurelyRound() bool {
	return h.hasID() || filled(h.cell(seconds)) && h.has(voided) && slices.Contains(h.derived.computed, voided)
}

// describeRound completes h.round, which has the row's time.
func (h *historyReader) describeRound(g *listedGame, e *entry, isVoid bool) {
	row := &h.round
	if row.Total, row.Flags, row.Hash = e.total(true), ledger.Imported, 0; isVoid {
		row.Total, row.Flags = row.Neg(), ledger.Imported|ledger.Void
	} else if isLong := h.meaning == asTotals && row.HasLongRounds(); isLong && (e.bareRows == 0 || h.hasID()) {
		h.longRounds++
	} else if isLong {
		h.longIfRounds++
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
		if n, isTyped := h.number(timestamp); isTyped {
			cell = strconv.FormatFloat(math.Floor(n/1000), 'f', 0, 64)
		}
		if at, err := strconv.ParseUint(cell, 10, 32); err == nil { // Unix seconds, whatever their size
			h.latest = max(h.latest, 1000*int64(h.believed(1000*int64(at))))
			return uint32(at), nil
		}
	}
	millis, err := h.millis()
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

// roundedID is what a spreadsheet or pandas makes of a long number.
var roundedID = regexp.MustCompile(`^\d[.,]\d+[Ee]\+\d\d$`)

// floatID is what pandas and others make of a whole number in a column with gaps.
var floatID = regexp.MustCompile(`^\d+[.,]0+$`)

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
		if g.seenAt = h.place(); cell != g.spelled {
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
	case !given && !isVoid && !h.hasID() && h.needsAmount:
		return false, h.fail(errNoAmount)
	case !given || isVoid && h.hasID(): // as in an event
		e.Total, e.bareRows, h.hasEvents = plays.Total{Rounds: 1, Untimed: 1}, 0, true
	case e.bareRows != 0 && !filled(h.cell(seconds)):
		h.hasSums = true
	}
	if isVoid {
		e.Total, e.bareRows = e.Neg(), -e.bareRows
	}
	return isVoid, nil
}

var errNoAmount = errors.New("the row has no rounds, seconds, minutes or hours; write 0 for no play, " +
	"leave such rows out with --where COLUMN!=VALUE, or count each row as a round with --compute rounds=1")
