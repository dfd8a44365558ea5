package files

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"unique"
)

// ReadPlayers reads players' ids, in the file's order: one on each line, or the
// player_id column of a table. The path "-" is standard input. A line that could
// be one id or several is refused, because an operator's action would miss them.
func ReadPlayers(path string, o Options) (players []string, err error) {
	err = eachPlayer(path, playersSchema, o, func(id string, _ *row) error {
		players = append(players, id)
		return nil
	})
	return players, err
}

// Suppression is a row of a register.
type Suppression struct {
	Player, Reason string
	Until          int64 // Unix milliseconds; 0 if the row gives none, and math.MaxInt64 for "never"
}

// ReadSuppressions is ReadPlayers for a file that may have the columns until and reason.
func ReadSuppressions(path string, o Options) (rows []Suppression, err error) {
	err = eachPlayer(path, registerSchema, o, func(id string, r *row) error {
		end, err := r.until()
		rows = append(rows, Suppression{id, unique.Make(r.optional(reason)).Value(), end})
		return err
	})
	return rows, err
}

// farYear is a year that databases write for a date that never comes, as in 31/12/9999.
var farYear = regexp.MustCompile(`^(2[1-9]|[3-9]\d)\d\d[-/.]\d\d?[-/.]\d|^\d\d?[-/.]\d\d?[-/.](2[1-9]|[3-9]\d)\d\d\b|^99991231$`)

func isNever(cell string) bool {
	return farYear.MatchString(cell) || slices.Contains([]string{"never", "forever", "permanent", "indefinite", "infinity"}, strings.ToLower(cell))
}

func (r *row) until() (int64, error) {
	const year2000 = 946684800
	cell := r.optional(until)
	if cell == "" {
		return 0, nil
	} else if isNever(cell) {
		return math.MaxInt64, nil
	}
	at, err := r.dates.parse(cell)
	if err == nil && at < year2000 { // such as a number of days, which would leave the player unprotected
		err = errNotDate
	}
	if err != nil {
		return 0, r.failField(until, err)
	}
	return at * 1000, nil
}

// eachPlayer calls visit with each row's player, whose id it may keep.
func eachPlayer(path string, s schema, o Options, visit func(id string, r *row) error) error {
	inputs, err := listInputs([]string{path})
	if err != nil {
		return err
	}
	return eachTable(inputs, s, o, func(t *table) (rows, unselected int, err error) {
		r := t.newRow()
		err = r.each(func(r *row) error {
			id, err := r.id(playerID)
			if err != nil {
				return err
			}
			isList := t.kind == delimited && t.width == 1 && o.Separator == ""
			if isList && strings.ContainsAny(id, usualSeparators) && !strings.HasPrefix(strings.TrimLeft(r.chunk.text[r.offset:], " "), `"`) {
				return r.failField(playerID, errors.New("could be one id or several; "+listAdvice))
			}
			return visit(strings.Clone(id), r)
		})
		return r.count, r.unselected, err
	})
}

const listAdvice = "write one id on each line, in quotes if it contains , ; | or a tab"

// expectList lays out a file with no heading player_id as one column of ids.
// widest is the line that split into the most cells.
func (t *table) expectList(head string, widest *candidate) (start int, err error) {
	if widest.column[playerID] >= 0 { // the line itself could not be split
		return 0, t.errorAt(chunk{text: head, line: 1}, widest.start, widest.err)
	}
	if slices.ContainsFunc(widest.cells[1:], func(cell string) bool { return cell != "" }) {
		return 0, t.errorAt(chunk{text: head, line: 1}, widest.start, fmt.Errorf("%w; or %s", widest.err, listAdvice))
	}
	t.binding, t.sep = widest.binding, widest.sep
	t.column[playerID] = 0
	t.setWidth(1)
	return 0, nil
}
