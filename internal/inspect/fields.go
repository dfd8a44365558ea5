package inspect

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"foldin/internal/events"
)

const (
	maxFields = 300 // records may have ids for keys
	maxLevels = 8
)

// A Field is one path of the sample's records.
type Field struct {
	Path     string   `json:"path"`
	Types    []string `json:"types"`
	Filled   int      `json:"filled"` // how many records have a value there
	Distinct int      `json:"distinct"`
	Examples []string `json:"examples"` // the commonest values

	steps   []any          // keys and indexes
	counts  map[string]int // by value
	types   map[string]int
	numbers []float64
}

// The types that the proposal tells apart.
const (
	aNumber   = "number"
	aBoolean  = "boolean"
	aTime     = "time"
	aDuration = "duration"
	aText     = "text"
)

// survey lists every path that leads to a single value, in order of path. It follows an
// array's first element, and goes on into a string that holds JSON.
func survey(records []map[string]any) []*Field {
	found := map[string]*Field{}
	var visit func(steps []any, path string, value any)
	visit = func(steps []any, path string, value any) {
		switch v := unwrap(value).(type) {
		case map[string]any:
			for _, key := range slices.Sorted(maps.Keys(v)) {
				if len(steps) < maxLevels {
					visit(append(steps, key), strings.TrimPrefix(path+"."+key, "."), v[key])
				}
			}
		case []any:
			if len(v) > 0 && len(steps) < maxLevels {
				visit(append(steps, 0), path+"[0]", v[0])
			}
		default:
			if found[path] == nil && len(found) < maxFields {
				found[path] = &Field{Path: path, steps: slices.Clone(steps), counts: map[string]int{}, types: map[string]int{}}
			}
			if f := found[path]; f != nil && v != nil {
				f.add(v)
			}
		}
	}
	for _, record := range records {
		visit(nil, "", record)
	}
	fields := make([]*Field, 0, len(found))
	for _, path := range slices.Sorted(maps.Keys(found)) {
		f := found[path]
		f.Types, f.Distinct, f.Examples = commonest(f.types), len(f.counts), commonest(f.counts)
		f.Examples = f.Examples[:min(len(f.Examples), 3)]
		for i, example := range f.Examples {
			f.Examples[i] = shorten(example)
		}
		fields = append(fields, f)
	}
	return fields
}

// unwrap returns what a string of JSON holds, and any other value as it is.
func unwrap(value any) any {
	switch value.(type) {
	case string, events.Cell, []byte:
		if text := strings.TrimSpace(fmt.Sprintf("%s", value)); strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[") {
			if inner, err := events.ParseJSON([]byte(text)); err == nil {
				return inner
			}
		}
	}
	return value
}

func (f *Field) add(value any) {
	text, kind := fmt.Sprint(value), aNumber
	switch v := value.(type) {
	case bool:
		kind = aBoolean
	case time.Time:
		text, kind = v.UTC().Format(time.RFC3339Nano), aTime
	case time.Duration:
		kind = aDuration
	case float64:
		text = strconv.FormatFloat(v, 'f', -1, 64)
	case json.Number:
	case []byte:
		text = string(v)
		kind = typeOfText(text, false)
	case string:
		kind = typeOfText(v, false)
	case events.Cell:
		kind = typeOfText(text, true)
	}
	if n, err := strconv.ParseFloat(text, 64); err == nil && !math.IsNaN(n) {
		f.numbers = append(f.numbers, n)
	}
	f.Filled, f.counts[text], f.types[kind] = f.Filled+1, f.counts[text]+1, f.types[kind]+1
}

// typeOfText says what a string spells. Only where the format has no types may that be a number or a boolean.
func typeOfText(text string, untyped bool) string {
	_, notNumber := strconv.ParseFloat(text, 64)
	_, notTime := events.ParseTime(text)
	switch {
	case untyped && notNumber == nil:
		return aNumber
	case untyped && (strings.EqualFold(text, "true") || strings.EqualFold(text, "false")):
		return aBoolean
	case notNumber == nil:
		return aText
	case notTime == nil:
		return aTime
	case !math.IsNaN(events.ParseSeconds(text)):
		return aDuration
	}
	return aText
}

// commonest returns the keys, those with the highest count first.
func commonest(counts map[string]int) []string {
	keys := slices.AppendSeq([]string{}, maps.Keys(counts))
	slices.SortFunc(keys, func(a, b string) int { return cmp.Or(counts[b]-counts[a], strings.Compare(a, b)) })
	return keys
}

func shorten(text string) string {
	const most = 36
	if runes := []rune(text); len(runes) > most {
		return string(runes[:most-1]) + "…"
	}
	return text
}

// is reports whether nine values in ten have the type.
func (f *Field) is(kind string) bool { return f.Filled > 0 && 10*f.types[kind] >= 9*f.Filled }

// isNumeric is like is, but takes numbers in strings too.
func (f *Field) isNumeric() bool { return f.Filled > 0 && 10*len(f.numbers) >= 9*f.Filled }

// isTime reports whether the values are times, or Unix times since 2001.
func (f *Field) isTime() bool {
	if !f.isNumeric() {
		return f.is(aTime)
	}
	millis, err := events.ParseTime(strconv.FormatFloat(median(f.numbers), 'f', 0, 64))
	return err == nil && millis > 1e12 && millis < 4e12
}

func median[N cmp.Ordered](values []N) N { return slices.Sorted(slices.Values(values))[len(values)/2] }

func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// words spells a name in lower case with one space between its words, however they were joined.
func words(name string) string {
	var spelled []rune
	before := ' '
	for _, r := range strings.ReplaceAll(name, "[0]", "") {
		if unicode.IsUpper(r) && unicode.IsLower(before) || !isWordRune(r) {
			spelled = append(spelled, ' ')
		}
		if before = r; isWordRune(r) {
			spelled = append(spelled, unicode.ToLower(r))
		}
	}
	return strings.Join(strings.Fields(string(spelled)), " ")
}

// variable returns the field as an expression names it.
func (f *Field) variable() string {
	var name string
	for i, step := range f.steps {
		key, isKey := step.(string)
		switch {
		case !isKey:
			name += "[0]"
		case !plainKey.MatchString(key) && i == 0:
			name = "$env[" + strconv.Quote(key) + "]"
		case !plainKey.MatchString(key):
			name += "[" + strconv.Quote(key) + "]"
		case i == 0:
			name = key
		default:
			name += "." + key
		}
	}
	return name
}
