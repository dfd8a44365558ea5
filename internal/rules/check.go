package rules

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"foldin/internal/plays"
)

// Limits on a file.
const (
	MaxRows    = 50
	MaxRules   = 200 // pins, boosts and caps together
	MaxRowSize = 500
	MaxPlace   = 100
	MaxFactor  = 20 // and 1/MaxFactor is the least

	maxSinkAfter  = 10
	leastTryEvery = 5
)

var sources = []string{Recommended, ContinuePlaying, BecauseYouPlayed, Trending, New, Fixed}

// Check gives the names in s their one spelling, and says what is wrong with it.
func (s *Set) Check() error {
	switch d := s.WithDefaults(); {
	case s.Version != Version:
		return fmt.Errorf("the file must begin with version: %d", Version)
	case len(s.Revision) > plays.MaxIDBytes:
		return fmt.Errorf("revision is longer than %d bytes", plays.MaxIDBytes)
	case len(s.Rows) > MaxRows || len(s.Rules()) > MaxRules:
		return fmt.Errorf("a file may have %d rows, and %d pins, boosts and caps", MaxRows, MaxRules)
	case *d.SinkAfter < 0 || *d.SinkAfter > maxSinkAfter:
		return fmt.Errorf("sink_after is %d: want 1 to %d impressions, or 0 for never", *d.SinkAfter, maxSinkAfter)
	case *d.TryEvery != 0 && (*d.TryEvery < leastTryEvery || *d.TryEvery > MaxPlace):
		return fmt.Errorf("try_every is %d: want %d to %d places, or 0 for never", *d.TryEvery, leastTryEvery, MaxPlace)
	}
	var faults []error
	rowNames, ruleNames := map[string]bool{}, map[string]bool{}
	note := func(kind string, i int, name string, taken map[string]bool, errs ...error) {
		if err := plays.CheckID(name); err != nil || name != plays.TrimPadding(name) {
			faults = append(faults, fmt.Errorf("%s %d needs a name, of up to %d bytes and with no padding", kind, i+1, plays.MaxIDBytes))
		} else if taken[name] {
			faults = append(faults, fmt.Errorf("%s %q: another has that name", kind, name))
		} else if err := cmp.Or(errs...); err != nil {
			faults = append(faults, fmt.Errorf("%s %q: %w", kind, name, err))
		}
		taken[name] = true
	}
	for i := range s.Rows {
		r := &s.Rows[i]
		note("row", i, r.Name, rowNames, r.check(), r.spell(), r.When.check())
	}
	for i := range s.Pins {
		p := &s.Pins[i]
		note("pin", i, p.Name, ruleNames, s.checkRule(&p.Rule), p.check())
	}
	for i := range s.Boosts {
		b := &s.Boosts[i]
		note("boost", i, b.Name, ruleNames, s.checkRule(&b.Rule), b.spell(), b.check())
	}
	for i := range s.Caps {
		c := &s.Caps[i]
		note("cap", i, c.Name, ruleNames, s.checkRule(&c.Rule), c.spell(), c.check())
	}
	return errors.Join(faults...)
}

// Doubts says what a checked set has that does nothing at the given time, or less than it seems to.
func (s *Set) Doubts(now Time) (doubts []string) {
	for _, rule := range s.Rules() {
		if rule.Until != 0 && rule.Until <= now {
			doubts = append(doubts, fmt.Sprintf("The rule %q has ended, and does nothing.", rule.Name))
		}
	}
	for _, p := range s.Pins {
		for _, row := range s.WithDefaults().Rows {
			meant := slices.Contains(p.Rows, row.Name) || len(p.Rows) == 0 && row.Source == Recommended
			if size := cmp.Or(row.Size, DefaultRowSize); meant && p.Place > size {
				doubts = append(doubts, fmt.Sprintf("The pin %q does nothing in the row %q, which has only %d places.", p.Name, row.Name, size))
			}
		}
	}
	return doubts
}

