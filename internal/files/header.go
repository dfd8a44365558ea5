package files

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"foldin/internal/events"
)

// maxTitleRows is how many lines with text may stand above the header.
const maxTitleRows = 50

// candidate is one line, split by one separator, tried as the header.
type candidate struct {
	binding
	cells       []string
	sep         separator
	start, next int
	err         error
}

func (c *candidate) beats(other *candidate) bool {
	switch {
	case other == nil:
		return true
	case (c.err == nil) != (other.err == nil):
		return c.err == nil
	case c.found != other.found:
		return c.found > other.found
	}
	return len(c.cells) > len(other.cells)
}

// findHeader sets the separator and the columns from the first line of head
// that has what q asks for, and returns where the rows start. If no line has,
// the error is about the one that came closest.
func (t *table) findHeader(head string, q request, o Options) (start int, err error) {
	seps, err := separators(o.Separator)
	if err != nil {
		return 0, err
	}
	blanks := []byte(" \t\"")
	for _, sep := range seps {
		blanks = append(blanks, sep...)
	}
	blank := string(blanks)
	var (
		best  *candidate
		lines []int // where each line with text starts
	)
	for i := 0; i < len(head) && len(lines) <= maxTitleRows; {
		end := cellEnd(head, i, '\n')
		if strings.Trim(head[i:end], blank) != "" {
			for _, sep := range seps {
				if c := try(head, i, sep, q, o.NoHeader); c.beats(best) {
					best = c
				}
			}
			if lines = append(lines, i); best.err == nil || o.NoHeader {
				break
			}
		}
		i = end + 1
	}
	switch {
	case best == nil:
		return 0, fmt.Errorf("%s %w", t.name, errEmpty)
	case best.err != nil && strings.ContainsRune(head, 0):
		return 0, fmt.Errorf("%s is not a text file; save it as CSV in UTF-8", t.name)
	case best.err != nil && q.mayBeList() && len(o.Column)+len(o.Where)+len(o.Compute) == 0 && best.found == 0:
		return t.expectList(head, best)
	case best.err != nil:
		return 0, t.errorAt(chunk{text: head, line: 1}, best.start, best.err)
	}
	t.binding, t.sep = best.binding, best.sep
	t.setWidth(len(best.cells))
	if o.NoHeader {
		return best.start, nil
	}
	for _, line := range lines[:len(lines)-1] {
		if cells, _, _ := t.sep.split(nil, head, line, t.width); t.looksLikeData(cells, q) {
			return 0, t.errorAt(chunk{text: head, line: 1}, line, fmt.Errorf("%s looks like data, but stands above the header on line %d; move the header to the top, or remove the line",
				quoteAll(cells), t.lineAt(chunk{text: head, line: 1}, best.start)))
		}
	}
	// With columns given by number any line will do, so make sure that a row
	// of data is not lost as the header.
	for _, f := range q.fields() {
		if i := t.column[f]; i >= 0 && i < t.width && isValue(best.cells[i]) && best.cells[i] != q.mapped[f] {
			return 0, t.errorAt(chunk{text: head, line: 1}, best.start, fmt.Errorf("%s looks like data and not like a heading; add --no-header", quote(best.cells[i])))
		}
	}
	for _, cell := range best.cells {
		t.headings = append(t.headings, strings.Clone(cell))
	}
	return min(best.next, len(head)), nil
}

// isValue reports whether a cell is a number or a time, as no heading is.
func isValue(cell string) bool {
	_, notTime := events.ParseTime(cell)
	return isNumeral(cell) || notTime == nil || localDate.MatchString(strings.ToUpper(cell))
}

// looksLikeData tells a row from a title. A row stands above the header after a
// spreadsheet has sorted both together, and must not be lost.
func (t *table) looksLikeData(cells []string, q request) bool {
	cell := func(f field) string {
		if i := t.column[f]; i >= 0 && i < len(cells) {
			return cells[i]
		}
		return ""
	}
	words := false
	for _, group := range q.required {
		i := slices.IndexFunc(group, func(f field) bool { return cell(f) != "" })
		if i < 0 {
			return false
		}
		words = words || strings.ContainsAny(cell(group[i]), " =#:")
	}
	numeric := slices.DeleteFunc([]field{rounds, seconds, minutes, hours, speed, timestamp}, func(f field) bool { return t.column[f] < 0 || t.column[f] >= t.width })
	if len(numeric) > 0 {
		return slices.ContainsFunc(numeric, func(f field) bool { return isValue(cell(f)) })
	}
	return !words && (q.mayBeList() || len(cells) >= t.used && cells[t.used-1] != "")
}

// setWidth lets a row leave out optional cells at its end, as people do when
// they type. But a row without its amounts was probably cut short, and a lone
// cell is probably a note, or a row with another separator.
func (t *table) setWidth(width int) {
	t.width, t.fewest, t.used = width, min(width, 2), slices.Max(t.column[:])+1
	for _, f := range amountFields {
		if t.column[f] < width {
			t.fewest = max(t.fewest, t.column[f]+1)
		}
	}
	for _, test := range t.tests {
		t.used = max(t.used, test.column+1)
	}
	if t.cellCount > width || t.used == 0 {
		t.used = width
	}
}

func try(head string, start int, sep separator, q request, noHeader bool) *candidate {
	c := &candidate{sep: sep, start: start}
	if c.cells, c.next, c.err = sep.split(nil, head, start, 0); c.err != nil {
		return c
	}
	if noHeader {
		numbers := make([]string, len(c.cells))
		for i := range numbers {
			numbers[i] = strconv.Itoa(i + 1)
		}
		c.binding, c.err = q.bind(numbers)
		return c
	}
	c.binding, c.err = q.bind(c.cells)
	return c
}

// repeatsHeader reports whether a row is the header again, as in files that
// were joined end to end.
func (t *table) repeatsHeader(cells []string) bool {
	id := min(max(t.column[gameID], t.column[playerID], 0), t.used-1)
	return t.headings != nil && cells[id] == t.headings[id] &&
		slices.EqualFunc(cells[:t.used], t.headings[:t.used], func(a, b string) bool { return headingKey(a) == headingKey(b) })
}
