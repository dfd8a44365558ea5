package decision

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-faster/jx"

	"foldin/internal/edition"
	"foldin/internal/events"
	"foldin/internal/format"
	"foldin/internal/player"
	"foldin/internal/plays"
)

// The fields of a record.
const (
	actionField = iota
	playerField
	gameField
	marketField
	untilField
	reasonField
	actorField
	decidedField
	idleField
	formatField
	entriesField
)

var fieldNames = [...]string{"action", "player_id", "game_id", "market", "until", "reason", "actor", "decided_ms", "idle_since_ms", "format", "entries"}

// fields is a record's values as JSON. One that is absent is nil.
type fields [len(fieldNames)]jx.Raw

// Decode appends to dst the decisions of a record that Kafka stamped at the given time.
//
// An error says what is wrong with the record. It may come with decisions, because
// protection fails closed: a suppression holds if its player can be read at all. A
// *format.LaterError means that a later release wrote the record.
func Decode(dst []Decision, value []byte, offset, stamp int64) ([]Decision, error) {
	var f fields
	if err := f.split(bytes.TrimPrefix(value, []byte("\uFEFF"))); err != nil {
		return dst, err
	}
	action, err := f.text(actionField)
	known := slices.Index(Actions, strings.ToLower(strings.TrimSpace(action)))
	if err != nil || known < 0 {
		return dst, errors.New("action is not suppress, restore, erase, market, disable or enable")
	}
	d := Decision{Action: Actions[known], Offset: offset, At: max(stamp, player.LongAgo), Fed: true}
	if at, err := strconv.ParseInt(string(f[decidedField]), 10, 64); err == nil && at > 0 && at < latestTime {
		d.At, d.Fed = at, false
		if since, err := strconv.ParseInt(string(f[idleField]), 10, 64); err == nil && since > 0 && d.Action == Erase {
			d.IdleSince = min(since, at)
		}
	}
	if d.Actor, err = f.text(actorField); err != nil {
		d.Actor = strings.ToValidUTF8(string(f[actorField]), "\uFFFD") // it is only shown
	}
	if err := f.readSubject(&d); err != nil {
		return dst, err
	}
	if d.Reason, err = f.reason(); d.Action == Suppress {
		err = errors.Join(err, f.readUntil(&d))
		if d.Reason == "" || d.Reason == player.EveryReason {
			d.Reason = player.DefaultReason(d.Until)
		}
	} else if d.Action == Restore && err != nil {
		return dst, err
	}
	dst = append(dst, d)

	// A register that pads its ids means the player without the padding, if there is one.
	if twin := strings.TrimSpace(d.Player); d.Fed && twin != d.Player && twin != "" && (d.Action == Suppress || d.Action == Restore) {
		d.Player = twin
		dst = append(dst, d)
	}
	return dst, err
}

// latestTime keeps the times of decisions far from overflow. It is in the year 10000.
const latestTime = 253402300800000

var errNotObject = errors.New("it is not one JSON object")

func (f *fields) split(value []byte) error {
	dec := jx.GetDecoder()
	defer jx.PutDecoder(dec)
	if dec.ResetBytes(value); dec.Validate() != nil {
		return errNotObject
	}
	dec.ResetBytes(value)
	if dec.ObjBytes(func(dec *jx.Decoder, key []byte) error {
		for i, name := range fieldNames {
			if name == string(key) {
				raw, err := dec.Raw()
				f[i] = bytes.TrimSpace(raw)
				return err
			}
		}
		return dec.Skip()
	}) != nil {
		return errNotObject
	}
	return nil
}

// text reads a string or a whole number. It is empty for a field that is absent or null.
func (f *fields) text(field int) (string, error) {
	switch raw := f[field]; {
	case len(raw) == 0 || raw[0] == 'n':
		return "", nil
	case raw[0] == '"' && utf8.Valid(raw) && bytes.IndexByte(raw, '\\') < 0:
		return string(raw[1 : len(raw)-1]), nil
	case raw[0] == '"' && utf8.Valid(raw):
		return jx.DecodeBytes(raw).Str()
	case raw.Type() == jx.Number:
		if whole := events.WholeNumber(raw); whole != nil {
			return string(whole), nil
		}
	}
	return "", fmt.Errorf("%s is neither UTF-8 text nor a whole number", fieldNames[field])
}

func (f *fields) id(field int, spell func(string) string) (string, error) {
	id, err := f.text(field)
	if err != nil {
		return "", err
	}
	id = spell(id)
	if err := plays.CheckID(id); err != nil {
		return "", fmt.Errorf("%s %w", fieldNames[field], err)
	}
	return id, nil
}

// readSubject reads whom or what the decision is about.
func (f *fields) readSubject(d *Decision) (err error) {
	switch d.Action {
	case Set:
		return f.readEntries(d)
	case Disable, Enable:
		d.Game, err = f.id(gameField, plays.GameID)
		return err
	}
	if d.Player, err = f.id(playerField, func(id string) string { return id }); err == nil && d.Action == Market && string(f[marketField]) != `""` {
		d.Market, err = f.id(marketField, plays.Market)
	}
	return err
}

func (f *fields) reason() (string, error) {
	text, err := f.text(reasonField)
	if err != nil {
		return "", err
	}
	return Reason(text)
}

// Reason returns the one spelling of a reason: trimmed and in lower case. It may be empty.
func Reason(text string) (string, error) {
	if reason := plays.Category(text); len(reason) <= plays.MaxIDBytes && utf8.ValidString(text) {
		return reason, nil
	}
	return "", fmt.Errorf("reason is not text of at most %d bytes", plays.MaxIDBytes)
}

func (f *fields) readUntil(d *Decision) error {
	d.Until = player.Forever
	text, err := f.text(untilField)
	if err == nil && text != "" {
		d.Until, err = ParseUntil(text)
	}
	if err != nil {
		d.Until = player.Forever
		return errors.New("until is not a time such as 2027-06-01T00:00:00Z, so the player is suppressed with no end")
	}
	return nil
}

// year2000 is before every end of a suppression. An earlier one is a misreading,
// such as of 20270601 as seconds, which would leave the player unprotected.
const year2000 = 946684800000

// ParseUntil reads the end of a suppression. The years that databases write for
// "never", such as 9999, are player.Forever. An error reads on from the field's name.
func ParseUntil(text string) (int64, error) {
	if year, rest, _ := strings.Cut(text, "-"); len(year) == 4 && rest != "" && year >= "2100" && strings.Trim(year, "0123456789") == "" {
		return player.Forever, nil
	}
	until, err := events.ParseTime(text)
	if err == nil && until < year2000 {
		err = errors.New("is before the year 2000: write it like 2027-06-01T00:00:00Z")
	}
	return until, err
}

func (f *fields) readEntries(d *Decision) error {
	version, _ := strconv.Atoi(string(f[formatField])) // unreadable is 0, which is refused below
	if version > Format && !d.Fed {
		return &format.LaterError{What: "a record of the control topic", Found: version, Known: Format}
	}
	d.Entries = edition.Entries{}
	if version != Format || d.Fed || jx.DecodeBytes(f[entriesField]).Obj(func(dec *jx.Decoder, key string) error {
		raw, err := dec.Raw()
		d.Entries[key] = edition.Entry{At: d.At, Value: bytes.Clone(bytes.TrimSpace(raw))}
		return err
	}) != nil {
		return errors.New("the action set is only for Foldin's own records")
	}
	return d.Entries.Check()
}
