package files

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"unsafe"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxRowBytes is the longest row, and the size of a chunk: small enough to
// stay in a core's cache from being read until it is parsed.
const maxRowBytes = 256 << 10

// table is an open file whose layout is known.
type table struct {
	name string
	binding
	sep      byte           // 0 for JSON Lines
	newline  byte           // the byte that lines are counted by
	width    int            // cells in a row
	fewest   int            // cells that a row may stop after
	used     int            // cells up to the last that is read
	headings []string       // nil without a header
	keys     map[string]int // for JSON Lines, the column of each headingKey
	numbers  numbers
	dates    dates
	unit     field // the first of amountFields that the first row fills

	file  io.Closer
	mutex sync.Mutex // guards the rest
	text  io.Reader
	carry []byte // read, and not yet part of a chunk
	line  int    // the line that carry starts on
	done  bool
}

// chunk is some whole rows. Its text, and every cell cut from it, is valid
// only until its buffer is used again.
type chunk struct {
	text string
	line int
}

func displayName(path string) string {
	if path == "-" {
		return "standard input"
	}
	return path
}

func openTable(path string, s schema, o Options) (*table, error) {
	file := io.NopCloser(os.Stdin)
	if path != "-" {
		var err error
		if file, err = os.Open(path); err != nil {
			return nil, err
		}
	}
	t := &table{name: displayName(path), file: file, newline: '\n'}
	if err := t.start(bufio.NewReaderSize(file, 64<<10), s, o); err != nil {
		t.close()
		return nil, err
	}
	return t, nil
}

func (t *table) close() { _ = t.file.Close() } // it was only read

// start learns the layout from the first chunk.
func (t *table) start(raw *bufio.Reader, s schema, o Options) error {
	q, err := newRequest(s, o)
	if err != nil {
		return err
	}
	t.text = raw
	if magic, _ := raw.Peek(2); string(magic) == "\x1f\x8b" { // a failed read fails again in fill
		if t.text, err = gzip.NewReader(raw); err != nil {
			return fmt.Errorf("reading %s: %w", t.name, err)
		}
	}
	t.text = transform.NewReader(t.text, unicode.BOMOverride(transform.Nop))
	head, last, err := t.fill(make([]byte, maxRowBytes))
	if err != nil {
		return err
	}
	if strings.Count(head, "\r") > 2*strings.Count(head, "\n") {
		t.newline = '\r'
	}
	start := 0
	if looksLikeJSON(head) {
		err = t.expectJSON(q, o)
	} else {
		start, err = t.findHeader(head, q, o)
	}
	if err != nil {
		return err
	}
	t.carry, t.line = []byte(head[start:]), t.lineAt(chunk{head, 1}, start)
	if head = head[start:]; !last {
		head = head[:t.wholeRows(head)]
	}
	if t.sep == 0 {
		if err := t.checkKeys(chunk{head, t.line}, q); err != nil {
			return err
		}
	}
	return cmp.Or(t.learnSpelling(chunk{head, t.line}, o), t.checkIDs(chunk{head, t.line}))
}

// learnSpelling settles how numbers and dates are written, from the flags or
// else from the rows of sample.
func (t *table) learnSpelling(sample chunk, o Options) error {
	var numerals, times []string
	collect := func(to []string, r *row, fields ...field) []string {
		for _, f := range fields {
			if cell := r.optional(f); cell != "" {
				to = append(to, strings.Clone(cell))
			}
		}
		return to
	}
	_ = t.newRow().scan(sample, func(r *row) error { // a bad row is reported when its turn comes
		if len(numerals) == 0 {
			t.unit, _ = r.firstFilled(amountFields)
		}
		numerals = collect(numerals, r, rounds, seconds, minutes, hours, speed)
		times = collect(times, r, timestamp, released)
		if !isNever(r.optional(until)) {
			times = collect(times, r, until)
		}
		return nil
	})
	var numbersErr, datesErr error
	t.numbers, numbersErr = newNumbers(o.Decimal, numerals, t.sep == ',' || t.sep == 0)
	t.dates, datesErr = newDates(o.DateOrder, times)
	if t.sep != 0 && t.column[timedMillis] >= 0 { // an export has Unix seconds, however small
		t.dates.serial, t.dates.compact = false, false
	}
	return errors.Join(numbersErr, datesErr)
}

// fill returns carry and as much more as fits in buf. It avoids io.ReadFull,
// whose error at the end of a file is also that of a gzip stream cut short.
func (t *table) fill(buf []byte) (text string, last bool, err error) {
	n := copy(buf, t.carry)
	for n < len(buf) && err == nil {
		var more int
		more, err = t.text.Read(buf[n:])
		n += more
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return "", false, fmt.Errorf("reading %s: %w", t.name, err)
	}
	return unsafe.String(&buf[0], n), err != nil, nil
}

func (t *table) wholeRows(text string) int {
	if t.sep == 0 {
		return strings.LastIndexByte(text, t.newline) + 1
	}
	return wholeRows(text, t.sep)
}

// next reads the next chunk into buf. At the end the chunk's text is empty.
func (t *table) next(buf []byte) (c chunk, err error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if c.line = t.line; t.done {
		return c, nil
	}
	if c.text, t.done, err = t.fill(buf); err != nil || t.done {
		t.done = true
		return c, err
	}
	n := t.wholeRows(c.text)
	if t.done = n == 0; t.done {
		return c, t.errorAt(c, 0, fmt.Errorf("the row is longer than %d KiB, or a quote in it is not closed", maxRowBytes>>10))
	}
	t.carry, t.line = append(t.carry[:0], c.text[n:]...), t.lineAt(c, n)
	return chunk{c.text[:n], c.line}, nil
}

// stop makes every reader of t end after its current chunk.
func (t *table) stop() {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.done = true
}

func (t *table) lineAt(c chunk, offset int) int {
	return c.line + strings.Count(c.text[:offset], string(t.newline))
}

func (t *table) errorAt(c chunk, offset int, err error) error {
	return fmt.Errorf("%s line %d: %w", t.name, t.lineAt(c, offset), err)
}
