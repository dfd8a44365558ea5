package files

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"github.com/go-faster/jx"

	"foldin/internal/events"
)

// A row's cells are the file's own, then those of its folders, then one for each path
// such as user.id, and last one for each --compute. The paths and expressions are those
// of events, and an events.Extractor works them out.

// derivation is the paths and the expressions of one file.
type derivation struct {
	first       int // the cell of the first path
	paths       []string
	expressions []string
	computed    []field // by expression
}

func (d *derivation) isEmpty() bool { return len(d.paths)+len(d.expressions) == 0 }

// isPath reports whether a column's name may lead into a value.
func isPath(name string) bool { return strings.ContainsAny(name, ".[") }

// rootsOf returns the keys of a record that a path or an expression may read.
func rootsOf(paths, expressions []string) ([]string, error) {
	x, err := events.NewExtractor(paths, expressions)
	if err != nil {
		return nil, err
	}
	var keys []string
	for _, n := range x.Root().Children {
		keys = append(keys, n.Key)
	}
	return keys, nil
}

// findHeading prefers the very spelling, and otherwise compares as --column does.
func findHeading(headings []string, name string) int {
	if i := slices.Index(headings, name); i >= 0 {
		return i
	}
	return slices.IndexFunc(headings, func(h string) bool { return headingKey(h) == headingKey(name) })
}

// readsAny reports whether one of roots is among headings, or the start of a nested one.
func readsAny(roots, headings []string) bool {
	return slices.ContainsFunc(roots, func(root string) bool {
		return findHeading(headings, root) >= 0 || slices.ContainsFunc(headings, func(h string) bool { return strings.HasPrefix(h, root+".") })
	})
}

// checkExpression refuses one that reads only columns that the file lacks, and does not
// provide for that. A misspelt name would otherwise give every row the same value.
func checkExpression(f field, source string, headings []string) error {
	roots, err := rootsOf(nil, []string{source})
	if err != nil || len(roots) == 0 || readsAny(roots, headings) || strings.Contains(source, "??") || strings.Contains(source, "nil") {
		return err
	}
	return fmt.Errorf("--compute %s reads the column %s, which is not among the %d here: %s", f, quote(roots[0]), len(headings), quoteAll(headings))
}

// A feed gives one node of an Extractor a row's value: a cell, or a part of a Parquet row.
type feed struct {
	node    *events.Node
	cell    int
	parquet *parquetField
}

// feeds returns where the nodes below n, whose own path is prefix, get their values.
func (t *table) feeds(n *events.Node, prefix string) (feeds []feed) {
	for _, child := range n.Children {
		name := prefix + child.Key
		i, group := findHeading(t.columnNames, name), t.parquet.group(name)
		switch {
		case i >= 0 && t.kind == parquetFile && i < t.width:
			feeds = append(feeds, feed{child, i, t.parquet.columns[i]})
		case i >= 0 && (t.kind != jsonLines || i >= t.width):
			feeds = append(feeds, feed{node: child, cell: i})
		case group != nil && child.Wanted():
			feeds = append(feeds, feed{child, -1, group})
		default: // as the columns user.id and user.name are the parts of user
			feeds = append(feeds, t.feeds(child, name+".")...)
		}
	}
	return feeds
}

// deriver is one goroutine's means to fill the derived cells.
type deriver struct {
	*events.Extractor
	feeds []feed
}

func (t *table) newDeriver() *deriver {
	x, _ := events.NewExtractor(t.derived.paths, t.derived.expressions) // newRequest and bind have checked them
	return &deriver{x, t.feeds(x.Root(), "")}
}

// followPaths gives the extractor the row, and fills the cells of the paths.
func (r *row) followPaths() error {
	x := r.deriver
	x.Reset()
	for _, f := range x.feeds {
		if f.parquet == nil {
			x.Put(f.node, r.operand(r.cells[f.cell]))
		} else {
			x.Put(f.node, r.chunk.batch.value(f.parquet, r.offset))
		}
	}
	if r.kind == jsonLines {
		if err := x.PutObject(unsafe.Slice(unsafe.StringData(r.json.line), len(r.json.line))); err != nil {
			return err
		}
	}
	for i, path := range r.derived.paths {
		if err := r.setDerived(r.derived.first+i, x.Path(i)); err != nil {
			return fmt.Errorf("%s %w", path, err)
		}
	}
	return nil
}

// operand returns a cell as an expression should see it, with the file's own spelling
// of numbers and of missing values.
func (r *row) operand(cell string) any {
	if cell != "NA" && !filled(cell) { // Namibia
		return nil
	}
	if strings.Trim(cell, "0123456789") == "" || !strings.ContainsAny(cell[:1], "+-.,0123456789") {
		return events.Cell(cell)
	}
	if n, err := r.numbers.parse(cell, false); err == nil && math.Abs(n) < 1<<53 && cell[0] != '+' {
		return n
	}
	return cell
}

// compute fills the cells of the expressions.
func (r *row) compute() error {
	for i, f := range r.derived.computed {
		value, err := r.deriver.Compute(i)
		if err == nil {
			err = r.setDerived(r.column[f], value)
		}
		if err != nil {
			return fmt.Errorf("%s %w", f, err)
		}
	}
	return nil
}

func (r *row) setDerived(column int, v events.Value) error {
	text := v.Text
	r.values[column] = math.NaN()
	switch {
	case v.Absent():
		text = nil
	case v.Kind == jx.Object || v.Kind == jx.Array:
		return errNotScalar
	case v.Kind != jx.String && r.holdsID(column):
		if text = events.WholeNumber(text); v.Kind != jx.Number || text == nil {
			return errNotID
		}
	case v.Kind == jx.Number && column != r.column[timestamp]:
		if n, err := strconv.ParseFloat(string(text), 64); err == nil || errors.Is(err, strconv.ErrRange) {
			r.values[column] = n
		}
	}
	if r.cells[column] = unsafe.String(unsafe.SliceData(text), len(text)); r.kind == jsonLines {
		r.json.present[column], r.json.named[column] = !v.Absent(), r.json.named[column] || v.Kind != jx.Invalid
	}
	return nil
}

func (b *binding) holdsID(column int) bool {
	return column == b.column[playerID] || column == b.column[gameID] || column == b.column[roundID] && column != b.column[timestamp]
}
