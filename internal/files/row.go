package files

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// row is one goroutine's place in a table.
type row struct {
	*table
	chunk      chunk
	offset     int // in chunk
	cells      []string
	values     []float64 // of the cells that the format or an expression gave as numbers, and NaN for others; nil if none can be
	json       jsonRow
	deriver    *deriver // nil if there are no paths and no expressions
	count      int      // rows met, not counting empty ones
	unselected int      // those that --where left out

	skipsCompute bool
	limit        int         // if not 0, reading ends with errEnough after that many rows
	rejected     func(error) // if set, it is told of a bad row, and reading goes on
}

func (t *table) newRow() *row {
	r := &row{table: t}
	if t.kind != delimited {
		r.cells = make([]string, t.cellCount)
		copy(r.cells[t.width:], t.constants)
	}
	if !t.derived.isEmpty() {
		r.deriver = t.newDeriver()
	}
	if r.deriver != nil || t.kind == parquetFile {
		r.values = slices.Repeat([]float64{math.NaN()}, t.cellCount)
	}
	return r
}

var chunkBuffers = sync.Pool{New: func() any { return new([maxRowBytes]byte) }}

// each calls visit for the selected rows of as many chunks as this goroutine
// gets: all of them, in order, if it is alone.
func (r *row) each(visit func(*row) error) error {
	defer r.stop()
	buf, b := chunkBuffers.Get().(*[maxRowBytes]byte), new(batch) //nolint:forcetypeassert // the pool holds nothing else
	defer chunkBuffers.Put(buf)
	for {
		var err error
		if r.chunk, err = r.next(buf[:], b); err != nil || r.chunk.size() == 0 {
			return err
		}
		if err := r.scan(r.chunk, visit); err != nil {
			return err
		}
	}
}

func (r *row) scan(c chunk, visit func(*row) error) error {
	r.chunk = c
	for next, size := 0, c.size(); next < size; {
		var (
			isData bool
			err    error
		)
		switch r.offset = next; r.kind {
		case delimited:
			next, isData, err = r.splitCSV()
		case jsonLines:
			next, isData, err = r.splitJSON()
		case parquetFile:
			next, isData, err = next+1, true, r.splitParquet()
		}
		if err == nil && !isData {
			continue
		}
		if r.count++; err == nil && (r.deriver != nil || r.tests != nil) {
			isData, err = r.applyMapping()
		}
		if err != nil {
			err = r.fail(err)
		} else if isData {
			err = visit(r)
		}
		if err != nil && r.rejected != nil {
			r.rejected(err)
		} else if err != nil {
			return err
		}
		if r.count == r.limit {
			return errEnough
		}
	}
	return nil
}

// applyMapping follows the paths, asks --where, and computes the fields of a row that it selects.
func (r *row) applyMapping() (selected bool, err error) {
	if r.deriver != nil {
		if err := r.followPaths(); err != nil {
			return false, err
		}
	}
	if !r.selected() {
		r.unselected++
		return false, nil
	}
	if r.skipsCompute {
		return true, nil
	}
	return true, r.compute()
}

func (r *row) splitCSV() (next int, isData bool, err error) {
	r.cells, next, err = r.sep.split(r.cells[:0], r.chunk.text, r.offset, r.width)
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
	if r.cellCount > r.width {
		r.cells = append(r.cells[:r.width], r.constants...)
		r.cells = append(r.cells, make([]string, r.cellCount-len(r.cells))...)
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
	return checkSelection(t.name, rows, unselected)
}

func checkSelection(name string, rows, unselected int) error {
	if rows > 0 && unselected == rows {
		return fmt.Errorf("--where selects none of the %d rows of %s", rows, name)
	}
	return nil
}

// unbound returns the headings, or the keys that r has met, that serve no field.
func (r *row) unbound() (names []string) {
	fed := map[string]bool{}
	for i := 0; r.deriver != nil && i < len(r.deriver.feeds); i++ {
		if f := r.deriver.feeds[i]; f.cell >= 0 {
			fed[r.columnNames[f.cell]] = true
		}
	}
	for i, heading := range r.headings {
		if heading != "" && !slices.Contains(r.column[:], i) && !fed[heading] {
			names = append(names, heading)
		}
	}
	for key, column := range r.json.columns {
		if column < 0 && (r.deriver == nil || r.deriver.Root().Child(key) == nil) && findHeading(r.columnNames[r.width:], key) < 0 {
			names = append(names, key)
		}
	}
	return names
}

// unread is unbound without the columns that --where reads.
func (r *row) unread() []string {
	return slices.DeleteFunc(r.unbound(), func(name string) bool { return r.isTested(slices.Index(r.headings, name)) })
}

// has reports whether the file has f's column or, in JSON, this row has its key.
func (r *row) has(f field) bool {
	return r.column[f] >= 0 && (r.kind != jsonLines || r.json.present[r.column[f]])
}

// cell returns f's text, which is empty if there is none.
func (r *row) cell(f field) string {
	if i := r.column[f]; i >= 0 {
		return r.cells[i]
	}
	return ""
}

// number returns f's value if it needs no reading: an amount, or a Parquet timestamp's Unix milliseconds.
func (r *row) number(f field) (n float64, isTyped bool) {
	if r.values == nil || r.column[f] < 0 {
		return 0, false
	}
	n = r.values[r.column[f]]
	return n, !math.IsNaN(n)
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

// place orders chunks, across the files of one import. It is above 0.
func (r *row) place() int64 { return int64(r.order)<<40 + int64(r.chunk.line) }

// fail gives err the row's place.
func (r *row) fail(err error) error { return r.errorAt(r.chunk, r.offset, err) }

// failField reports f's value. The message of err reads on from the value.
func (r *row) failField(f field, err error) error {
	if r.cell(f) == "" {
		return r.fail(fmt.Errorf("%s %w", f, err))
	}
	text := r.cell(f)
	if n, isTyped := r.number(f); isTyped && text == untold {
		text = strconv.FormatFloat(n, 'f', -1, 64)
	}
	return r.fail(fmt.Errorf("%s %s %w", f, quote(text), err))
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
