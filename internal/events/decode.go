package events

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/go-faster/jx"

	"foldin/internal/plays"
)

// Limits on one event.
const (
	MaxBytes = 256 << 10
	MaxDepth = 64
)

// ErrIgnored marks a sound record that is not play: the mapping does not
// select it, or it has zero rounds and names no market.
var ErrIgnored = errors.New("not a round")

// Error says why a record cannot be used.
type Error struct {
	Reason string // one of a few fixed words, fit for a metric's label
	Detail string
	Player string // if that much could be read
}

func (e *Error) Error() string { return e.Detail }

var errTooDeep = &Error{Reason: "too_deep", Detail: fmt.Sprintf("nested more than %d deep", MaxDepth)}

// A value is a JSON scalar: a string's content, or another type's literal.
type value struct {
	kind jx.Type
	text []byte
}

func (v value) absent() bool { return v.kind == jx.Invalid || v.kind == jx.Null }

// Decoder reads events. It serves one goroutine at a time.
type Decoder struct {
	paths  []string // by slot: the fields, then the conditions
	where  []Condition
	root   node
	survey survey

	json     jx.Decoder
	values   []value // by slot
	err      *Error  // the first fault of the current event
	spelling [fieldTimestamp]map[string]string
}

// Decode reads one record. It returns ErrIgnored or an *Error if there is no
// round to count. The result does not refer to data.
func (d *Decoder) Decode(data []byte) (Round, error) {
	if err := d.scan(data); err != nil {
		return Round{}, err
	}
	selected := d.selects()
	if d.survey.records < surveyed {
		d.survey.add(d.values, selected)
	}
	if !selected {
		return Round{}, ErrIgnored
	}
	d.err = nil
	d.require(fieldPlayer)
	r := Round{
		Player:   d.id(fieldPlayer),
		Game:     d.label(fieldGame, plays.GameID),
		ID:       d.id(fieldRoundID),
		Market:   d.label(fieldMarket, plays.Market),
		Category: d.label(fieldCategory, plays.Category),
		Total:    d.total(),
		Voided:   d.voided(),
	}
	r.Time, r.BadTime = d.time()
	if r.Rounds > 0 {
		d.require(fieldGame)
		if r.Game == "" {
			d.fail(fieldGame, "is only white space")
		}
	}
	switch {
	case d.err != nil:
		if plays.CheckID(r.Player) == nil {
			d.err.Player = r.Player
		}
		return Round{}, d.err
	case r.Rounds == 0 && (r.Market == "" || r.Voided):
		return Round{}, ErrIgnored
	case r.Rounds == 0:
		return Round{Player: r.Player, Market: r.Market, Time: r.Time, BadTime: r.BadTime}, nil
	}
	return r, nil
}

func (d *Decoder) selects() bool {
	for i := range d.where {
		if v := d.values[len(fieldNames)+i]; !d.where[i].Holds(string(v.text), !v.absent()) {
			return false
		}
	}
	return true
}

// scan checks that data is one JSON object, and fills d.values.
func (d *Decoder) scan(data []byte) error {
	if len(data) > MaxBytes {
		return &Error{Reason: "too_large", Detail: fmt.Sprintf("%d bytes, and the limit is %d", len(data), MaxBytes)}
	}
	clear(d.values)
	d.json.ResetBytes(data)
	if d.json.Next() != jx.Object {
		return &Error{Reason: "not_json", Detail: "not a JSON object"}
	}
	switch err := d.object(&d.root, 1); {
	case errors.Is(err, errTooDeep):
		return errTooDeep
	case err != nil:
		return &Error{Reason: "not_json", Detail: "broken JSON: " + strings.ReplaceAll(err.Error(), "callback: ", "")}
	}
	if err := d.json.Skip(); err != io.EOF { //nolint:errorlint // a wrapped EOF is a second, broken value
		return &Error{Reason: "not_json", Detail: "more follows the JSON object"}
	}
	return nil
}

var unwanted node

func (d *Decoder) object(n *node, depth int) error {
	return d.json.ObjBytes(func(_ *jx.Decoder, key []byte) error {
		for _, child := range n.children {
			if child.key == string(key) {
				return d.value(child, depth)
			}
		}
		return d.value(&unwanted, depth)
	})
}

