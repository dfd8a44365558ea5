package namespace

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"foldin/internal/files"
	"foldin/internal/format"
	"foldin/internal/player"
	"foldin/internal/progress"
	"foldin/internal/store"
)

// What an import does with a pair that an earlier import had too.
const (
	Refuse  = ""
	Add     = "add"
	Replace = "replace"
)

// fileSource starts the name of an import's position.
const fileSource = "file/"

// An importEntry is stored under the digest of a file's totals. The JSON names
// are a stored format.
type importEntry struct {
	Name     string `json:"name"`
	Mode     string `json:"mode,omitempty"`
	Epoch    int64  `json:"epoch,omitempty"` // how often it was started again, to replace later imports
	Started  int64  `json:"started"`
	Export   bool   `json:"export,omitempty"`
	Finished bool   `json:"finished,omitempty"`
	Undated
}

// Imported is what an import did.
type Imported struct {
	Repeat bool `json:"already_imported"` // nothing was left to do
	Erased int  `json:"erased_players"`   // left out, because they were erased
	Known  int  `json:"known_rows"`       // rows that count once, as the namespace had their play
}

// Import adds a file's totals to the imported part of each record, and makes
// the lists again. The same totals count once, however often and however many
// at a time they are imported, and an import that was cut short goes on where
// it stopped. Play that the namespace has already counts once, and a file of which
// that cannot be told is refused.
func (n *Namespace) Import(ctx context.Context, name string, totals *files.Totals, mode string, report progress.Func) (Imported, error) {
	var result Imported
	if err := n.PrepareJob(ctx); err != nil {
		return result, err
	}
	players, err := n.CountPlayers(ctx)
	if err != nil {
		return result, err
	}
	digest, err := n.digestOf(ctx, totals)
	if err != nil {
		return result, err
	}
	empty := players == 0
	entry, resumed, err := n.register(ctx, digest, importEntry{Name: name, Mode: mode, Export: totals.IsExport(), Undated: UndatedOf(totals, mode)}, func(others []importEntry) (err error) {
		if err = checkUnfinished(mode, others); err == nil && (!empty || len(others) > 0) {
			result, err = n.checkImport(ctx, totals, mode, report)
		}
		return err
	})
	if err != nil {
		return result, err
	}
	// A move looks at the imports after it has begun, so one of the two sees the other.
	if err := n.checkInPlace(ctx); err != nil {
		return result, err
	}
	if err := cmp.Or(n.NoteGames(ctx, totals.Games(), totals.Categories()), n.NumberGames(ctx, totals.Games())); err != nil {
		return result, err
	}
	visited, err := n.importWalk(digest, entry, totals, empty).Run(ctx, n.newWriter(0), report)
	if err == nil {
		err = n.importOtherMarkets(ctx, totals, resumed)
	}
	if err != nil {
		return result, fmt.Errorf("%w (import the file again to go on from here)", err)
	}
	result.Repeat = resumed && visited == 0
	if damaged, err := n.Damaged(ctx); err != nil {
		return result, err
	} else if i := slices.IndexFunc(damaged, func(id string) bool { return indexOf(totals, id) >= 0 }); i >= 0 {
		return result, fmt.Errorf("player %q was left out, because their record is %w", damaged[i], format.ErrDamaged)
	}
	entry.Finished = true
	text, _ := json.Marshal(entry) // it always marshals
	return result, n.SetImport(ctx, digest, text)
}

// digestOf returns what a file is remembered by. The first release did not read round
// ids, so a file that it imported is known by its amounts alone.
func (n *Namespace) digestOf(ctx context.Context, totals *files.Totals) (string, error) {
	if !totals.HasIDs() {
		return totals.Digest(), nil
	}
	entries, err := n.Imports(ctx)
	if digest := totals.AmountsDigest(); entries[digest] != "" {
		return digest, err
	}
	return totals.Digest(), err
}

// HoldsExport reports whether a file that foldin export wrote has been imported.
func (n *Namespace) HoldsExport(ctx context.Context) (bool, error) {
	entries, _, err := n.imports(ctx)
	return slices.ContainsFunc(slices.Collect(maps.Values(entries)), func(e importEntry) bool { return e.Export }), err
}

// LatestImport returns the Unix milliseconds at which the latest import began, or 0, and
// the name of one that has not finished, if there is one.
func (n *Namespace) LatestImport(ctx context.Context) (began int64, unfinished string, err error) {
	entries, _, err := n.imports(ctx)
	for _, e := range entries {
		if began = max(began, e.Started); !e.Finished {
			unfinished = e.Name
		}
	}
	return began, unfinished, err
}

