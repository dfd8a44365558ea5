package fold

import (
	"cmp"
	"slices"

	"foldin/internal/coplay"
	"foldin/internal/kernel"
	"foldin/internal/likeness"
	"foldin/internal/model"
	"foldin/internal/network"
	"foldin/internal/plays"
)

// ShortlistSize is how many games the network orders. It is the same for a list of
// any length, so that a longer list begins with the shorter one.
const ShortlistSize = 64

const (
	labelLeaders = 32   // the games of a label that it alone can bring onto a shortlist
	shareScale   = 3000 // a game's FeatureShare is ln(1 + shareScale · its share of players)
	stepScale    = 100  // a feature from the tables of order is ln(1 + stepScale · its sum)
)

func (e *Engine) prepareSequence() {
	s := e.model.Sequence
	e.likeness, e.trends, e.logShare = likeness.NewIndex(s.Labels, e.share, labelLeaders), e.Trends(s.Trends), e.byGame()
	e.leastPlays = quarterOf(s.Trends)
	copy(e.logShare, e.share)
	kernel.Log1p(e.logShare, shareScale)
}

// inTime is a Ranker's scratch space for ranking in time.
type inTime struct {
	*Ranker

	// Of the player in hand.
	player *plays.Timeline // which is coarse
	coarse plays.Timeline
	played bool // whether the list allows played games
	stage  *model.Stage
	live   *Trends

	impersonal [2]impersonalSums // without played games, and with them

	recent, last   view
	steps, detours coplay.Sums // of the recent games
	recentALS      solver
	allLabels      likeness.Profile
	even           []float32 // the weights of allLabels
	habits         habits

	x           kernel.Matrix
	trainedOnly []int32
	scorer      network.Scorer
	scored      []int32   // the shortlist that the network last scored for this player and stage
	scoredAs    []float32 // its scores
	final       []float32 // by place on the shortlist
	shortlist   []int32
	shift       float32 // puts the sums of the games that missed the shortlist just below its lowest score
}

func newInTime(r *Ranker) *inTime {
	return &inTime{
		Ranker: r, recent: r.newView(), last: r.newView(), steps: r.model.Sequence.Steps.NewSums(),
		detours: r.model.Sequence.Detours.NewSums(), recentALS: newSolver(r.model.Factors, r.products), allLabels: r.likeness.Profile(),
		habits: habits{column: make([]int32, len(r.model.Games))},
		x:      kernel.NewMatrix(int(model.Features), ShortlistSize), final: kernel.Floats(ShortlistSize), scoredAs: kernel.Floats(ShortlistSize),
	}
}

// read folds a player in, and adds up the tables' rows for each view of their history.
func (r *inTime) read(t *plays.Timeline, includePlayed bool, trends *Trends) {
	coarsen(&r.coarse, t)
	t = &r.coarse
	r.player, r.live = t, cmp.Or(trends, r.trends)
	r.recent.setRecent(r.Engine, t.Stops, RecentGames)
	r.last.setRecent(r.Engine, t.Stops, 1)
	if r.gather(t.Games, t.Seconds) {
		r.foldIn(1)
	} else { // they have played only games that were added since training
		r.taste = taste{x: r.als.zero}
		r.model.CoPlay.Sum(r.neighbors.Sums, nil, nil)
	}
	r.model.Sequence.Steps.Prefetch(r.recent.rows)
	r.model.Sequence.Detours.Prefetch(r.recent.rows)
	r.model.Sequence.Steps.SumPlain(r.steps, r.recent.rows, r.recent.rowWeights)
	r.model.Sequence.Detours.SumPlain(r.detours, r.recent.rows, r.recent.rowWeights)
	if includePlayed {
		r.habits.set(t)
	}
	r.setStage(includePlayed)
}

// setStage chooses the weights for lists with or without played games. The former need a read with them.
func (r *inTime) setStage(includePlayed bool) {
	r.played, r.stage, r.scored = includePlayed, r.model.Sequence.Stages.For(includePlayed), r.scored[:0]
}

// Shortlisting lists the features whose weights pick the shortlist. They are those
// that cost little for all games at once, and the habits.
var Shortlisting = []model.Feature{
	model.FeatureNeighbors, model.FeatureClosest, model.FeatureCoPlay, model.FeaturePopularity, model.FeatureShare,
	model.FeatureTrendDay, model.FeatureTrendWeek,
	model.FeatureRecentAfter, model.FeatureRecentBefore, model.FeatureRecentAround, model.FeatureLikeRecent,
}

// impersonalSums is the part of each game's sum that one stage gives every player under some trends.
type impersonalSums struct {
	byGame []float32
	stage  *model.Stage
	trends *Trends
}

func (r *inTime) sumImpersonal() []float32 {
	kept := &r.impersonal[0]
	if r.played {
		kept = &r.impersonal[1]
	}
	if kept.stage == r.stage && kept.trends == r.live {
		return kept.byGame
	} else if kept.byGame == nil {
		kept.byGame = r.byGame()
	}
	w, sums := r.stage.Shortlist, kept.byGame
	kept.stage, kept.trends = r.stage, r.live
	clear(sums)
	kernel.AddScaled(sums, sums, w[model.FeaturePopularity], r.popularity)
	kernel.AddScaled(sums, sums, w[model.FeatureShare], r.logShare)
	kernel.AddScaled(sums, sums, w[model.FeatureTrendDay], r.live.bySpan[0])
	kernel.AddScaled(sums, sums, w[model.FeatureTrendWeek], r.live.bySpan[1])
	return sums
}

