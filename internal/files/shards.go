package files

import (
	"encoding/binary"
	"slices"

	"github.com/cespare/xxhash/v2"

	"foldin/internal/plays"
)

// Adding up rows in one table of all players would miss the cache on every row
// of an unsorted file. So readers only sort rows into shards, by a hash of the
// player, and then each shard is added up alone, within the cache.
const shardCount = 256

// shardWriter is one reader and its part of every shard.
type shardWriter struct {
	*historyReader
	err             error
	export          bool
	voidColumn      bool // some row has one
	shards          [shardCount]shardBuffer
	current         *shardBuffer // of the previous row
	currentID       []byte       // the player of the previous row
	named           bool         // current ends with an entry of that player
	hasSpans        bool         // some row has first_unix
	logsTimes       bool         // rows with a time are logged, and not only those with an id
	log             *rowLog
	rawBytes        int  // what a buffer may hold before it is added up, if that would not shrink it
	patient         bool // adding up did not shrink the last buffer
	adder           shardAdder
	twins           *twinWatch // of the current file, if files are compared
	played, undated int        // rows with play, and those of them with no time
	hasUnknown      bool       // one of those has no id either
}

// write takes in a row. An empty player is the previous row's.
func (w *shardWriter) write(player string, g *listedGame, e *entry) error {
	if player != "" {
		w.setPlayer(player)
		w.export = w.export || w.isExport()
	}
	hasID, isSum := w.round.Hash != 0, w.has(firstUnix)
	w.voidColumn, w.hasSpans = w.voidColumn || hasID || w.has(voided), w.hasSpans || isSum
	if w.twins != nil && !w.twins.keeps(w.currentID, g.id, &w.round) {
		return nil
	}
	if e.flags&noAmount == 0 {
		if w.played++; !w.round.IsVoid() && !filled(w.cell(timestamp)) {
			w.undated, w.hasUnknown = w.undated+1, w.hasUnknown || !hasID
		}
	}
	if !hasID {
		w.add(e)
		for _, at := range w.visits {
			w.add(new(visitEntry(e.game, at)))
		}
	}
	if hasID || w.logsTimes && e.latest != 0 && !isSum && !w.isExport() {
		return w.log.add(w.currentID, e.game, &w.round, e.bareRows != 0)
	}
	return nil
}

func (w *shardWriter) setPlayer(player string) {
	w.current, w.named = &w.shards[xxhash.Sum64String(player)%shardCount], false
	w.currentID = append(w.currentID[:0], player...)
}

// add puts an entry of the current player into their shard.
func (w *shardWriter) add(e *entry) {
	b := w.current
	if b.size > w.rawBytes/8+3*b.summed && (!w.patient || b.size > w.rawBytes+3*b.summed) {
		w.compact(b)
		w.named = false
	}
	if w.named {
		b.add("", e)
	} else {
		b.add(string(w.currentID), e)
	}
	w.named = true
}

// compact replaces b's rows with their sums, so that a long log takes memory
// by its pairs and not by its rows.
func (w *shardWriter) compact(b *shardBuffer) {
	w.adder.learnGames(w.list.snapshot())
	w.adder.unpack(b)
	var e entry
	rows, pairs := len(w.adder.entries), 0
	for _, h := range w.adder.finish() {
		pairs += h.games
		for player, packed := h.player, h.entries; len(packed) > 0; player = "" {
			packed = e.read(packed)
			b.add(player, &e)
		}
	}
	b.summed, w.patient = b.size, 2*pairs > rows
}

// shardBuffer is packed rows: the length of the player's id in two bytes, or 0
// for the same player again, then the id and an entry. It grows by blocks, so
// that nothing is copied.
type shardBuffer struct {
	full   [][]byte
	open   []byte
	size   int // bytes in full
	summed int // its size when it was last compacted
}

func (b *shardBuffer) add(player string, e *entry) {
	if cap(b.open)-len(b.open) < 2+len(player)+entryRoom {
		b.size += len(b.open)
		b.full, b.open = append(b.full, b.open), make([]byte, 0, 512<<min(len(b.full), 5))
	}
	b.open = e.appendTo(append(binary.LittleEndian.AppendUint16(b.open, uint16(len(player))), player...))
}

// packedHistory is one player's entries: a sum for each game, in rising order
// of game, and then at most plays.MaxVisits that are only visits.
type packedHistory struct {
	player  string
	entries []byte
	games   int
}

