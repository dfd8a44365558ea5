package files

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"foldin/internal/plays"
)

const (
	maxWorkers = 8 // reading is serial, and feeds no more

	// rawRowBytes is the memory that packed rows may take before readers pause to
	// add them up. A file of a few million rows never makes them pause.
	rawRowBytes = 128 << 20
)

// ReadHistory reads a history file and adds up its rows. The path "-" is
// standard input. Of several bad rows, the error is about the first.
func ReadHistory(path string, o Options) (*Totals, error) {
	o.keepRows = true
	return readTotals(path, o, asTotals, rawRowBytes)
}

func readTotals(path string, o Options, m meaning, rawBytes int) (*Totals, error) {
	file, err := openTable(path, historySchema, o)
	if err != nil {
		return nil, err
	}
	defer file.close()
	var list gameList
	writers := make([]*shardWriter, workerCount())
	logged := &spill{room: min(rawBytes, spillAfter)}
	defer logged.clear()
	inParallel(len(writers), func(i int) {
		w := &shardWriter{historyReader: newHistoryReader(file, o, m, &list), rawBytes: rawBytes / shardCount / len(writers)}
		w.logsTimes, w.log = o.keepRows, newRowLog(logged, shardCount)
		writers[i], w.err = w, w.each(w.write)
	})
	slices.SortFunc(writers, func(a, b *shardWriter) int { return cmp.Compare(a.chunk.line, b.chunk.line) })
	t := &Totals{unit: file.unit.String(), categories: latestCategories(writers), markets: map[string]PlayerMarket{}}
	unselected := 0
	for _, w := range writers {
		if w.err != nil {
			return nil, w.err
		}
		t.export, t.countBare = t.export || w.export, t.countBare || w.voidColumn
		w.markets.addTo(t.markets)
		t.hasSpans, t.latest = t.hasSpans || w.hasSpans, max(t.latest, w.latest)
		t.ignored = append(t.ignored, w.unread()...)
		t.stats.WrongTimes, t.stats.LongRounds = t.stats.WrongTimes+w.wrongTimes, t.stats.LongRounds+w.longRounds
		t.stats.Rows += w.count
		t.stats.Skipped += w.skipped + w.unselected
		unselected += w.unselected
	}
	if err := file.checkSelection(t.stats.Rows, unselected); err != nil {
		return nil, err
	}
	t.listed, t.ignored = list.ids, slices.Compact(slices.Sorted(slices.Values(t.ignored)))
	if err := t.sortOutRows(writers, o.keepRows, file.column[rounds] >= 0); err != nil {
		return nil, fmt.Errorf("%s: %w", file.name, err)
	}
	if err := t.addUp(writers, list.ids); err != nil {
		return nil, fmt.Errorf("%s: %w", file.name, err)
	}
	return t, nil
}

func workerCount() int { return min(runtime.GOMAXPROCS(0), maxWorkers) }

func inParallel(workers int, work func(worker int)) {
	var group sync.WaitGroup
	for i := range workers {
		group.Go(func() { work(i) })
	}
	group.Wait()
}

// gameList numbers a file's games in the order in which readers meet them.
type gameList struct {
	mutex   sync.Mutex
	numbers map[string]uint32
	ids     []string // by number
}

var errTooManyGames = fmt.Errorf("the file has more than %d different games; check that game_id is the right column", plays.MaxGames)

func (l *gameList) number(id string) (uint32, error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if n, known := l.numbers[id]; known {
		return n, nil
	}
	if l.numbers == nil {
		l.numbers = map[string]uint32{}
	}
	n := uint32(len(l.numbers))
	if n == plays.MaxGames {
		return 0, errTooManyGames
	}
	l.numbers[id], l.ids = n, append(l.ids, id)
	return n, nil
}

// snapshot returns the ids so far, by number.
func (l *gameList) snapshot() []string {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.ids
}

func latestCategories(writers []*shardWriter) map[string]string {
	categories, seenAt := map[string]string{}, map[string]int{}
	for _, w := range writers {
		for _, g := range w.games {
			if g.category != "" && g.seenAt > seenAt[g.id] {
				categories[g.id], seenAt[g.id] = g.category, g.seenAt
			}
		}
	}
	return categories
}

// addUp fills t from the writers' buffers, and empties them. games has the ids
// by the writers' numbers.
func (t *Totals) addUp(writers []*shardWriter, games []string) error {
	t.games = slices.Sorted(slices.Values(games))
	ranks := make([]uint32, len(games))
	for number, id := range games {
		rank, _ := slices.BinarySearch(t.games, id)
		ranks[number] = uint32(rank)
	}
	var (
		shards [shardCount][]packedHistory
		next   atomic.Int32
	)
	inParallel(len(writers), func(int) {
		a := shardAdder{renumber: ranks}
		a.learnGames(t.games)
		for s := next.Add(1) - 1; s < shardCount; s = next.Add(1) - 1 {
			for _, w := range writers {
				a.unpack(&w.shards[s])
			}
			shards[s] = a.finish()
		}
	})
	t.histories = slices.Concat(shards[:]...)
	slices.SortFunc(t.histories, func(a, b packedHistory) int { return strings.Compare(a.player, b.player) })
	t.players = make([]string, len(t.histories))
	for i, h := range t.histories {
		if h.games > plays.MaxGamesPerPlayer {
			return fmt.Errorf("player %s has %d different games, above the limit of %d", quote(h.player), h.games, plays.MaxGamesPerPlayer)
		}
		t.players[i] = h.player
		t.stats.Pairs += h.games
	}
	t.stats.Players, t.stats.Games = len(t.players), len(t.games)
	return nil
}
