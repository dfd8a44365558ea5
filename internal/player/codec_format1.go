package player

import (
	"encoding/binary"

	"foldin/internal/plays"
)

// readFormat1 reads the format of the first release, which has fixed parts and
// knows neither first plays nor visits.
func (r *Record) readFormat1(in *reader) {
	r.Market, r.MarketAt = in.name(), in.number()
	r.readProtection1(in)
	r.readExperiment(in)
	r.Streamed, r.Imported = in.history1(r.Streamed), in.history1(r.Imported)
	r.readRoundIDs(in)
}

// history1 reads a history of format 1: a count and, for each game, its id, its rounds, timed
// rounds and milliseconds, and its last play less that of the game before.
func (in *reader) history1(h plays.History) plays.History {
	var last int64
	for n := in.length(); n > 0 && !in.broken; n-- {
		p := plays.Play{Game: in.name(), Rounds: in.number()}
		p.Untimed, p.Millis = p.Rounds-in.number(), in.number()
		last += in.number()
		p.Last = last
		h = append(h, p)
	}
	return h
}

// readRoundIDs reads what format 1 has for a ledger: a count and, for each round or
// void, six bytes of hash and its Kafka record's Unix seconds less those of the one before.
func (r *Record) readRoundIDs(in *reader) {
	var stamp int64
	for n := in.length(); n > 0 && !in.broken; n-- {
		var hash [8]byte
		copy(hash[:], in.bytes(6))
		stamp += in.number()
		r.Ledger.Remember(binary.LittleEndian.Uint64(hash[:]), stamp*1000)
	}
	for _, h := range [...]plays.History{r.Streamed, r.Imported} {
		for i := range h {
			r.Ledger.NoteUnlisted(endOf(h[i].Last))
		}
	}
}
