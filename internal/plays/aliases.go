package plays

import (
	"maps"
	"slices"
)

// Aliases maps each other name of a game, such as the id of its mobile build, to the
// game's main id. Records keep play under the name that it came with, and are joined
// when they are read. So a catalogue can join games, or part them again, at any time.
type Aliases map[string]string

// Aliases follows each SameAs to its end. It returns nil if there is none. Of ids that
// name each other in a circle, the first in order is the main one.
func (c Catalogue) Aliases() (aliases Aliases) {
	for id, game := range c {
		if game.SameAs == "" {
			continue
		}
		if main, _ := c.MainID(id); main != id {
			if aliases == nil {
				aliases = Aliases{}
			}
			aliases[id] = main
		}
	}
	return aliases
}

// MainID follows SameAs from id, and reports whether that leads in a circle.
func (c Catalogue) MainID(id string) (main string, circle bool) {
	path := []string{id}
	for next := c[id].SameAs; next != ""; next = c[next].SameAs {
		if i := slices.Index(path, next); i >= 0 {
			return slices.Min(path[i:]), true
		}
		path = append(path, next)
	}
	return path[len(path)-1], false
}

// Main returns the id that models and lists know a game by.
func (a Aliases) Main(id string) string {
	if len(a) > 0 {
		if main, found := a[id]; found {
			return main
		}
	}
	return id
}

// Names returns every id of a game, the main one first.
func (a Aliases) Names(id string) []string {
	names := []string{a.Main(id)}
	for other, main := range a {
		if main == names[0] {
			names = append(names, other)
		}
	}
	slices.Sort(names[1:])
	return names
}

// IsIn reports whether h has play under any other name than a main id.
func (a Aliases) IsIn(h History) bool {
	for i := 0; i < len(h) && len(a) > 0; i++ {
		if _, found := a[h[i].Game]; found {
			return true
		}
	}
	return false
}

// Join adds the play under other names to that of their main ids. It reuses h.
func (a Aliases) Join(h History) History {
	if len(a) == 0 {
		return h
	}
	moved, kept := make([]Play, 0, 16), 0
	for i := range h {
		if main, found := a[h[i].Game]; found {
			moved = append(moved, Play{main, h[i].Standing(), h[i].First, h[i].Last})
			continue
		}
		h[kept] = h[i]
		kept++
	}
	h = h[:kept]
	for _, p := range moved {
		h = h.Add(p)
	}
	return h
}

// JoinVisits appends to dst[:0] the visits as they would be had all play used main ids.
func (a Aliases) JoinVisits(dst, visits Visits) Visits {
	dst = dst[:0]
	for _, v := range visits {
		dst = dst.Add(Visit{a.Main(v.Game), v.At})
	}
	return dst
}

// Nowhere is the only market of a game whose names have no market in common. Markets are
// in upper case, so no player is in it.
const Nowhere = "nowhere"

// JoinRestrictions gives every name of a game the restrictions of all of them: a lobby may
// open any of the builds from one tile, so each must be allowed.
func (c Catalogue) JoinRestrictions() {
	aliases := c.Aliases()
	for _, id := range slices.Sorted(maps.Keys(aliases)) {
		main, listed := c[aliases[id]]
		other := c[id]
		main.SameAs, main.Unlisted, main.Disabled = "", main.Unlisted || !listed, main.Disabled || other.Disabled
		main.Markets = commonMarkets(main.Markets, other.Markets)
		if len(other.BlockedMarkets) > 0 {
			main.BlockedMarkets = slices.Compact(slices.Sorted(slices.Values(slices.Concat(main.BlockedMarkets, other.BlockedMarkets))))
		}
		c[aliases[id]] = main
	}
	for id, mainID := range aliases {
		other, main := c[id], c[mainID]
		other.SameAs, other.Disabled, other.Markets, other.BlockedMarkets = mainID, main.Disabled, main.Markets, main.BlockedMarkets
		c[id] = other
	}
}

// commonMarkets returns the markets that both lists allow. An empty list allows all.
func commonMarkets(a, b []string) []string {
	switch {
	case len(a) == 0:
		return b
	case len(b) == 0:
		return a
	}
	if common := slices.DeleteFunc(slices.Clone(a), func(market string) bool { return !slices.Contains(b, market) }); len(common) > 0 {
		return common
	}
	return []string{Nowhere}
}
