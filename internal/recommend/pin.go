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
	return s.holds(p.Rule, at, at.source == rules.Recommended)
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

// keepForLaterRows bars the games that are pinned in a later row and not in the first of
// rows, which could otherwise take them.
func (s *scratch) keepForLaterRows(rows []*rules.Row) {
	for i := range s.allPins {
		p := &s.allPins[i]
		owner := slices.IndexFunc(rows, func(row *rules.Row) bool {
			return s.pinHolds(p, spot{row: row.Name, source: row.Source}) && s.eligibleFor(row).allowed[p.game]
		})
		if owner > 0 {
			s.bar(p.game)
		}
	}
}
