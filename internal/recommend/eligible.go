package recommend

import (
	"fmt"
	"maps"
	"sync"
	"sync/atomic"

	"foldin/internal/fold"
	"foldin/internal/rules"
)

// cachedGames bounds the games of all the kept sets of one model, at about 16 bytes each.
const cachedGames = 4 << 20

// An eligibleSet is the games that pass a scope's conditions, a request's filter and a row's.
type eligibleSet struct {
	allowed []bool              // by game
	inModel *fold.EligibleGames // the same, of the model's games
	toTry   func() *tryPool
	samples func() []int32 // see capSamples
}

// An eligibleKey is all that decides an eligibleSet.
type eligibleKey struct {
	scope
	filter string
	row    *rules.Row // nil unless it has a filter
}

// eligibleSets keeps each set that has been asked for.
type eligibleSets struct {
	kept atomic.Pointer[map[eligibleKey]*eligibleSet] // never changed, only replaced
}

// eligibleIn returns the games that may be offered in s and pass the filters. The row may be nil.
func (r *modelRanker) eligibleIn(s scope, filter *rules.Filter, row *rules.Row) *eligibleSet {
	key := eligibleKey{scope: s}
	if !filter.IsEmpty() {
		key.filter = fmt.Sprintf("%q", *filter)
	}
	if row != nil && !row.MatchesAll() {
		key.row = row
	}
	var kept map[eligibleKey]*eligibleSet
	if stored := r.eligible.kept.Load(); stored != nil {
		kept = *stored
	}
	if found := kept[key]; found != nil {
		return found
	}
	next := map[eligibleKey]*eligibleSet{key: r.newEligibleSet(key, filter)}
	if len(kept)*max(len(r.ids), 4096) < cachedGames {
		maps.Copy(next, kept)
	}
	r.eligible.kept.Store(&next) // losing a race only means working a set out again
	return next[key]
}

func (r *modelRanker) newEligibleSet(key eligibleKey, filter *rules.Filter) *eligibleSet {
	match := new(rules.Match)
	if key.row != nil {
		match = &key.row.Match
	}
	set := &eligibleSet{allowed: r.matching(match)}
	for g := range set.allowed {
		set.allowed[g] = set.allowed[g] && filter.Allows(&r.details[g]) && key.allows(&r.details[g])
	}
	set.inModel = r.engine.Eligible(func(g int32) bool { return set.allowed[g] })
	set.toTry = sync.OnceValue(func() *tryPool { return r.newTryPool(set.allowed) })
	set.samples = sync.OnceValue(func() []int32 { return r.capSamples(set.allowed) })
	return set
}
