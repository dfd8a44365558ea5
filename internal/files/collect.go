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

// ReadHistory reads a history file, or a folder of them, and adds up its rows. The
// path "-" is standard input. Of several bad rows in a file, the error is about the first.
func ReadHistory(path string, o Options) (*Totals, error) { return ReadHistories([]string{path}, o) }

// ReadHistories is ReadHistory for several files and folders, whose rows add up as those
// of one file do. Rows that two of them share count once; see twins.go.
func ReadHistories(paths []string, o Options) (*Totals, error) {
	o.keepRows = true
	return readTotals(paths, o, asTotals, rawRowBytes)
}

func readTotals(paths []string, o Options, m meaning, rawBytes int) (*Totals, error) {
	inputs, err := listInputs(paths)
	if err != nil {
		return nil, err
	}
	c := &collector{options: o, meaning: m, rawBytes: rawBytes, logged: &spill{room: min(rawBytes, spillAfter)}}
	defer c.logged.clear()
	if len(inputs) > 1 && m == asTotals && !o.Disjoint {
		c.twins = &twinSearch{files: map[int]*twinFile{}, owners: map[uint64][]int{}}
		slices.SortStableFunc(inputs, func(a, b input) int { return cmp.Compare(a.size, b.size) })
	}
	err = c.read(inputs)
	if err == nil && c.twins != nil && len(c.twins.overlaps) > 0 {
		c.twins.again = true
		err = c.read(inputs)
	}
	if err == nil && c.twins != nil {
		advice := joinAdvice
		if o.keepRows {
			advice = importAdvice
		}
		err = c.twins.check(advice)
	}
	if err != nil {
		return nil, err
	}
	if err := c.finish(); err != nil {
		return nil, fmt.Errorf("%s: %w", describePaths(paths), err)
	}
	return c.totals, nil
}

// A collector reads one file after another, each with all cores, into the same sums.
type collector struct {
	options  Options
	meaning  meaning
	rawBytes int
	logged   *spill
	twins    *twinSearch // nil if files are not compared

	totals     *Totals
	list       *gameList
	writers    []*shardWriter
	categories map[string]*listedGame // the latest of each game
}

// read starts afresh, and takes in every row.
func (c *collector) read(inputs []input) error {
	c.logged.clear()
	c.totals, c.list, c.categories = &Totals{markets: map[string]PlayerMarket{}}, new(gameList), map[string]*listedGame{}
	c.writers = make([]*shardWriter, workerCount())
	for i := range c.writers {
		c.writers[i] = &shardWriter{
			historyReader: newHistoryReader(c.options, c.meaning, c.list), rawBytes: c.rawBytes / shardCount / len(c.writers),
			logsTimes: c.options.keepRows, log: newRowLog(c.logged, shardCount),
		}
	}
	s := historySchema
	if c.meaning == asValues {
		s = valuesSchema
	}
	for _, in := range inputs {
		c.totals.written = max(c.totals.written, in.written)
	}
	return eachTable(inputs, s, c.options, c.readTable)
}

func (c *collector) readTable(file *table) (rows, unselected int, err error) {
	t := c.totals
	var watches []*twinWatch
	for _, w := range c.writers {
		if w.begin(file); c.twins != nil {
			w.twins = c.twins.watch(file.order)
			watches = append(watches, w.twins)
		}
	}
	inParallel(len(c.writers), func(i int) { c.writers[i].err = c.writers[i].each(c.writers[i].write) })
	slices.SortFunc(c.writers, func(a, b *shardWriter) int { return cmp.Compare(a.chunk.line, b.chunk.line) })
	for _, w := range c.writers {
		if w.err != nil {
			return 0, 0, w.err
		}
		rows, unselected = rows+w.count, unselected+w.unselected
		t.ignored = slices.Compact(slices.Sorted(slices.Values(append(t.ignored, w.unread()...))))
		for _, g := range w.games {
			if latest := c.categories[g.id]; g.category != "" && (latest == nil || g.seenAt > latest.seenAt) {
				c.categories[g.id] = g
			}
		}
	}
	for _, w := range watches {
		t.stats.Shared += w.leftOut
	}
	if c.twins != nil {
		c.twins.finishFile(file.name, watches)
	}
	if t.stats.Rows == 0 {
		t.unit = file.unit.String()
	} else if c.meaning == asValues && rows > 0 && t.unit != file.unit.String() {
		return 0, 0, fmt.Errorf("%s gives %s, and the files before it %s", file.name, file.unit, t.unit)
	}
	t.stats.Files, t.stats.Rows, t.stats.Skipped = t.stats.Files+1, t.stats.Rows+rows, t.stats.Skipped+unselected
	return rows, unselected, nil
}

// finish turns what was read into the totals.
func (c *collector) finish() error {
	t := c.totals
	var hasEvents, hasSums bool
	var played, longIfRounds int
	for _, w := range c.writers {
		w.markets.addTo(t.markets)
		t.export, t.countBare, t.hasSpans, t.latest = t.export || w.export, t.countBare || w.voidColumn, t.hasSpans || w.hasSpans, max(t.latest, w.latest)
		t.stats.WrongTimes, t.stats.LongRounds, t.stats.Skipped = t.stats.WrongTimes+w.wrongTimes, t.stats.LongRounds+w.longRounds, t.stats.Skipped+w.skipped
		t.stats.Undated, t.hasUnknown = t.stats.Undated+w.undated, t.hasUnknown || w.hasUnknown
		hasEvents, hasSums, played, longIfRounds = hasEvents || w.hasEvents, hasSums || w.hasSums, played+w.played, longIfRounds+w.longIfRounds
	}
	t.listed, t.categories = c.list.ids, make(map[string]string, len(c.categories))
	for id, g := range c.categories {
		t.categories[id] = g.category
	}
	if err := t.sortOutRows(c.writers, c.options.keepRows); err != nil {
		return err
	}
	if err := t.addUp(c.writers, c.list.ids); err != nil {
		return err
	}
	// Totals have one row for each pair, of any number of rounds. Otherwise a row of seconds is an event.
	if isLog := t.isLog || hasEvents || t.latest == 0 && played > t.stats.Pairs; isLog && !hasSums && !t.hasSpans {
		t.countBare, t.stats.LongRounds = true, t.stats.LongRounds+longIfRounds
	}
	return nil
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
