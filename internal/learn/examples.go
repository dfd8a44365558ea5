package learn

import (
	"math"
	"math/rand/v2"
	"slices"

	"foldin/internal/eval"
	"foldin/internal/fold"
	"foldin/internal/kernel"
	"foldin/internal/model"
)

const (
	shortlist   = 24   // the best games of an example, whose order the weights are fitted to
	enoughCases = 8000 // examples from one split
)

// example is part of a held-out player's history, with some games to rank for it.
// The rest of the history says which of those the player went on to play.
type example struct {
	shown      eval.Case
	candidates []int32
	hits       []int   // the candidates that the player went on to play
	worth      float64 // of each hit

	games int                    // the length of history that decides the weights
	terms [][model.Terms]float32 // by candidate
}

// examples is what a blend's weights are fitted to.
type examples struct{ all []example }

// newExamples takes each example's candidates from m's own list. Only the top of a
// list is ever seen, so only the order of those matters.
func newExamples(split *eval.Split, m *model.Model) *examples {
	cases := casesOf(split)
	all := make([]example, len(cases))
	neutral := *m
	neutral.Settings.Weights = model.DefaultWeights // or odd weights from one retrain would pick the next one's candidates
	engine := fold.New(&neutral)
	kernel.Parallel(len(cases), 64, func() func(from, to int) {
		ranker := engine.Ranker()
		return func(from, to int) {
			for i, c := range cases[from:to] {
				if list := ranker.RankRow(c.Games, c.Seconds, fold.Query{Size: shortlist}); list.Personal && len(c.Hidden) > 0 {
					all[from+i] = newExample(c, slices.Clone(list.Games))
				}
			}
		}
	})
	return (&examples{slices.DeleteFunc(all, func(l example) bool { return len(l.hits) == 0 })}).withTermsOf(m)
}

func newExample(c eval.Case, candidates []int32) example {
	l := example{shown: c, candidates: candidates}
	for i, g := range candidates {
		if _, hit := slices.BinarySearch(c.Hidden, g); hit {
			l.hits = append(l.hits, i)
		}
	}
	// A hit is worth what it would add to NDCG in first place, and less for a
	// player who has more to find than a list can hold.
	l.worth = c.NDCG(c.Hidden[:1], listLength) * math.Sqrt(min(1, listLength/float64(len(c.Hidden)+c.Unseen)))
	return l
}

// casesOf returns a split's cases, and further ones with histories of every length.
func casesOf(split *eval.Split) []eval.Case {
	var cases []eval.Case
	for _, t := range split.Tests {
		cases = append(cases, t.Cases...)
	}
	random := rand.New(rand.NewPCG(1, 1))
	for range min(max(enoughCases/split.Players()-len(split.Tests), 1), 9) {
		for _, long := range split.Tests[len(split.Tests)-1].Cases {
			if len(long.Games) > 1 {
				cases = append(cases, shorten(long, int(math.Pow(float64(len(long.Games)+1), random.Float64())), random))
			}
		}
	}
	return cases
}

// shorten returns c with only n of its games shown, drawn at random.
func shorten(c eval.Case, n int, random *rand.Rand) eval.Case {
	short := eval.Case{Hidden: slices.Clone(c.Hidden), Unseen: c.Unseen}
	for i, g := range c.Games {
		if random.IntN(len(c.Games)-i) < n-len(short.Games) {
			short.Games, short.Seconds = append(short.Games, g), append(short.Seconds, c.Seconds[i])
		} else {
			short.Hidden = append(short.Hidden, g)
		}
	}
	slices.Sort(short.Hidden)
	return short
}

// withTermsOf returns the same examples with m's terms.
func (l *examples) withTermsOf(m *model.Model) *examples {
	all, engine := slices.Clone(l.all), fold.New(m)
	kernel.Parallel(len(all), 64, func() func(from, to int) {
		ranker := engine.Ranker()
		return func(from, to int) {
			for i := from; i < to; i++ {
				l := &all[i]
				l.terms = make([][model.Terms]float32, len(l.candidates))
				l.games = ranker.Terms(l.terms, l.shown.Games, l.shown.Seconds, l.candidates)
			}
		}
	})
	return &examples{all}
}
