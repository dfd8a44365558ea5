package events

import (
	"fmt"
	"slices"
	"strings"
)

// A Condition is what the --where flags ask of one path of an event, or of one
// column of a file.
type Condition struct {
	Name          string
	anyOf, noneOf []string
}

// ParseWhere reads flags such as type=round and mode!=demo. Those whose names
// are the same make one condition. what is the word for a name in messages.
func ParseWhere(flags []string, what string, same func(a, b string) bool) (conditions []Condition, err error) {
	for _, flag := range flags {
		name, value, ok := strings.Cut(flag, "=")
		name, negated := strings.CutSuffix(name, "!")
		if name = strings.TrimSpace(name); !ok || name == "" || strings.ContainsAny(name[len(name)-1:], "<>~") || strings.HasPrefix(value, "=") {
			return nil, fmt.Errorf("--where %q: write %s=VALUE or %[2]s!=VALUE", flag, what)
		}
		i := slices.IndexFunc(conditions, func(c Condition) bool { return same(c.Name, name) })
		if i < 0 {
			i, conditions = len(conditions), append(conditions, Condition{Name: name})
		}
		values := &conditions[i].anyOf
		if negated {
			values = &conditions[i].noneOf
		}
		*values = append(*values, strings.TrimSpace(value))
	}
	return conditions, nil
}

// Holds reports whether a value passes, in any letter case. One that is not
// present equals nothing.
func (c *Condition) Holds(value string, present bool) bool {
	is := func(text string) bool { return present && strings.EqualFold(text, value) }
	return (c.anyOf == nil || slices.ContainsFunc(c.anyOf, is)) && !slices.ContainsFunc(c.noneOf, is)
}
