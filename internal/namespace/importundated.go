package namespace

import (
	"context"
	"time"

	"foldin/internal/files"
	"foldin/internal/player"
)

// Undated is a file whose rows have no timestamps to set against a topic's rounds. The
// JSON names are a stored format.
type Undated struct {
	File  string `json:"-"`
	Until int64  `json:"undated_until,omitempty"` // Unix milliseconds: it has no later play; 0 if the file is not undated
	ByID  bool   `json:"undated_by_id,omitempty"` // the ledger has the id of every such row
}

// UndatedOf says what is known of the times of a file that is about to be imported.
func UndatedOf(totals *files.Totals, mode string) Undated {
	// An export's rows have no time only where its topic had no rounds.
	if totals.Stats().Undated == 0 || mode == Add || totals.IsExport() {
		return Undated{}
	}
	return Undated{Until: min(totals.Written(), time.Now().UnixMilli()), ByID: totals.UndatedHaveIDs() && totals.MostRowsOfAPair() <= player.MostUndated}
}

// UndatedImport sums up the undated files that were imported, under the latest one's name.
// It has no File if there is none.
func (n *Namespace) UndatedImport(ctx context.Context) (Undated, error) {
	entries, _, err := n.imports(ctx)
	if err != nil || len(entries) == 0 {
		return Undated{}, err
	}
	e, err := n.Edition(ctx)
	if err != nil {
		return Undated{}, err
	}
	all, forgotten := Undated{ByID: true}, time.Now().Add(-LedgerWindow(e)).UnixMilli()
	for _, entry := range entries {
		if entry.Until > all.Until {
			all.File, all.Until = entry.Name, entry.Until
		}
		all.ByID = all.ByID && (entry.Until == 0 || entry.ByID && entry.Started > forgotten)
	}
	return all, nil
}

// HasImport reports whether an import of the same totals has begun.
func (n *Namespace) HasImport(ctx context.Context, totals *files.Totals) (bool, error) {
	digest, err := n.digestOf(ctx, totals)
	if err != nil {
		return false, err
	}
	entries, err := n.Imports(ctx)
	return entries[digest] != "", err
}
