package events

import (
	"slices"
	"strings"

	"foldin/internal/shell"
)

// IsZero reports whether m has no flags.
func (m Mapping) IsZero() bool { return len(m.Field)+len(m.Where)+len(m.Compute) == 0 }

// Same reports whether two valid mappings differ only in how they are written:
// in order, spacing, letter case where that does not matter, and flags with no effect.
func (m Mapping) Same(other Mapping) bool { return slices.Equal(m.meaning(), other.meaning()) }

func (m Mapping) meaning() []string {
	d, err := NewDecoder(m)
	if err != nil {
		return []string{m.String()}
	}
	var tests []string
	for _, c := range d.where {
		for _, value := range c.anyOf {
			tests = append(tests, c.Name+"="+strings.ToLower(value))
		}
		for _, value := range c.noneOf {
			tests = append(tests, c.Name+"!="+strings.ToLower(value))
		}
	}
	for i, field := range d.computed {
		tests = append(tests, fieldNames[field]+" is "+d.expressions[i].meaning)
	}
	slices.Sort(tests)
	return slices.Concat(d.paths[:len(fieldNames)], slices.Compact(tests))
}

// String returns m as flags that a shell and the programs read back, or "" if it has none.
func (m Mapping) String() string {
	var words []string
	add := func(flag string, values []string, comma string) {
		for _, value := range values {
			words = append(words, flag, shell.Word(strings.ReplaceAll(value, ",", comma)))
		}
	}
	add("--field", m.Field, `\,`)
	add("--where", m.Where, `\,`)
	add("--compute", m.Compute, ",") // it is not split at commas
	return strings.Join(words, " ")
}
