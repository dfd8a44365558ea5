package events

import (
	"fmt"
	"slices"
)

// surveyed is how many of its first records a Decoder compares with the mapping.
const surveyed = 100

// A survey looks for mistakes in a mapping that make no record unusable.
type survey struct {
	records, selected int
	empty             int      // selected, with zero rounds
	example           []string // by slot: the first value seen, in quotes
}

func (s *survey) add(values []Value, selected bool) {
	if s.records++; selected {
		s.selected++
	}
	for slot, v := range values {
		if s.example[slot] == "" && !v.Absent() {
			s.example[slot] = fmt.Sprintf("%.40q", v.Text)
		}
	}
}

// Doubts says what the first records suggest is wrong with the mapping. It
// speaks once, when there have been enough.
func (d *Decoder) Doubts() (doubts []string) {
	s := &d.survey
	if s.records != surveyed {
		return nil
	}
	s.records++
	for slot, path := range d.names {
		switch isCondition := slot >= len(fieldNames) && slot < len(d.paths); {
		case s.example[slot] == "" && (slot >= len(fieldNames) || !slices.Contains(fieldNames, path)):
			doubts = append(doubts, fmt.Sprintf("none of %d records has %s", surveyed, path))
		case isCondition && s.selected == 0:
			doubts = append(doubts, fmt.Sprintf("--where selects none of %d records, in which %s has values such as %s", surveyed, path, s.example[slot]))
		}
	}
	if s.selected > 0 && s.empty == s.selected { // as when a proto3 producer never sets it
		doubts = append(doubts, fmt.Sprintf("%s is 0 in every selected one of %d records, so none is play", d.paths[fieldRounds], surveyed))
	}
	return doubts
}
