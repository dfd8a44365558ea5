package namespace

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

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

// checkImport tries a file on copies of its players' records, to refuse it before
// anything changes. It says what the import will leave out.
func (n *Namespace) checkImport(ctx context.Context, totals *files.Totals, mode string, report progress.Func) (result Imported, err error) {
	var r player.Record
	var imported, streamed, exported overlap
	rows, now := n.newImport(totals, mode), time.Now().UnixMilli()
	damaged, err := n.Scan(ctx, totals.Players(), &r, report, func(id string) error {
		var unread error
		readRows(rows, totals, id, &r, &unread)
		// An undated pair that takes the place of an imported one stands for the same period.
		var corrected plays.History
		if mode == Replace && totals.Latest() == 0 {
			corrected = slices.Clone(r.Imported)
		}
		for _, play := range rows.History {
			if _, found := r.Streamed.Find(play.Game); found && totals.IsExport() && mode != Add {
				exported.add(id, play.Game)
			}
		}
		facts, err := n.try(ctx, id, &r, rows, now)
		if facts.Outcome == player.Erased {
			result.Erased++
		} else if o := facts.Overlap; o != nil {
			result.Known += o.Rows
			imported.add(id, o.UnsureOfFiles...)
			streamed.add(id, slices.DeleteFunc(o.UnsureOfStream, func(game string) bool {
				_, found := corrected.Find(game)
				return found
			})...)
		}
		return cmp.Or(unread, err)
	})
	switch {
	case err != nil:
		return result, err
	case len(damaged) > 0:
		return result, fmt.Errorf("the record of player %q is %w: restore or erase it first", damaged[0], format.ErrDamaged)
	case exported.pairs > 0:
		return result, invalid.Errorf("the file is an export, and shares %v with rounds from Kafka, which would count twice if it holds them too: "+
			"import it into an empty namespace, or use --add if it holds other play", exported)
	case imported.pairs > 0:
		return result, invalid.Errorf("the file overlaps an earlier import in %v, and %s: %s", imported, whyUnsure(totals), overlapAdvice)
	case streamed.pairs > 0:
		return result, invalid.Errorf("the file shares %v with rounds from Kafka, which would count twice if it holds them too, and %s: "+
			"give each round a row with its round_id and timestamp, end the file before the topic begins, or use --add if it holds other play", streamed, whyUnsure(totals))
	}
	return result, nil
}

func whyUnsure(totals *files.Totals) string {
	switch {
	case totals.Latest() == 0:
		return "it has no timestamps to show whether that is the same play"
	case totals.IsTotals():
		return "a row that sums up a pair does not show which rounds it holds"
	}
	return "neither round ids nor times show whether that is the same play"
}

// try applies an event to a record that will not be stored.
func (n *Namespace) try(ctx context.Context, id string, r *player.Record, e player.Event, now int64) (player.Facts, error) {
	facts := player.Apply(r, e, now)
	if facts.Outcome != player.NeedsChunk {
		return facts, nil
	}
	chunks, err := n.LedgerChunks(ctx, id, r)
	if err == nil {
		_, err = loadChunks(r, chunks)
	}
	return player.Apply(r, e, now), err
}

// overlap counts the pairs that a file shares with stored totals.
type overlap struct {
	pairs        int
	player, game string // of the first
}

func (o *overlap) add(player string, games ...string) {
	if o.pairs == 0 && len(games) > 0 {
		o.player, o.game = player, games[0]
	}
	o.pairs += len(games)
}

func (o overlap) String() string {
	if o.pairs == 1 {
		return fmt.Sprintf("1 pair (player %q in game %q)", o.player, o.game)
	}
	return fmt.Sprintf("%d pairs (such as player %q in game %q)", o.pairs, o.player, o.game)
}
