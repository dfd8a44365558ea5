package serde

import (
	"context"
	"encoding/base64"
	"errors"
	"slices"
	"strings"

	"github.com/bufbuild/protocompile"
	"github.com/twmb/franz-go/pkg/sr"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/descriptorpb"

	// Confluent's serializers take these for known, and register no reference to them.
	_ "google.golang.org/genproto/googleapis/type/calendarperiod"
	_ "google.golang.org/genproto/googleapis/type/color"
	_ "google.golang.org/genproto/googleapis/type/date"
	_ "google.golang.org/genproto/googleapis/type/datetime"
	_ "google.golang.org/genproto/googleapis/type/dayofweek"
	_ "google.golang.org/genproto/googleapis/type/decimal"
	_ "google.golang.org/genproto/googleapis/type/expr"
	_ "google.golang.org/genproto/googleapis/type/fraction"
	_ "google.golang.org/genproto/googleapis/type/interval"
	_ "google.golang.org/genproto/googleapis/type/latlng"
	_ "google.golang.org/genproto/googleapis/type/money"
	_ "google.golang.org/genproto/googleapis/type/month"
	_ "google.golang.org/genproto/googleapis/type/phone_number"
	_ "google.golang.org/genproto/googleapis/type/postaladdress"
	_ "google.golang.org/genproto/googleapis/type/quaternion"
	_ "google.golang.org/genproto/googleapis/type/timeofday"

	"foldin/internal/events"
)

const confluentDecimal = `syntax = "proto3"; package confluent.type;
	message Decimal { bytes value = 1; uint32 precision = 2; int32 scale = 3; }`

// confluentFiles are Confluent's own, to which no reference is registered either.
var confluentFiles = map[string]string{
	"confluent/type/decimal.proto":  confluentDecimal,
	"confluent/types/decimal.proto": confluentDecimal, // as its Python client has it
	"confluent/meta.proto": `syntax = "proto3"; package confluent; import "google/protobuf/descriptor.proto";
		message Meta { string doc = 1; map<string, string> params = 2; repeated string tags = 3; }
		extend google.protobuf.FileOptions { Meta file_meta = 1088; }
		extend google.protobuf.MessageOptions { Meta message_meta = 1088; }
		extend google.protobuf.FieldOptions { Meta field_meta = 1088; }
		extend google.protobuf.EnumOptions { Meta enum_meta = 1088; }
		extend google.protobuf.EnumValueOptions { Meta enum_value_meta = 1088; }`,
}

// A protobufSchema is a file. Each body begins by saying which of its messages it is.
type protobufSchema struct{ file protoreflect.FileDescriptor }

func compileProtobuf(text string, references []reference) (schema, error) {
	const mainFile = "the registered schema"
	files := append(slices.Clone(references), reference{mainFile, text})
	compiler := protocompile.Compiler{Resolver: protocompile.WithStandardImports(protocompile.ResolverFunc(func(path string) (protocompile.SearchResult, error) {
		if i := slices.IndexFunc(files, func(r reference) bool { return r.name == path }); i >= 0 {
			return protobufFile(path, files[i].text), nil
		}
		if text, known := confluentFiles[path]; known {
			return protobufFile(path, text), nil
		}
		if known, err := protoregistry.GlobalFiles.FindFileByPath(path); err == nil && strings.HasPrefix(path, "google/") {
			return protocompile.SearchResult{Desc: known}, nil
		}
		return protocompile.SearchResult{}, errors.New("it imports " + path + ", and has no reference of that name")
	}))}
	compiled, err := compiler.Compile(context.Background(), mainFile) // it does no I/O
	if err != nil {
		return nil, err
	}
	return &protobufSchema{compiled[0]}, nil
}

// protobufFile takes source, or a descriptor in base64, which some registries give back as it was registered.
func protobufFile(path, text string) protocompile.SearchResult {
	var file descriptorpb.FileDescriptorProto
	if binary, err := base64.StdEncoding.DecodeString(text); err == nil && proto.Unmarshal(binary, &file) == nil {
		file.Name = &path
		return protocompile.SearchResult{Proto: &file}
	}
	return protocompile.SearchResult{Source: strings.NewReader(text)}
}

func (*protobufSchema) format() string { return "Protobuf" }

// message returns a body's message type, and the bytes of the message.
func (s *protobufSchema) message(body []byte) (protoreflect.MessageDescriptor, []byte, error) {
	indexes, rest, err := new(sr.ConfluentHeader).DecodeIndex(body, events.MaxDepth)
	if err != nil {
		return nil, nil, errors.New("its list of message indexes is broken")
	}
	var message protoreflect.MessageDescriptor
	among := s.file.Messages()
	for _, i := range indexes {
		if i < 0 || i >= among.Len() {
			return nil, nil, errors.New("it names a message that the schema lacks")
		}
		message = among.Get(i)
		among = message.Messages()
	}
	return message, rest, nil
}

func (s *protobufSchema) decode(body []byte) (whole any, err error) {
	message, data, err := s.message(body)
	if err == nil {
		whole, err = decodeMessage(message, data)
	}
	if err != nil {
		return nil, broken("Protobuf", err)
	}
	return whole, nil
}

func (s *protobufSchema) reader(x *events.Extractor, n *events.Node) reader {
	readers := map[protoreflect.MessageDescriptor]*messageReader{}
	return func(body []byte) error {
		message, data, err := s.message(body)
		if err == nil {
			r := readers[message]
			if r == nil {
				r = newMessageReader(message, n)
				readers[message] = r
			}
			err = r.put(x, data)
		}
		if err != nil {
			return broken("Protobuf", err)
		}
		return nil
	}
}
