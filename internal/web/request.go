package web

import (
	"bytes"
	"encoding/json"
	"encoding/json/jsontext"
	jsonv2 "encoding/json/v2"
	"errors"
	"io"
	"maps"
	"mime"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"foldin/internal/events"
	"foldin/internal/plays"
)

// Limits on one request.
const (
	maxBody      = 1 << 20
	maxHeader    = 64 << 10
	maxExcluded  = 1000
	maxLabels    = 100 // categories, providers or tags
	maxHistory   = 1000
	maxExplained = 100 // games in a list with reasons
	maxPlayers   = 10_000
)

// params is a query string. Its readers take each parameter out and keep the
// first fault, so that done can name what nobody asked for: a mistyped market
// must not pass for none.
type params struct {
	values url.Values
	err    error
}

func parseParams(r *http.Request) *params {
	values, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		err = badRequest("the query string must be percent-encoded: %v", err)
	}
	return &params{values, err}
}

func (p *params) refuse(format string, args ...any) {
	if p.err == nil {
		p.err = badRequest(format, args...)
	}
}

func (p *params) all(name string) []string {
	values := p.values[name]
	delete(p.values, name)
	return values
}

func (p *params) one(name string) (value string, given bool) {
	values := p.all(name)
	if len(values) > 1 {
		p.refuse("%s is given %d times", name, len(values))
	}
	if len(values) == 0 {
		return "", false
	}
	return values[0], true
}

func (p *params) id(name string, required bool) string {
	value, given := p.one(name)
	if err := plays.CheckID(value); !given && required {
		p.refuse("%s is required", name)
	} else if given && err != nil {
		p.refuse("%s %v", name, err)
	}
	return value
}

// number returns nil if the parameter is absent.
func (p *params) number(name string) *int {
	value, given := p.one(name)
	if !given {
		return nil
	}
	n, err := strconv.Atoi(value)
	if err != nil {
		p.refuse("%s is %.40q: want a whole number", name, value)
	}
	return &n
}

func (p *params) flag(name string) bool {
	value, given := p.one(name)
	on, err := strconv.ParseBool(value)
	if given && err != nil {
		p.refuse("%s is %.40q: want true or false", name, value)
	}
	return on
}

func (p *params) done() error {
	if len(p.values) > 0 {
		return badRequest("there is no parameter %.40q here", slices.Min(slices.Collect(maps.Keys(p.values))))
	}
	return p.err
}

// An id is a JSON string or whole number, as in events.
type id string

func (i *id) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if dec.PeekKind() != jsontext.KindNumber {
		return jsonv2.UnmarshalDecode(dec, (*string)(i))
	}
	number, err := dec.ReadValue()
	if *i = id(events.WholeNumber(number)); err == nil && *i == "" {
		return &jsonv2.SemanticError{JSONPointer: dec.StackPointer(), JSONKind: jsontext.KindNumber}
	}
	return err
}

// readBody decodes a JSON body into the struct at dst, and refuses unknown fields.
func readBody(r *http.Request, dst any) error {
	if err := parseParams(r).done(); err != nil {
		return err
	}
	// A form on another site cannot send this type.
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind != "application/json" {
		return fail(http.StatusUnsupportedMediaType, "not_json", "send the body with Content-Type: application/json")
	}
	data, err := io.ReadAll(io.LimitReader(r.Body, maxBody+1))
	switch _, refused := errors.AsType[*apiError](err); {
	case refused:
		return err
	case len(data) > maxBody:
		return fail(http.StatusRequestEntityTooLarge, "too_large", "the body is longer than %d bytes", maxBody)
	case errors.Is(err, os.ErrDeadlineExceeded):
		return fail(http.StatusRequestTimeout, "too_slow", "the request did not arrive within %v", readTimeout)
	case err != nil:
		return badRequest("reading the body: %v", err)
	case !utf8.Valid(data):
		return badRequest("the body is not UTF-8 text")
	case !bytes.HasPrefix(bytes.TrimSpace(data), []byte("{")):
		return badRequest("the body must be a JSON object")
	}
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.DisallowUnknownFields()
	err = dec.Decode(dst)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return badRequest("%s cannot be a JSON %.40s", strings.TrimPrefix(wrong.Field, "narrowing."), wrong.Value)
	} else if err != nil {
		return badRequest("in the body: %.200s", strings.TrimPrefix(err.Error(), "json: "))
	}
	if len(bytes.TrimSpace(data[dec.InputOffset():])) > 0 {
		return badRequest("the body goes on after its JSON object")
	}
	return nil
}
