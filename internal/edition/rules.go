package edition

import (
	"foldin/internal/invalid"
	"foldin/internal/rules"
)

// SetRules replaces the rules. It refuses those that name an unknown game or label.
func (d *Draft) SetRules(s rules.Set) error {
	if err := s.Check(); err != nil {
		return invalid.Errorf("%w", err)
	}
	if err := s.CheckGames(d.Seen.Complete(d.Catalogue)); err != nil {
		return invalid.Errorf("%w", err)
	}
	d.Rules = s
	return nil
}

// RulesAppliedAt returns the Unix milliseconds at which the rules last changed, or 0.
func (s *State) RulesAppliedAt() int64 { return s.Decided[settingKey+"rules"] }
