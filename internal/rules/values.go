package rules

import (
	"fmt"
	"slices"
	"time"

	"go.yaml.in/yaml/v4"
)

// Names is a list that the file may also give as one name.
type Names []string

// allow reports whether n has the name, or is empty.
func (n Names) allow(name string) bool { return len(n) == 0 || slices.Contains(n, name) }

// UnmarshalYAML takes each name as it is written, so that 007 and NO stay text. It refuses
// an empty list, which could mean all or none.
func (n *Names) UnmarshalYAML(node *yaml.Node) error {
	items := []*yaml.Node{node}
	if node.Kind == yaml.SequenceNode {
		items = node.Content
	}
	if len(items) == 0 {
		return fmt.Errorf("line %d: an empty list could mean all or none: leave the key out for all", node.Line)
	}
	for _, item := range items {
		if item.Kind == yaml.AliasNode {
			item = item.Alias
		}
		if item.Kind != yaml.ScalarNode {
			return fmt.Errorf("line %d: want a name, or a list of names", item.Line)
		}
		*n = append(*n, item.Value)
	}
	return nil
}

// MarshalYAML writes the list on one line.
func (n Names) MarshalYAML() (any, error) {
	node := new(yaml.Node)
	err := node.Encode([]string(n))
	node.Style = yaml.FlowStyle
	return node, err
}

// Time is Unix seconds, or 0 for none. It is written as a date, which is the start of that
// day in UTC, or in RFC 3339.
type Time int64

// MarshalText writes RFC 3339, in UTC.
func (t Time) MarshalText() ([]byte, error) { return time.Unix(int64(t), 0).UTC().MarshalText() }

// UnmarshalText reads a date or a time with its zone.
func (t *Time) UnmarshalText(text []byte) error {
	for _, layout := range [...]string{time.DateOnly, time.RFC3339, "2006-01-02T15:04Z07:00"} {
		if at, err := time.Parse(layout, string(text)); err == nil && at.Unix() > 0 && at.UTC().Year() <= 9999 {
			*t = Time(at.Unix())
			return nil
		}
	}
	return fmt.Errorf("%.40q is not a time: write 2027-06-01, or 2027-06-01T18:00:00+02:00", text)
}

// UnmarshalYAML is UnmarshalText, whatever type YAML would give the text.
func (t *Time) UnmarshalYAML(node *yaml.Node) error {
	if err := t.UnmarshalText([]byte(node.Value)); err != nil {
		return fmt.Errorf("line %d: %w", node.Line, err)
	}
	return nil
}
