package daemon

import (
	"time"

	"foldin/internal/edition"
	"foldin/internal/train"
)

// settings is the flags that the namespace remembers. One that is nil was not given.
type settings struct {
	lists        train.Lists
	ledgerWindow *time.Duration
}

func (s settings) isEmpty() bool { return s == settings{} }

// apply puts the settings into the next edition.
func (s settings) apply(d *edition.Draft) error {
	if s.ledgerWindow != nil {
		d.LedgerWindow = *s.ledgerWindow
	}
	return s.lists.Apply(d)
}

// unsetIn leaves out the settings for which state has a value, as another program may have
// chosen that since. The rest have been lost with Redis.
func (s settings) unsetIn(state *edition.State) settings {
	if state.LedgerWindow != 0 {
		s.ledgerWindow = nil
	}
	if state.ListSize != 0 {
		s.lists.ListSize = nil
	}
	if state.IncludePlayed || state.ExcludePlayed {
		s.lists.IncludePlayed = nil
	}
	return s
}
