package files

import (
	"encoding/binary"
	"errors"
	"math/bits"
	"strings"
	"unicode/utf8"
	"unsafe"

	"foldin/internal/plays"
)

// encoding/csv is not used because it allocates for each row, cannot start in
// the middle of a file, and changes line breaks inside quotes.

var (
	errOpenQuote  = errors.New("a quote opens a cell and is not closed; put the cell in quotes and double the quotes inside it")
	errAfterQuote = errors.New("text follows a cell's closing quote; put the cell in quotes and double the quotes inside it")
)

// splitRow appends the cells of the row that starts at text[i], and returns
// where the next row starts. A cell in quotes is kept exactly, and any other
// loses the padding around it. CR and LF each end a row, so that CR LF
// leaves an empty one.
func splitRow(cells []string, text string, start int, sep byte) (_ []string, next int, err error) {
	base, marks := start, markStops(text, start, sep)
	for {
		for marks == 0 {
			base += 64
			marks = markStops(text, base, sep)
		}
		end := base + bits.TrailingZeros64(marks)
		if marks &= marks - 1; end < start || end < len(text) && text[end] != sep && !isBreak(text[end]) {
			continue
		}
		cell := text[start:end]
		if cell != "" && (!plainEdge(cell[0]) || !plainEdge(cell[len(cell)-1])) {
			if cell, end, err = unwrapCell(text, start, end, sep); err != nil {
				return cells, end, err
			}
		}
		cells = append(cells, cell)
		if start = end + 1; end == len(text) || text[end] != sep {
			return cells, start, nil
		}
	}
}

// markStops returns a bit for each of the 64 bytes from text[i] on. It is set
// for a separator, a line break and the end of text, and rarely for another
// byte. Finding a row's cells at once spares a mispredicted branch for each.
func markStops(text string, i int, sep byte) (marks uint64) {
	const ones, tops, gather = 0x0101010101010101, 0x8080808080808080, 0x0002040810204081
	rest := text[i:]
	if len(rest) < 64 {
		rest += strings.Repeat("\n", 64)
	}
	block, seps := unsafe.Slice(unsafe.StringData(rest), 64), ones*uint64(sep)
	for at := 0; at < 64; at += 8 {
		// Subtracting n from every byte sets the top bit of those below n.
		word := binary.LittleEndian.Uint64(block[at:])
		below := (((word ^ seps) - ones) | (word - ones*('\r'+1))) &^ word & tops
		marks = marks>>8 | below*gather&(0xff<<56)
	}
	return marks
}

// plainEdge reports that c is neither a quote nor part of a space.
func plainEdge(c byte) bool { return c > '"' && c < utf8.RuneSelf }

func cellEnd(text string, i int, sep byte) int {
	for i < len(text) && text[i] != sep && !isBreak(text[i]) {
		i++
	}
	return i
}

func isBreak(c byte) bool { return c == '\n' || c == '\r' }

// unwrapCell takes the spaces or the quotes off text[start:end]. A cell in
// quotes may turn out to end later.
func unwrapCell(text string, start, end int, sep byte) (cell string, _ int, err error) {
	if cell = strings.TrimLeft(text[start:end], " "); !strings.HasPrefix(cell, `"`) {
		return plays.TrimPadding(cell), end, nil
	}
	open := end - len(cell)
	closing, doubled := closingQuote(text, open)
	if closing < 0 {
		return "", len(text), errOpenQuote
	}
	if end = cellEnd(text, closing+1, sep); plays.TrimPadding(text[closing+1:end]) != "" {
		return "", end, errAfterQuote
	}
	if cell = text[open+1 : closing]; doubled {
		cell = strings.ReplaceAll(cell, `""`, `"`)
	}
	return cell, end, nil
}

// closingQuote finds the partner of text[open], or gives -1.
func closingQuote(text string, open int) (closing int, doubled bool) {
	for i := open + 1; ; i += 2 {
		n := strings.IndexByte(text[i:], '"')
		if n < 0 {
			return -1, doubled
		}
		if i += n; i+1 == len(text) || text[i+1] != '"' {
			return i, doubled
		}
		doubled = true
	}
}

// wholeRows returns the length of the complete rows that text starts with. It
// goes from quote to quote, which is much faster than splitting the rows.
func wholeRows(text string, sep byte) (length int) {
	for i := 0; ; {
		bare, _, more := strings.Cut(text[i:], `"`)
		for n := len(bare); n > 0; n-- {
			if isBreak(bare[n-1]) {
				length = i + n
				break
			}
		}
		if i += len(bare); !more {
			return length
		}
		if before := strings.TrimRight(text[:i], " "); before == "" || before[len(before)-1] == sep || isBreak(before[len(before)-1]) {
			if i, _ = closingQuote(text, i); i < 0 {
				return length
			}
		}
		i++
	}
}

// appendCell writes a cell so that splitRow gives it back. It also quotes the
// other separators, which a spreadsheet may be set to split at.
func appendCell(dst []byte, cell string) []byte {
	if !strings.ContainsAny(cell, "\",;\t\r\n") && plays.TrimPadding(cell) == cell {
		return append(dst, cell...)
	}
	return append(append(append(dst, '"'), strings.ReplaceAll(cell, `"`, `""`)...), '"')
}
