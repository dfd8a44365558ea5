package player

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"slices"

	"foldin/internal/format"
	"foldin/internal/plays"
)

// A stored record is:
//
//	format (1 byte), revision (8 bytes), body, CRC-32C of all that (4 bytes)
//
// The body is the sections that are not empty, each its number in sections (1
// byte) and its content. A number is a zigzag varint, and a text is its length and
// its bytes. A section that names a game of the histories gives its place in them,
// counting Streamed and then Imported.
const (
	Format    = 2
	HeadBytes = 9 // the format and the revision
)

// A section is one part of a record. To store something more, add one at the end.
type section struct {
	isEmpty func(*Record) bool
	write   func(*Record, []byte) []byte
	read    func(*Record, *reader)
}

// The long ones come last, after the current visit, so that DecodeCurrent can stop there.
var sections = [...]section{
	{
		func(r *Record) bool { return r.Market == "" && r.MarketAt == 0 },
		func(r *Record, dst []byte) []byte { return appendNumbers(appendText(dst, r.Market), r.MarketAt) },
		func(r *Record, in *reader) { r.Market, r.MarketAt = in.name(), in.number() },
	},
	{
		func(r *Record) bool { return len(r.suppressions)+len(r.restores) == 0 && r.ErasedAt == 0 },
		(*Record).appendProtection, (*Record).readProtection,
	},
	{func(r *Record) bool { return r.Experiment == ExperimentPlay{} }, (*Record).appendExperiment, (*Record).readExperiment},
	{
		func(r *Record) bool { return r.Ledger.IsEmpty() },
		func(r *Record, dst []byte) []byte { return r.Ledger.Append(dst) },
		(*Record).readLedger,
	},
	{func(r *Record) bool { return r.cover == fileCover{} && len(r.shared) == 0 }, (*Record).appendOverlap, (*Record).readOverlap},
	{func(r *Record) bool { return len(r.Impressions.rows) == 0 }, (*Record).appendImpressions, (*Record).readImpressions},
	currentSection: {func(r *Record) bool { return !r.isInVisit() }, (*Record).appendCurrent, (*Record).readCurrent},
	{
		func(r *Record) bool { return len(r.Streamed) == 0 },
		func(r *Record, dst []byte) []byte { return appendHistory(dst, r.Streamed) },
		func(r *Record, in *reader) { r.Streamed = in.history(r.Streamed, Format) },
	},
	{
		func(r *Record) bool { return len(r.Imported) == 0 },
		func(r *Record, dst []byte) []byte { return appendHistory(dst, r.Imported) },
		func(r *Record, in *reader) { r.Imported = in.history(r.Imported, Format) },
	},
	{func(r *Record) bool { return len(r.Visits) == 0 }, (*Record).appendVisits, (*Record).readVisits},
	{func(r *Record) bool { return len(r.firstPlays) == 0 }, (*Record).appendFirstPlays, (*Record).readFirstPlays},
}

const currentSection = 6

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Append appends the stored form of r. The revision tells this writing of the
// record from every other. Make it random, so that it cannot repeat after Redis
// has gone back in time.
func (r *Record) Append(dst []byte, revision uint64) []byte {
	start := len(dst)
	dst = binary.LittleEndian.AppendUint64(append(dst, Format), revision)
	for number := range sections {
		if s := &sections[number]; !s.isEmpty(r) {
			dst = s.write(r, append(dst, byte(number)))
		}
		if number == currentSection && r.IsPartial() {
			dst = append(dst, r.unread...)
			break
		}
	}
	return binary.LittleEndian.AppendUint32(dst, crc32.Checksum(dst[start:], castagnoli))
}

// Decode replaces r with a stored record of this or an earlier format, and keeps
// no part of data. An error wraps format.ErrDamaged or is a *format.LaterError,
// and leaves r empty.
func (r *Record) Decode(data []byte) error {
	err := r.DecodeCurrent(data)
	if err == nil {
		err = r.complete()
	}
	if err != nil {
		r.Reset()
	}
	return err
}

