package events

import (
	"fmt"
	"slices"
	"strings"
)

// Mapping says how to read a topic whose events have other field names. A path
// is a chain of object keys joined by dots. The JSON names are a stored format.
type Mapping struct {
	Field []string `json:"field,omitempty"` // NAME=PATH: read a field from another place
	Where []string `json:"where,omitempty"` // PATH=VALUE or PATH!=VALUE: count only such records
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

// A node is one object key on the way to values that the decoder wants.
type node struct {
	key      string
	slots    []int // where this key's value goes
	children []*node
}

// add routes the value at path to slot. A key may itself hold dots, so
// "a.b" matches both {"a":{"b":1}} and {"a.b":1}.
func (n *node) add(path string, slot int) {
	whole := n.child(path)
	whole.slots = append(whole.slots, slot)
	if first, rest, nested := strings.Cut(path, "."); nested {
		n.child(first).add(rest, slot)
	}
}

func (n *node) child(key string) *node {
	i := slices.IndexFunc(n.children, func(c *node) bool { return c.key == key })
	if i < 0 {
		i, n.children = len(n.children), append(n.children, &node{key: key})
	}
	return n.children[i]
}

// Validate reports a mapping that cannot be used.
func (m Mapping) Validate() error {
	_, err := NewDecoder(m)
	return err
}

// NewDecoder returns a Decoder for events in the shape that m describes.
func NewDecoder(m Mapping) (*Decoder, error) {
	d := &Decoder{paths: slices.Clone(fieldNames)}
	for _, pair := range m.Field {
		name, path, _ := strings.Cut(pair, "=")
		field := slices.Index(fieldNames, strings.ToLower(strings.TrimSpace(name)))
		if path = strings.TrimSpace(path); field < 0 || path == "" {
			return nil, fmt.Errorf("--field %q: want NAME=PATH, where NAME is one of %s", pair, strings.Join(fieldNames, ", "))
		}
		d.paths[field] = path
	}
	var err error
	if d.where, err = ParseWhere(m.Where, "PATH", func(a, b string) bool { return a == b }); err != nil {
		return nil, err
	}
	for _, c := range d.where {
		d.paths = append(d.paths, c.Name)
	}
	for slot, path := range d.paths {
		d.root.add(path, slot)
	}
	d.values, d.survey.example = make([]value, len(d.paths)), make([]string, len(d.paths))
	return d, nil
}
