package files

import (
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go"
)

// A batch is some rows of the wanted columns of a Parquet file.
type batch struct {
	rows    int
	columns []batchColumn // by slot

	// The same as cells, which the goroutine that reads the rows works out.
	isSpelled bool
	cells     []spelledCell // by row, and then by parquetCell
	text      []byte        // of those that are not stored as text
	badRow    int           // the first that has a fault, or rows
	whyBad    error
}

type batchColumn struct {
	values []parquet.Value
	starts []int          // of each row in values, and the end; only if the column is in a list or a map
	pages  []parquet.Page // that its values point into, kept from reuse
	bytes  int            // in the values so far

	rest []parquet.Value // of the row that is being put together
}

// A leafReader reads one column of a row group, across its pages.
type leafReader struct {
	field  *parquetField
	pages  parquet.Pages
	page   parquet.Page
	values parquet.ValueReader
	ahead  []parquet.Value // read from the page, and not yet part of a batch
	room   [batchRows]parquet.Value
}

const maxRowValues = 16 << 10 // of one column, in the lists of one row

var (
	errRowCount = errors.New("it does not have as many rows as the file claims")
	errLongRow  = fmt.Errorf("a row has more than %d KiB or %d values in it", maxRowBytes>>10, maxRowValues)
)

func (l *leafReader) open(c parquet.ColumnChunk) {
	if l.pages != nil {
		_ = l.pages.Close() // it was only read
	}
	l.pages, l.values, l.ahead = c.Pages(), nil, nil
}

// fill makes sure that some values are ahead. It returns io.EOF after the last one.
func (l *leafReader) fill() error {
	for len(l.ahead) == 0 {
		if l.values == nil {
			parquet.Release(l.page)
			page, err := l.pages.ReadPage()
			if l.page = page; err != nil {
				return err
			}
			l.values = page.Values()
		}
		n, err := l.values.ReadValues(l.room[:])
		if l.ahead = l.room[:n]; errors.Is(err, io.EOF) {
			l.values = nil
		} else if err != nil {
			return err
		} else if n == 0 {
			return io.ErrNoProgress
		}
	}
	return nil
}

// read puts the next rows into c. If they are the last of their row group, none may be left.
func (l *leafReader) read(c *batchColumn, rows int, last bool) (err error) {
	for _, page := range c.pages {
		parquet.Release(page)
	}
	c.values, c.starts, c.pages, c.bytes = c.values[:0], c.starts[:0], c.pages[:0], 0
	if l.field.rep > 0 {
		err = l.readLists(c, rows)
	}
	for err == nil && l.field.rep == 0 && len(c.values) < rows {
		if err = l.fill(); err == nil {
			err = l.take(c, min(len(l.ahead), rows-len(c.values)))
		}
	}
	if errors.Is(err, io.EOF) {
		return errRowCount
	} else if err != nil || !last {
		return err
	}
	if err = l.fill(); errors.Is(err, io.EOF) {
		return nil
	} else if err == nil {
		return errRowCount
	}
	return err
}

// readLists is read for a column with any number of values in a row. The first has the repetition level 0.
func (l *leafReader) readLists(c *batchColumn, rows int) error {
	for rowBytes := 0; ; {
		err := l.fill()
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if err != nil || l.ahead[0].RepetitionLevel() == 0 {
			if c.starts, rowBytes = append(c.starts, len(c.values)), c.bytes; len(c.starts) > rows {
				return nil
			}
		}
		if err != nil || len(c.starts) == 0 {
			return errRowCount
		}
		if err := l.take(c, 1); err != nil {
			return err
		}
		if len(c.values)-c.starts[len(c.starts)-1] > maxRowValues || c.bytes-rowBytes > maxRowBytes {
			return errLongRow
		}
	}
}

// take moves n values into c.
func (l *leafReader) take(c *batchColumn, n int) error {
	from := len(c.values)
	c.values, l.ahead = append(c.values, l.ahead[:n]...), l.ahead[n:]
	if !l.field.hasBytes {
		return nil
	}
	if len(c.pages) == 0 || c.pages[len(c.pages)-1] != l.page {
		parquet.Retain(l.page)
		c.pages = append(c.pages, l.page)
	}
	for i, most := from, l.field.maxBytes(); i < len(c.values); i++ {
		size := len(c.values[i].ByteArray()) // a null has none
		if c.bytes += size; size > most {
			return errLongRow
		}
	}
	return nil
}

// value puts together f's value in one row, in the types that events.Extractor takes.
func (b *batch) value(f *parquetField, row int) any {
	for _, leaf := range f.leaves {
		if c := &b.columns[leaf.slot]; leaf.rep == 0 {
			c.rest = c.values[row : row+1]
		} else {
			c.rest = c.values[c.starts[row]:c.starts[row+1]]
		}
	}
	return b.assemble(f)
}

// assemble takes f's values from the row. A value's definition level says how much of its
// path is there, and its repetition level which list on that path it goes on with.
func (b *batch) assemble(f *parquetField) any {
	if len(f.leaves) == 0 {
		return nil
	}
	first := &b.columns[f.leaves[0].slot]
	if len(first.rest) == 0 || first.rest[0].DefinitionLevel() < f.def {
		for _, leaf := range f.leaves {
			c := &b.columns[leaf.slot]
			c.rest = c.rest[min(1, len(c.rest)):]
		}
		if f.repeated {
			return []any{}
		}
		return nil
	}
	if !f.repeated {
		return b.assembleOne(f)
	}
	items := []any{b.assembleOne(f)}
	for len(first.rest) > 0 && first.rest[0].RepetitionLevel() == f.rep {
		items = append(items, b.assembleOne(f))
	}
	return items
}

func (b *batch) assembleOne(f *parquetField) any {
	switch f.shape {
	case aScalar:
		c := &b.columns[f.slot]
		v := &c.rest[0]
		c.rest = c.rest[1:]
		return f.scalar(v)
	case aWrapper:
		return b.assemble(f.children[0])
	case aMap:
		entries, _ := b.assemble(f.children[0]).([]any)
		object, parts := make(map[string]any, len(entries)), f.children[0].children
		for _, entry := range entries {
			if pair, isPair := entry.(map[string]any); isPair {
				object[fmt.Sprint(pair[parts[0].name])] = pair[parts[1].name]
			}
		}
		return object
	default:
		object := make(map[string]any, len(f.children))
		for _, child := range f.children {
			object[child.name] = b.assemble(child)
		}
		return object
	}
}
