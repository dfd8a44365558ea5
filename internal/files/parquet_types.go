package files

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"
	"uuid"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"foldin/internal/events"
)

// shape is how a field of a Parquet schema holds its values.
type shape int

const (
	aScalar  shape = iota
	aStruct        // its children by name
	aWrapper       // its only child: Parquet wraps a list, and each element of it, in a group
	aMap
)

// scalarType is what a column's values mean.
type scalarType int

const (
	unknownType scalarType = iota
	aText
	aBool
	anInt
	anUnsigned
	aFloat
	aDecimal
	aUUID
	aTimestamp
	aDate
)

// A parquetField is a node of a Parquet schema.
type parquetField struct {
	name, path string
	typeName   string
	shape      shape
	repeated   bool
	def, rep   int // its definition and repetition levels
	children   []*parquetField
	leaves     []*parquetField // itself, if it is one

	// The rest is for a leaf.
	typ         scalarType
	kind        parquet.Kind
	hasBytes    bool
	scale       int   // of a decimal
	perSecond   int64 // of a timestamp
	index, slot int   // among the file's leaves, and among those that are read or else -1
}

const (
	maxDecimalBytes = 32 // Arrow's largest
	maxScale        = 76
)

func newParquetField(c *parquet.Column, depth int) (*parquetField, error) {
	if depth > events.MaxDepth {
		return nil, fmt.Errorf("a column %w", errTooDeep)
	}
	f := &parquetField{name: c.Name(), path: strings.Join(c.Path(), "."), repeated: c.Repeated(), index: c.Index(), slot: -1}
	var logical any
	if t := c.Type().LogicalType(); t != nil {
		logical = t.Value
	}
	if c.Leaf() {
		f.def, f.rep, f.leaves, f.typeName = c.MaxDefinitionLevel(), c.MaxRepetitionLevel(), []*parquetField{f}, c.Type().String()
		f.setType(c.Type(), logical)
		return f, nil
	}
	f.shape = aStruct
	for _, column := range c.Columns() {
		child, err := newParquetField(column, depth+1)
		if err != nil {
			return nil, err
		}
		f.children, f.leaves = append(f.children, child), append(f.leaves, child.leaves...)
		// Levels count the optional and the repeated fields from the root down.
		if f.def, f.rep = child.def, child.rep; !column.Required() {
			f.def--
		}
		if column.Repeated() {
			f.rep--
		}
	}
	f.setShape(logical)
	return f, nil
}

// setShape follows the rules of Parquet's LogicalTypes.md, also those for older writers.
func (f *parquetField) setShape(logical any) {
	if _, isVariant := logical.(*format.VariantType); isVariant {
		for _, leaf := range f.leaves {
			leaf.typ, leaf.typeName = unknownType, "VARIANT"
		}
	}
	if len(f.children) != 1 || !f.children[0].repeated {
		return
	}
	switch inner := f.children[0]; logical.(type) {
	case *format.ListType:
		if f.shape = aWrapper; inner.shape == aStruct && len(inner.children) == 1 && inner.name != "array" && inner.name != f.name+"_tuple" {
			inner.shape = aWrapper
		}
	case *format.MapType:
		if len(inner.children) == 2 {
			f.shape = aMap
		}
	}
}

func (f *parquetField) setType(t parquet.Type, logical any) {
	f.kind = t.Kind()
	isInt := f.kind == parquet.Int32 || f.kind == parquet.Int64
	f.hasBytes = f.kind == parquet.ByteArray || f.kind == parquet.FixedLenByteArray || f.kind == parquet.Int96
	switch l := logical.(type) {
	case nil, *format.StringType, *format.EnumType, *format.JsonType, *format.NullType:
		f.typ = map[parquet.Kind]scalarType{
			parquet.Boolean: aBool, parquet.Int32: anInt, parquet.Int64: anInt, parquet.Int96: aTimestamp,
			parquet.Float: aFloat, parquet.Double: aFloat, parquet.ByteArray: aText, parquet.FixedLenByteArray: aText,
		}[f.kind]
	case *format.IntType:
		if f.typ = anUnsigned; l.IsSigned {
			f.typ = anInt
		}
	case *format.DecimalType:
		if f.scale = int(l.Scale); f.scale >= 0 && f.scale <= maxScale && (isInt || f.hasBytes) {
			f.typ = aDecimal
		}
	case *format.UUIDType:
		if t.Length() == len(uuid.UUID{}) {
			f.typ = aUUID
		}
	case *format.DateType:
		f.typ = aDate
	case *format.TimestampType:
		switch l.Unit.Value.(type) {
		case *format.MilliSeconds:
			f.perSecond = 1e3
		case *format.MicroSeconds:
			f.perSecond = 1e6
		case *format.NanoSeconds:
			f.perSecond = 1e9
		}
		if f.kind == parquet.Int64 && f.perSecond > 0 {
			f.typ = aTimestamp
		}
	}
}

func (f *parquetField) maxBytes() int {
	if f.typ == aDecimal {
		return maxDecimalBytes
	}
	return maxRowBytes
}

func (f *parquetField) isList() bool { return f.repeated || f.shape == aWrapper }

func (f *parquetField) isNumber() bool {
	return !f.repeated && slices.Contains([]scalarType{anInt, anUnsigned, aFloat, aDecimal}, f.typ)
}

func (f *parquetField) isTime() bool { return !f.repeated && (f.typ == aTimestamp || f.typ == aDate) }

// unreadable names a part of f whose type means nothing to Foldin.
func (f *parquetField) unreadable() error {
	for _, leaf := range f.leaves {
		if leaf.typ == unknownType {
			return fmt.Errorf("the column %s has the type %s, which cannot be read; write it as text, a number or a timestamp", quote(leaf.path), leaf.typeName)
		}
	}
	return nil
}

