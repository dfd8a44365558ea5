package serde

import (
	"encoding/json"
	"fmt"
	"math/big"
	"strings"

	"github.com/twmb/franz-go/pkg/sr"

	"foldin/internal/events"
)

// A schema is how one producer wrote its records. Each is read by the names in its own
// schema, so schemas may change freely. It is safe for concurrent use.
type schema interface {
	// format names the format for people.
	format() string
	// decode returns the whole of a body, in the types of events.Extractor.Put.
	decode(body []byte) (any, error)
	// reader returns a function that gives x the parts of a body that n wants, and decodes no others.
	reader(x *events.Extractor, n *events.Node) reader
}

// A reader serves one goroutine at a time. Its errors are *events.Error.
type reader func(body []byte) error

func compile(main sr.Schema, references []reference) (schema, error) {
	switch main.Type {
	case sr.TypeAvro:
		return compileAvro(main.Schema, references)
	case sr.TypeProtobuf:
		return compileProtobuf(main.Schema, references)
	case sr.TypeJSON:
		return jsonSchema{}, nil
	}
	return nil, fmt.Errorf("its type is %v", main.Type)
}

// A jsonSchema does not check records against the schema, which is the producer's job.
type jsonSchema struct{}

func (jsonSchema) format() string { return "JSON Schema" }

func (jsonSchema) decode(body []byte) (any, error) { return events.ParseJSON(body) }

func (jsonSchema) reader(x *events.Extractor, n *events.Node) reader {
	return func(body []byte) error { return x.PutJSON(n, body) }
}

var errTooDeep = &events.Error{Reason: "too_deep", Detail: fmt.Sprintf("nested more than %d deep", events.MaxDepth)}

// maxDecimalDigits bounds the work of writing a decimal out.
const maxDecimalDigits = 100

// decimal writes a number exactly, or as NaN, which no field takes, if it is absurdly long.
func decimal(r *big.Rat) json.Number {
	if r.Num().BitLen()+r.Denom().BitLen() > 8*maxDecimalDigits {
		return "NaN"
	}
	digits, _ := r.FloatPrec()
	return json.Number(r.FloatString(digits))
}

// broken is the reject of a body that does not fit its schema.
func broken(format string, err error) *events.Error {
	return &events.Error{Reason: "not_" + strings.ToLower(format), Detail: fmt.Sprintf("it does not fit its %s schema: %.200v", format, err)}
}
