package files

import (
	"cmp"
	"strings"
	"time"

	"foldin/internal/plays"
)

// PlayerMarket is where a player was, by their latest row that says so.
type PlayerMarket struct {
	Market string
	At     int64 // Unix seconds, or 0 if the row has no time

	place  int64 // of the row's chunk
	offset int   // of the row in it
}

// after orders by time, and rows of one time as the file has them.
func (m PlayerMarket) after(other PlayerMarket) bool {
	return cmp.Or(cmp.Compare(m.At, other.At), cmp.Compare(m.place, other.place), m.offset-other.offset) > 0
}

// marketReader gathers the market column of one goroutine's rows.
type marketReader struct {
	latest    map[string]*PlayerMarket // by player
	spellings map[string]string
	now       int64 // Unix seconds
}

func newMarketReader() *marketReader {
	return &marketReader{map[string]*PlayerMarket{}, map[string]string{}, time.Now().Unix()}
}

// read notes the market of a row that is no void. The row needs no play, and no game.
func (m *marketReader) read(r *row) error {
	name, known := m.spellings[r.cell(market)]
	if !known {
		var err error
		if name, err = r.label(market, plays.Market); err != nil {
			return err
		}
		if r.cell(market) == "NA" { // Namibia, as in a catalogue
			name = "NA"
		}
		m.spellings[strings.Clone(r.cell(market))] = name
	}
	if name == "" {
		return nil
	}
	player, err := r.id(playerID)
	if err != nil {
		return err
	}
	found := PlayerMarket{Market: name, place: r.place(), offset: r.offset}
	if filled(r.cell(timestamp)) {
		// A time that cannot be read, or is yet to come, says nothing about order.
		if at, err := r.millis(); err == nil && at/1000 <= m.now {
			found.At = at / 1000
		}
	}
	if latest := m.latest[player]; latest == nil {
		m.latest[strings.Clone(player)] = new(found)
	} else if found.after(*latest) {
		*latest = found
	}
	return nil
}

// addTo keeps in all the later of each player's markets.
func (m *marketReader) addTo(all map[string]PlayerMarket) {
	for player, found := range m.latest {
		if other, known := all[player]; !known || found.after(other) {
			all[player] = *found
		}
	}
}
