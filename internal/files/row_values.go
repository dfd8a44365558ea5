package files

import (
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"foldin/internal/events"
	"foldin/internal/plays"
)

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

func looksRounded(id string) bool {
	return len(id) > 6 && id[len(id)-3] == '+' && roundedID.MatchString(id)
}

// checkIDs refuses a column in which every id of sample is a floatID, because
// none would match its events. Among other ids, or in quotes, 7.0 is plain text.
func (t *table) checkIDs(sample chunk) error {
	if t.kind == parquetFile { // there a number is not text
		return nil
	}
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
	if looksRounded(id) && (r.kind != parquetFile || !r.isExport()) {
		return "", r.failField(f, errors.New("is a long number that a spreadsheet has rounded; save the file again with that column formatted as text"))
	}
	if (id == `\N` || id == "NULL" || id == "#N/A") && !r.isExport() && !r.isQuoted(id) {
		return "", r.failField(f, errors.New("stands for a missing value; leave such rows out with --where, or put it in quotes if it is an id"))
	}
	if id != "" && id[0] == textMark && r.isExport() && r.kind != parquetFile {
		id = id[1:]
	}
	if err := plays.CheckID(id); err != nil {
		return "", r.failText(f, err)
	}
	return id, nil
}

// isQuoted reports whether the row has text in quotes. JSON and Parquet have null for a missing value.
func (r *row) isQuoted(text string) bool {
	if r.kind != delimited {
		return true
	}
	line := r.chunk.text[r.offset:]
	if end := strings.IndexAny(line, "\r\n"); end >= 0 {
		line = line[:end]
	}
	return strings.Contains(line, `"`+text+`"`)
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
	if cell != "" && cell[0] == textMark && r.isExport() && r.kind != parquetFile {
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

func (r *row) firstFilled(fields []field) (field, bool) {
	for _, f := range fields {
		if filled(r.cell(f)) {
			return f, true
		}
	}
	return fields[0], false
}

// numeralOf reads f's number. One of seconds may be a duration, as in an event.
func (r *row) numeralOf(f field, whole bool) (float64, error) {
	if n, isTyped := r.number(f); isTyped {
		return n, nil
	}
	cell := r.cell(f)
	n, err := r.numbers.parse(cell, whole)
	if errors.Is(err, errNotNumber) && f == seconds && (strings.HasSuffix(cell, "s") || strings.HasPrefix(cell, "P")) {
		if n = events.ParseSeconds(cell); !math.IsNaN(n) {
			return n, nil
		}
	}
	return n, err
}

// millis reads the timestamp into Unix milliseconds.
func (r *row) millis() (int64, error) {
	if n, isTyped := r.number(timestamp); isTyped {
		return int64(min(max(n, 0), 1<<53)), nil
	}
	return r.dates.parseMillis(r.cell(timestamp))
}

// amount reads a number from 0 to limit.
func (r *row) amount(f field, limit float64) (float64, error) {
	n, err := r.numeralOf(f, f == rounds)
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
	n, err := r.numeralOf(r.unit, false)
	if err == nil && math.Abs(n) > limit {
		err = fmt.Errorf("%w, %.0f", errOutlier, limit)
	}
	if err != nil {
		return plays.Total{}, r.failField(r.unit, err)
	}
	return plays.Total{Rounds: 1, Millis: int64(math.Round(n * valueScale))}, nil
}
