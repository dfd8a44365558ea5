package player

import (
	"cmp"
	"slices"

	"foldin/internal/plays"
)

// appendHistory writes a count and, if there are any plays, the unit of their milliseconds and the
// latest time of all. Each play is its game and a group: its rounds, untimed rounds and
// milliseconds, how long before that time its last round was, and how long before that its first.
func appendHistory(dst []byte, h plays.History, numbering *gameNumbers) []byte {
	if dst = appendNumbers(dst, int64(len(h))); len(h) == 0 {
		return dst
	}
	unit, latest, number := unitOf(h), int64(0), int64(-1)
	for i := range h {
		latest = max(latest, h[i].Last)
	}
	dst = appendNumbers(dst, unit, latest)
	for i := range h {
		p := &h[i]
		dst = appendGroup(numbering.appendGame(dst, p.Game, &number), &group{p.Rounds, p.Untimed, p.Millis / unit, latest - p.Last, p.Last - p.First})
	}
	return dst
}

// unitOf returns the most milliseconds, up to an hour, that divide every play's. Most files
// and many events give whole seconds, or coarser.
func unitOf(h plays.History) int64 {
	unit := int64(3600 * 1000)
	for i := 0; i < len(h) && unit > 1; i++ {
		for rest := h[i].Millis % unit; rest != 0; {
			unit, rest = max(rest, -rest), unit%rest
		}
	}
	return unit
}

func (in *reader) history(h plays.History, numbering *gameNumbers) plays.History {
	n := in.length()
	if n == 0 {
		return h
	}
	var g group
	unit, latest, number := in.number(), in.number(), int64(-1)
	for h = slices.Grow(h, n); n > 0 && !in.broken; n-- {
		h = h[:len(h)+1]
		p := &h[len(h)-1]
		p.Game = numbering.readGame(in, &number)
		in.group(&g)
		p.Rounds, p.Untimed, p.Millis, p.Last, p.First = g[0], g[1], g[2]*unit, latest-g[3], latest-g[3]-g[4]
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

// How a mention of a game is dated. Nearly every visit is its game's last play or its first.
const (
	atLast = iota
	atFirst
	beforeLast // by a number that follows
	datings
)

// appendMention writes a game and a time. One unsigned varint has the dating and the game's place
// in the histories plus 1. For a game that they lack that is 0, and its id follows.
func (r *Record) appendMention(dst []byte, game string, at int64, likely ...int64) []byte {
	place, play := r.placeOf(game, likely)
	play = cmp.Or(play, &unplayed)
	dating := int64(beforeLast)
	switch at {
	case play.Last:
		dating = atLast
	case play.First:
		dating = atFirst
	}
	if dst = appendNumbers(dst, unzigzag(uint64((place+1)*datings+dating))); place < 0 {
		dst = appendText(dst, game)
	}
	if dating == beforeLast {
		dst = appendNumbers(dst, play.Last-at)
	}
	return dst
}

var unplayed plays.Play

func (r *Record) readMention(in *reader) (game string, at, place int64) {
	code := zigzag(in.number())
	place = int64(code/datings) - 1
	play := r.playAt(place)
	if play != nil {
		game = play.Game
	} else {
		in.broken = in.broken || place >= 0
		game, play = in.name(), &unplayed
	}
	switch code % datings {
	case atLast:
		return game, play.Last, place
	case atFirst:
		return game, play.First, place
	}
	return game, play.Last - in.number(), place
}

// appendVisits writes a count and a mention for each visit.
func (r *Record) appendVisits(dst []byte) []byte {
	dst = appendNumbers(dst, int64(len(r.Visits)))
	added := int64(len(r.Streamed)) - r.hints.streamed // each has moved the later games on by one place
	for i, v := range r.Visits {
		// A round moves the visits by one at most, so this spares nearly all searches.
		same, next := r.hints.visits[min(i, plays.MaxVisits)], r.hints.visits[min(i+1, plays.MaxVisits)]
		dst = r.appendMention(dst, v.Game, v.At, same, next, same+added, next+added)
	}
	return dst
}

func (r *Record) readVisits(in *reader) {
	r.hints.streamed = int64(len(r.Streamed))
	for n := in.length(); n > 0 && !in.broken; n-- {
		game, at, place := r.readMention(in)
		r.hints.visits[min(len(r.Visits), plays.MaxVisits)] = place
		r.Visits = append(r.Visits, plays.Visit{Game: game, At: at})
	}
}

// appendFirstPlays writes a count and, for each, a mention of its game and a number: its
// flags in the lowest three bits, and its hitRow above them.
func (r *Record) appendFirstPlays(dst []byte) []byte {
	dst = appendNumbers(dst, int64(len(r.firstPlays)))
	for _, p := range r.firstPlays {
		flags := int64(p.hitRow) << 3
		for bit, set := range [...]bool{p.Listed, p.InPopular, p.InExperiment} {
			if set {
				flags |= 1 << bit
			}
		}
		_, play := r.placeOf(p.Game, nil)
		dst = appendNumbers(r.appendMention(dst, p.Game, cmp.Or(play, &unplayed).Last), flags)
	}
	return dst
}

func (r *Record) readFirstPlays(in *reader) {
	for n := in.length(); n > 0 && !in.broken; n-- {
		game, _, _ := r.readMention(in)
		flags := in.number()
		r.firstPlays = append(r.firstPlays, FirstPlay{game, flags&1 != 0, flags&2 != 0, flags&4 != 0, int(flags >> 3)})
	}
}
