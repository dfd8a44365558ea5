package serde

import (
	"context"
	"encoding/base64"
	"errors"
	"slices"
	"strings"

	"github.com/bufbuild/protocompile"
	"github.com/bufbuild/protocompile/parser"
	"github.com/bufbuild/protocompile/reporter"
	"github.com/twmb/franz-go/pkg/sr"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protopath"
	"google.golang.org/protobuf/reflect/protorange"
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
	"confluent/type/variant.proto":  `syntax = "proto3"; package confluent.type; message Variant { bytes metadata = 1; bytes value = 2; }`,
	"confluent/meta.proto":          `syntax = "proto3";`, // it only defines options
}

// A protobufSchema is a file. Each body begins by saying which of its messages it is.
type protobufSchema struct{ file protoreflect.FileDescriptor }

func compileProtobuf(text string, references []reference) (schema, error) {
	const mainFile = "the registered schema"
	files := append(slices.Clone(references), reference{mainFile, text})
	compiler := protocompile.Compiler{Resolver: protocompile.WithStandardImports(protocompile.ResolverFunc(func(path string) (protocompile.SearchResult, error) {
		if i := slices.IndexFunc(files, func(r reference) bool { return r.name == path }); i >= 0 {
			return protobufFile(path, files[i].text)
		}
		if text, known := confluentFiles[path]; known {
			return protobufFile(path, text)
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
func protobufFile(path, text string) (protocompile.SearchResult, error) {
	file := new(descriptorpb.FileDescriptorProto)
	if binary, err := base64.StdEncoding.DecodeString(text); err != nil || proto.Unmarshal(binary, file) != nil {
		errs := reporter.NewHandler(nil)
		tree, err := parser.Parse(path, strings.NewReader(text), errs)
		if err != nil {
			return protocompile.SearchResult{}, err
		}
		parsed, err := parser.ResultFromAST(tree, true, errs)
		if err != nil {
			return protocompile.SearchResult{}, err
		}
		file = parsed.FileDescriptorProto()
	}
	file.Name = &path
	return protocompile.SearchResult{Proto: file}, protorange.Range(file.ProtoReflect(), func(at protopath.Values) error {
		if m, isMessage := at.Index(-1).Value.Interface().(protoreflect.Message); isMessage {
			dropCustomOptions(m)
			// Generated code leaves the JSON names out, and the compiler would take them all for the same one.
			if f, isField := m.Interface().(*descriptorpb.FieldDescriptorProto); isField && f.JsonName == nil && f.Extendee == nil {
				f.JsonName = f.Name
			}
		}
		return nil
	})
}

// dropCustomOptions removes options such as (confluent.field_meta). They never change how
// a message is encoded, and one whose definition we lack would make the schema unusable.
func dropCustomOptions(m protoreflect.Message) {
	if field := m.Descriptor().Fields().ByName("uninterpreted_option"); field != nil && m.Has(field) {
		options, kept := m.Mutable(field).List(), 0
		for i := range options.Len() {
			option, _ := options.Get(i).Message().Interface().(*descriptorpb.UninterpretedOption)
			if !slices.ContainsFunc(option.GetName(), (*descriptorpb.UninterpretedOption_NamePart).GetIsExtension) {
				options.Set(kept, options.Get(i))
				kept++
			}
		}
		options.Truncate(kept)
	}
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
