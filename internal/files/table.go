package files

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
	"unsafe"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxRowBytes is the longest row, and the size of a chunk: small enough to
// stay in a core's cache from being read until it is parsed.
const maxRowBytes = 256 << 10

// kind is a file's format.
type kind int

const (
	delimited kind = iota // CSV and its like
	jsonLines
	parquetFile
)

var errEmpty = errors.New("is empty")

// table is an open file whose layout is known.
type table struct {
	name  string
	order int // its input's number
	kind  kind
	binding
	sep      separator
	newline  byte           // the byte that lines are counted by
	width    int            // the file's own cells in a row
	fewest   int            // cells that a row may stop after
	used     int            // cells up to the last that is read
	headings []string       // nil without a header
	keys     map[string]int // for JSON Lines, the column of each headingKey
	parquet  *parquetReader
	numbers  numbers
	dates    dates
	unit     field // the first of amountFields that the first row fills

	needsAmount bool // a row with none is a mistake, and not one round

	file  io.Closer
	mutex sync.Mutex // guards the rest
	text  io.Reader
	carry []byte // read, and not yet part of a chunk
	first chunk  // of a Parquet file: read as the sample, and not yet handed out
	line  int    // the line that carry starts on, or the next row of a Parquet file
	done  bool
}

// chunk is some whole rows: text, or a batch of a Parquet file. It, and every cell
// cut from it, is valid only until its buffer is used again.
type chunk struct {
	text  string
	batch *batch
	line  int
}

// size is the bytes of text, or the rows of a batch.
func (c *chunk) size() int {
	if c.batch != nil {
		return c.batch.rows
	}
	return len(c.text)
}

func displayName(path string) string {
	if path == "-" {
		return "standard input"
	}
	return path
}

// openTable opens a file, or the only file of a folder.
func openTable(path string, s schema, o Options) (*table, error) {
	inputs, err := listInputs([]string{path})
	if err != nil {
		return nil, err
	}
	if len(inputs) > 1 {
		return nil, fmt.Errorf("%s has %d files; name one of them", path, len(inputs))
	}
	return openInput(inputs[0], s, o)
}

func openInput(in input, s schema, o Options) (*table, error) {
	q, err := newRequest(s, o)
	if err != nil {
		return nil, err
	}
	q.folders, q.folderValues = folderColumns(in.path)
	file := io.NopCloser(os.Stdin)
	if in.path != "-" {
		if file, err = os.Open(in.path); err != nil {
			return nil, err
		}
	}
	t := &table{name: displayName(in.path), order: in.number, file: file, newline: '\n'}
	if err := t.start(bufio.NewReaderSize(file, 64<<10), q, o); err != nil {
		t.close()
		return nil, err
	}
	return t, nil
}

func (t *table) close() { _ = t.file.Close() } // it was only read

// start learns the layout from the first chunk.
func (t *table) start(raw *bufio.Reader, q request, o Options) error {
	content := raw
	if magic, _ := raw.Peek(2); string(magic) == "\x1f\x8b" { // a failed read fails again in fill
		unzipped, err := gzip.NewReader(raw)
		if err != nil {
			return fmt.Errorf("reading %s: %w", t.name, err)
		}
		content = bufio.NewReader(unzipped)
	}
	var (
		sample chunk
		err    error
	)
	if isParquet(content) {
		file, copyErr := t.seekable(content, content == raw)
		if copyErr != nil {
			return fmt.Errorf("reading %s: %w", t.name, copyErr)
		}
		sample, err = t.startParquet(file, q, o)
	} else {
		sample, err = t.startText(content, q, o)
	}
	if err == nil {
		err = cmp.Or(t.learnSpelling(sample, o), t.checkIDs(sample))
	}
	if err == nil && q.countsRows {
		err = t.learnAmounts(sample)
	}
	return err
}