// sumShortlisting sets every game's score to the weighted sum of those features.
// Rough logarithms are enough to pick by.
func (r *inTime) sumShortlisting() {
	w, all, trained := r.stage.Shortlist, r.scores, r.scores[:kernel.Pad(int(r.trained))]
	impersonal := r.sumImpersonal()
	copy(all[len(trained):], impersonal[len(trained):])
	kernel.MixLogs(trained, impersonal, r.neighbors.Links, r.neighbors.Squares, w[model.FeatureNeighbors], w[model.FeatureClosest], [...]kernel.Logged{
		{Values: r.neighbors.Lifts, Weight: w[model.FeatureCoPlay], Scale: r.neighbors.perGame},
		{Values: r.steps.Links, Weight: w[model.FeatureRecentAfter], Scale: stepScale},
		{Values: r.steps.Lifts, Weight: w[model.FeatureRecentBefore], Scale: stepScale},
		{Values: r.detours.Lifts, Weight: w[model.FeatureRecentAround], Scale: stepScale},
	})
	r.recent.labels.Spread(all, w[model.FeatureLikeRecent])
	for g := int(r.trained); g < len(r.model.Games); g++ {
		if all[g] == 0 { // nobody has played it, and it is like none of the recent games
			all[g] = unproven
		}
	}
}

// shortOf returns those of the picked games that the network orders. Unproven games are
// not among them, or their zeros would beat every game that the tables speak against.
func (r *inTime) shortOf(picked []int32) []int32 {
	n := min(len(picked), ShortlistSize)
	for n > 1 && r.ranked[picked[n-1]] == unproven {
		n--
	}
	return picked[:n]
}

// pickGames returns the eligible games with the highest sums, best first: a
// shortlist, and as many more as the query asks for.
func (r *inTime) pickGames(t *plays.Timeline, q *Query) (games []int32, size int) {
	eligible, size := r.narrowFor(t.Games, q)
	r.read(t, q.IncludePlayed, q.Trends)
	r.sumAll()
	return r.pickAmong(eligible, size), size
}

// sumAll sets the scores that a shortlist is picked by.
func (r *inTime) sumAll() {
	r.sumShortlisting()
	r.promoted = r.promote(r.promoted[:0])
	if r.played { // after the promotions, since a habit says nothing of a game's peers
		r.habits.addTo(r.scores, r.stage.Shortlist)
	}
}

func (r *inTime) pickAmong(eligible *EligibleGames, size int) []int32 {
	r.filter(eligible, r.scores)
	r.shortlist = append(r.shortlist[:0], r.top.Of(r.ranked, max(size, ShortlistSize))...)
	return r.shortlist
}

// rank has the network order the shortlist. Any further games follow in the order
// of their sums, with scores that go on down from the shortlist's lowest.
func (r *inTime) rank(t *plays.Timeline, q Query) List {
	picked, size := r.pickGames(t, &q)
	return r.order(picked, size, &q)
}

// order must leave ranked as it is, and the scores of all games but the picked ones: see Lists.Again.
func (r *inTime) order(picked []int32, size int, q *Query) List {
	short := r.shortOf(picked)
	if !slices.Equal(short, r.scored) { // a longer list of the same games has the same shortlist
		r.scorer.Score(r.scoredAs, &r.stage.Network, r.features(short))
		r.scored = append(r.scored[:0], short...)
	}
	copy(r.final, r.scoredAs)
	for i := len(short); i < len(r.final); i++ {
		r.final[i] = kernel.Out
	}
	r.keepPromotions(short)
	games := r.list.Games[:0]
	for _, i := range r.top.Of(r.final, size) {
		games = append(games, short[i])
	}
	if len(short) > 0 {
		r.shift = slices.Min(r.final[:len(short)]) - r.ranked[short[len(short)-1]] - 0.01
	}
	for _, g := range picked[len(short):max(min(size, len(picked)), len(short))] {
		games, r.scores[g] = append(games, g), r.scores[g]+r.shift
	}
	for i, g := range short {
		r.scores[g] = r.final[i]
	}
	r.finish(games, r.scores, true)
	r.list.Basis = Basis{q.IncludePlayed, q.Trends}
	return r.list
}

// scoreEvery returns every game's score, as the longest list without played games has it.
func (r *inTime) scoreEvery(t *plays.Timeline) []float32 {
	list, scores := r.rank(t, Query{Size: ShortlistSize}), r.scores[:len(r.model.Games)]
	if len(list.Games) > 0 {
		for g := range scores {
			scores[g] += r.shift
		}
	}
	for i, g := range list.Games {
		scores[g] = list.Scores[i]
	}
	return scores
}

// keepPromotions gives each promoted game at least the score of the place that
// its sum gave it. The network knows too little of such a game to keep it there.
func (r *inTime) keepPromotions(short []int32) {
	if len(r.promoted) == 0 {
		return
	}
	r.mark(r.promoted, true)
	byPlace := r.pruning.room(len(short))
	for place, i := range r.top.Of(r.final, len(short)) {
		byPlace[place] = r.final[i]
	}
	for place, g := range short {
		if r.marked[g] {
			r.final[place] = max(r.final[place], byPlace[place]+1e-3)
		}
	}
	r.mark(r.promoted, false)
}

// Shortlist returns the games that the network would order for a player with times,
// under a model with a Sequence. They are valid until the next call.
func (r *Ranker) Shortlist(t *plays.Timeline, q Query) []int32 {
	games, _ := r.inTime.pickGames(t, &q)
	return r.inTime.shortOf(games)
}

// Features returns a row for each feature, and a column for each of up to
// ShortlistSize games, for the player of the last call of Shortlist. It has no rows
// for habits unless played games were allowed, and is valid until the next call.
func (r *Ranker) Features(games []int32) kernel.Matrix { return r.inTime.features(games) }
