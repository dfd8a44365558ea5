package files

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"foldin/internal/events"
)

// request is what to look for in a header: a schema and the user's flags.
type request struct {
	schema
	mapped   [fieldCount]string // the column that --column gives a field
	computed [fieldCount]string // the expression that --compute gives it
	tests    []test

	folders, folderValues []string // the columns in the names of the file's folders

	anyKeys    bool // the file is JSON, so no header says which keys it has
	countsRows bool // a row with no amount may be a round
	everything bool // every column is wanted, for a look at the file
}

// test is the --where flags of one column.
type test struct {
	events.Condition
	column int
}

func newRequest(s schema, o Options) (request, error) {
	q := request{schema: s, countsRows: slices.Contains(s.optional, rounds) && slices.Contains(s.optional, roundID), everything: o.everything}
	for _, flag := range o.Column {
		if err := q.assign(&q.mapped, "--column", flag, "COLUMN"); err != nil {
			return q, err
		}
	}
	for _, flag := range o.Compute {
		if err := q.assign(&q.computed, "--compute", flag, "EXPRESSION"); err != nil {
			return q, err
		}
	}
	if _, err := rootsOf(nil, slices.DeleteFunc(slices.Clone(q.computed[:]), func(source string) bool { return source == "" })); err != nil {
		return q, fmt.Errorf("--compute: %w", err)
	}
	conditions, err := events.ParseWhere(o.Where, "COLUMN", func(a, b string) bool { return headingKey(a) == headingKey(b) })
	for _, c := range conditions {
		q.tests = append(q.tests, test{Condition: c})
	}
	return q, err
}

// assign reads a flag of the form FIELD=TEXT. what is the word for the text in messages.
func (q *request) assign(to *[fieldCount]string, option, flag, what string) error {
	name, text, _ := strings.Cut(flag, "=")
	fields := q.fields()
	i := slices.IndexFunc(fields, func(f field) bool {
		return slices.ContainsFunc(fieldNames[f], func(n string) bool { return headingKey(n) == headingKey(name) })
	})
	if text = strings.TrimSpace(text); i < 0 || text == "" {
		return fmt.Errorf("%s %q: write FIELD=%s, where FIELD is one of %s", option, flag, what, joinFields(fields, ", "))
	}
	if q.isGiven(fields[i]) {
		return fmt.Errorf("%s names %s twice: give each field one --column or one --compute", option, fields[i])
	}
	to[fields[i]] = text
	return nil
}

// isGiven reports whether a flag says where f comes from.
func (q *request) isGiven(f field) bool { return q.mapped[f] != "" || q.computed[f] != "" }

// binding is where a file keeps what a request asks for.
type binding struct {
	column [fieldCount]int // -1 for a field that the file lacks
	tests  []test
	found  int // how many fields it has

	columnNames []string // the file's own, and then its folders'
	constants   []string // the values of its folders' columns
	derived     derivation
	cellCount   int // with the derived ones
}

func (b *binding) isTested(column int) bool {
	return slices.ContainsFunc(b.tests, func(t test) bool { return t.column == column })
}

// A binder makes a binding, and keeps the first error.
type binder struct {
	binding
	request *request
	own     int      // how many of the columns are the file's
	keys    []string // the headingKey of each
	err     error
}

// bind looks for q among headings. Even with an error, the binding tells how
// many fields were found.
func (q *request) bind(headings []string) (binding, error) {
	b := &binder{request: q, own: len(headings)}
	b.columnNames = slices.Clone(headings)
	for i, name := range q.folders {
		if findHeading(headings, name) < 0 {
			b.columnNames, b.constants = append(b.columnNames, name), append(b.constants, q.folderValues[i])
		}
	}
	for i, name := range b.columnNames {
		b.columnNames[i], b.keys = strings.Clone(name), append(b.keys, headingKey(name))
	}
	b.derived.first = len(b.keys)
	b.bindMapped()
	for _, t := range q.tests {
		t.column = b.named("--where", t.Name)
		b.tests = append(b.tests, t)
	}
	b.bindComputed()
	b.bindByName()
	for _, group := range q.required {
		if !slices.ContainsFunc(group, func(f field) bool { return b.column[f] >= 0 }) {
			b.fail("no column is called %s among %s; name it with --column %s=NAME, or for a file with no header use --no-header --column %[3]s=NUMBER",
				joinFields(group, " or "), quoteAll(headings), group[0])
		}
	}
	return b.binding, b.err
}