func (f *parquetField) int(v *parquet.Value) int64 {
	if f.kind == parquet.Int32 {
		return int64(v.Int32())
	}
	return v.Int64()
}

func (f *parquetField) unsigned(v *parquet.Value) uint64 {
	if f.kind == parquet.Int32 {
		return uint64(v.Uint32())
	}
	return v.Uint64()
}

// time reads a timestamp or a date. One with no zone is in UTC, as in any file.
func (f *parquetField) time(v *parquet.Value) time.Time {
	const day, julian1970 = 24 * 3600, 2440588
	switch {
	case f.typ == aDate:
		return time.Unix(f.int(v)*day, 0).UTC()
	case f.kind == parquet.Int96: // Spark's and Hive's: nanoseconds of the day, and the Julian day
		var b [12]byte
		copy(b[:], v.ByteArray())
		return time.Unix((int64(binary.LittleEndian.Uint32(b[8:]))-julian1970)*day, int64(binary.LittleEndian.Uint64(b[:]))).UTC()
	}
	n := v.Int64()
	return time.Unix(n/f.perSecond, n%f.perSecond*(1e9/f.perSecond)).UTC()
}

// unscaled returns a decimal's digits, if they fit.
func (f *parquetField) unscaled(v *parquet.Value) (n int64, fits bool) {
	if !f.hasBytes {
		return f.int(v), true
	}
	for i, b := range v.ByteArray() { // big-endian two's complement
		switch {
		case i == 0:
			n = int64(int8(b))
		case n >= 1<<54 || n < -1<<54:
			return 0, false
		default:
			n = n<<8 | int64(b)
		}
	}
	return n, true
}

// number returns an amount, or a time's Unix milliseconds. It is what the same value gives as text.
func (f *parquetField) number(v *parquet.Value) float64 {
	switch {
	case f.typ == anInt:
		return float64(f.int(v))
	case f.kind == parquet.Double:
		return v.Double()
	case f.perSecond > 0:
		return float64(v.Int64() / (f.perSecond / 1000))
	case f.isTime():
		return float64(f.time(v).UnixMilli())
	case f.typ == aDecimal && f.scale <= 22:
		if n, fits := f.unscaled(v); fits && max(n, -n) < 1<<53 { // both are exact, so the quotient is the nearest float
			return float64(n) / math.Pow10(f.scale)
		}
	}
	var room [32]byte
	n, _ := strconv.ParseFloat(string(f.appendText(room[:0], v)), 64)
	return n
}

// appendText writes a value as CSV would have it.
func (f *parquetField) appendText(dst []byte, v *parquet.Value) []byte {
	switch f.typ {
	case aBool:
		return strconv.AppendBool(dst, v.Boolean())
	case anInt:
		return strconv.AppendInt(dst, f.int(v), 10)
	case anUnsigned:
		return strconv.AppendUint(dst, f.unsigned(v), 10)
	case aFloat:
		return f.appendFloat(dst, v)
	case aDecimal:
		return f.appendDecimal(dst, v)
	case aUUID:
		var id uuid.UUID
		copy(id[:], v.ByteArray())
		return append(dst, id.String()...)
	case aTimestamp:
		return f.time(v).AppendFormat(dst, time.RFC3339Nano)
	case aDate:
		return f.time(v).AppendFormat(dst, time.DateOnly)
	default:
		return append(dst, v.ByteArray()...)
	}
}

// appendFloat gives a number that has lost its last digits a form that is no id.
func (f *parquetField) appendFloat(dst []byte, v *parquet.Value) []byte {
	n, bits, exactBelow := v.Double(), 64, float64(1<<53)
	if f.kind == parquet.Float {
		n, bits, exactBelow = float64(v.Float()), 32, 1<<24
	}
	if math.Abs(n) >= exactBelow {
		return strconv.AppendFloat(dst, n, 'e', -1, bits)
	}
	return strconv.AppendFloat(dst, n, 'f', -1, bits)
}

func (f *parquetField) appendDecimal(dst []byte, v *parquet.Value) []byte {
	start := len(dst)
	if n, fits := f.unscaled(v); fits {
		dst = strconv.AppendInt(dst, n, 10)
	} else {
		bytes := v.ByteArray()
		large := new(big.Int).SetBytes(bytes)
		if bytes[0] >= 0x80 {
			large.Sub(large, new(big.Int).Lsh(big.NewInt(1), uint(8*len(bytes))))
		}
		dst = large.Append(dst, 10)
	}
	if f.scale == 0 {
		return dst
	}
	if dst[start] == '-' {
		start++
	}
	for len(dst)-start <= f.scale {
		dst = slices.Insert(dst, start, '0')
	}
	for dst = slices.Insert(dst, len(dst)-f.scale, '.'); dst[len(dst)-1] == '0'; {
		dst = dst[:len(dst)-1]
	}
	if dst[len(dst)-1] == '.' {
		return dst[:len(dst)-1]
	}
	return dst
}

// scalar returns a value in the types that events.Extractor takes.
func (f *parquetField) scalar(v *parquet.Value) any {
	switch {
	case v.IsNull():
		return nil
	case f.typ == aBool:
		return v.Boolean()
	case f.typ == anInt:
		return f.int(v)
	case f.typ == anUnsigned:
		return f.unsigned(v)
	case f.kind == parquet.Float:
		return v.Float()
	case f.kind == parquet.Double:
		return v.Double()
	case f.typ == aDecimal:
		return json.Number(f.appendDecimal(nil, v))
	case f.typ == aTimestamp || f.typ == aDate:
		return f.time(v)
	}
	return string(f.appendText(nil, v))
}
