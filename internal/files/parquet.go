package files

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/parquet-go/parquet-go"
)

const (
	parquetMagic   = "PAR1"
	encryptedMagic = "PARE"

	maxFooterBytes = 64 << 20
	batchRows      = 1024 // few enough to stay in a core's cache
)

// parquetReader is an open Parquet file. It reads only the columns that are wanted.
type parquetReader struct {
	file    *parquet.File
	columns []*parquetField          // by cell
	groups  map[string]*parquetField // the structs, whose fields are columns of their own
	cells   []parquetCell

	// The table's mutex guards the rest.
	leaves    []*leafReader
	nextGroup int
	rowsLeft  int64 // in the current row group
}

// A parquetCell is a column that some field or --where reads.
type parquetCell struct {
	*parquetField
	cell     int
	isID     bool
	asNumber bool // its value is an amount, or the timestamp's milliseconds
	asText   bool
}

// untold stands in a cell of which only the number is needed, to show that it is filled.
const untold = "0"

// guarded turns the library's panic at a damaged file into an error.
func guarded(read func() error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("%v", p)
		}
	}()
	return read()
}

// seekable returns a file with the content of from. A Parquet file is read from its
// end, so one from a pipe or a gzip stream is copied first.
func (t *table) seekable(from io.Reader, isRaw bool) (*os.File, error) {
	if file, isFile := t.file.(*os.File); isFile && isRaw {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			return file, nil
		}
	}
	file, err := os.CreateTemp("", "foldin-parquet-")
	if err != nil {
		return nil, err
	}
	_ = os.Remove(file.Name()) // with no name, it is gone however the process ends
	_, err = io.Copy(file, from)
	t.close()
	t.file = file
	return file, err
}

func openParquet(file *os.File) (*parquetReader, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	var end [8]byte
	_, _ = file.ReadAt(end[:], info.Size()-8) // a file that is too short fails below
	switch {
	case string(end[4:]) == encryptedMagic:
		return nil, errors.New("it is encrypted; write it again without encryption")
	case string(end[4:]) != parquetMagic:
		return nil, errors.New("it begins as Parquet and does not end so; it was cut short, or is still being written")
	case binary.LittleEndian.Uint32(end[:]) > maxFooterBytes:
		return nil, fmt.Errorf("its footer is larger than %d MiB", maxFooterBytes>>20)
	}
	p := &parquetReader{groups: map[string]*parquetField{}}
	err = guarded(func() (err error) {
		options := &parquet.FileConfig{SkipPageIndex: true, SkipBloomFilters: true, ReadBufferSize: 64 << 10}
		if p.file, err = parquet.OpenFile(file, info.Size(), options); err != nil {
			return err
		}
		for _, c := range p.file.Root().Columns() {
			f, err := newParquetField(c, 1)
			if err != nil {
				return err
			}
			p.addColumns(f)
		}
		return p.checkRowCount()
	})
	if err != nil {
		return nil, fmt.Errorf("it is not a Parquet file that can be read: %w", err)
	}
	return p, nil
}

func (p *parquetReader) checkRowCount() error {
	var rows int64
	for _, g := range p.file.RowGroups() {
		if rows += g.NumRows(); g.NumRows() < 0 {
			return errors.New("a row group has a negative length")
		}
	}
	if rows != p.file.NumRows() {
		return fmt.Errorf("it claims %d rows, and its row groups %d", p.file.NumRows(), rows)
	}
	return nil
}

// addColumns makes a column of f or, if it is a struct, of each of its fields.
func (p *parquetReader) addColumns(f *parquetField) {
	if f.shape != aStruct || f.repeated {
		p.columns = append(p.columns, f)
		return
	}
	p.groups[f.path] = f
	for _, child := range f.children {
		p.addColumns(child)
	}
}

// group returns the struct of that path, or nil. p may be nil.
func (p *parquetReader) group(path string) *parquetField {
	if p == nil {
		return nil
	}
	return p.groups[path]
}

