package serde

import (
	"encoding/json"
	"math/big"
	"strconv"
	"time"

	"github.com/twmb/avro"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"

	"foldin/internal/events"
)

func unmarshal(message protoreflect.MessageDescriptor, data []byte) (*dynamicpb.Message, error) {
	m := dynamicpb.NewMessage(message)
	return m, proto.UnmarshalOptions{AllowPartial: true, DiscardUnknown: true, RecursionLimit: events.MaxDepth}.Unmarshal(data, m)
}

// decodeMessage returns the whole of a message, in the types of events.Extractor.Put.
func decodeMessage(message protoreflect.MessageDescriptor, data []byte) (any, error) {
	m, err := unmarshal(message, data)
	if err != nil {
		return nil, err
	}
	return fromMessage(m), nil
}

func fromMessage(m protoreflect.Message) any {
	fields := m.Descriptor().Fields()
	if convert := wellKnown[m.Descriptor().FullName()]; convert != nil {
		var parts wellKnownParts
		for i := range fields.Len() {
			if f := fields.Get(i); int(f.Number()) < len(parts) {
				parts[f.Number()] = fromField(m, f)
			}
		}
		return convert(parts)
	}
	object := make(map[string]any, fields.Len())
	for i := range fields.Len() {
		object[string(fields.Get(i).Name())] = fromField(m, fields.Get(i))
	}
	return object
}

func fromField(m protoreflect.Message, f protoreflect.FieldDescriptor) any {
	switch {
	case !m.Has(f):
		return unset(f)
	case f.IsMap():
		object := map[string]any{}
		for key, item := range m.Get(f).Map().Range {
			object[key.String()] = fromValue(f.MapValue(), item)
		}
		return object
	case f.IsList():
		list := m.Get(f).List()
		array := make([]any, list.Len())
		for i := range array {
			array[i] = fromValue(f, list.Get(i))
		}
		return array
	}
	return fromValue(f, m.Get(f))
}

// unset is the value of a field that a message leaves out. A plain proto3 field is left
// out whenever it is zero, so it is zero, and not absent: the first name of an enum must match --where.
func unset(f protoreflect.FieldDescriptor) any {
	switch {
	case f.IsMap():
		return map[string]any{}
	case f.IsList():
		return []any{}
	case f.HasPresence() && !f.HasDefault():
		return nil
	}
	return fromValue(f, f.Default())
}

func fromValue(f protoreflect.FieldDescriptor, v protoreflect.Value) any {
	switch {
	case f.Message() != nil:
		return fromMessage(v.Message())
	case f.Enum() != nil:
		return enumName(f, v.Enum())
	}
	return v.Interface()
}

// enumName is the number itself if the schema has no name for it.
func enumName(f protoreflect.FieldDescriptor, number protoreflect.EnumNumber) any {
	if named := f.Enum().Values().ByNumber(number); named != nil {
		return string(named.Name())
	}
	return int32(number)
}

// wellKnownParts are the fields of a well-known message, by number. A schema may
// define its own message of such a name, so no type can be taken for granted.
type wellKnownParts [7]any

// wellKnown gives the messages that stand for one plain value.
var wellKnown = map[protoreflect.FullName]func(wellKnownParts) any{
	"google.protobuf.Timestamp": func(p wellKnownParts) any {
		seconds, _ := p[1].(int64)
		nanos, _ := p[2].(int32)
		return time.Unix(seconds, int64(nanos)).UTC()
	},
	"google.protobuf.Duration": func(p wellKnownParts) any {
		seconds, _ := p[1].(int64)
		nanos, _ := p[2].(int32)
		if d := time.Duration(seconds) * time.Second; seconds > -1<<33 && seconds < 1<<33 {
			return d + time.Duration(nanos)
		}
		return seconds // too long for a time.Duration
	},
	"confluent.type.Decimal": func(p wellKnownParts) any {
		digits, _ := p[1].([]byte)
		scale, _ := p[3].(int32)
		if len(digits) > maxDecimalDigits || scale > maxDecimalDigits || scale < -maxDecimalDigits {
			return json.Number("NaN")
		}
		return decimal(avro.RatFromBytes(digits, int(scale))) // the two formats write one alike
	},
	"google.type.Decimal": func(p wellKnownParts) any {
		text, _ := p[1].(string)
		if n, err := strconv.ParseFloat(text, 64); err == nil && json.Valid([]byte(text)) {
			return json.Number(text)
		} else if err == nil {
			return n
		}
		return text
	},
	"google.type.Money": func(p wellKnownParts) any {
		units, _ := p[2].(int64)
		nanos, _ := p[3].(int32)
		amount := big.NewRat(int64(nanos), 1e9)
		return decimal(amount.Add(amount, big.NewRat(units, 1)))
	},
	"google.protobuf.Value": func(p wellKnownParts) any {
		for _, kind := range p[2:] { // the first is null
			if kind != nil {
				return kind
			}
		}
		return nil
	},
	"google.protobuf.Struct": firstPart, "google.protobuf.ListValue": firstPart,
	"google.protobuf.BoolValue": firstPart, "google.protobuf.StringValue": firstPart, "google.protobuf.BytesValue": firstPart,
	"google.protobuf.Int32Value": firstPart, "google.protobuf.Int64Value": firstPart, "google.protobuf.UInt32Value": firstPart,
	"google.protobuf.UInt64Value": firstPart, "google.protobuf.FloatValue": firstPart, "google.protobuf.DoubleValue": firstPart,
}

func firstPart(p wellKnownParts) any { return p[1] }
