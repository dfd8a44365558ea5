package serde

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/go-faster/jx"
	"github.com/twmb/franz-go/pkg/kgo"

	"foldin/internal/events"
)

// A View is the whole of a record, for people.
type View struct {
	Format   string // JSON, Avro, Protobuf or JSON Schema
	SchemaID int    // 0 if it has none, or a GUID

	// Fields is the value in the types of events.Extractor.Put, with $key and $headers
	// if the record has them. It is nil for a tombstone, and may refer to the record's bytes.
	Fields map[string]any
}

// View decodes all of a record, whatever the mapping. Its errors are those of Decode.
func (d *Decoder) View(ctx context.Context, r *kgo.Record) (View, error) {
	if r.Value == nil {
		return View{}, nil
	}
	view, whole, err := d.whole(ctx, &d.value, r, r.Value)
	if err != nil {
		return view, err
	}
	fields, isObject := whole.(map[string]any)
	if !isObject {
		return view, &events.Error{Reason: "not_json", Detail: "not an object or a record"}
	}
	view.Fields = map[string]any{}
	if _, _, framed := d.key.unframe(r, r.Key); framed {
		if _, key, err := d.whole(ctx, &d.key, r, r.Key); err == nil { // it matters only to a mapping that reads it
			view.Fields[events.KeyPath] = key
		}
	} else if r.Key != nil && !bytes.HasPrefix(r.Key, []byte{0}) {
		view.Fields[events.KeyPath] = string(r.Key)
	}
	if len(r.Headers) > 0 {
		view.Fields[events.HeadersPath] = headersOf(r)
	}
	maps.Copy(view.Fields, fields)
	return view, nil
}

func (d *Decoder) whole(ctx context.Context, p *part, r *kgo.Record, data []byte) (view View, whole any, err error) {
	if err := events.CheckSize(data); err != nil {
		return view, nil, err
	}
	id, body, framed := p.unframe(r, data)
	var s schema = jsonSchema{}
	if view.SchemaID = id.number; framed && d.registry != nil {
		if s, err = d.registry.schema(ctx, id, r.Timestamp); err != nil {
			return view, nil, err
		}
	}
	whole, err = s.decode(body)
	switch view.Format = s.format(); {
	case !framed:
		view.Format = "JSON"
	case d.registry == nil && (err != nil || !isObject(body)):
		return View{SchemaID: id.number}, nil, errNeedsRegistry
	}
	return view, whole, err
}

// Text returns up to most bytes of a record's value as people can read it: JSON as it is,
// and Avro or Protobuf as JSON. Of one that cannot be decoded it gives only the printable
// characters, so that it hides no id from an erasure.
func (d *Decoder) Text(ctx context.Context, r *kgo.Record, most int) string {
	_, text, framed := d.value.unframe(r, r.Value)
	if framed && !jx.Valid(text) {
		_, whole, err := d.whole(ctx, &d.value, r, r.Value)
		if err != nil {
			return printable(text[:min(len(text), most)])
		}
		var w jx.Writer
		writeJSON(&w, whole, most)
		text = w.Buf
	}
	return strings.ToValidUTF8(string(text[:min(len(text), most)]), "\uFFFD")
}

func printable(data []byte) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) || r == unicode.ReplacementChar {
			return '.'
		}
		return r
	}, string(data))
}

// writeJSON stops once it has written most bytes.
func writeJSON(w *jx.Writer, value any, most int) {
	switch v := value.(type) {
	case map[string]any:
		w.ObjStart()
		for i, key := range slices.Sorted(maps.Keys(v)) {
			if len(w.Buf) >= most {
				return
			} else if i > 0 {
				w.Comma()
			}
			w.FieldStart(key)
			writeJSON(w, v[key], most)
		}
		w.ObjEnd()
	case []any:
		w.ArrStart()
		for i, item := range v {
			if len(w.Buf) >= most {
				return
			} else if i > 0 {
				w.Comma()
			}
			writeJSON(w, item, most)
		}
		w.ArrEnd()
	case nil:
		w.Null()
	case string:
		w.Str(v)
	case []byte:
		w.ByteStr(v)
	case json.Number:
		w.RawStr(string(v))
	case time.Time:
		w.Str(v.Format(time.RFC3339Nano))
	case time.Duration:
		w.Str(v.String())
	default: // a number or a bool
		w.Buf = fmt.Append(w.Buf, v)
	}
}
