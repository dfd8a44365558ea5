package files

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"maps"
	"slices"

	"foldin/internal/plays"
)

// Totals is a history file added up, packed in about a dozen bytes a pair.
// It is safe for concurrent use.
type Totals struct {
	players    []string
	histories  []packedHistory // in the order of players
	games      []string        // sorted
	categories map[string]string
	unit       string
	stats      Stats
	export     bool
}

// Stats counts what a history file holds.
type Stats struct {
	Rows    int `json:"rows"`    // not counting the header and empty rows
	Skipped int `json:"skipped"` // rows with no play, or left out by --where
	Players int `json:"players"`
	Games   int `json:"games"`
	Pairs   int `json:"pairs"`
}

// Stats returns the file's counts.
func (t *Totals) Stats() Stats { return t.stats }

// IsExport reports whether a HistoryWriter wrote the file.
func (t *Totals) IsExport() bool { return t.export }

// Players returns the sorted ids. The caller must not change them.
func (t *Totals) Players() []string { return t.players }

// Games returns the sorted ids. The caller must not change them.
func (t *Totals) Games() []string { return t.games }

// Categories maps each game that has a game_category to the one in its last
// such row. The caller must not change it.
func (t *Totals) Categories() map[string]string { return t.categories }

// History returns the plays of Players()[i], in buf's memory if they fit.
func (t *Totals) History(i int, buf plays.History) plays.History {
	buf = buf[:0]
	var e entry
	for packed := t.histories[i].entries; len(packed) > 0; {
		packed = e.read(packed)
		buf = append(buf, plays.Play{Game: t.games[e.game], Total: e.Total, Last: e.last})
	}
	return buf
}

// Digest identifies the totals and their times, whatever the file's format,
// spelling or order of rows. Imports are remembered by it, so it is a stored
// format: a change to it or to entry would let an old file count twice.
func (t *Totals) Digest() string {
	hash := sha256.New()
	buf := binary.AppendUvarint([]byte("totals 1\n"), uint64(len(t.games)))
	text := func(s string) { buf = append(binary.AppendUvarint(buf, uint64(len(s))), s...) }
	for _, game := range t.games {
		text(game)
	}
	for _, h := range t.histories {
		text(h.player)
		hash.Write(binary.AppendUvarint(buf, uint64(h.games)))
		hash.Write(h.entries)
		buf = buf[:0]
	}
	return hex.EncodeToString(hash.Sum(nil)[:16])
}

// Dataset returns the matrix of active time. Its catalogue is a copy of c, in
// which the file's categories fill the gaps.
func (t *Totals) Dataset(c plays.Catalogue) *plays.Dataset {
	d := t.matrix(c, plays.Total.Seconds)
	if len(d.Seconds) == 0 || slices.Min(d.Seconds) > 0 {
		return d
	}
	// Some pair counts as unplayed, and perhaps a player or a game with it.
	b := plays.NewBuilder(d.Catalogue, t.stats.Pairs)
	var h plays.History
	for i, player := range t.players {
		h = t.History(i, h)
		b.Add(player, h)
	}
	return b.Dataset()
}

// matrix has a value for every pair. Pairs are numbered and counted already,
// so that all cores can fill it at once.
func (t *Totals) matrix(c plays.Catalogue, value func(total plays.Total, speed float64) float64) *plays.Dataset {
	d := &plays.Dataset{
		Players: slices.Clone(t.players), Games: slices.Clone(t.games), Catalogue: plays.Catalogue{},
		Start: make([]int, len(t.players)+1), Game: make([]int32, t.stats.Pairs),
		Seconds: make([]float32, t.stats.Pairs), Last: make([]uint32, t.stats.Pairs),
	}
	d.First, d.VisitStart = d.Last, make([]int, len(d.Start))
	maps.Copy(d.Catalogue, c)
	for id, name := range t.categories {
		if g := d.Catalogue[id]; g.Category == "" {
			g.Category = name
			d.Catalogue[id] = g
		}
	}
	speedOf := d.Catalogue.Speeds()
	for _, id := range t.games {
		d.Speeds = append(d.Speeds, speedOf(id))
	}
	for p, h := range t.histories {
		d.Start[p+1] = d.Start[p] + h.games
	}
	workers := workerCount()
	inParallel(workers, func(worker int) {
		var e entry
		for p := len(t.players) * worker / workers; p < len(t.players)*(worker+1)/workers; p++ {
			packed := t.histories[p].entries
			for i := d.Start[p]; i < d.Start[p+1]; i++ {
				packed = e.read(packed)
				d.Game[i], d.Seconds[i], d.Last[i] = int32(e.game), float32(value(e.Total, d.Speeds[e.game])), uint32(e.last)
			}
		}
	})
	return d
}

// packedHistory is one player's entries, in rising order of game.
type packedHistory struct {
	player  string
	entries []byte
	games   int
}
