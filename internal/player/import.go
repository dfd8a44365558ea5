package player

import (
	"cmp"
	"slices"

	"foldin/internal/events"
	"foldin/internal/ledger"
	"foldin/internal/plays"
)

// Import is one player's rows of a history file. What the record has already counts
// once, as overlap.go explains. A player who has been erased takes in only later play.
type Import struct {
	History plays.History // the rows added up, each id once
	Visits  plays.Visits
	Rows    map[string]ledger.Rows // by game, as files.Totals.Rows gives them
	Market  SetMarket              // with no Market, the file gives none

	Latest   int64 // the Unix milliseconds of the whole file's latest row, or 0
	Window   int64 // the rows of that many milliseconds before it go into the ledger
	IsTotals bool  // the file has one row for each pair, which may sum up all its play

	Add     bool // the file holds further play, whatever its times say
	Replace bool // its totals take the place of those imported before
}

// Overlap is what an Import found that the record had already.
type Overlap struct {
	Rows int // that count once, by their ids or times

	// These are the games of which neither ids nor times can show whether an earlier
	// file, or the stream, has the same play. The Import has added it.
	UnsureOfFiles, UnsureOfStream []string
}

// MostUndated is how many rows of a pair the ledger takes if they have no time.
const MostUndated = 4096

// An importer takes one Import into one record.
type importer struct {
	*Import
	Overlap
	r   *Record
	now int64

	next   fileCover      // the record's, once the whole file is in
	listed []ledger.Entry // for the ledger; the totals have them
}

func (e *Import) apply(r *Record, now int64) Facts {
	if r.ErasedAt != 0 {
		if e = e.after(r.ErasedAt, now); len(e.History) == 0 && e.Market.At <= r.ErasedAt {
			return Facts{Outcome: Erased}
		}
	}
	hasIDs := e.hasIDs()
	if hasIDs && !r.Ledger.LoadedWhole() {
		return Facts{Outcome: NeedsChunk}
	}
	var facts Facts
	if e.Market.Market != "" {
		facts = e.Market.apply(r, now)
	}
	if len(e.History)+len(e.Visits) == 0 {
		return facts
	}
	if e.Replace {
		if r.dropImported(e.History); hasIDs {
			r.Ledger.DropImported(e.knownTo(&r.Ledger))
		}
	}
	m := importer{Import: e, r: r, now: now, next: r.cover}
	if len(r.Imported)+len(r.Streamed)+len(e.Rows) == 0 { // as at going live, when files are longest
		r.Imported = append(r.Imported, e.History...)
		for i := range e.History {
			m.next.noteUnlisted(e.History[i].Last)
		}
	} else {
		for _, play := range e.History {
			m.takeGame(play)
		}
	}
	m.finish()
	if facts = (Facts{Outcome: Applied}); m.Overlap.Rows+len(m.UnsureOfFiles)+len(m.UnsureOfStream) > 0 {
		facts.Overlap = new(m.Overlap)
	}
	return facts
}

// after returns the part of e whose times show that it all came after an erasure.
func (e *Import) after(erasedAt, now int64) *Import {
	later := *e
	later.History, later.Visits, later.Rows = nil, nil, map[string]ledger.Rows{}
	isLater := func(at int64) bool { return at > erasedAt && !events.InFuture(at, now) }
	for _, sum := range e.History {
		all, hasRows := e.Rows[sum.Game]
		if !hasRows {
			if isLater(sum.First*1000) && (!e.IsTotals || sum.Rounds == 1) {
				later.History = append(later.History, sum)
			}
			continue
		}
		kept := plays.Play{Game: sum.Game}
		some := ledger.Rows{ByID: func(yield func([]ledger.Entry) bool) {
			all.ByID(func(rows []ledger.Entry) bool { return !isLater(rows[0].At) || yield(rows) })
		}}
		for rows := range some.ByID {
			some.Count, some.HasIDs = some.Count+len(rows), some.HasIDs || rows[0].Hash != 0
			if kept.Total = kept.Add(amountOf(rows)); !rows[0].IsVoid() {
				kept.Merge(plays.Play{First: rows[0].At / 1000, Last: rows[0].At / 1000})
			}
		}
		if kept.Last != 0 { // voids alone would name a game of the erased history again
			later.History, later.Rows[sum.Game] = append(later.History, kept), some
		}
	}
	for _, visit := range e.Visits {
		if _, found := later.History.Find(visit.Game); found && isLater(visit.At*1000) {
			later.Visits = append(later.Visits, visit)
		}
	}
	return &later
}

// endOf returns the last millisecond of a Unix second, or 0 for 0.
func endOf(second int64) int64 {
	if second == 0 {
		return 0
	}
	return second*1000 + 999
}