func (r *Row) check() error {
	if r.Source == "" { // a row that is called trending is not meant to be anything else
		r.Source = Recommended
		if name := strings.ReplaceAll(strings.ToLower(r.Name), " ", "_"); slices.Contains(sources, name) {
			r.Source = name
		}
	}
	switch {
	case r.Name == List:
		return errors.New("that name stands for the lists outside a lobby")
	case !slices.Contains(sources, r.Source):
		return fmt.Errorf("source is %.40q: want one of %s", r.Source, strings.Join(sources, ", "))
	case r.Size < 0 || r.Size > MaxRowSize:
		return fmt.Errorf("size is %d: want 1 to %d", r.Size, MaxRowSize)
	case len(r.Title) > plays.MaxIDBytes:
		return fmt.Errorf("title is longer than %d bytes", plays.MaxIDBytes)
	case r.Source == Fixed && len(r.Games) == 0:
		return errors.New("a fixed row needs games")
	case r.IncludePlayed && r.Source != Recommended && r.Source != BecauseYouPlayed:
		return fmt.Errorf("a row from %s has played games anyway: leave include_played out", r.Source)
	}
	return nil
}

func (s *Set) checkRule(r *Rule) error {
	rows := s.WithDefaults().Rows
	for _, name := range r.Rows {
		switch i := slices.IndexFunc(rows, func(row Row) bool { return row.Name == name }); {
		case i < 0 && name != List:
			return fmt.Errorf("there is no row %.40q; %s stands for the lists outside a lobby", name, List)
		case i >= 0 && rows[i].Source == ContinuePlaying:
			return fmt.Errorf("row %q is the player's own games, which no rule orders", name)
		}
	}
	return r.check()
}

func (p *Pin) check() error {
	p.Game = plays.GameID(p.Game)
	if err := plays.CheckID(p.Game); err != nil {
		return fmt.Errorf("game %w", err)
	}
	if p.Place < 1 || p.Place > MaxPlace {
		return fmt.Errorf("place is %d: want 1 to %d", p.Place, MaxPlace)
	}
	return nil
}

func (b *Boost) check() error {
	if b.MatchesAll() {
		return errors.New("say which games it is for, with games, category, provider or tag")
	}
	if inRange := b.Factor >= 1.0/MaxFactor && b.Factor <= MaxFactor; !inRange || b.Factor == 1 {
		return fmt.Errorf("factor is %v: want up to %d to lift games, or from %v and below 1 to lower them", b.Factor, MaxFactor, 1.0/MaxFactor)
	}
	return nil
}

func (c *Cap) check() error {
	switch {
	case c.Per != "" && c.Per != "provider" && c.Per != "category":
		return fmt.Errorf("per is %.40q: want provider or category", c.Per)
	case c.Per == "" && c.MatchesAll():
		return errors.New("say which games it counts, with per, games, category, provider or tag")
	case c.Most < 1 || c.Most > MaxRowSize:
		return fmt.Errorf("most is %d: want 1 to %d; to offer a game nowhere, disable it", c.Most, MaxRowSize)
	}
	return nil
}

func (w *When) check() error {
	if w.Until != 0 && w.Until <= w.From {
		return errors.New("until is not after from; a date alone is the start of that day in UTC")
	}
	if slices.ContainsFunc(w.Markets, func(m string) bool { return strings.ContainsAny(m, ",;|/*") }) {
		return errors.New("write markets as a list, such as [US-NJ, US-PA], or leave it out for all")
	}
	return w.Markets.spell("markets", plays.Market)
}

func (m *Match) spell() error { return cmp.Or(m.Spell(), m.Games.spell("games", plays.GameID)) }

// Spell gives the names in f their one spelling, and refuses those that no game can have.
func (f *Filter) Spell() error {
	return cmp.Or(f.Categories.spell("category", plays.Category), f.Providers.spell("provider", plays.Provider), f.Tags.spell("tag", plays.Tag))
}

func (n Names) spell(key string, spell func(string) string) error {
	for i := range n {
		n[i] = spell(n[i])
		if err := plays.CheckID(n[i]); err != nil {
			return fmt.Errorf("%s has a name that %w", key, err)
		}
	}
	return nil
}
