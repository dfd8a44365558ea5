package files

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"foldin/internal/plays"
)

const usualSeparators = ",\t;|"

// A separator is the text between cells.
type separator string

// separators returns those that a file may have.
func separators(flag string) ([]separator, error) {
	switch {
	case flag == "":
		return []separator{",", "\t", ";", "|"}, nil
	case strings.EqualFold(flag, "tab"):
		flag = "\t"
	case strings.EqualFold(flag, "space"):
		flag = " "
	case strings.ContainsAny(flag, "\"\r\n"):
		return nil, fmt.Errorf("--separator %q: a quote or a line break cannot separate cells", flag)
	}
	return []separator{separator(strings.ReplaceAll(flag, `\t`, "\t"))}, nil
}

// isByte reports whether the fast splitter of csv.go can look for s.
func (s separator) isByte() bool { return len(s) == 1 && s != " " && s[0] < utf8.RuneSelf }

// split is splitRow for any separator. width is the number of cells that the row
// should have, or 0 if that is not known.
//
// Two spaces may stand around an empty cell, or align the columns. They do the
// first if that gives the row its width. Otherwise no cell may be missing, because
// nothing would show which one.
func (s separator) split(cells []string, text string, start, width int) (_ []string, next int, err error) {
	if s.isByte() {
		return splitRow(cells, text, start, s[0])
	}
	cells, next, err = s.splitAt(cells, text, start, false)
	if err != nil || s != " " || len(cells) == width {
		return cells, next, err
	}
	hasGap := strings.Contains(strings.TrimRight(text[start:next-1], " "), "  ") || strings.HasPrefix(text[start:], " ")
	if cells, next, err = s.splitAt(cells[:0], text, start, true); err == nil && hasGap && len(cells) > 0 && len(cells) < width {
		err = errors.New(`the row lacks a cell, and its spaces do not show which; write "" for an empty one`)
	}
	return cells, next, err
}

// splitAt splits one row. With runs, several separators count as one.
func (s separator) splitAt(cells []string, text string, i int, runs bool) (_ []string, next int, err error) {
	atSeparator := func(i int) bool { return strings.HasPrefix(text[i:], string(s)) }
	cellEnd := func(i int) int {
		for i < len(text) && !isBreak(text[i]) && !atSeparator(i) {
			i++
		}
		return i
	}
	for {
		end := cellEnd(i)
		cell := strings.TrimLeft(text[i:end], " ")
		if strings.HasPrefix(cell, `"`) {
			open := end - len(cell)
			closing, _ := closingQuote(text, open)
			if closing < 0 {
				return cells, len(text), errOpenQuote
			}
			if end = cellEnd(closing + 1); plays.TrimPadding(text[closing+1:end]) != "" {
				return cells, end, errAfterQuote
			}
			cells = append(cells, strings.ReplaceAll(text[open+1:closing], `""`, `"`))
		} else if !runs || cell != "" {
			cells = append(cells, plays.TrimPadding(cell))
		}
		if !atSeparator(end) {
			return cells, end + 1, nil
		}
		i = end + len(s)
	}
}

// wholeRows returns the length of the complete rows that text starts with.
func (s separator) wholeRows(text string) (length int) {
	if s.isByte() {
		return wholeRows(text, s[0])
	}
	if !strings.Contains(text, `"`) {
		return strings.LastIndexAny(text, "\r\n") + 1
	}
	var cells []string
	for length < len(text) {
		more, next, err := s.splitAt(cells[:0], text, length, false)
		if errors.Is(err, errAfterQuote) { // it is reported when the row is read
			next = cellEnd(text, next, '\n') + 1
		}
		if errors.Is(err, errOpenQuote) || next > len(text) {
			break
		}
		cells, length = more, next
	}
	return length
}
