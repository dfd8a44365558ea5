package train

import (
	"fmt"

	"foldin/internal/edition"
	"foldin/internal/recommend"
)

// Lists is the settings that shape every stored list. They are kept in Redis, so
// that all programs agree, and one that is not given stays as it is.
type Lists struct {
	ListSize      *int  // games in each list
	IncludePlayed *bool // let games that a player has played into their list
}

// Validate reports a size out of range.
func (l Lists) Validate() error {
	if l.ListSize != nil && (*l.ListSize < 1 || *l.ListSize > recommend.MaxListSize) {
		return fmt.Errorf("--list-size is %d, and must be from 1 to %d", *l.ListSize, recommend.MaxListSize)
	}
	return nil
}

// Apply puts the given flags into the next edition.
func (l Lists) Apply(d *edition.Draft) error {
	if l.ListSize != nil {
		d.ListSize = *l.ListSize
	}
	if l.IncludePlayed != nil {
		d.IncludePlayed, d.ExcludePlayed = *l.IncludePlayed, !*l.IncludePlayed
	}
	return l.Validate()
}
