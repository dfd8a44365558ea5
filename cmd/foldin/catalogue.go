package main

import (
	"cmp"
	"context"

	"foldin/internal/cli"
	"foldin/internal/control"
)

func init() {
	register[catalogueCmd]("catalogue", groupOperate, "Show or set what may be offered beyond the catalogue's own rows.")
}

// offerFlags change settings that the namespace remembers. They decide what players
// are offered, so they are never taken from the environment.
type offerFlags struct {
	Partial       *bool   `negatable:"" env:"-" help:"The catalogue leaves out real games: let those earn a place by being played. Remembered."`
	DefaultMarket *string `placeholder:"MARKET" env:"-" help:"The market of players whose own is not known, or '' for none. Remembered."`
}

type catalogueCmd struct {
	Offers offerFlags `embed:""`
	cli.Output
	cli.Decider
}

func (*catalogueCmd) Help() string {
	return `It lists the games that have been played and are not offered, because the catalogue lacks them. When a change returns, every stored list follows it.

Examples:

  foldin catalogue
  foldin catalogue --default-market US-PA
  foldin catalogue --partial`
}

func (c *catalogueCmd) Run(ctx context.Context, env *cli.Env) error {
	return decide(ctx, env, c.Decider, func(o control.Operator) error {
		if c.Offers != (offerFlags{}) {
			if _, err := o.SetOffers(ctx, control.OfferChange(c.Offers)); err != nil {
				return err
			}
		}
		withheld, err := o.Namespace.Withheld(ctx)
		if err != nil {
			return err
		}
		e := o.Namespace.Serving()
		listed := e.Catalogue.Listed()
		result := map[string]any{"games": listed, "partial": e.Offers.PartialCatalogue, "default_market": e.Offers.DefaultMarket, "unlisted_games": withheld}
		return c.Print(env.Out, result, func(t *cli.Table) {
			t.Row("Games", listed)
			t.Row("Default market", cmp.Or(e.Offers.DefaultMarket, "none"))
			if !e.ListedOnly {
				t.Row("Other games", "earn a place by being played")
				return
			}
			t.Row("Other games", "are never offered")
			for _, id := range withheld {
				t.Row("Played, not offered", id)
			}
		})
	})
}