func (e *Import) hasIDs() bool {
	for _, rows := range e.Rows {
		if rows.HasIDs {
			return true
		}
	}
	return false
}

// knownTo returns the hashes of the file's ids that the ledger has too.
func (e *Import) knownTo(l *ledger.Ledger) map[uint64]bool {
	hashes := map[uint64]bool{}
	for _, all := range e.Rows {
		for rows := range all.ByID {
			if hash := rows[0].Hash; hash != 0 && l.Knows(hash) {
				hashes[hash] = true
			}
		}
	}
	return hashes
}

func (m *importer) finish() {
	r := m.r
	slices.SortStableFunc(m.listed, func(a, b ledger.Entry) int { return cmp.Compare(a.At, b.At) })
	for i := range m.listed {
		r.Ledger.Enter(&m.listed[i], ledger.Delivery{Arrived: m.now})
	}
	// A game whose rounds were all voided keeps its times, as it does in the stream.
	r.Imported = slices.DeleteFunc(r.Imported, func(p plays.Play) bool { return p == plays.Play{Game: p.Game} })
	for _, visit := range m.Visits {
		r.Visits = r.Visits.Add(visit)
	}
	if r.cover = m.next; !m.Add && m.Latest != 0 {
		r.cover.until, r.cover.totals = max(r.cover.until, endOf(m.Latest/1000)), r.cover.totals || m.IsTotals
	}
}

// takeGame adds what is new of one game.
func (m *importer) takeGame(sum plays.Play) {
	var files, stream side
	if unlisted := m.r.Ledger.Unlisted(); !m.Add {
		files = side{Play: m.r.importedSpan(sum.Game), voidsUntil: m.r.cover.until, unlisted: max(m.r.cover.unlisted, unlisted)}
		if i, found := m.r.Streamed.Find(sum.Game); found {
			stream = side{Play: new(m.r.Streamed[i]), voidsUntil: unlisted, unlisted: unlisted}
			_, stream.known = m.r.shared.Find(sum.Game)
		}
	}
	rows := m.Import.Rows[sum.Game]
	if rows.Count == 0 && sum.Last != 0 && sum.First == sum.Last && sum.Rounds >= 0 && (!m.IsTotals || sum.Rounds == 1) {
		rows = ledger.Rows{Count: 1, ByID: ledger.ByID([]ledger.Entry{{Total: sum.Total, At: sum.Last * 1000}})}
	}
	if rows.Count == 0 {
		m.takeSum(sum, &files, &stream)
	} else {
		m.takeRows(sum, rows, &files, &stream)
	}
	if !files.decided() {
		m.UnsureOfFiles = append(m.UnsureOfFiles, sum.Game)
	}
	if !stream.decided() {
		m.UnsureOfStream = append(m.UnsureOfStream, sum.Game)
	}
}

// takeSum takes play of which only the total and the span are known.
func (m *importer) takeSum(sum plays.Play, files, stream *side) {
	from := sum.First
	if m.IsTotals {
		from = 0
	}
	if files.Play != nil && sum.Last != 0 && sum.Last == files.Last && sum.Total == files.Total {
		m.Overlap.Rows++
		return
	}
	files.unsure = !files.apart(from, sum.Last)
	switch {
	case stream.apart(from, sum.Last):
	case m.IsTotals && stream.Last != 0 && sum.Last > stream.Last && exceeds(stream.Total, sum.Total): // too little to hold the stream's
	case sum.Last != 0 && sum.Last == stream.Last && from <= stream.First && !exceeds(stream.Total, sum.Total):
		m.Overlap.Rows++
		m.r.share(sum.Game, stream.Total)
	default:
		stream.unsure = true
	}
	m.r.Imported = m.r.Imported.Add(sum)
	m.next.noteUnlisted(sum.Last)
}

