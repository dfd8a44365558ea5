package control

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"foldin/internal/decision"
	"foldin/internal/edition"
	"foldin/internal/files"
	"foldin/internal/invalid"
	"foldin/internal/plays"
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
	lists, err = o.decideGames(ctx, func(d *edition.Draft) (err error) {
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
	return o.decideGames(ctx, c.apply)
}

// amendToRecord is Amend for a change that its caller then records. An error says if
// Redis may have taken the change, as it may before an interrupt or a lost reply.
func (o Operator) amendToRecord(ctx context.Context, edit func(*edition.Draft) error) error {
	drafted := false
	err := o.Namespace.Amend(ctx, func(d *edition.Draft) error {
		err := edit(d)
		drafted = drafted || err == nil
		return err
	})
	if err != nil && drafted {
		return fmt.Errorf("the change may be in Redis, but is not recorded, so run the command again: %w", err)
	}
	return err
}

// decideGames is amendGames for a change to the edition's entries, which it records.
//
// The edit starts from what the topic has, if that can be read. In a Redis that has just
// lost the catalogue, a file of names alone would otherwise record games with no markets.
func (o Operator) decideGames(ctx context.Context, edit func(*edition.Draft) error) (lists int, err error) {
	h, unreachable := o.history(ctx)
	recorded := edition.Entries{}
	if unreachable == nil {
		recorded = h.entries
	}
	var at int64
	var changed edition.Entries
	if err := o.amendToRecord(ctx, func(d *edition.Draft) error {
		if err := d.Decide(recorded); err != nil {
			return err
		}
		before, next := d.Entries(), d.NextDecision(time.Now().UnixMilli())
		if err := edit(d); err != nil {
			return err
		}
		if d.Stamp(before, next); at == 0 {
			at = next // after a lost reply, the edit finds its own changes made
		}
		if changed = d.Entries().LaterThan(recorded); unreachable != nil {
			maps.DeleteFunc(changed, func(_ string, e edition.Entry) bool { return e.At < at })
		}
		return nil
	}); err != nil {
		return 0, err
	}
	if err := o.recordUnless(ctx, unreachable, decision.Sets(changed)); err != nil {
		return 0, err
	}
	return unfinished(o.applyCatalogue(ctx))
}

// SetGameEnabled offers a game, or stops offering it. It switches each of the game's names, so
// that a file which parts them again brings none back.
func (o Operator) SetGameEnabled(ctx context.Context, id string, enabled bool) (lists int, err error) {
	action, resume := decision.Disable, func() {}
	if enabled {
		action = decision.Enable
	} else {
		resume = o.Namespace.PutRefreshOff(ctx)
	}
	defer resume()
	var made []decision.Decision
	var names []string
	if err := o.amendToRecord(ctx, func(d *edition.Draft) error {
		at, switches := d.NextDecision(time.Now().UnixMilli()), edition.Entries{}
		made, names = nil, d.Catalogue.Aliases().Names(plays.GameID(id))
		for _, name := range names {
			if err := d.SetGameEnabled(name, enabled); err != nil {
				return err
			}
			made = append(made, decision.Decision{Action: action, Game: name, At: at})
			switches.Merge(edition.Switch(name, enabled, at))
		}
		return d.Decide(switches)
	}); err != nil {
		return 0, err
	}
	// The lists do not wait for a Kafka that is down.
	recorded := make(chan error, 1)
	go func() { recorded <- o.record(ctx, made) }()
	if enabled {
		lists, err = unfinished(o.Namespace.Refresh(ctx, o.Progress))
	} else {
		lists, err = unfinished(o.Namespace.Withdraw(ctx, names, o.Progress))
	}
	resume()
	return lists, errors.Join(<-recorded, err)
}
