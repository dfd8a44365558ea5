package serde

import (
	"errors"
	"fmt"
	"math/big"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"uuid"

	"github.com/twmb/avro"

	"foldin/internal/events"
)

type avroSchema struct {
	*avro.Schema
	root *avro.SchemaNode
}

func compileAvro(text string, references []reference) (schema, error) {
	var names avro.SchemaCache
	lax := avro.WithLaxNames(nil) // the registry has taken it, and some connectors put hyphens in names
	for _, r := range references {
		if _, err := names.Parse(r.text, lax); err != nil {
			return nil, fmt.Errorf("%s: %w", r.name, err)
		}
	}
	s, err := names.Parse(text, lax)
	if err != nil {
		return nil, err
	}
	return &avroSchema{s, s.Root().ExpandReferences()}, nil
}

func (*avroSchema) format() string { return "Avro" }

var avroOptions = []avro.Opt{avro.SkipUnknown(), avro.AliasInput()}

func (s *avroSchema) decodeInto(body []byte, target any) error {
	if s.root.Type == "bytes" { // Confluent's serializers write no length before these
		if whole, ok := target.(*any); ok {
			*whole = body
			return nil
		}
	}
	rest, err := s.Decode(body, target, avroOptions...)
	if err == nil && len(rest) > 0 {
		err = errors.New("more follows the record")
	}
	if err != nil {
		return broken("Avro", err)
	}
	return nil
}

func (s *avroSchema) decode(body []byte) (whole any, err error) {
	if err := s.decodeInto(body, &whole); err != nil {
		return nil, err
	}
	return fromAvro(whole, 0)
}

// fromAvro replaces the types that only Avro has, in place.
func fromAvro(value any, depth int) (_ any, err error) {
	switch v := value.(type) {
	case *big.Rat:
		return decimal(v), nil
	case [16]byte:
		return uuid.UUID(v).String(), nil
	case avro.Duration: // months have no fixed length, so no field takes a duration that has some
		if v.Months > 0 {
			return fmt.Sprintf("P%dM%dDT%dS", v.Months, v.Days, v.Milliseconds/1000), nil
		}
		return decimal(big.NewRat(int64(v.Days)*24*60*60*1000+int64(v.Milliseconds), 1000)), nil
	case map[string]any:
		if depth >= events.MaxDepth {
			return nil, errTooDeep
		}
		for key, item := range v {
			if v[key], err = fromAvro(item, depth+1); err != nil {
				return nil, err
			}
		}
	case []any:
		if depth >= events.MaxDepth {
			return nil, errTooDeep
		}
		for i, item := range v {
			if v[i], err = fromAvro(item, depth+1); err != nil {
				return nil, err
			}
		}
	}
	return value, nil
}

// reader has the library decode into a struct that is made for the mapping, with only the fields that it names.
func (s *avroSchema) reader(x *events.Extractor, n *events.Node) reader {
	p := project(s.root, n)
	pointer := reflect.New(p.goType)
	target, value := pointer.Interface(), pointer.Elem()
	return func(body []byte) error {
		value.SetZero()
		if err := s.decodeInto(body, target); err != nil {
			return err
		}
		return p.put(x, value, 0)
	}
}

// A projection is the part of an Avro type that a node wants.
type projection struct {
	node   *events.Node
	goType reflect.Type // a struct, a pointer to one, []byte for a string, or any for the whole value
	fields []projection // of the struct
}

func project(t *avro.SchemaNode, n *events.Node) projection {
	whole := projection{node: n, goType: reflect.TypeFor[any]()}
	if null := slices.IndexFunc(t.Branches, func(b avro.SchemaNode) bool { return b.Type == "null" }); len(t.Branches) == 2 && null >= 0 {
		p := project(&t.Branches[1-null], n)
		if p.goType.Kind() != reflect.Struct {
			return whole
		}
		p.goType = reflect.PointerTo(p.goType)
		return p
	}
	if t.Type == "string" && t.LogicalType == "" { // the commonest type, which so needs no allocation
		return projection{node: n, goType: reflect.TypeFor[[]byte]()}
	}
	if t.Type != "record" || n.Wanted() {
		return whole
	}
	p := projection{node: n}
	var fields []reflect.StructField
	for i := range t.Fields {
		f := &t.Fields[i]
		child := n.Child(f.Name)
		if child == nil {
			continue
		}
		if f.Name == "" || f.Name == "-" || strings.Contains(f.Name, ",") { // no tag can name it
			return whole
		}
		part := project(&f.Type, child)
		p.fields = append(p.fields, part)
		fields = append(fields, reflect.StructField{Name: "F" + strconv.Itoa(i), Type: part.goType, Tag: reflect.StructTag("avro:" + strconv.Quote(f.Name))})
	}
	p.goType = reflect.StructOf(fields)
	return p
}

func (p *projection) put(x *events.Extractor, v reflect.Value, depth int) error {
	if v.Kind() == reflect.Slice {
		x.PutText(p.node, v.Bytes())
		return nil
	}
	if v.Kind() == reflect.Interface {
		whole, err := fromAvro(v.Interface(), depth)
		if err == nil {
			x.Put(p.node, whole)
		}
		return err
	}
	if v = reflect.Indirect(v); !v.IsValid() {
		return nil
	}
	for i := range p.fields {
		if err := p.fields[i].put(x, v.Field(i), depth+1); err != nil {
			return err
		}
	}
	return nil
}
