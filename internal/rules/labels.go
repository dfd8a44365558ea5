package rules

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"foldin/internal/plays"
)

// Labels is the categories, providers and tags that a catalogue's games have.
type Labels struct{ categories, providers, tags map[string]bool }

// LabelsOf returns the labels of all the games, offered or not.
func LabelsOf(games plays.Catalogue) Labels {
	l := Labels{map[string]bool{}, map[string]bool{}, map[string]bool{}}
	for _, g := range games {
		l.categories[g.Category], l.providers[g.Provider] = true, true
		for _, tag := range g.Tags {
			l.tags[tag] = true
		}
	}
	delete(l.categories, "")
	delete(l.providers, "")
	return l
}

// Check refuses a filter with a name that no game has, which is probably mistyped.
func (l Labels) Check(f *Filter) error {
	return cmp.Or(checkKnown("category", f.Categories, l.categories), checkKnown("provider", f.Providers, l.providers), checkKnown("tag", f.Tags, l.tags))
}

func checkKnown(kind string, names Names, known map[string]bool) error {
	const mostNamed = 12
	for _, name := range names {
		switch {
		case known[name]:
		case len(known) == 0:
			return fmt.Errorf("no game has the %s %q, or any other: import a catalogue with that column", kind, name)
		case len(known) > mostNamed:
			return fmt.Errorf("no game has the %s %q", kind, name)
		default:
			return fmt.Errorf("no game has the %s %q: want one of %s", kind, name, strings.Join(slices.Sorted(maps.Keys(known)), ", "))
		}
	}
	return nil
}

// CheckGames refuses a set that names a game, or a label, that games lacks.
func (s *Set) CheckGames(games plays.Catalogue) error {
	var faults []error
	labels := LabelsOf(games)
	check := func(kind, name string, m Match) {
		err := labels.Check(&m.Filter)
		for _, id := range m.Games {
			if _, known := games[id]; !known && err == nil {
				err = fmt.Errorf("no game %q is in the catalogue or has been played", id)
			}
		}
		if err != nil {
			faults = append(faults, fmt.Errorf("%s %q: %w", kind, name, err))
		}
	}
	for _, r := range s.Rows {
		check("row", r.Name, r.Match)
	}
	for _, p := range s.Pins {
		check("pin", p.Name, Match{Games: Names{p.Game}})
	}
	for _, b := range s.Boosts {
		check("boost", b.Name, b.Match)
	}
	for _, c := range s.Caps {
		check("cap", c.Name, c.Match)
	}
	return errors.Join(faults...)
}
