package events

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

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

var errTooDeep = fmt.Errorf("nested more than %d deep", MaxDepth)

// CheckSize returns an *Error for a record over MaxBytes.
func CheckSize(data []byte) error {
	if len(data) > MaxBytes {
		return &Error{Reason: "too_large", Detail: fmt.Sprintf("%d bytes, and the limit is %d", len(data), MaxBytes)}
	}
	return nil
}

// Decoder applies a Mapping to records. It serves one goroutine at a time.
type Decoder struct {
	*Extractor
	paths    []string // by slot: the fields, then the conditions
	computed []int    // the field of each expression
	where    []Condition
	survey   survey

	err      *Error // the first fault of the current event
	spelling [fieldTimestamp]map[string]string
}

// Decode reads one JSON record. It returns ErrIgnored or an *Error if there is no
// round to count. The result does not refer to data.
func (d *Decoder) Decode(data []byte) (Round, error) {
	d.Reset()
	if err := d.PutObject(data); err != nil {
		return Round{}, err
	}
	return d.Round()
}

// Map is Decode for a record that is decoded already. See Extractor.Put for its types.
func (d *Decoder) Map(record map[string]any) (Round, error) {
	d.Reset()
	d.Put(d.Root(), record)
	return d.Round()
}

// Round is Decode for the record that the Extractor has been given.
func (d *Decoder) Round() (Round, error) {
	selected := d.selects()
	surveying := d.survey.records < surveyed
	if surveying {
		d.survey.add(d.values, selected)
	}
	if !selected {
		return Round{}, ErrIgnored
	}
	d.err = nil
	d.compute()
	d.require(fieldPlayer)
	r := Round{
		Player:   d.id(fieldPlayer),
		Game:     d.spelled(fieldGame, plays.GameID),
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
	} else if surveying && d.err == nil {
		d.survey.empty++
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
		if v := d.values[len(fieldNames)+i]; !d.where[i].Holds(string(v.Text), !v.Absent()) {
			return false
		}
	}
	return true
}

// compute gives the computed fields their values. Expressions have slots of their
// own, so each sees the record as it came.
func (d *Decoder) compute() {
	for i, field := range d.computed {
		v, err := d.Compute(i)
		if err != nil && field == fieldTimestamp {
			v.Kind = jx.Object // a time that cannot be read
		} else if err != nil {
			d.fail(field, err.Error())
		}
		d.values[field] = v
	}
}

func (d *Decoder) fail(field int, problem string) {
	if d.err == nil {
		d.err = &Error{Reason: "bad_" + fieldNames[field], Detail: d.paths[field] + " " + problem}
	}
}

func (d *Decoder) require(field int) {
	if v := d.values[field]; v.Absent() {
		d.fail(field, "is missing")
	} else if v.Kind == jx.String && len(v.Text) == 0 {
		d.fail(field, "is empty")
	}
}

// id reads a string, or a whole number as its digits. An empty string is absent.
func (d *Decoder) id(field int) string {
	v := d.values[field]
	if v.Absent() || v.Kind == jx.String && len(v.Text) == 0 {
		return ""
	}
	if v.Kind == jx.Number {
		v.Text = WholeNumber(v.Text)
	}
	if v.Kind != jx.String && (v.Kind != jx.Number || v.Text == nil) {
		d.fail(field, "is not a string or a whole number")
		return ""
	}
	id := string(v.Text)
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

// spelled reads an id, and gives it its one spelling.
func (d *Decoder) spelled(field int, spell func(string) string) string {
	id := spell(d.id(field))
	if len(id) > plays.MaxIDBytes { // spelling can lengthen it
		d.fail(field, plays.CheckID(id).Error())
	}
	return id
}

// label is spelled for a field that has few values, which it remembers. Games are too
// many: their table would seldom be in the processor's cache.
func (d *Decoder) label(field int, spell func(string) string) string {
	v := d.values[field]
	if v.Kind != jx.String {
		return d.spelled(field, spell)
	}
	known := d.spelling[field]
	if label, ok := known[string(v.Text)]; ok {
		return label
	}
	label := d.spelled(field, spell)
	if d.err == nil {
		if known == nil || len(known) >= 1<<14 {
			known = map[string]string{}
			d.spelling[field] = known
		}
		known[string(v.Text)] = label
	}
	return label
}

// number reads a number, or a string that holds one, into room. It returns nil for
// an absent field, and NaN for anything else.
func (d *Decoder) number(field int, room *float64) *float64 {
	if d.values[field].Absent() {
		return nil
	}
	text := d.values[field].Text
	var err error
	if *room, err = strconv.ParseFloat(string(text), 64); err != nil && field == fieldSeconds {
		*room = ParseSeconds(string(text))
	} else if err != nil {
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
	if v.Absent() {
		return false
	}
	voided, err := strconv.ParseBool(string(v.Text))
	if err != nil {
		d.fail(fieldVoided, "is not true or false")
	}
	return voided
}

// time reads the timestamp. It is optional, so one that cannot be read never loses the round.
func (d *Decoder) time() (millis int64, bad bool) {
	v := d.values[fieldTimestamp]
	if v.Absent() || v.Kind == jx.String && len(v.Text) == 0 {
		return 0, false
	}
	millis, err := ParseTime(string(v.Text))
	return millis, err != nil
}
