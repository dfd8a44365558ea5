package learn

import (
	"maps"
	"slices"

	"gonum.org/v1/gonum/stat"

	"foldin/internal/eval"
	"foldin/internal/fold"
	"foldin/internal/kernel"
	"foldin/internal/model"
	"foldin/internal/plays"
	"foldin/internal/trend"
)

const (
	futureShare = 0.12   // of the first plays
	mostMoves   = 24_000 // first plays, and as many returns
	fewestMoves = 30     // below which the default weights are kept
	trendSteps  = 100    // how often trends are brought up to date in the future
)

// timeBed is the data up to a time, and the means to try settings on the moves that
// came after it. No table has seen those moves, just as none has seen tomorrow's.
type timeBed struct {
	*eval.Future
	fitter

	// For the benchmark of what each part adds.
	without []model.Feature
	linear  bool

	trends []*fold.Trends // by move: as they stood when the player's list was last written
}

// newTimeBed cuts d, which is a part of whole. It returns nil if d has too few moves.
func newTimeBed(d, whole *plays.Dataset) *timeBed {
	future := eval.CutInTime(d, futureShare, mostMoves)
	if future == nil || len(future.Moves) < fewestMoves || !future.Past.Ordered() {
		return nil
	}
	return &timeBed{Future: future, fitter: newFitter(future.Past, whole)}
}

// followTrends sets the trends of each move, from the first plays before the player's previous one.
func (b *timeBed) followTrends(e *fold.Engine) {
	var firstPlays []plays.Stop
	for pair, at := range b.Whole.First {
		if int64(at) >= b.Cut {
			firstPlays = append(firstPlays, plays.NewStop(b.Whole.Game[pair], int64(at)))
		}
	}
	slices.Sort(firstPlays)
	counts, step := trend.Of(b.Past, b.Cut), len(firstPlays)/trendSteps+1
	trends := e.Trends(counts)
	for _, move := range b.Moves {
		due := false
		for ; len(firstPlays) >= step && firstPlays[step-1].At() <= move.Since; firstPlays, due = firstPlays[step:], true {
			for _, play := range firstPlays[:step] {
				counts.Add(b.Whole.Games[play.Game()], play.At())
			}
		}
		if due {
			trends = e.Trends(counts)
		}
		b.trends = append(b.trends, trends)
	}
}

// eachMove calls do on all cores for each of the moves, which are indexes into
// Moves. It is given the player as they stood just before, and the query of their list.
func (b *timeBed) eachMove(m *model.Model, moves []int, played bool, do func(i int, r *fold.Ranker, t *plays.Timeline, q fold.Query)) {
	engine := fold.New(m)
	if b.trends == nil && m.Sequence != nil {
		b.followTrends(engine)
	}
	kernel.Parallel(len(moves), 64, func() func(from, to int) {
		ranker := engine.Ranker()
		var t plays.Timeline
		return func(from, to int) {
			for i := from; i < to; i++ {
				move, q := b.Moves[moves[i]], fold.Query{Size: listLength, IncludePlayed: played}
				if m.Sequence != nil {
					q.Trends = b.trends[moves[i]]
				}
				b.Whole.Timeline(&t, move.Player, move.At())
				do(i, ranker, &t, q)
			}
		}
	})
}

// movesFor returns the moves that a list could foresee: first plays, and returns if it allows played games.
func (b *timeBed) movesFor(played bool) (moves []int) {
	for i, move := range b.Moves {
		if played && move.Recalled || !played && !move.Return {
			moves = append(moves, i)
		}
	}
	return moves
}

// forGate reports whether a move is of the fifth of players on whom the gate judges.
func (b *timeBed) forGate(move int) bool { return b.Lot(b.Moves[move], 5) == 0 }

// others returns the moves that are not for the gate.
func (b *timeBed) others(moves []int) []int { return slices.DeleteFunc(slices.Clone(moves), b.forGate) }

// players counts the players of some moves.
func (b *timeBed) players(moves []int) int {
	players := map[int]bool{}
	for _, move := range moves {
		players[b.Moves[move].Player] = true
	}
	return len(players)
}

// ndcg returns the mean NDCG under m of each player who has one of the first plays.
func (b *timeBed) ndcg(m *model.Model, moves []int) []float64 {
	gains := make([]float64, len(moves))
	b.eachMove(m, moves, false, func(i int, r *fold.Ranker, t *plays.Timeline, q fold.Query) {
		next := eval.Case{Hidden: []int32{b.Moves[moves[i]].Game()}}
		gains[i] = next.NDCG(r.RankTimeline(t, q).Games, listLength)
	})
	byPlayer := map[int][]float64{}
	for i, move := range moves {
		byPlayer[b.Moves[move].Player] = append(byPlayer[b.Moves[move].Player], gains[i])
	}
	var means []float64
	for _, player := range slices.Sorted(maps.Keys(byPlayer)) {
		means = append(means, stat.Mean(byPlayer[player], nil))
	}
	return means
}
