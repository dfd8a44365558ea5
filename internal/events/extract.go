package events

import (
	"errors"
	"io"
	"strings"

	"github.com/go-faster/jx"
)

// An Extractor takes the values of some paths and expressions from one record at a
// time. Call Reset, give it the record with Put or PutJSON, and ask for Path and
// Compute. It serves one goroutine at a time.
type Extractor struct {
	root        Node
	names       []string // of the paths, by slot: those given, then those in expressions
	expressions []*expression

	values []Value // by slot
	text   textBuffer
	json   jx.Decoder
}

// NewExtractor checks the paths and compiles the expressions.
func NewExtractor(paths, expressions []string) (*Extractor, error) {
	x := new(Extractor)
	for slot, path := range paths {
		if err := checkPath(path); err != nil {
			return nil, err
		}
		x.root.add(path, slot)
		x.names = append(x.names, path)
	}
	for _, source := range expressions {
		e, err := compile(source, x.slotOf)
		if err != nil {
			return nil, err
		}
		x.expressions = append(x.expressions, e)
	}
	x.values = make([]Value, len(x.names))
	return x, nil
}

// slotOf returns a slot for a path in an expression.
func (x *Extractor) slotOf(keys []string) int {
	n := &x.root
	for _, key := range keys {
		n = n.grow(key)
	}
	if !n.whole {
		n.whole, n.slots = true, append(n.slots, len(x.names))
		x.names = append(x.names, strings.Join(keys, "."))
	}
	return n.slots[len(n.slots)-1]
}

// Root returns the node of a whole record. Its children are the keys, or the columns, that may be read.
func (x *Extractor) Root() *Node { return &x.root }

// Reset forgets the last record. Its Values become invalid.
func (x *Extractor) Reset() {
	clear(x.values)
	x.text = x.text[:0]
}

// Path returns the value of path i.
func (x *Extractor) Path(i int) Value { return x.values[i] }

// Compute returns the value of expression i. An error's message reads on from the field's name.
func (x *Extractor) Compute(i int) (Value, error) {
	result, err := x.expressions[i].run(x.values)
	return x.text.value(result), err
}

// Put gives a node its value, and its children theirs. The value is nil, a bool, a
// string, a []byte of text, a Cell, an int, int32, int64, uint32, uint64, float32,
// float64 or json.Number, a time.Time, a time.Duration, or a map[string]any or []any of those.
func (x *Extractor) Put(n *Node, value any) {
	switch value := value.(type) {
	case map[string]any:
		for _, c := range n.Children {
			if item, found := value[c.Key]; found {
				x.Put(c, item)
			}
		}
	case []any:
		for _, c := range n.Children {
			i := c.index
			if i < 0 {
				i += len(value)
			}
			if c.isIndex && i >= 0 && i < len(value) {
				x.Put(c, value[i])
			}
		}
	}
	x.set(n, x.text.value(value), 0)
}

// PutText is Put for a string, without a copy. The text must last until Reset.
func (x *Extractor) PutText(n *Node, text []byte) { x.set(n, Value{Kind: jx.String, Text: text}, 0) }

// set stores a node's own value. Paths go on into a string that holds JSON.
func (x *Extractor) set(n *Node, v Value, depth int) {
	for _, slot := range n.slots {
		x.values[slot] = v
	}
	if v.Kind != jx.String || len(n.Children) == 0 {
		return
	}
	inner := jx.DecodeBytes(v.Text)
	if kind := inner.Next(); kind != jx.Object && kind != jx.Array {
		return
	}
	if x.container(inner, n, depth) != nil || !ended(inner) {
		x.forget(n) // it only looked like JSON
	}
}

// forget makes everything below a node absent.
func (x *Extractor) forget(n *Node) {
	for _, c := range n.Children {
		for _, slot := range c.slots {
			x.values[slot] = Value{}
		}
		x.forget(c)
	}
}

// PutJSON is Put for a JSON value, all of which it checks. The data must last until Reset. An error is an *Error.
func (x *Extractor) PutJSON(n *Node, data []byte) error {
	x.json.ResetBytes(data)
	switch err := x.value(&x.json, n, 0); {
	case errors.Is(err, errTooDeep):
		return &Error{Reason: "too_deep", Detail: errTooDeep.Error()}
	case err != nil:
		return &Error{Reason: "not_json", Detail: "broken JSON: " + strings.ReplaceAll(err.Error(), "callback: ", "")}
	case !ended(&x.json):
		return &Error{Reason: "not_json", Detail: "more follows the JSON object"}
	}
	return nil
}

// PutObject is PutJSON for a whole record, which must be an object within MaxBytes.
func (x *Extractor) PutObject(data []byte) error {
	if err := CheckSize(data); err != nil {
		return err
	}
	if x.json.ResetBytes(data); x.json.Next() != jx.Object {
		return &Error{Reason: "not_json", Detail: "not a JSON object"}
	}
	return x.PutJSON(&x.root, data)
}

func ended(d *jx.Decoder) bool {
	return d.Skip() == io.EOF //nolint:errorlint // a wrapped EOF is a second, broken value
}

var unwanted Node

// value reads a value that lies within depth objects and arrays.
func (x *Extractor) value(d *jx.Decoder, n *Node, depth int) (err error) {
	v := Value{Kind: d.Next()}
	switch {
	case v.Kind == jx.String:
		v.Text, err = d.StrBytes()
	case v.Kind != jx.Object && v.Kind != jx.Array:
		v.Text, err = d.Raw()
	case n.whole:
		if v.Text, err = d.Raw(); err == nil {
			err = x.container(jx.DecodeBytes(v.Text), n, depth)
		}
	default:
		err = x.container(d, n, depth)
	}
	if n != &unwanted {
		x.set(n, v, depth)
	}
	return err
}

// container gives the children of n their values from an object or an array.
func (x *Extractor) container(d *jx.Decoder, n *Node, depth int) error {
	if depth++; depth > MaxDepth {
		return errTooDeep
	}
	if d.Next() == jx.Object {
		return d.ObjBytes(func(d *jx.Decoder, key []byte) error {
			for _, c := range n.Children {
				if c.Key == string(key) {
					return x.value(d, c, depth)
				}
			}
			return x.value(d, &unwanted, depth)
		})
	}
	if len(n.Children) == 0 {
		return d.Arr(func(d *jx.Decoder) error { return x.value(d, &unwanted, depth) })
	}
	length := 0
	if n.fromEnd {
		err := d.Capture(func(d *jx.Decoder) error {
			return d.Arr(func(d *jx.Decoder) error { length++; return x.value(d, &unwanted, depth) })
		})
		if err != nil {
			return err
		}
	}
	i := -1
	return d.Arr(func(d *jx.Decoder) error {
		i++
		for _, c := range n.Children { // two may name one element, such as 0 and -1
			if c.at(i, length) {
				if err := d.Capture(func(d *jx.Decoder) error { return x.value(d, c, depth) }); err != nil {
					return err
				}
			}
		}
		return x.value(d, &unwanted, depth)
	})
}