// DecodeCurrent is Decode, but leaves r partial if the player is in a visit: see current.go.
// It keeps a part of data, and does not check that part, so give it only what Append has written.
func (r *Record) DecodeCurrent(data []byte) (err error) {
	r.Reset()
	end := len(data) - crc32.Size
	if end < HeadBytes || crc32.Checksum(data[:end], castagnoli) != binary.LittleEndian.Uint32(data[end:]) {
		return fmt.Errorf("%w: its checksum is wrong", format.ErrDamaged)
	}
	in := reader{data: data[HeadBytes:end]}
	switch data[0] {
	case 1:
		r.readFormat1(&in)
		err = in.end()
	case Format:
		err = r.readSections(&in, 0)
	default:
		err = &format.LaterError{What: "a player's record", Found: int(data[0]), Known: Format}
	}
	if err != nil {
		r.Reset()
	}
	return err
}

var errNoRecord = fmt.Errorf("%w: its content is not a record", format.ErrDamaged)

// end reports whether all that was read made sense, and nothing is left.
func (in *reader) end() error {
	if in.broken || in.at != len(in.data) {
		return errNoRecord
	}
	return nil
}

// readSections reads sections whose numbers are least or more.
func (r *Record) readSections(in *reader, least int) error {
	for in.at < len(in.data) && !in.broken {
		number := int(in.bytes(1)[0])
		if number >= len(sections) {
			return &format.LaterError{What: "a player's record", Found: Format, Known: Format, Detail: fmt.Sprint("it has a section ", number)}
		}
		if in.broken = number < least; !in.broken {
			sections[number].read(r, in)
		}
		least = number + 1
	}
	return in.end()
}

// readFormat1 reads the format of the first release, which has fixed parts and
// knows neither first plays nor visits.
func (r *Record) readFormat1(in *reader) {
	r.Market, r.MarketAt = in.name(), in.number()
	r.readProtection1(in)
	r.readExperiment(in)
	r.Streamed, r.Imported = in.history(r.Streamed, 1), in.history(r.Imported, 1)
	r.readRoundIDs(in)
}

// appendHistory writes a count and, for each game, its id and a group: its rounds, timed
// rounds and milliseconds, its last play less that of the game before, and how long before
// that its first play was, or -1 if that is not known.
func appendHistory(dst []byte, h plays.History) []byte {
	dst = appendNumbers(dst, int64(len(h)))
	var last int64
	for i := range h {
		p, span := &h[i], int64(-1)
		if p.First != 0 {
			span = p.Last - p.First
		}
		dst = appendGroup(appendText(dst, p.Game), &group{p.Rounds, p.Rounds - p.Untimed, p.Millis, p.Last - last, span})
		last = p.Last
	}
	return dst
}

func (in *reader) history(h plays.History, recordFormat int) plays.History {
	var g group
	var last int64
	n := in.length()
	for h = slices.Grow(h, n); n > 0 && !in.broken; n-- {
		h = h[:len(h)+1]
		p := &h[len(h)-1]
		if p.Game = in.name(); recordFormat > 1 {
			in.group(&g)
		} else {
			g = group{in.number(), in.number(), in.number(), in.number(), -1}
		}
		last += g[3]
		p.Rounds, p.Untimed, p.Millis, p.Last = g[0], g[0]-g[1], g[2], last
		if p.First = last - g[4]; g[4] < 0 {
			p.First = 0
		}
	}
	return h
}

// placeHints says where things were when a record was decoded, to speed up encoding it again.
type placeHints struct {
	visits   [plays.MaxVisits + 1]int64 // the place of each one's game
	streamed int64                      // the length of Streamed
}

// playAt returns the play at a place in the histories, or nil.
func (r *Record) playAt(place int64) *plays.Play {
	switch streamed := int64(len(r.Streamed)); {
	case place >= 0 && place < streamed:
		return &r.Streamed[place]
	case place >= streamed && place < streamed+int64(len(r.Imported)):
		return &r.Imported[place-streamed]
	}
	return nil
}

