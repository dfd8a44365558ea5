package player

import (
	"slices"

	"foldin/internal/plays"
)

// Import is one player's rows of a history file, added up. Streamed rounds stay
// as they are, and a player who has been erased takes in nothing.
type Import struct {
	History plays.History
	Visits  plays.Visits
	Market  SetMarket // with no Market, the file gives none
	Replace bool      // the file's totals take the place of those imported before, and are not added to them
}

func (e *Import) apply(r *Record, now int64) Facts {
	if r.ErasedAt != 0 {
		return Facts{Outcome: Erased}
	}
	var facts Facts
	if e.Market.Market != "" {
		facts = e.Market.apply(r, now)
	}
	if len(e.History)+len(e.Visits) == 0 {
		return facts
	}
	if e.Replace {
		r.dropImported(e.History)
	}
	if len(r.Imported) == 0 {
		r.Imported = append(r.Imported, e.History...)
	} else {
		for _, play := range e.History {
			r.Imported = r.Imported.Add(play)
		}
	}
	// A game whose rounds were all voided keeps its times, as it does in the stream.
	r.Imported = slices.DeleteFunc(r.Imported, func(p plays.Play) bool { return p == plays.Play{Game: p.Game} })
	for _, visit := range e.Visits {
		r.Visits = r.Visits.Add(visit)
	}
	return Facts{Outcome: Applied}
}

// dropImported removes what earlier files said of the games of h.
func (r *Record) dropImported(h plays.History) {
	has := func(h plays.History, game string) bool {
		_, found := h.Find(game)
		return found
	}
	r.Imported = slices.DeleteFunc(r.Imported, func(p plays.Play) bool { return has(h, p.Game) })
	r.Visits = slices.DeleteFunc(r.Visits, func(v plays.Visit) bool { return has(h, v.Game) && !has(r.Streamed, v.Game) })
}
