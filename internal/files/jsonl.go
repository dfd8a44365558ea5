package files

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unsafe"

	"github.com/go-faster/jx"

	"foldin/internal/events"
)

// jsonStart allows for a comment or a fence on the first line, so that the
// error is about that line and not about a missing header.
var jsonStart = regexp.MustCompile(`^\s*((#|//|\x60).*\s*)?(\[\s*)?\{\s*["}]`)

func looksLikeJSON(head string) bool { return jsonStart.MatchString(head) }

// expectJSON lays out JSON Lines as a table whose columns are the wanted keys.
func (t *table) expectJSON(q request, o Options) (err error) {
	if o.NoHeader {
		return fmt.Errorf("%s is JSON, whose values have names; leave out --no-header", t.name)
	}
	var names []string
	t.kind, t.keys, q.anyKeys = jsonLines, map[string]int{}, true
	add := func(name string) {
		if _, known := t.keys[headingKey(name)]; !known && name != "" && !isPath(name) && findHeading(q.folders, name) < 0 {
			t.keys[headingKey(name)], names = len(names), append(names, name)
		}
	}
	for _, f := range q.fields() {
		add(q.mapped[f])
		if q.computed[f] == "" {
			add(f.String())
		}
	}
	for _, test := range q.tests {
		add(test.Name)
	}
	if i := slices.IndexFunc(names, isNumeral); i >= 0 {
		return fmt.Errorf("%s is JSON, whose values have names; give a key instead of the number %s", t.name, names[i])
	}
	t.width = len(names)
	t.binding, err = q.bind(names)
	for _, f := range q.fields() {
		for _, alias := range fieldNames[f][1:] {
			if _, taken := t.keys[headingKey(alias)]; !taken && !q.isGiven(f) && t.column[f] >= 0 && t.column[f] < t.width {
				t.keys[headingKey(alias)] = t.column[f]
			}
		}
	}
	return err
}

// checkKeys refuses a --column whose key is in no row of sample. A misspelt
// key would otherwise pass for a value that rows leave out.
func (t *table) checkKeys(sample chunk, q request) error {
	missing, rows := q.mapped, 0
	r := t.newRow()
	r.skipsCompute = true
	err := r.scan(sample, func(r *row) error {
		rows++
		for f := range fieldCount {
			if r.column[f] >= 0 && r.json.named[r.column[f]] {
				missing[f] = ""
			}
		}
		return nil
	})
	if key := cmp.Or(missing[:]...); err == nil && rows > 0 && key != "" {
		return fmt.Errorf("%s: --column names the key %s, which none of the first %d rows has", t.name, quote(key), rows)
	}
	return nil // a bad row is reported when its turn comes
}

// jsonRow is the state for reading lines of JSON.
type jsonRow struct {
	line    string
	decoder jx.Decoder
	present []bool         // for each column, whether this row has a value
	named   []bool         // and whether any row has had its key, if only with null
	columns map[string]int // keys as spelled, remembered; -1 for unwanted ones
}

func (r *row) splitJSON() (next int, isData bool, err error) {
	line, _, _ := strings.Cut(r.chunk.text[r.offset:], string(r.newline))
	next = r.offset + len(line) + 1
	if line = strings.TrimSpace(line); line == "" {
		return next, false, nil
	}
	if line[0] != '{' {
		return next, false, fmt.Errorf("%s is not a JSON object; write one object on each line (for an array: jq -c '.[]')", quote(line))
	}
	j := &r.json
	if j.columns == nil {
		j.columns, j.present, j.named = map[string]int{}, make([]bool, r.cellCount), make([]bool, r.cellCount)
		for i := r.width; i < len(r.columnNames); i++ {
			j.present[i], j.named[i] = true, true
		}
	}
	clear(r.cells[:r.width])
	clear(j.present[:r.width])
	j.line = line
	j.decoder.ResetBytes(unsafe.Slice(unsafe.StringData(line), len(line)))
	var lastKey []byte
	err = j.decoder.ObjBytes(func(d *jx.Decoder, key []byte) error {
		lastKey = key
		return r.readValue(d, r.keyColumn(key))
	})
	for _, known := range [...]error{errNotScalar, errNotID, errTwoValues, errTooDeep} {
		if err != nil && errors.Is(err, known) {
			return next, false, fmt.Errorf("%s %w", quote(string(lastKey)), known)
		}
	}
	switch {
	case err != nil && lastKey != nil:
		return next, false, fmt.Errorf("the JSON is not valid at or after the key %s", quote(string(lastKey)))
	case err != nil || j.decoder.Next() != jx.Invalid || line[len(line)-1] != '}':
		return next, false, fmt.Errorf("%s is not one whole JSON object; write each on a line of its own (jq -c does)", quote(line))
	}
	return next, true, nil
}

func (r *row) readValue(d *jx.Decoder, column int) error {
	kind := d.Next()
	if column >= 0 {
		r.json.named[column] = true
	}
	if column < 0 || kind == jx.Null {
		return skipJSON(d, 2)
	}
	cell, err := jsonCell(d, column == r.column[markets] || column == r.column[blockedMarkets] || column == r.column[tags])
	if err != nil {
		return err
	}
	if kind != jx.String && r.holdsID(column) {
		if cell = string(events.WholeNumber([]byte(cell))); kind != jx.Number || cell == "" {
			return errNotID
		}
	}
	if r.json.present[column] && cell != r.cells[column] {
		return errTwoValues
	}
	r.cells[column], r.json.present[column] = cell, true
	return nil
}

func (r *row) keyColumn(key []byte) int {
	column, known := r.json.columns[string(key)]
	if known {
		return column
	}
	if column, known = r.keys[headingKey(string(key))]; !known {
		column = -1
	}
	if len(r.json.columns) < 1000 { // a file could invent keys without end
		r.json.columns[string(key)] = column
	}
	return column
}

var (
	errNotScalar = errors.New("is an object or an array, where a single value is expected")
	errTwoValues = errors.New("is given twice, with different values")
	errTooDeep   = fmt.Errorf("is nested more than %d deep", events.MaxDepth)
	errNotID     = errors.New("is not a string or a whole number")
)

// jsonCell reads a value as the text that CSV would have for it.
func jsonCell(d *jx.Decoder, mayBeList bool) (string, error) {
	var (
		text []byte
		err  error
	)
	switch kind := d.Next(); {
	case kind == jx.String:
		text, err = d.StrBytes()
	case kind == jx.Array && mayBeList:
		err = d.Arr(func(d *jx.Decoder) error {
			item, err := jsonCell(d, false)
			text = append(append(text, item...), ',')
			return err
		})
		if len(text) == 0 {
			return "[]", err // which is not the same as no value
		}
	case kind == jx.Array || kind == jx.Object || kind == jx.Null:
		err = errNotScalar
	default:
		text, err = d.Raw()
	}
	return unsafe.String(unsafe.SliceData(text), len(text)), err
}

// skipJSON passes over a value that, if it nests, is at the given level.
func skipJSON(d *jx.Decoder, level int) error {
	kind := d.Next()
	switch {
	case kind != jx.Object && kind != jx.Array:
		return d.Skip()
	case level > events.MaxDepth:
		return errTooDeep
	case kind == jx.Array:
		return d.Arr(func(d *jx.Decoder) error { return skipJSON(d, level+1) })
	}
	return d.ObjBytes(func(d *jx.Decoder, _ []byte) error { return skipJSON(d, level+1) })
}
