package files

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"unsafe"

	"github.com/parquet-go/parquet-go"

	"foldin/internal/events"
)

// splitParquet fills the cells of the row at r.offset.
func (r *row) splitParquet() error {
	b, wanted := r.chunk.batch, r.parquet.cells
	if !b.isSpelled {
		b.spell(wanted, r.column[visitsUnix])
	}
	if r.offset == b.badRow {
		return b.whyBad
	}
	cells, values := r.cells, r.values
	for i, cell := range b.cells[r.offset*len(wanted):][:len(wanted)] {
		cells[wanted[i].cell], values[wanted[i].cell] = cell.text, cell.number
	}
	return nil
}

// A spelledCell is a value as a row has it. Its number is NaN unless it is read as one.
type spelledCell struct {
	text   string
	number float64
}

// spell turns the values into cells. A column at a time is quicker than a row at a time.
func (b *batch) spell(wanted []parquetCell, visitsCell int) {
	b.cells, b.text = slices.Grow(b.cells[:0], b.rows*len(wanted))[:b.rows*len(wanted)], b.text[:0]
	b.isSpelled, b.badRow = true, b.rows
	for i := range wanted {
		c, cells := &wanted[i], b.cells[i:]
		if c.shape == aScalar && !c.repeated {
			b.spellScalars(c, cells, len(wanted))
			continue
		}
		for row := range b.rows {
			cells[row*len(wanted)] = spelledCell{string(appendList(nil, b.value(c.parquetField, row), c.cell == visitsCell)), math.NaN()}
		}
	}
}

// spellScalars fills every step-th of cells.
func (b *batch) spellScalars(c *parquetCell, cells []spelledCell, step int) {
	values, isText := b.columns[c.slot].values, c.typ == aText
	for row := range values {
		v, cell := &values[row], &cells[row*step]
		switch cell.number = math.NaN(); {
		case isText: // a null has no bytes
			cell.text = textOf(v.ByteArray())
		case v.IsNull():
			cell.text = ""
		default:
			if c.asNumber {
				cell.number = c.number(v)
			}
			if cell.text = untold; c.asText || math.IsNaN(cell.number) {
				cell.text = b.spellValue(c, v, row)
			}
		}
	}
}

func (b *batch) spellValue(c *parquetCell, v *parquet.Value, row int) string {
	start := len(b.text)
	b.text = c.appendText(b.text, v) // earlier cells keep the old array, if this one moves
	text := b.text[start:]
	if c.isID && (c.typ == aBool || c.typ == aFloat || c.typ == aDecimal) {
		if text = events.WholeNumber(text); (c.typ == aBool || text == nil || bytes.ContainsAny(text, "IN")) && row < b.badRow {
			b.badRow, b.whyBad = row, fmt.Errorf("%s %s %w", c.path, b.text[start:], errNotID)
		}
	}
	return textOf(text)
}

func textOf(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// appendList writes a list as a cell of CSV would have it.
func appendList(dst []byte, list any, withSpaces bool) []byte {
	items, isList := list.([]any)
	if isList && len(items) == 0 && !withSpaces {
		return append(dst, "[]"...) // which is not the same as no value
	}
	after := ","
	if withSpaces {
		after = " "
	}
	for _, item := range items {
		if item != nil {
			dst = fmt.Append(dst, item, after)
		}
	}
	return dst
}