// placeOf returns a game's place in the histories and its play there, or -1 and nil.
// It tries the likely places before it searches.
func (r *Record) placeOf(game string, likely []int64) (int64, *plays.Play) {
	for _, place := range likely {
		if play := r.playAt(place); play != nil && play.Game == game {
			return place, play
		}
	}
	if i, found := r.Streamed.Find(game); found {
		return int64(i), &r.Streamed[i]
	}
	if i, found := r.Imported.Find(game); found {
		return int64(len(r.Streamed) + i), &r.Imported[i]
	}
	return -1, nil
}

// appendGame writes a game's place or, if the histories lack it, -1 and its id. It
// returns the game's last play.
func (r *Record) appendGame(dst []byte, game string, likely ...int64) (_ []byte, last int64) {
	place, play := r.placeOf(game, likely)
	if dst = appendNumbers(dst, place); play == nil {
		return appendText(dst, game), 0
	}
	return dst, play.Last
}

func (r *Record) readGame(in *reader) (game string, place, last int64) {
	if place = in.number(); place == -1 {
		return in.name(), place, 0
	}
	play := r.playAt(place)
	if play == nil {
		in.broken = true
		return "", place, 0
	}
	return play.Game, place, play.Last
}

// appendVisits writes a count and, for each visit, its game and how long before
// that game's last play it was. For most that is 0, which takes one byte.
func (r *Record) appendVisits(dst []byte) []byte {
	dst = appendNumbers(dst, int64(len(r.Visits)))
	added := int64(len(r.Streamed)) - r.hints.streamed // each has moved the later games on by one place
	for i, v := range r.Visits {
		// A round moves the visits by one at most, so this spares nearly all searches.
		same, next := r.hints.visits[min(i, plays.MaxVisits)], r.hints.visits[min(i+1, plays.MaxVisits)]
		var last int64
		dst, last = r.appendGame(dst, v.Game, same, next, same+added, next+added)
		dst = appendNumbers(dst, last-v.At)
	}
	return dst
}

func (r *Record) readVisits(in *reader) {
	r.hints.streamed = int64(len(r.Streamed))
	for n := in.length(); n > 0 && !in.broken; n-- {
		game, place, last := r.readGame(in)
		r.hints.visits[min(len(r.Visits), plays.MaxVisits)] = place
		r.Visits = append(r.Visits, plays.Visit{Game: game, At: last - in.number()})
	}
}

func (r *Record) appendExperiment(dst []byte) []byte {
	x := &r.Experiment
	return appendNumbers(dst, x.Started, x.FirstPlays, x.Hits, x.Millis, x.First, x.Last)
}

func (r *Record) readExperiment(in *reader) {
	r.Experiment = ExperimentPlay{in.number(), in.number(), in.number(), in.number(), in.number(), in.number()}
}

// appendFirstPlays writes a count and, for each, its game and its flags as bits.
func (r *Record) appendFirstPlays(dst []byte) []byte {
	dst = appendNumbers(dst, int64(len(r.firstPlays)))
	for _, p := range r.firstPlays {
		var flags int64
		for bit, set := range [...]bool{p.Listed, p.InPopular, p.InExperiment} {
			if set {
				flags |= 1 << bit
			}
		}
		dst, _ = r.appendGame(dst, p.Game)
		dst = appendNumbers(dst, flags)
	}
	return dst
}

func (r *Record) readFirstPlays(in *reader) {
	for n := in.length(); n > 0 && !in.broken; n-- {
		game, _, _ := r.readGame(in)
		flags := in.number()
		r.firstPlays = append(r.firstPlays, FirstPlay{game, flags&1 != 0, flags&2 != 0, flags&4 != 0})
	}
}

func (r *Record) appendOverlap(dst []byte) []byte {
	var totals int64
	if r.cover.totals {
		totals = 1
	}
	return appendHistory(appendNumbers(dst, r.cover.until, r.cover.until-r.cover.unlisted, totals), r.shared)
}

func (r *Record) readOverlap(in *reader) {
	until := in.number()
	r.cover = fileCover{until, until - in.number(), in.number() != 0}
	r.shared = in.history(nil, Format)
}

func (r *Record) readLedger(in *reader) {
	rest, ok := r.Ledger.Read(in.data[in.at:])
	in.at, in.broken = len(in.data)-len(rest), !ok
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