// imports returns the entries by digest, decoded and as they are stored.
func (n *Namespace) imports(ctx context.Context) (entries map[string]importEntry, stored map[string]string, err error) {
	stored, err = n.Imports(ctx)
	entries = map[string]importEntry{}
	for digest, text := range stored {
		var e importEntry
		if err := json.Unmarshal([]byte(text), &e); err != nil {
			return nil, nil, fmt.Errorf("the entry of import %s is %w: %w", digest, format.ErrDamaged, err)
		}
		entries[digest] = e
	}
	return entries, stored, err
}

func indexOf(totals *files.Totals, id string) int {
	if i, found := slices.BinarySearch(totals.Players(), id); found {
		return i
	}
	return -1
}

// importWalk returns the walk that applies each player's rows. In an empty namespace
// it does not read records before it writes them.
func (n *Namespace) importWalk(digest string, entry importEntry, totals *files.Totals, empty bool) *store.Walk {
	walk := &store.Walk{Source: importSource(digest), Epoch: entry.Epoch, Enough: entry.Epoch, Step: "importing players"}
	byBucket := make([][]string, n.Buckets())
	for _, id := range totals.Players() {
		b := n.Bucket(id)
		if byBucket[b] = append(byBucket[b], id); len(byBucket[b]) == 1 {
			walk.Buckets = append(walk.Buckets, b)
		}
	}
	walk.Players = func(context.Context, []int) ([][]string, error) { return byBucket, nil }
	walk.NewChange = func(bucket int, players []string) *store.Change {
		rows := n.newImport(totals, entry.Mode)
		c := n.newChange(bucket, players, func(_ int, u *recordUpdate) bool {
			readRows(rows, totals, u.id, &u.Record, &u.err)
			changed := u.apply(rows)
			u.apply(player.SealLedger{Horizon: horizon(u.edition, 0)})
			return changed
		})
		c.AssumeNew = empty
		return &c.Change
	}
	return walk
}

func (n *Namespace) newImport(totals *files.Totals, mode string) *player.Import {
	return &player.Import{
		Latest: totals.Latest(), Window: LedgerWindow(n.Serving()).Milliseconds(), IsTotals: totals.IsTotals(),
		Add: mode == Add, Replace: mode == Replace,
	}
}

// readRows fills e with the rows of the player whose record is r. If they cannot be read
// when e is applied, the error is put in failed.
func readRows(e *player.Import, totals *files.Totals, id string, r *player.Record, failed *error) {
	i := indexOf(totals, id)
	e.History, e.Visits, e.Market, e.Rows = totals.History(i, e.History), totals.Visits(i, e.Visits), marketIn(totals, id), nil
	if totals.HasIDs() || len(r.Streamed)+len(r.Imported) > 0 || r.ErasedAt != 0 { // otherwise the sums say all
		e.Rows = totals.Rows(i, failed)
	}
}

func marketIn(totals *files.Totals, id string) player.SetMarket {
	m := totals.Markets()[id]
	return player.SetMarket{Market: m.Market, At: m.At * 1000}
}

// importOtherMarkets sets the markets that the walk has left out: those of players
// with no play in the file, and all of them if the same totals were imported before,
// perhaps without the column.
func (n *Namespace) importOtherMarkets(ctx context.Context, totals *files.Totals, all bool) error {
	players := slices.DeleteFunc(slices.Collect(maps.Keys(totals.Markets())), func(id string) bool { return !all && indexOf(totals, id) >= 0 })
	return n.editPlayers(ctx, players, func(_ int, u *recordUpdate) bool {
		return u.apply(&player.Import{Market: marketIn(totals, u.id)})
	})
}

// register returns the entry under which the file is, or was, imported. A new
// entry is stored only if check passes and no other import has begun meanwhile.
func (n *Namespace) register(ctx context.Context, digest string, fresh importEntry, check func(others []importEntry) error) (entry importEntry, resumed bool, err error) {
	for {
		entries, stored, err := n.imports(ctx)
		if err != nil {
			return entry, false, err
		}
		entry, resumed = entries[digest]
		delete(entries, digest)
		others := slices.Collect(maps.Values(entries))
		if resumed {
			overtaken := slices.ContainsFunc(others, func(e importEntry) bool { return e.Started >= entry.Started })
			if fresh.Mode != Replace || entry.Mode != Add && !overtaken {
				return entry, true, nil
			}
			fresh.Epoch = entry.Epoch + 1
		}
		if err := check(others); err != nil {
			return entry, false, err
		}
		fresh.Started = time.Now().UnixMilli()
		text, _ := json.Marshal(fresh) // it always marshals
		if begun, err := n.BeginImport(ctx, stored, digest, text); begun || err != nil {
			return fresh, false, err
		}
	}
}
