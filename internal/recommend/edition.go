package recommend

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"

	"foldin/internal/edition"
	"foldin/internal/fold"
	"foldin/internal/model"
	"foldin/internal/plays"
	"foldin/internal/rules"
)

// Edition is an edition, with what every list would otherwise work out again. It
// is safe for concurrent use.
type Edition struct {
	*edition.Edition
	main armRanker
	arms []armRanker

	rules     rules.Set // with its defaults
	ruleDates []int64   // of rules
	labels    func() rules.Labels
	markets   namedMarkets
	rollouts  []rollout
	releases  []int64         // the catalogue's release dates, in rising order
	newest    func() []string // the games for the lobby's row of new ones, latest first
}

// An armRanker ranks lists for one arm of an experiment, or for everybody else.
type armRanker struct {
	edition.Ranking
	*modelRanker
	trailer string       // the fields that name the model and the arm, in JSON
	trends  *fold.Trends // nil is the model's own
}

// A modelRanker is what all arms with one model share.
type modelRanker struct {
	*gameTable
	engine     *fold.Engine
	likenesses *fold.Likenesses
	aliases    plays.Aliases
	madeAt     int64 // the Unix seconds of the edition
	eligible   eligibleSets
	orders     map[*rules.Row]*atomic.Pointer[order] // the latest of each row
	scratch    sync.Pool                             // of *scratch

	allPins   []pin
	allBoosts []boost
	allLimits []limit
	groups    int32 // of all the limits
}

// Prepare makes e ready for ranking.
func Prepare(e *edition.Edition) *Edition {
	p := &Edition{Edition: e, rules: e.Rules.WithDefaults(), markets: newNamedMarkets(e.Games)}
	p.ruleDates = p.rules.Dates()
	p.labels = sync.OnceValue(func() rules.Labels { return rules.LabelsOf(e.Games) })
	p.rollouts = p.findRollouts()
	rankers := map[*model.Model]*modelRanker{}
	prepare := func(r edition.Ranking) armRanker {
		if rankers[r.Model] == nil {
			rankers[r.Model] = newModelRanker(r.Model, p)
		}
		return armRanker{Ranking: r, modelRanker: rankers[r.Model], trailer: trailerOf(r)}
	}
	p.main = prepare(e.Main)
	for _, arm := range e.Arms {
		p.arms = append(p.arms, prepare(arm))
	}
	for _, game := range e.Catalogue {
		p.releases = append(p.releases, game.Released)
	}
	slices.Sort(p.releases)
	p.releases, p.newest = slices.Compact(p.releases), sync.OnceValue(p.findNewest)
	return p
}

// WithRules returns the edition that e would be with other rules, which must have been checked.
func (e *Edition) WithRules(set rules.Set) *Edition {
	stored := *e.Edition
	stored.Rules = set
	next := Prepare(&stored)
	next.main.trends = e.main.trends
	for i := range next.arms {
		next.arms[i].trends = e.arms[i].trends
	}
	return next
}

func newModelRanker(m *model.Model, e *Edition) *modelRanker {
	r := &modelRanker{gameTable: newGameTable(m, e), engine: fold.New(m), aliases: e.Aliases, madeAt: e.Number / 1000, orders: map[*rules.Row]*atomic.Pointer[order]{}}
	r.likenesses = r.engine.Likenesses()
	r.preparePins(e.rules.Pins)
	r.prepareBoosts(e.rules.Boosts)
	r.prepareLimits(&e.rules)
	for i := range e.rules.Rows {
		r.orders[&e.rules.Rows[i]] = new(atomic.Pointer[order])
	}
	r.scratch.New = func() any { return r.newScratch() }
	return r
}

func (r *modelRanker) borrow() *scratch {
	return r.scratch.Get().(*scratch) //nolint:forcetypeassert // the pool holds nothing else
}

// CheckFilter refuses a filter with a name that no game has. An empty list would hide the typing error.
func (e *Edition) CheckFilter(f *rules.Filter) error {
	if f.IsEmpty() {
		return nil
	}
	return e.labels().Check(f)
}

// rankerOf returns the ranker of a player's arm. Nobody is in no arm.
func (e *Edition) rankerOf(player string) *armRanker {
	if len(e.arms) == 0 || player == Nobody {
		return &e.main
	}
	return &e.arms[e.Experiment.ArmOf(player)]
}

// findNewest returns the games with a release date, and those that are new in play
// and have enough players not to be a mistyped id.
func (e *Edition) findNewest() (newest []string) {
	for id, game := range e.Games {
		if game.SameAs == "" && (game.Released != 0 || game.Seen != 0 && e.Served().PlayersOf(id) >= plays.FewestFirst) {
			newest = append(newest, id)
		}
	}
	slices.SortFunc(newest, func(x, y string) int {
		return cmp.Or(cmp.Compare(e.Games[y].Launch(), e.Games[x].Launch()), cmp.Compare(x, y))
	})
	return newest
}
