package events

import (
	"fmt"
	"slices"
	"strings"
)

// Mapping says how to read a topic whose events have other field names. A path
// is a chain of keys and indexes, such as bets[0].game. The JSON names are a stored format.
type Mapping struct {
	Field []string `json:"field,omitempty"` // NAME=PATH: read a field from another place
	Where []string `json:"where,omitempty"` // PATH=VALUE or PATH!=VALUE: count only such records

	Compute []string `json:"compute,omitempty"` // NAME=EXPRESSION: work a field out
}

// The fields of an event, as indexes into fieldNames.
const (
	fieldPlayer = iota
	fieldGame
	fieldRoundID
	fieldRounds
	fieldSeconds
	fieldVoided
	fieldMarket
	fieldCategory
	fieldTimestamp
)

var fieldNames = []string{
	"player_id", "game_id", "round_id", "rounds", "seconds", "voided", "market", "category", "timestamp",
}

// Validate reports a mapping that must not be taken from flags. It is stricter than NewDecoder,
// which opens a stored mapping that gives a field two paths by taking the last.
func (m Mapping) Validate() error {
	d, err := NewDecoder(m)
	if err != nil {
		return err
	}
	for _, pair := range m.Field {
		if field, path, _ := splitFlag("--field", pair, "PATH"); path != d.paths[field] { // NewDecoder has read it
			return fmt.Errorf("--field %q: another --field gives %s too; to read the first of two paths that has a value, use --compute with ??", pair, fieldNames[field])
		}
	}
	return nil
}

// NewDecoder returns a Decoder for events in the shape that m describes.
func NewDecoder(m Mapping) (*Decoder, error) {
	d := &Decoder{paths: slices.Clone(fieldNames)}
	for _, pair := range m.Field {
		field, path, err := splitFlag("--field", pair, "PATH")
		if err != nil {
			return nil, err
		}
		d.paths[field] = path
	}
	var sources []string
	for _, pair := range m.Compute {
		field, source, err := splitFlag("--compute", pair, "EXPRESSION")
		if err != nil {
			return nil, err
		}
		if slices.Contains(d.computed, field) || d.paths[field] != fieldNames[field] {
			return nil, fmt.Errorf("--compute %q: another --field or --compute gives %s too", pair, fieldNames[field])
		}
		d.computed, sources = append(d.computed, field), append(sources, source)
	}
	var err error
	if d.where, err = ParseWhere(m.Where, "PATH", func(a, b string) bool { return a == b }); err != nil {
		return nil, err
	}
	for _, c := range d.where {
		d.paths = append(d.paths, c.Name)
	}
	if d.Extractor, err = NewExtractor(d.paths, sources); err != nil {
		return nil, err
	}
	d.survey.example = make([]string, len(d.values))
	return d, nil
}

// splitFlag reads NAME=TEXT, where what is the word for the text in messages.
func splitFlag(flag, pair, what string) (field int, text string, err error) {
	name, text, _ := strings.Cut(pair, "=")
	field = slices.Index(fieldNames, strings.ToLower(strings.TrimSpace(name)))
	if text = strings.TrimSpace(text); field < 0 || text == "" {
		return 0, "", fmt.Errorf("%s %q: want NAME=%s, where NAME is one of %s", flag, pair, what, strings.Join(fieldNames, ", "))
	}
	return field, text, nil
}
