package control

import (
	"context"
	"time"

	"foldin/internal/edition"
	"foldin/internal/files"
	"foldin/internal/invalid"
)

// ImportGames adds a file's games to the catalogue, or changes them.
func (o Operator) ImportGames(ctx context.Context, file *files.CatalogueFile) (lists int, err error) {
	_, lists, err = o.ChangeCatalogue(ctx, file, false, OfferChange{})
	return lists, err
}

// ChangeCatalogue is ImportGames with a change of settings in the same edition. With
// replace, the games that the file lacks leave the catalogue.
func (o Operator) ChangeCatalogue(ctx context.Context, file *files.CatalogueFile, replace bool, offers OfferChange) (review files.CatalogueReview, lists int, err error) {
	if replace && file.Len() == 0 {
		return review, 0, invalid.Errorf("the file has no games, and without a catalogue any game may be offered")
	}
	now := time.Now().Unix()
	lists, err = o.amendGames(ctx, func(d *edition.Draft) (err error) {
		if review, err = file.Review(d.Catalogue); err != nil {
			return invalid.Errorf("%w", err)
		}
		if replace {
			d.RemoveGames(review.Absent)
		}
		if err := offers.apply(d); err != nil {
			return err
		}
		return d.SetCatalogue(file.Apply(d.Catalogue), now)
	})
	return review, lists, err
}

// OfferChange changes those of the edition.Offers that are not nil.
type OfferChange struct {
	Partial       *bool
	DefaultMarket *string
}

func (c OfferChange) apply(d *edition.Draft) error {
	if c.Partial != nil {
		d.Offers.PartialCatalogue = *c.Partial
	}
	if c.DefaultMarket != nil {
		return d.SetDefaultMarket(*c.DefaultMarket)
	}
	return nil
}

// SetOffers changes the settings for what may be offered.
func (o Operator) SetOffers(ctx context.Context, c OfferChange) (lists int, err error) {
	return o.amendGames(ctx, c.apply)
}

// SetGameEnabled offers a game, or stops offering it.
func (o Operator) SetGameEnabled(ctx context.Context, id string, enabled bool) (lists int, err error) {
	return o.amend(ctx, func(d *edition.Draft) error { return d.SetGameEnabled(id, enabled) })
}
