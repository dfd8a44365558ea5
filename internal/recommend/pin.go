package recommend

import (
	"slices"

	"foldin/internal/rules"
)

// A pin puts a game in a place, if the list may have that game. Of two pins for one
// place, the later in the file gets the next.
type pin struct {
	*rules.Rule
	mover
	game  int32
	place int
}

func (r *modelRanker) preparePins(pins []rules.Pin) {
	for i := range pins {
		if g, known := r.numbers[pins[i].Game]; known {
			r.allPins = append(r.allPins, pin{&pins[i].Rule, mover{TermPin, pins[i].Name, true}, g, pins[i].Place})
		}
	}
	slices.SortStableFunc(r.allPins, func(a, b pin) int { return a.place - b.place })
}

func (s *scratch) pinHolds(p *pin, at spot) bool {
	return (at.end == 0 || p.place <= at.end) && s.holds(p.Rule, at, at.source == rules.Recommended)
}

func (s *scratch) choosePins(at spot) {
	s.pins = s.pins[:0]
	for i := range s.allPins {
		if p := &s.allPins[i]; s.pinHolds(p, at) {
			s.pins = append(s.pins, p)
		}
	}
}

// reservePins returns the pins whose games the list may have. Those games count towards
// caps and families from the start, so that the places before them leave room.
func (s *scratch) reservePins() []*pin {
	s.pins = slices.DeleteFunc(s.pins, func(p *pin) bool {
		if s.flags[p.game]&isPlaced != 0 || !s.from.allows(p.game) {
			return true
		}
		s.flags[p.game] |= isPlaced
		s.count(p.game)
		return false
	})
	return s.pins
}

// keepForLaterRows bars the games that a later row will pin and the first of rows will not,
// which could otherwise take them.
func (s *scratch) keepForLaterRows(rows []*rules.Row) {
	for i := range s.allPins {
		p := &s.allPins[i]
		if owner := slices.IndexFunc(rows, func(row *rules.Row) bool { return s.willPin(p, row) }); owner > 0 {
			s.bar(p.game)
		}
	}
}

// willPin reports whether a row is sure to place a pin's game, if no earlier row takes it.
func (s *scratch) willPin(p *pin, row *rules.Row) bool {
	at := s.spotOf(row)
	if !s.pinHolds(p, at) || !at.among.allowed[p.game] || row.Source == rules.BecauseYouPlayed { // that row may be empty
		return false
	}
	return row.Source != rules.Recommended || p.game < s.inModel && (s.includesPlayed(row) || !s.hasPlayed(s.ids[p.game]))
}
