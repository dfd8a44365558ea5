// Package serde reads Kafka records in the forms that producers' serializers write:
// plain JSON, and Avro, Protobuf or JSON Schema in Confluent's framing.
package serde

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"github.com/go-faster/jx"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sr"

	"foldin/internal/events"
)

// NeedsRegistry is the reason for which a Decoder with no Registry refuses Avro and Protobuf.
const NeedsRegistry = "needs_schema_registry"

var errNeedsRegistry = &events.Error{Reason: NeedsRegistry, Detail: "it has a Schema Registry header and is not JSON: give --schema-registry"}

// A Decoder applies a mapping to Kafka records. It serves one goroutine at a time.
type Decoder struct {
	events   *events.Decoder
	registry *Registry

	value, key     part
	headers, topic *events.Node // nil unless the mapping reads them
}

// A part is the key or the value of the records.
type part struct {
	node    *events.Node
	header  string // that names its schema, if no prefix does
	readers map[schemaID]reader
}

// The headers in which Confluent's serializers can name a schema.
const (
	keySchemaHeader   = "__key_schema_id"
	valueSchemaHeader = "__value_schema_id"
)

// NewDecoder returns a Decoder. The registry may be nil.
func NewDecoder(m events.Mapping, registry *Registry) (*Decoder, error) {
	e, err := events.NewDecoder(m)
	if err != nil {
		return nil, err
	}
	root := e.Root()
	return &Decoder{
		events: e, registry: registry, headers: root.Child(events.HeadersPath), topic: root.Child(events.TopicPath),
		value: part{root, valueSchemaHeader, map[schemaID]reader{}}, key: part{root.Child(events.KeyPath), keySchemaHeader, map[schemaID]reader{}},
	}, nil
}

// Doubts is events.Decoder.Doubts.
func (d *Decoder) Doubts() []string { return d.events.Doubts() }

// Decode reads one record. The result does not refer to it.
//
// The error is events.ErrIgnored for a record that is not play, such as a tombstone,
// and an *events.Error for one to reject. Any other error means that the registry has
// given no answer: the record may be sound, and must be tried again.
func (d *Decoder) Decode(ctx context.Context, r *kgo.Record) (events.Round, error) {
	if r.Value == nil {
		return events.Round{}, events.ErrIgnored
	}
	d.events.Reset()
	if d.topic != nil {
		d.events.Put(d.topic, r.Topic)
	}
	if d.headers != nil {
		d.putHeaders(r)
	}
	if d.key.node != nil && r.Key != nil {
		if err := d.put(ctx, &d.key, r, r.Key); err != nil {
			return events.Round{}, inKey(err)
		}
	}
	if err := d.put(ctx, &d.value, r, r.Value); err != nil {
		return events.Round{}, err
	}
	return d.events.Round()
}

func inKey(err error) error {
	bad, ok := errors.AsType[*events.Error](err)
	if !ok || bad == errNeedsRegistry {
		return err
	}
	return &events.Error{Reason: "bad_key", Detail: "its key cannot be read: " + bad.Detail}
}

func (d *Decoder) putHeaders(r *kgo.Record) {
	if d.headers.Wanted() {
		d.events.Put(d.headers, headersOf(r))
		return
	}
	for _, n := range d.headers.Children {
		if value := header(r, n.Key); value != nil {
			d.events.PutText(n, value)
		}
	}
}

// header returns the last header of a name, as Kafka's own clients do.
func header(r *kgo.Record, name string) []byte {
	for _, h := range slices.Backward(r.Headers) {
		if h.Key == name {
			return h.Value
		}
	}
	return nil
}

func headersOf(r *kgo.Record) map[string]any {
	all := map[string]any{}
	for _, h := range r.Headers {
		if all[h.Key] = nil; h.Value != nil {
			all[h.Key] = string(h.Value)
		}
	}
	return all
}

// unframe returns the schema that a key or a value names, if it names one, and its body.
func (p *part) unframe(r *kgo.Record, data []byte) (id schemaID, body []byte, framed bool) {
	var framing sr.ConfluentHeader
	if named := header(r, p.header); named != nil {
		if number, guid, indexes, err := framing.DecodeIDOrGUID(named); err == nil {
			return schemaID{number, guid}, slices.Concat(indexes, data), true
		}
	}
	if number, body, err := framing.DecodeID(data); err == nil && number > 0 { // no registry gives out 0
		return schemaID{number: number}, body, true
	}
	return id, data, false
}

var errBinaryKey = &events.Error{Reason: "bad_key", Detail: "it is binary, and has no Schema Registry header"}

// put gives the extractor a record's key or value.
func (d *Decoder) put(ctx context.Context, p *part, r *kgo.Record, data []byte) error {
	if err := events.CheckSize(data); err != nil {
		return err
	}
	id, body, framed := p.unframe(r, data)
	switch {
	case !framed && p == &d.value:
		return d.events.PutObject(data)
	case !framed && bytes.HasPrefix(data, []byte{0}): // such as a number from Kafka's LongSerializer
		return errBinaryKey
	case !framed:
		d.events.PutText(p.node, data)
		return nil
	case d.registry == nil: // JSON needs no schema
		if !isObject(body) || d.events.PutJSON(p.node, body) != nil {
			return errNeedsRegistry
		}
		return nil
	}
	read := p.readers[id]
	if read == nil {
		s, err := d.registry.schema(ctx, id, r.Timestamp)
		if err != nil {
			return err
		}
		if len(p.readers) >= maxSchemas {
			clear(p.readers)
		}
		read = s.reader(d.events.Extractor, p.node)
		p.readers[id] = read
	}
	return read(body)
}

func isObject(body []byte) bool { return jx.DecodeBytes(body).Next() == jx.Object }