// startParquet binds the columns, and reads the first rows.
func (t *table) startParquet(file *os.File, q request, o Options) (sample chunk, err error) {
	if o.NoHeader {
		return sample, fmt.Errorf("%s is Parquet, whose columns have names; leave out --no-header", t.name)
	}
	if t.parquet, err = openParquet(file); err != nil {
		return sample, fmt.Errorf("%s: %w", t.name, err)
	}
	for _, c := range t.parquet.columns {
		t.headings = append(t.headings, c.path)
	}
	t.kind, t.width, t.line = parquetFile, len(t.headings), 1
	if t.binding, err = q.bind(t.headings); err == nil {
		err = t.wantColumns(q.everything)
	}
	if err != nil {
		return sample, fmt.Errorf("%s: %w", t.name, err)
	}
	t.first, err = t.nextBatch(new(batch))
	return t.first, err
}

// wantColumns chooses what to read of the file, and in which form.
func (t *table) wantColumns(everything bool) error {
	p := t.parquet
	var wanted []*parquetField
	for i, f := range p.columns {
		c, err := t.cellOf(i, f)
		if err != nil {
			return err
		}
		if c.asNumber || c.asText {
			p.cells, wanted = append(p.cells, c), append(wanted, f)
		} else if everything && f.unreadable() == nil {
			wanted = append(wanted, f)
		}
	}
	if !t.derived.isEmpty() {
		for _, feed := range t.newDeriver().feeds {
			if feed.parquet != nil {
				wanted = append(wanted, feed.parquet)
			}
		}
	}
	for _, f := range wanted {
		if err := f.unreadable(); err != nil {
			return err
		}
		for _, leaf := range f.leaves {
			if leaf.slot < 0 {
				leaf.slot, p.leaves = len(p.leaves), append(p.leaves, &leafReader{field: leaf})
			}
		}
	}
	if len(p.leaves) == 0 { // nothing would check the number of rows that the file claims
		return errors.New("none of its columns is read")
	}
	return nil
}

// cellOf says in which forms the file's i-th column is needed.
func (t *table) cellOf(i int, f *parquetField) (parquetCell, error) {
	c := parquetCell{parquetField: f, cell: i, isID: t.holdsID(i), asText: t.isTested(i)}
	for use := range fieldCount {
		if t.column[use] != i {
			continue
		}
		isNumber := f.isNumber() && (slices.Contains(amountFields, use) || use == speed) || f.isTime() && use == timestamp
		c.asNumber, c.asText = c.asNumber || isNumber, c.asText || !isNumber || use == rounds && t.column[timedMillis] >= 0
		if fits := f.shape == aScalar && !f.repeated || f.isList() && slices.Contains(listFields, use); !fits {
			return c, fmt.Errorf("the column %s holds several values, where %s is one; name a part of it, as in --column '%[2]s=%s[0]'", quote(f.path), use, f.path)
		}
	}
	return c, nil
}

// nextBatch reads the next rows into b. At the end the chunk is empty.
func (t *table) nextBatch(b *batch) (chunk, error) {
	p := t.parquet
	err := guarded(func() error {
		for b.rows = 0; p.rowsLeft == 0; p.nextGroup++ {
			if p.nextGroup == len(p.file.RowGroups()) {
				return nil
			}
			group := p.file.RowGroups()[p.nextGroup]
			if group.NumRows() == 0 {
				continue
			}
			for _, leaf := range p.leaves {
				column := &p.file.Metadata().RowGroups[p.nextGroup].Columns[leaf.field.index].MetaData
				if err := checkPages(p.file, column); err != nil {
					return fmt.Errorf("the column %s: %w", quote(leaf.field.path), err)
				}
				leaf.open(group.ColumnChunks()[leaf.field.index])
			}
			p.rowsLeft = group.NumRows()
		}
		b.rows, b.isSpelled = int(min(p.rowsLeft, batchRows)), false
		p.rowsLeft -= int64(b.rows)
		b.columns = append(b.columns, make([]batchColumn, len(p.leaves)-len(b.columns))...)
		for i, leaf := range p.leaves {
			if err := leaf.read(&b.columns[i], b.rows, p.rowsLeft == 0); err != nil {
				return fmt.Errorf("the column %s: %w", quote(leaf.field.path), err)
			}
		}
		return nil
	})
	c := chunk{line: t.line}
	if t.line, t.done = t.line+b.rows, err != nil || b.rows == 0; err != nil {
		return c, fmt.Errorf("%s cannot be read from row %d on: %w", t.name, c.line, err)
	} else if b.rows > 0 {
		c.batch = b
	}
	return c, nil
}