// isParquet tells the format's first bytes from a text that begins with the same four.
func isParquet(content *bufio.Reader) bool {
	head, _ := content.Peek(64)
	return bytes.HasPrefix(head, []byte(encryptedMagic)) && !utf8.Valid(head) ||
		bytes.HasPrefix(head, []byte(parquetMagic)) && (len(head) == 4 || bytes.ContainsFunc(head, func(r rune) bool { return r < ' ' && !strings.ContainsRune("\t\r\n", r) }))
}

// startText finds the columns of a text, and returns its first rows.
func (t *table) startText(content io.Reader, q request, o Options) (sample chunk, err error) {
	t.text = transform.NewReader(content, unicode.BOMOverride(transform.Nop))
	head, last, err := t.fill(make([]byte, maxRowBytes))
	if err != nil {
		return sample, err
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
		return sample, err
	}
	t.carry, t.line = []byte(head[start:]), t.lineAt(chunk{text: head, line: 1}, start)
	if head = head[start:]; !last {
		head = head[:t.wholeRows(head)]
	}
	if sample = (chunk{text: head, line: t.line}); t.kind == jsonLines {
		err = t.checkKeys(sample, q)
	}
	return sample, err
}

// learnSpelling settles how numbers and dates are written, from the flags or
// else from the rows of sample. Numbers come first, as expressions need them.
func (t *table) learnSpelling(sample chunk, o Options) error {
	var numerals, times []string
	collect := func(to []string, r *row, fields ...field) []string {
		for _, f := range fields {
			if _, isTyped := r.number(f); !isTyped && r.optional(f) != "" {
				to = append(to, strings.Clone(r.cell(f)))
			}
		}
		return to
	}
	collectTimes := func(r *row) error {
		if times = collect(times, r, timestamp, released); !isNever(r.optional(until)) {
			times = collect(times, r, until)
		}
		return nil
	}
	r, hasUnit := t.newRow(), false
	r.skipsCompute = true
	_ = r.scan(sample, func(r *row) error { // a bad row is reported when its turn comes
		if !hasUnit {
			t.unit, hasUnit = r.firstFilled(amountFields)
		}
		numerals = collect(numerals, r, rounds, seconds, minutes, hours, speed)
		for i := 0; t.kind == delimited && r.deriver != nil && i < len(r.deriver.feeds); i++ {
			numerals = append(numerals, strings.Clone(r.cells[r.deriver.feeds[i].cell]))
		}
		return collectTimes(r)
	})
	var numbersErr, datesErr error
	t.numbers, numbersErr = newNumbers(o.Decimal, numerals, t.sep == "," || t.kind != delimited)
	if i := slices.IndexFunc(amountFields, func(f field) bool { return slices.Contains(t.derived.computed, f) }); i >= 0 && (!hasUnit || amountFields[i] != rounds) {
		t.unit = amountFields[i]
	}
	if len(t.derived.computed) > 0 {
		times = nil
		_ = t.newRow().scan(sample, collectTimes)
	}
	t.dates, datesErr = newDates(o.DateOrder, times)
	if t.kind != jsonLines && t.column[timedMillis] >= 0 { // an export has Unix seconds, however small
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
	if t.kind == jsonLines {
		return strings.LastIndexByte(text, t.newline) + 1
	}
	return t.sep.wholeRows(text)
}

// next reads the next chunk into buf, or into b. At the end the chunk is empty.
func (t *table) next(buf []byte, b *batch) (c chunk, err error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if c, t.first = t.first, c; c.batch != nil {
		return c, nil
	}
	if c.line = t.line; t.done {
		return c, nil
	} else if t.kind == parquetFile {
		return t.nextBatch(b)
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
	return chunk{text: c.text[:n], line: c.line}, nil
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
	if c.batch != nil {
		return fmt.Errorf("%s row %d: %w", t.name, c.line+offset, err)
	}
	return fmt.Errorf("%s line %d: %w", t.name, t.lineAt(c, offset), err)
}