func (b *binder) fail(format string, args ...any) {
	if b.err == nil {
		b.err = fmt.Errorf(format, args...)
	}
}

func (b *binder) find(heading string) int {
	i := slices.Index(b.keys, headingKey(heading))
	if i >= 0 && slices.Contains(b.keys[i+1:], b.keys[i]) {
		b.fail("two columns are called %s; rename one, or give its number to --column", quote(b.columnNames[i]))
	}
	return i
}

// named returns the cell of what a flag names: a number, a heading, or a path into a column.
func (b *binder) named(flag, name string) int {
	if n, notNumber := strconv.Atoi(name); notNumber == nil && n >= 1 && n <= b.own {
		return n - 1
	}
	if i := b.find(name); i >= 0 {
		return i
	}
	roots, err := rootsOf([]string{name}, nil)
	if err != nil {
		b.fail("%s: %w", flag, err)
		return -1
	}
	if !isPath(name) || !b.request.anyKeys && !leadsInto(name, roots, b.columnNames) {
		b.fail("%s names the column %s, which is not among the %d here: %s", flag, quote(name), len(b.keys), quoteAll(b.columnNames))
		return -1
	}
	if !slices.Contains(b.derived.paths, name) {
		b.derived.paths = append(b.derived.paths, name)
	}
	return b.derived.first + slices.Index(b.derived.paths, name)
}

// leadsInto reports whether a path, whose first keys may be roots, goes on from one of the columns.
func leadsInto(path string, roots, columns []string) bool {
	return slices.ContainsFunc(roots, func(root string) bool { return findHeading(columns, root) >= 0 }) ||
		slices.ContainsFunc(columns, func(c string) bool { return strings.HasPrefix(path, c+".") || strings.HasPrefix(path, c+"[") })
}

func (b *binder) bindMapped() {
	for f := range fieldCount {
		name := b.request.mapped[f]
		if b.column[f] = -1; name == "" {
			continue
		}
		b.column[f] = b.named("--column", name)
		if other := slices.Index(b.column[:f], b.column[f]); other >= 0 && b.column[f] >= 0 && !sharesColumn(field(other), f) {
			b.fail("--column takes both %s and %s from the column %s", field(other), f, quote(name))
		}
	}
}

func (b *binder) bindComputed() {
	d := &b.derived
	b.cellCount = d.first + len(d.paths)
	for f := range fieldCount {
		source := b.request.computed[f]
		if source == "" {
			continue
		}
		if !b.request.anyKeys {
			b.err = cmp.Or(b.err, checkExpression(f, source, b.columnNames))
		}
		d.expressions, d.computed = append(d.expressions, source), append(d.computed, f)
		b.column[f], b.cellCount = b.cellCount, b.cellCount+1
	}
}

// bindByName finds the fields that no flag gives.
func (b *binder) bindByName() {
	q := b.request
	timeGiven := slices.ContainsFunc(timeFields, q.isGiven)
	for _, f := range q.fields() {
		for _, name := range fieldNames[f] {
			if q.isGiven(f) || b.column[f] >= 0 || timeGiven && slices.Contains(timeFields, f) {
				break
			}
			if i := b.find(name); !slices.Contains(b.column[:], i) {
				b.column[f] = i
			}
		}
		if b.column[f] >= 0 {
			b.found++
		}
	}
}

// sharesColumn reports whether two fields may come from one column: a game's id may
// serve as its name, and so on, but no id is an amount, a time or another id.
func sharesColumn(a, b field) bool {
	isLabel := func(f field) bool { return f == gameName || f == category || f == provider || f == tags || f == family }
	return (a == gameID || isLabel(a)) && isLabel(b) || a == timestamp && (b == firstUnix || b == visitsUnix || b == roundID)
}
