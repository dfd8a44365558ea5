package namespace

import (
	"context"
	"fmt"
	"slices"

	"foldin/internal/files"
	"foldin/internal/format"
	"foldin/internal/invalid"
	"foldin/internal/player"
	"foldin/internal/plays"
	"foldin/internal/progress"
)

const overlapAdvice = "use --add if the file holds further play, or --replace if its totals supersede the earlier ones"

func checkUnfinished(mode string, others []importEntry) error {
	if i := slices.IndexFunc(others, func(e importEntry) bool { return !e.Finished }); i >= 0 && mode == Refuse {
		return invalid.Errorf("the import of %s has not finished, so this file may overlap it: finish that one, or %s", others[i].Name, overlapAdvice)
	}
	return nil
}

// checkImport compares a file with its players' records, to refuse it before anything
// changes. It counts those of its players who have been erased.
func (n *Namespace) checkImport(ctx context.Context, totals *files.Totals, mode string, report progress.Func) (erased int, err error) {
	var r player.Record
	var history plays.History
	var imported, streamed overlap
	damaged, err := n.Scan(ctx, totals.Players(), &r, report, func(id string) error {
		if r.ErasedAt != 0 {
			erased++
		}
		if mode != Add {
			history = totals.History(indexOf(totals, id), history)
			imported.add(id, history, r.Imported)
			streamed.add(id, history, r.Streamed)
		}
		return nil
	})
	switch {
	case err != nil:
		return 0, err
	case len(damaged) > 0:
		return 0, fmt.Errorf("the record of player %q is %w: restore or erase it first", damaged[0], format.ErrDamaged)
	case streamed.pairs > 0 && totals.IsExport():
		return 0, invalid.Errorf("the file is an export, and shares %v with rounds from Kafka, which would count twice if it holds them too: "+
			"import it into an empty namespace, or use --add if it holds other play", streamed)
	case imported.pairs > 0 && mode == Refuse:
		return 0, invalid.Errorf("the file overlaps an earlier import in %v: %s", imported, overlapAdvice)
	}
	return erased, nil
}

// overlap counts the pairs that a file shares with stored totals.
type overlap struct {
	pairs        int
	player, game string // of the first
}

func (o *overlap) add(player string, file, stored plays.History) {
	for _, play := range file {
		if _, found := stored.Find(play.Game); found {
			if o.pairs++; o.pairs == 1 {
				o.player, o.game = player, play.Game
			}
		}
	}
}

func (o overlap) String() string {
	return fmt.Sprintf("%d pairs (such as player %q in game %q)", o.pairs, o.player, o.game)
}
