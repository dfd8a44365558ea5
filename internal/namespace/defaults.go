package namespace

import (
	"context"

	"foldin/internal/player"
	"foldin/internal/recommend"
)

// writeDefaults brings the default lists in line with the current edition.
//
// They share no slot with it, so no script can check both. Instead a list is
// replaced only if it is as it was before the edition was last found current.
// Each edition's lists differ, since their time is its number, so a late writer
// never undoes a newer one.
func (n *Namespace) writeDefaults(ctx context.Context) error {
	e, err := n.Edition(ctx)
	for done := false; err == nil && !done; {
		markets := append([]string{""}, e.Markets...)
		var stored []string
		if stored, err = n.DefaultLists(ctx, markets); err != nil {
			return err
		}
		seen := e
		if e, err = n.Edition(ctx); err == nil && e == seen {
			done, err = n.SwapDefaultLists(ctx, markets, stored, defaultLists(e, markets))
		}
	}
	return err
}

func defaultLists(e *recommend.Edition, markets []string) []string {
	lists := make([]string, len(markets))
	for i, market := range markets {
		lists[i] = string(recommend.List(e, new(player.Record), recommend.Query{Market: market}, e.Number).AppendJSON(nil, e.Number))
	}
	return lists
}
