package recommend

import (
	"cmp"
	"slices"
	"sync"

	"foldin/internal/edition"
	"foldin/internal/fold"
	"foldin/internal/model"
	"foldin/internal/plays"
)

// Edition is an edition, with what every list would otherwise work out again. It
// is safe for concurrent use.
type Edition struct {
	*edition.Edition
	main armRanker
	arms []armRanker

	markets  namedMarkets
	trials   []trial
	releases []int64         // the catalogue's release dates, in rising order
	newest   func() []string // the games for the lobby's row of new ones, latest first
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
	engine   *fold.Engine
	eligible *eligibleGames
	quoted   []string  // each game's id in JSON
	scratch  sync.Pool // of *scratch
}

// scratch is the memory that one call needs.
type scratch struct {
	*fold.Ranker
	history plays.History
	exclude []string
}

// Prepare makes e ready for ranking.
func Prepare(e *edition.Edition) *Edition {
	p := &Edition{Edition: e, markets: newNamedMarkets(e.Games)}
	p.trials = p.findTrials()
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

func newModelRanker(m *model.Model, e *Edition) *modelRanker {
	r := &modelRanker{engine: fold.New(m)}
	r.eligible = newEligibleGames(r.engine, e)
	r.scratch.New = func() any { return &scratch{Ranker: r.engine.Ranker()} }
	for _, game := range m.Games {
		r.quoted = append(r.quoted, quote(game))
	}
	return r
}

func (r *modelRanker) borrow() *scratch {
	return r.scratch.Get().(*scratch) //nolint:forcetypeassert // the pool holds nothing else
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
		if game.Released != 0 || game.Seen != 0 && e.Served().PlayersOf(id) >= plays.FewestFirst {
			newest = append(newest, id)
		}
	}
	slices.SortFunc(newest, func(x, y string) int {
		return cmp.Or(cmp.Compare(e.Games[y].Launch(), e.Games[x].Launch()), cmp.Compare(x, y))
	})
	return newest
}
