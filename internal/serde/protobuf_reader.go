package serde

import (
	"fmt"
	"math"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	"foldin/internal/events"
)

// A messageReader takes from a message only the fields that a node wants. It splits the
// message with protowire, since dynamicpb would build every field, at several times the
// cost. Lists, maps and whole messages still go to dynamicpb. FuzzProtobuf compares the two.
type messageReader struct {
	message protoreflect.MessageDescriptor
	node    *events.Node
	fields  []fieldReader
	convert func(wellKnownParts) any // if the message stands for one value
	whole   bool                     // dynamicpb decodes it
}

type fieldReader struct {
	field    protoreflect.FieldDescriptor
	node     *events.Node
	number   protowire.Number
	kind     protoreflect.Kind
	wireType protowire.Type
	rivals   []protowire.Number // the rest of its oneof
	unset    any
	inner    *messageReader // of a single message
	compound bool           // a list, a map or a group

	// What the current message holds.
	present bool
	bits    uint64 // of a number
	bytes   []byte // of a string or a message; of a compound field, with its tags
}

func newMessageReader(message protoreflect.MessageDescriptor, n *events.Node) *messageReader {
	r := &messageReader{message: message, node: n, convert: wellKnown[message.FullName()]}
	r.whole = r.convert == nil && n.Wanted()
	for i := range message.Fields().Len() {
		f := message.Fields().Get(i)
		child := n.Child(string(f.Name()))
		if r.convert != nil && (f.Message() != nil || f.IsList()) {
			r.whole = true
		} else if child != nil || r.convert != nil {
			r.fields = append(r.fields, newFieldReader(f, child))
		}
	}
	return r
}

func newFieldReader(f protoreflect.FieldDescriptor, n *events.Node) fieldReader {
	r := fieldReader{field: f, node: n, number: f.Number(), kind: f.Kind(), wireType: wireTypeOf(f.Kind()), unset: unset(f)}
	if r.compound = f.IsList() || f.IsMap() || r.kind == protoreflect.GroupKind; !r.compound && f.Message() != nil {
		r.inner = newMessageReader(f.Message(), n)
	}
	if oneof := f.ContainingOneof(); oneof != nil {
		for i := range oneof.Fields().Len() {
			if rival := oneof.Fields().Get(i).Number(); rival != r.number {
				r.rivals = append(r.rivals, rival)
			}
		}
	}
	return r
}

func wireTypeOf(kind protoreflect.Kind) protowire.Type {
	switch kind {
	case protoreflect.StringKind, protoreflect.BytesKind, protoreflect.MessageKind:
		return protowire.BytesType
	case protoreflect.DoubleKind, protoreflect.Fixed64Kind, protoreflect.Sfixed64Kind:
		return protowire.Fixed64Type
	case protoreflect.FloatKind, protoreflect.Fixed32Kind, protoreflect.Sfixed32Kind:
		return protowire.Fixed32Type
	case protoreflect.GroupKind:
		return protowire.StartGroupType
	default:
		return protowire.VarintType
	}
}

func (r *messageReader) put(x *events.Extractor, data []byte) error {
	if r.whole {
		whole, err := decodeMessage(r.message, data)
		x.Put(r.node, whole)
		return err
	}
	if err := r.split(data); err != nil {
		return err
	}
	if r.convert != nil {
		var parts wellKnownParts
		for i := range r.fields {
			if f := &r.fields[i]; int(f.number) < len(parts) {
				parts[f.number] = f.scalar()
			}
		}
		x.Put(r.node, r.convert(parts))
		return nil
	}
	for i := range r.fields {
		if err := r.fields[i].put(x); err != nil {
			return err
		}
	}
	return nil
}

// split gives each wanted field its part of a message.
func (r *messageReader) split(data []byte) error {
	for i := range r.fields {
		r.fields[i].present, r.fields[i].bytes = false, nil
	}
	for len(data) > 0 {
		number, wireType, tagSize := protowire.ConsumeTag(data)
		if tagSize < 0 {
			return protowire.ParseError(tagSize)
		}
		size := protowire.ConsumeFieldValue(number, wireType, data[tagSize:])
		if size < 0 {
			return protowire.ParseError(size)
		}
		size += tagSize
		for i := range r.fields {
			if f := &r.fields[i]; f.number == number {
				if err := f.take(wireType, data[:size:size], tagSize); err != nil {
					return err
				}
			} else if slices.Contains(f.rivals, number) && wireType == wireTypeOf(r.message.Fields().ByNumber(number).Kind()) {
				f.present, f.bytes = false, nil // the last of a oneof wins
			}
		}
		data = data[size:]
	}
	return nil
}

// take notes one occurrence of the field, which begins with its tag. Nothing may follow it in its array.
func (f *fieldReader) take(wireType protowire.Type, occurrence []byte, tagSize int) error {
	var part []byte
	switch value := occurrence[tagSize:]; {
	case f.compound:
		part = occurrence
	case wireType != f.wireType:
		return fmt.Errorf("%s has another wire type", f.field.Name())
	case wireType == protowire.BytesType:
		part, _ = protowire.ConsumeBytes(value)
	case wireType == protowire.VarintType:
		f.bits, _ = protowire.ConsumeVarint(value)
	case wireType == protowire.Fixed64Type:
		f.bits, _ = protowire.ConsumeFixed64(value)
	default:
		bits, _ := protowire.ConsumeFixed32(value)
		f.bits = uint64(bits)
	}
	if f.present && (f.compound || f.inner != nil) { // these add up, and of any other the last wins
		part = append(f.bytes, part...)
	}
	f.present, f.bytes = true, part
	return nil
}

func (f *fieldReader) put(x *events.Extractor) error {
	switch {
	case !f.present:
		x.Put(f.node, f.unset)
	case f.inner != nil:
		return f.inner.put(x, f.bytes)
	case f.compound:
		m, err := unmarshal(f.field.ContainingMessage(), f.bytes)
		if err != nil {
			return err
		}
		x.Put(f.node, fromField(m, f.field))
	case f.wireType == protowire.BytesType:
		x.PutText(f.node, f.bytes)
	default:
		x.Put(f.node, f.scalar())
	}
	return nil
}

func (f *fieldReader) scalar() any {
	if !f.present {
		return f.unset
	}
	switch f.kind {
	case protoreflect.StringKind:
		return string(f.bytes)
	case protoreflect.BytesKind:
		return f.bytes
	case protoreflect.BoolKind:
		return protowire.DecodeBool(f.bits)
	case protoreflect.EnumKind:
		return enumName(f.field, protoreflect.EnumNumber(f.bits))
	case protoreflect.Int32Kind, protoreflect.Sfixed32Kind:
		return int32(f.bits)
	case protoreflect.Int64Kind, protoreflect.Sfixed64Kind:
		return int64(f.bits)
	case protoreflect.Sint32Kind:
		return int32(protowire.DecodeZigZag(f.bits & math.MaxUint32))
	case protoreflect.Sint64Kind:
		return protowire.DecodeZigZag(f.bits)
	case protoreflect.Uint32Kind, protoreflect.Fixed32Kind:
		return uint32(f.bits)
	case protoreflect.FloatKind:
		return math.Float32frombits(uint32(f.bits))
	case protoreflect.DoubleKind:
		return math.Float64frombits(f.bits)
	default:
		return f.bits
	}
}