// shardAdder adds up one shard after another, in the same memory.
type shardAdder struct {
	games       []string          // by number
	gameNumbers map[string]uint32 // the reverse
	renumber    []uint32          // from the readers' numbers to those of games, if they differ

	playerNumbers map[string]uint32
	players       []string
	counts        []int // of each player's entries
	entries       []entry
	order         []uint64     // a game's number in the high half, an index of entries in the low
	visits        []plays.Stop // one player's
	tail          plays.Visits
	packed        []byte
}

// learnGames takes the ids of the games, which must begin with those that a already has.
func (a *shardAdder) learnGames(games []string) {
	if a.gameNumbers == nil {
		a.gameNumbers, a.playerNumbers = map[string]uint32{}, map[string]uint32{}
	}
	for g := len(a.games); g < len(games); g++ {
		a.gameNumbers[games[g]] = uint32(g)
	}
	a.games = games
}

// unpack takes in b's rows, and empties b.
func (a *shardAdder) unpack(b *shardBuffer) {
	var player uint32
	for _, block := range append(b.full, b.open) {
		for len(block) > 0 {
			idEnd := 2 + int(binary.LittleEndian.Uint16(block))
			if idEnd > 2 {
				player = a.playerNumber(block[2:idEnd])
			}
			a.entries = append(a.entries, entry{player: player})
			e := &a.entries[len(a.entries)-1]
			if block = e.read(block[idEnd:]); a.renumber != nil {
				e.game = a.renumber[e.game]
			}
			a.counts[player]++
		}
	}
	*b = shardBuffer{}
}

func (a *shardAdder) playerNumber(id []byte) uint32 {
	n, known := a.playerNumbers[string(id)]
	if !known {
		n = uint32(len(a.players))
		a.players, a.counts = append(a.players, string(id)), append(a.counts, 0)
		a.playerNumbers[a.players[n]] = n
	}
	return n
}

// finish returns the histories of what was unpacked, and resets a.
func (a *shardAdder) finish() []packedHistory {
	// A counting sort by player, after which ends[p] is the end of p's entries.
	ends, sum := a.counts, 0
	for p, n := range a.counts {
		ends[p], sum = sum, sum+n
	}
	a.order = slices.Grow(a.order[:0], sum)[:sum]
	for i := range a.entries {
		e := &a.entries[i]
		a.order[ends[e.player]] = uint64(e.game)<<32 | uint64(i)
		ends[e.player]++
	}
	histories := make([]packedHistory, len(a.players))
	start := 0
	for p, end := range ends {
		histories[p] = packedHistory{player: a.players[p], games: a.packSums(a.order[start:end])}
		a.packVisits()
		start, ends[p] = end, len(a.packed) // from here on, the end of p's bytes
	}
	packed := append(make([]byte, 0, len(a.packed)+entryRoom), a.packed...)
	start = 0
	for p, end := range ends {
		histories[p].entries, start = packed[start:end], end
	}
	clear(a.playerNumbers)
	a.players, a.counts, a.entries, a.packed = a.players[:0], a.counts[:0], a.entries[:0], a.packed[:0]
	return histories
}

// packSums appends one entry for each game of one player, and counts the games.
// A pair's only row stays a visit itself. Every other visit goes to a.visits.
func (a *shardAdder) packSums(order []uint64) (games int) {
	a.visits = a.visits[:0]
	rows := order[:0]
	for _, key := range order {
		if e := &a.entries[uint32(key)]; e.flags&onlyVisit != 0 {
			a.visits = e.appendStop(a.visits)
		} else {
			rows = append(rows, key)
		}
	}
	slices.Sort(rows)
	for i := 0; i < len(rows); games++ {
		sum := &a.entries[uint32(rows[i])]
		for i++; i < len(rows) && uint32(rows[i]>>32) == sum.game; i++ {
			e := &a.entries[uint32(rows[i])]
			a.visits = sum.appendStop(a.visits)
			a.visits = e.appendStop(a.visits)
			sum.merge(e)
		}
		a.packed = sum.appendTo(slices.Grow(a.packed, entryRoom))
	}
	return games
}

// packVisits appends a.visits or, if they are many, those that the player's tail can keep.
func (a *shardAdder) packVisits() {
	if len(a.visits) > plays.MaxVisits {
		a.tail = a.tail[:0]
		for _, v := range a.visits {
			a.tail = a.tail.Add(plays.Visit{Game: a.games[v.Game()], At: v.At()})
		}
		a.visits = a.visits[:0]
		for _, v := range a.tail {
			a.visits = append(a.visits, plays.NewStop(int32(a.gameNumbers[v.Game]), v.At))
		}
	}
	for _, v := range a.visits {
		e := visitEntry(uint32(v.Game()), uint32(v.At()))
		a.packed = e.appendTo(slices.Grow(a.packed, entryRoom))
	}
}