func (d *Decoder) value(n *node, depth int) (err error) {
	v := value{kind: d.json.Next()}
	switch {
	case v.kind == jx.String:
		v.text, err = d.json.StrBytes()
	case v.kind != jx.Object && v.kind != jx.Array:
		v.text, err = d.json.Raw()
	case depth >= MaxDepth:
		err = errTooDeep
	case v.kind == jx.Object:
		err = d.object(n, depth+1)
	default:
		err = d.json.Arr(func(*jx.Decoder) error { return d.value(&unwanted, depth+1) })
	}
	for _, slot := range n.slots {
		d.values[slot] = v
	}
	return err
}

func (d *Decoder) fail(field int, problem string) {
	if d.err == nil {
		d.err = &Error{Reason: "bad_" + fieldNames[field], Detail: d.paths[field] + " " + problem}
	}
}

func (d *Decoder) require(field int) {
	if v := d.values[field]; v.absent() {
		d.fail(field, "is missing")
	} else if v.kind == jx.String && len(v.text) == 0 {
		d.fail(field, "is empty")
	}
}

// id reads a string, or a whole number as its digits. An empty string is absent.
func (d *Decoder) id(field int) string {
	v := d.values[field]
	if v.absent() || v.kind == jx.String && len(v.text) == 0 {
		return ""
	}
	if v.kind == jx.Number {
		v.text = WholeNumber(v.text)
	}
	if v.kind != jx.String && (v.kind != jx.Number || v.text == nil) {
		d.fail(field, "is not a string or a whole number")
		return ""
	}
	id := string(v.text)
	if err := plays.CheckID(id); err != nil {
		d.fail(field, err.Error())
	}
	return id
}

// WholeNumber returns the digits of a JSON number such as 7, 7.0 or 7e0, and
// nil if it has a fraction or its exponent hides digits.
func WholeNumber(number []byte) []byte {
	if bytes.ContainsAny(number, "eE") {
		n, err := strconv.ParseFloat(string(number), 64)
		if err != nil || n != math.Trunc(n) || math.Abs(n) >= 1<<53 {
			return nil
		}
		return strconv.AppendInt(nil, int64(n), 10)
	}
	digits, fraction, _ := bytes.Cut(number, []byte("."))
	if len(bytes.TrimLeft(fraction, "0")) > 0 {
		return nil
	}
	return digits
}

// label reads an id that many events share, remembering how each is spelled.
func (d *Decoder) label(field int, spell func(string) string) string {
	v := d.values[field]
	if v.kind != jx.String {
		return spell(d.id(field))
	}
	known := d.spelling[field]
	if label, ok := known[string(v.text)]; ok {
		return label
	}
	label := spell(d.id(field))
	if len(label) > plays.MaxIDBytes { // spelling can lengthen it
		d.fail(field, plays.CheckID(label).Error())
	}
	if d.err == nil {
		if known == nil || len(known) >= 1<<14 {
			known = map[string]string{}
			d.spelling[field] = known
		}
		known[string(v.text)] = label
	}
	return label
}

// number reads a number, or a string that holds one, into room. It returns nil for
// an absent field, and NaN for anything else.
func (d *Decoder) number(field int, room *float64) *float64 {
	if d.values[field].absent() {
		return nil
	}
	var err error
	if *room, err = strconv.ParseFloat(string(d.values[field].text), 64); err != nil {
		*room = math.NaN()
	}
	return room
}

func (d *Decoder) total() plays.Total {
	var rounds, seconds float64
	t, err := plays.TotalOf(d.number(fieldRounds, &rounds), d.number(fieldSeconds, &seconds))
	if bad, ok := errors.AsType[*plays.AmountError](err); ok {
		d.fail(slices.Index(fieldNames, bad.Field), bad.Problem)
	}
	return t
}

func (d *Decoder) voided() bool {
	v := d.values[fieldVoided]
	if v.absent() {
		return false
	}
	voided, err := strconv.ParseBool(string(v.text))
	if err != nil {
		d.fail(fieldVoided, "is not true or false")
	}
	return voided
}

// time reads the timestamp. It is optional, so one that cannot be read never loses the round.
func (d *Decoder) time() (millis int64, bad bool) {
	v := d.values[fieldTimestamp]
	if v.absent() || v.kind == jx.String && len(v.text) == 0 {
		return 0, false
	}
	millis, err := ParseTime(string(v.text))
	return millis, err != nil
}