// takeRows takes a game's play id by id, and row by row where there are no ids.
func (m *importer) takeRows(sum plays.Play, all ledger.Rows, files, stream *side) {
	fresh, rest := plays.Play{Game: sum.Game}, sum.Total
	for rows := range all.ByID {
		files.see(rows)
		stream.see(rows)
		amount, at := amountOf(rows), m.believed(&rows[0])
		rest = rest.Add(amount.Neg())
		hasID, isVoid := rows[0].Hash != 0, rows[0].Hash == 0 && rows[0].IsVoid()
		if hasID && m.r.Ledger.Knows(rows[0].Hash) {
			m.enter(sum.Game, rows, &fresh)
			files.known, stream.known = true, true
			continue
		}
		if hasID {
			at = rows[0].At // one that is dated in the future is in the ledger, if it has come before
		}
		var within *side
		switch {
		case files.covers(at, hasID, isVoid):
			within = files
		case stream.covers(at, hasID, isVoid):
			within = stream
			m.r.share(sum.Game, amount)
		}
		if within != nil {
			if m.Overlap.Rows += len(rows); !hasID {
				within.inside = within.inside.Add(amount)
			}
		}
		if within == files {
			fresh.Total = fresh.Add(m.changeSince(rows, amount))
		} else {
			fresh.Total = fresh.Add(amount)
		}
		// The ledger takes only the latest word on a round: earlier files may go further than this one.
		isLatest := within == nil || within == files && endOf(m.Latest/1000) >= m.r.cover.until
		last := m.noteTimes(rows, &fresh)
		if hasID && isLatest && m.isRecent(rows, all.Count) {
			m.listed = append(m.listed, rows...)
		} else {
			m.next.noteUnlisted(last / 1000)
		}
	}
	if rest != (plays.Total{}) { // rows with neither id nor time
		files.covers(0, false, false)
		stream.covers(0, false, false)
		m.next.noteUnlisted(0)
	}
	fresh.Total = fresh.Add(rest)
	m.r.Imported = m.r.Imported.Add(fresh)
}

// amountOf returns what the rows of one id, or one row with none, add to the totals.
func amountOf(rows []ledger.Entry) plays.Total {
	if rows[0].Hash == 0 && rows[0].IsVoid() {
		return rows[0].Neg()
	}
	if stands := ledger.Standing(rows); stands != nil {
		return stands.Total
	}
	return plays.Total{}
}

// believed returns a row's Unix milliseconds, or 0 if they lie in the future.
func (m *importer) believed(row *ledger.Entry) int64 {
	if events.InFuture(row.At, m.now) {
		return 0
	}
	return row.At
}

// noteTimes widens p's span to the rounds among rows, and returns the last row's time.
func (m *importer) noteTimes(rows []ledger.Entry, p *plays.Play) (last int64) {
	for i := range rows {
		if last = m.believed(&rows[i]); !rows[i].IsVoid() {
			p.Merge(plays.Play{First: last / 1000, Last: last / 1000})
		}
	}
	return last
}

// changeSince returns what has become of a round since the earlier files, which have it.
func (m *importer) changeSince(rows []ledger.Entry, amount plays.Total) plays.Total {
	later := slices.IndexFunc(rows, func(row ledger.Entry) bool { return row.At > m.r.cover.until })
	if later <= 0 || m.r.cover.until == 0 {
		return plays.Total{}
	}
	return amount.Add(amountOf(rows[:later]).Neg())
}

// isRecent reports whether the rows of one id belong in the ledger.
func (m *importer) isRecent(rows []ledger.Entry, rowsOfPair int) bool {
	if latest := rows[len(rows)-1].At; latest != 0 {
		return latest >= m.Latest-m.Window
	}
	return rowsOfPair <= MostUndated
}

// enter gives the ledger the rows of an id that it knows, just as if they were events.
// That settles the totals. What the rows add to the earlier files is then both imported
// and shared, which changes no total until the topic is counted again.
func (m *importer) enter(game string, rows []ledger.Entry, fresh *plays.Play) {
	r, first := m.r, rows[0]
	before, listed := r.Ledger.InFiles(first.Hash)
	if !listed {
		first.Flags &^= ledger.Imported // an earlier file's entry may have been dropped by age
	}
	inEarlierFile := !m.Add && r.inFiles(game, &first)
	for i := range rows {
		if effect := r.Ledger.Enter(&rows[i], ledger.Delivery{Arrived: m.now}); effect.Verdict == ledger.Entered {
			r.settle(game, &effect, rows[i].At, new(Facts))
		} else {
			m.Overlap.Rows++
		}
	}
	after, listed := r.Ledger.InFiles(first.Hash)
	if !listed {
		return // it is a round from before the player was erased
	}
	added := after.Add(before.Neg())
	if inEarlierFile {
		added = m.changeSince(rows, amountOf(rows))
	}
	fresh.Total = fresh.Add(added)
	r.share(game, added)
	m.noteTimes(rows, fresh)
}

// dropImported removes what earlier files said of the games of h.
func (r *Record) dropImported(h plays.History) {
	has := func(h plays.History, game string) bool {
		_, found := h.Find(game)
		return found
	}
	inFile := func(p plays.Play) bool { return has(h, p.Game) }
	r.Imported, r.shared = slices.DeleteFunc(r.Imported, inFile), slices.DeleteFunc(r.shared, inFile)
	r.Visits = slices.DeleteFunc(r.Visits, func(v plays.Visit) bool { return has(h, v.Game) && !has(r.Streamed, v.Game) })
}
