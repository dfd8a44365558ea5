package events

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"time"

	"github.com/go-faster/jx"
)

// A Value is what a path or an expression gave, in the terms of JSON whatever the
// record's format. A time is a number of Unix microseconds, and a duration one of seconds.
type Value struct {
	Kind jx.Type
	Text []byte // a string's content, or the literal of a number or a boolean

	native any // what an expression sees, where Kind and Text do not say it
}

// Absent reports whether the record lacks the value, or has null there.
func (v Value) Absent() bool { return v.Kind == jx.Invalid || v.Kind == jx.Null }

// Cell is text from a format without types, such as CSV. An empty cell is absent. An
// expression sees 12, -1.5, true and false as such, and the rest, such as 007, as a string.
type Cell string

// untyped is the native of a Cell's Value.
type untyped struct{}

var plainNumber = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?$`)

// operand returns v as an expression sees it.
func (v Value) operand() (any, error) {
	switch v.native.(type) {
	case nil:
	case untyped:
		switch {
		case bytes.EqualFold(v.Text, []byte("true")):
			return true, nil
		case bytes.EqualFold(v.Text, []byte("false")):
			return false, nil
		case plainNumber.Match(v.Text):
			return numberOperand(v.Text), nil
		}
	default:
		return operandOf(v.native), nil
	}
	switch v.Kind {
	case jx.String:
		return string(v.Text), nil
	case jx.Number:
		return numberOperand(v.Text), nil
	case jx.Bool:
		return v.Text[0] == 't', nil
	case jx.Object, jx.Array:
		parsed, err := ParseJSON(v.Text)
		return operandOf(parsed), err
	default:
		return nil, nil
	}
}

// numberOperand keeps a whole number that no int holds as its digits: it is an id,
// which a float would round into another.
func numberOperand(text []byte) any {
	if !bytes.ContainsAny(text, ".eEIN") {
		if n, err := strconv.Atoi(string(text)); err == nil {
			return n
		}
		return string(text)
	}
	n, _ := strconv.ParseFloat(string(text), 64) // out of range it is infinite
	return n
}

// operandOf gives a decoded value the few types that expressions work with.
func operandOf(v any) any {
	switch v := v.(type) {
	case nil, string, bool, int, float64, time.Time, time.Duration:
		return v
	case map[string]any:
		object := make(map[string]any, len(v))
		for key, item := range v {
			object[key] = operandOf(item)
		}
		return object
	case []any:
		array := make([]any, len(v))
		for i, item := range v {
			array[i] = operandOf(item)
		}
		return array
	}
	var text textBuffer
	operand, _ := text.value(v).operand() // only an object or an array can fail
	return operand
}

// A textBuffer holds the text of one record's values.
type textBuffer []byte

// took returns what grown has added to the buffer.
func (b *textBuffer) took(kind jx.Type, grown []byte) Value {
	text := grown[len(*b):len(grown):len(grown)]
	*b = grown
	return Value{Kind: kind, Text: text}
}

func (b *textBuffer) float(n float64, bits int) Value {
	form := byte('f')
	if math.Abs(n) >= 1<<53 || bits == 32 && math.Abs(n) >= 1<<24 && n == math.Trunc(n) { // its last digits are lost
		form = 'e'
	}
	return b.took(jx.Number, strconv.AppendFloat(*b, n, form, -1, bits))
}

// value converts a decoded value. See Extractor.Put for its types.
func (b *textBuffer) value(from any) (v Value) {
	switch x := from.(type) {
	case nil:
		return Value{Kind: jx.Null}
	case string:
		return b.took(jx.String, append(*b, x...))
	case []byte:
		return Value{Kind: jx.String, Text: x}
	case Cell:
		if x != "" {
			v = b.took(jx.String, append(*b, x...))
			v.native = untyped{}
		}
		return v
	case json.Number:
		return b.took(jx.Number, append(*b, x...))
	case bool:
		return b.took(jx.Bool, strconv.AppendBool(*b, x))
	case int:
		return b.took(jx.Number, strconv.AppendInt(*b, int64(x), 10))
	case int32:
		return b.took(jx.Number, strconv.AppendInt(*b, int64(x), 10))
	case int64:
		return b.took(jx.Number, strconv.AppendInt(*b, x, 10))
	case uint32:
		return b.took(jx.Number, strconv.AppendUint(*b, uint64(x), 10))
	case uint64:
		return b.took(jx.Number, strconv.AppendUint(*b, x, 10))
	case float32:
		return b.float(float64(x), 32)
	case float64:
		return b.float(x, 64)
	case time.Duration:
		v = b.float(x.Seconds(), 64)
	case time.Time:
		if s := x.Unix(); s >= leastMillis/1000 && s < lastMillis/1000 {
			v = b.took(jx.Number, strconv.AppendInt(*b, x.UnixMicro(), 10))
		} else { // the size of a number would not tell its unit
			v = b.took(jx.String, x.AppendFormat(*b, time.RFC3339Nano))
		}
	case map[string]any:
		v.Kind = jx.Object
	case []any:
		v.Kind = jx.Array
	default: // such as the []string of split(): no field can hold it
		return Value{Kind: jx.Array, Text: []byte("[]")}
	}
	v.native = from
	return v
}

// ParseJSON decodes any JSON value within MaxDepth. Numbers are json.Number, so that ids keep their digits.
func ParseJSON(data []byte) (v any, err error) {
	var checker Extractor
	if err := checker.PutJSON(&unwanted, data); err != nil {
		return nil, err
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode(&v); err != nil {
		return nil, &Error{Reason: "not_json", Detail: fmt.Sprint("broken JSON: ", err)}
	}
	return v, nil
}
