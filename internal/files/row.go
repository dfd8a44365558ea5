package files

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// row is one goroutine's place in a table.
type row struct {
	*table
	chunk      chunk
	offset     int // in chunk
	cells      []string
	json       jsonRow
	count      int // rows met, not counting empty ones
	unselected int // those that --where left out
}

func (t *table) newRow() *row { return &row{table: t} }

// each calls visit for the selected rows of as many chunks as this goroutine
// gets: all of them, in order, if it is alone.
func (r *row) each(visit func(*row) error) error {
	defer r.stop()
	buf := make([]byte, maxRowBytes)
	for {
		var err error
		if r.chunk, err = r.next(buf); err != nil || r.chunk.text == "" {
			return err
		}
		if err := r.scan(r.chunk, visit); err != nil {
			return err
		}
	}
}

func (r *row) scan(c chunk, visit func(*row) error) error {
	r.chunk = c
	for next := 0; next < len(c.text); {
		var (
			isData bool
			err    error
		)
		if r.offset = next; r.sep == 0 {
			next, isData, err = r.splitJSON()
		} else {
			next, isData, err = r.splitCSV()
		}
		if err != nil {
			return r.fail(err)
		}
		if !isData {
			continue
		}
		if r.count++; !r.selected() {
			r.unselected++
		} else if err := visit(r); err != nil {
			return err
		}
	}
	return nil
}

func (r *row) splitCSV() (next int, isData bool, err error) {
	r.cells, next, err = splitRow(r.cells[:0], r.chunk.text, r.offset, r.sep)
	hasText := func(cell string) bool { return cell != "" }
	if err != nil || !slices.ContainsFunc(r.cells, hasText) {
		return next, false, err
	}
	if len(r.cells) > r.width && slices.ContainsFunc(r.cells[r.width:], hasText) {
		return next, false, fmt.Errorf("there are %d cells where %d are expected: %s; put quotes around a value that contains %q",
			len(r.cells), r.width, quoteAll(r.cells), r.sep)
	}
	if len(r.cells) < r.fewest {
		return next, false, fmt.Errorf("the row has only %d of %d cells: %s; complete it, with %q between cells, or remove it",
			len(r.cells), r.width, quoteAll(r.cells), r.sep)
	}
	for len(r.cells) < r.used {
		r.cells = append(r.cells, "")
	}
	return next, !r.repeatsHeader(r.cells), nil
}

func (r *row) selected() bool {
	for i := range r.tests {
		if t := &r.tests[i]; !t.Holds(r.cells[t.column], true) {
			return false
		}
	}
	return true
}

// checkSelection refuses --where flags that leave nothing of a file.
func (t *table) checkSelection(rows, unselected int) error {
	if rows > 0 && unselected == rows {
		return fmt.Errorf("--where selects none of the %d rows of %s", rows, t.name)
	}
	return nil
}

// unread returns the headings, or the keys that r has met, that serve no field and no --where.
func (r *row) unread() (names []string) {
	for i, heading := range r.headings {
		if heading != "" && !slices.Contains(r.column[:], i) && !slices.ContainsFunc(r.tests, func(t test) bool { return t.column == i }) {
			names = append(names, heading)
		}
	}
	for key, column := range r.json.columns {
		if column < 0 {
			names = append(names, key)
		}
	}
	return names
}

// has reports whether the file has f's column or, in JSON, this row has its key.
func (r *row) has(f field) bool {
	return r.column[f] >= 0 && (r.sep != 0 || r.json.present[r.column[f]])
}

// cell returns f's text, which is empty if there is none.
func (r *row) cell(f field) string {
	if i := r.column[f]; i >= 0 {
		return r.cells[i]
	}
	return ""
}

// optional is like cell, but is also empty where the cell is not filled.
func (r *row) optional(f field) string {
	if cell := r.cell(f); filled(cell) {
		return cell
	}
	return ""
}

// filled reports that cell is neither empty nor a word that databases and
// statistics programs write for a missing value.
func filled(cell string) bool { return cell != "" && (cell[0]-'0' <= 9 || !meansMissing(cell)) }

func meansMissing(cell string) bool {
	switch cell {
	case "NULL", "null", `\N`, "NA", "N/A", "n/a", "#N/A", "None":
		return true
	}
	return false
}

// fail gives err the row's place.
func (r *row) fail(err error) error { return r.errorAt(r.chunk, r.offset, err) }

// failField reports f's value. The message of err reads on from the value.
func (r *row) failField(f field, err error) error {
	if r.cell(f) == "" {
		return r.fail(fmt.Errorf("%s %w", f, err))
	}
	return r.fail(fmt.Errorf("%s %s %w", f, quote(r.cell(f)), err))
}

// flag reads a yes or a no. An empty cell is neither.
func (r *row) flag(f field) (value, given bool, err error) {
	switch strings.ToLower(strings.TrimSpace(r.optional(f))) {
	case "":
		return false, false, nil
	case "true", "t", "yes", "y", "1", "1.0", "on":
		return true, true, nil
	case "false", "f", "no", "n", "0", "0.0", "off":
		return false, true, nil
	}
	return false, false, r.failField(f, errors.New("is not true or false"))
}
