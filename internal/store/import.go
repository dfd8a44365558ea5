package store

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"foldin/internal/files"
	"foldin/internal/plays"
	"foldin/internal/progress"
)

// What an import does with a pair that an earlier import had too.
const (
	Refuse  = ""
	Add     = "add"
	Replace = "replace"
)

// An importEntry is stored under the digest of a file's totals. The JSON names
// are a stored format.
type importEntry struct {
	Name     string `json:"name"`
	Mode     string `json:"mode,omitempty"`
	Epoch    int64  `json:"epoch,omitempty"` // how often it was started again, to replace later imports
	Started  int64  `json:"started"`
	Export   bool   `json:"export,omitempty"`
	Finished bool   `json:"finished,omitempty"`
}

// Imported is what an import did.
type Imported struct {
	Repeat bool `json:"already_imported"` // nothing was left to do
	Erased int  `json:"erased_players"`   // left out, because they were erased
}

// Import adds a file's totals to the imported part of each record, and makes
// the lists again. The same totals count once, however often and however many
// at a time they are imported, and an import that was cut short goes on where
// it stopped. Streamed rounds are never touched.
func (s *Store) Import(ctx context.Context, name string, totals *files.Totals, mode string, report progress.Func) (Imported, error) {
	var result Imported
	if err := s.Prepare(ctx); err != nil {
		return result, err
	}
	digest, unseen := totals.Digest(), false
	entry, resumed, err := s.register(ctx, digest, importEntry{Name: name, Mode: mode, Export: totals.IsExport()}, func(others []importEntry) (err error) {
		result.Erased, unseen, err = s.checkImport(ctx, totals, mode, others, report)
		return err
	})
	if err != nil {
		return result, err
	}
	if _, err := s.admit(ctx, gamesOf(totals), false); err != nil {
		return result, err
	}
	walk := s.importWalk(digest, entry, totals)
	walk.unseen = unseen
	visited, err := walk.run(ctx, s, report)
	if err != nil {
		return result, fmt.Errorf("%w (import the file again to go on from here)", err)
	}
	result.Repeat = resumed && visited == 0
	if damaged, err := s.Damaged(ctx); err != nil {
		return result, err
	} else if i := slices.IndexFunc(damaged, func(id string) bool { return indexOf(totals, id) >= 0 }); i >= 0 {
		return result, fmt.Errorf("player %q was left out, because their record is %w", damaged[i], ErrDamaged)
	}
	entry.Finished = true
	text, _ := json.Marshal(entry) // it always marshals
	return result, s.fail("noting the import", s.redis.HSet(ctx, s.key("imports"), digest, text).Err())
}

// HoldsExport reports whether a file that foldin export wrote has been imported.
func (s *Store) HoldsExport(ctx context.Context) (bool, error) {
	entries, _, err := s.imports(ctx)
	return slices.ContainsFunc(slices.Collect(maps.Values(entries)), func(e importEntry) bool { return e.Export }), err
}

// imports returns the entries by digest, decoded and as they are stored.
func (s *Store) imports(ctx context.Context) (entries map[string]importEntry, stored map[string]string, err error) {
	stored, err = s.redis.HGetAll(ctx, s.key("imports")).Result()
	entries = map[string]importEntry{}
	for digest, text := range stored {
		var e importEntry
		if err := json.Unmarshal([]byte(text), &e); err != nil {
			return nil, nil, fmt.Errorf("%s is %w: %w", s.key("imports"), ErrDamaged, err)
		}
		entries[digest] = e
	}
	return entries, stored, s.fail("reading earlier imports", err)
}

func indexOf(totals *files.Totals, player string) int {
	if i, found := slices.BinarySearch(totals.Players(), player); found {
		return i
	}
	return -1
}

func gamesOf(totals *files.Totals) map[string]string {
	games, categories := map[string]string{}, totals.Categories()
	for _, game := range totals.Games() {
		games[game] = categories[game]
	}
	return games
}

func (s *Store) importWalk(digest string, entry importEntry, totals *files.Totals) *walk {
	k := &walk{source: "file/" + digest[:min(len(digest), 32)], epoch: entry.Epoch, needed: entry.Epoch, step: "importing players"}
	players := make([][]string, s.buckets)
	for _, id := range totals.Players() {
		b := s.bucket(id)
		if players[b] = append(players[b], id); len(players[b]) == 1 {
			k.buckets = append(k.buckets, b)
		}
	}
	k.players = func(context.Context) ([][]string, error) { return players, nil }
	k.edit = func(p *player) bool {
		if p.ErasedAt != 0 || p.damage != nil {
			return false
		}
		p.scratch = totals.History(indexOf(totals, p.id), p.scratch)
		if len(p.Imported) == 0 {
			p.Imported = append(p.Imported, p.scratch...)
			return true
		}
		for _, play := range p.scratch {
			if i, found := p.Imported.Find(play.Game); found && entry.Mode == Replace {
				p.Imported[i] = play
			} else {
				p.Imported = p.Imported.Add(play)
			}
		}
		return true
	}
	return k
}

var registerScript = redis.NewScript(`
if redis.call('HLEN', KEYS[1]) ~= tonumber(ARGV[1]) or (redis.call('HGET', KEYS[1], ARGV[2]) or '') ~= ARGV[3] then return 0 end
redis.call('HSET', KEYS[1], ARGV[2], ARGV[4])
return 1`)

// register returns the entry under which the file is, or was, imported. A new
// entry is stored only if check passes and no other import has begun meanwhile.
func (s *Store) register(ctx context.Context, digest string, fresh importEntry, check func(others []importEntry) error) (entry importEntry, resumed bool, err error) {
	for {
		entries, stored, err := s.imports(ctx)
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
		if ok, err := registerScript.Run(ctx, s.redis, []string{s.key("imports")}, len(stored), digest, stored[digest], text).Bool(); ok || err != nil {
			return fresh, false, s.fail("noting the import", err)
		}
	}
}

const overlapAdvice = "use --add if the file holds further play, or --replace if its totals supersede the earlier ones"

// checkImport refuses a file before anything changes. It counts its erased
// players, and reports whether all of its players are new.
func (s *Store) checkImport(ctx context.Context, totals *files.Totals, mode string, others []importEntry, report progress.Func) (erased int, unseen bool, err error) {
	if i := slices.IndexFunc(others, func(e importEntry) bool { return !e.Finished }); i >= 0 && mode == Refuse {
		return 0, false, invalid("the import of %s has not finished, so this file may overlap it: finish that one, or %s", others[i].Name, overlapAdvice)
	}
	if len(totals.Players()) > 2*s.buckets { // asking the buckets is then quicker than asking for each player
		if _, players, err := s.Counts(ctx); err != nil || players == 0 {
			return 0, true, err
		}
	}
	var history plays.History
	var imported, streamed overlap
	unseen = true
	damaged, err := s.Scan(ctx, totals.Players(), report, func(id string, r *Record) error {
		if unseen = false; r.ErasedAt != 0 {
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
		return 0, false, err
	case len(damaged) > 0:
		return 0, false, fmt.Errorf("the record of player %q is %w: restore or erase it first", damaged[0], ErrDamaged)
	case streamed.pairs > 0 && totals.IsExport():
		return 0, false, invalid("the file is an export, and shares %v with rounds from Kafka, which would count twice if it holds them too: "+
			"import it into an empty namespace, or use --add if it holds other play", streamed)
	case imported.pairs > 0 && mode == Refuse:
		return 0, false, invalid("the file overlaps an earlier import in %v: %s", imported, overlapAdvice)
	}
	return erased, unseen, nil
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
