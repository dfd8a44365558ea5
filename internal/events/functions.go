package events

import (
	"errors"
	"math"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // date() must not depend on the machine's files
)

// functions replace those of expr that have the same names. They take every form
// that a field does, and give nil for nil.
var functions = map[string]func(...any) (any, error){"date": date, "duration": duration, "fromJSON": fromJSON}

// refusedFunctions are those of expr that no expression may call, with the reason.
var refusedFunctions = map[string]string{
	"now":       "would give a record another value when it is read again",
	"keys":      "has no fixed order",
	"values":    "has no fixed order",
	"toPairs":   "has no fixed order",
	"fromPairs": "is not available",
	"groupBy":   "is not available",
	"uniq":      "takes too long on a large array",
	"timezone":  "is not available: give the zone to date(text, layout, zone)",
}

// methods are those of times and durations that an expression may call.
var methods = []string{"Unix", "UnixMilli", "Before", "After", "Hours", "Minutes", "Seconds", "Milliseconds"}

// date is date(time), date(text, layout) or date(text, layout, zone).
func date(args ...any) (any, error) {
	if len(args) == 0 || len(args) > 3 {
		return nil, errors.New("date() takes a time, and optionally a layout and a zone")
	}
	if _, isTime := args[0].(time.Time); isTime || args[0] == nil {
		return args[0], nil
	}
	var buffer textBuffer
	text := string(buffer.value(args[0]).Text)
	if len(args) == 1 {
		millis, err := ParseTime(text)
		if err != nil {
			return nil, errors.New("the argument of date() " + err.Error())
		} else if millis == 0 {
			return nil, nil
		}
		return time.UnixMilli(millis).UTC(), nil
	}
	zone := time.UTC
	if len(args) == 3 {
		if zone = zoneNamed(string(buffer.value(args[2]).Text)); zone == nil {
			return nil, errors.New("date() does not know that zone: write it like Europe/Malta")
		}
	}
	t, err := time.ParseInLocation(string(buffer.value(args[1]).Text), text, zone)
	if err != nil {
		return nil, errors.New("the argument of date() does not fit the layout")
	}
	return t, nil
}

var zones sync.Map // of *time.Location by name, as loading one reads a file

// zoneNamed returns nil for an unknown zone, and for the machine's own.
func zoneNamed(name string) *time.Location {
	if known, found := zones.Load(name); found {
		return known.(*time.Location) //nolint:forcetypeassert // nothing else is stored
	}
	zone, err := time.LoadLocation(name)
	if err != nil || zone == time.Local || strings.Contains(name, ".") || strings.Contains(name, "//") {
		return nil
	}
	zones.Store(name, zone)
	return zone
}

func duration(args ...any) (any, error) {
	if len(args) != 1 {
		return nil, errors.New("duration() takes one argument")
	} else if args[0] == nil {
		return nil, nil
	}
	var buffer textBuffer
	if seconds := ParseSeconds(string(buffer.value(args[0]).Text)); math.Abs(seconds) < math.MaxInt64/1e9 {
		return time.Duration(math.Round(seconds * 1e9)), nil
	}
	return nil, errors.New("the argument of duration() is not a number of seconds, or a duration such as PT3.5S or 1m30s")
}

func fromJSON(args ...any) (any, error) {
	if len(args) != 1 {
		return nil, errors.New("fromJSON() takes one argument")
	}
	text, isText := args[0].(string)
	if !isText {
		return args[0], nil
	}
	parsed, err := ParseJSON([]byte(text))
	return operandOf(parsed), err
}
