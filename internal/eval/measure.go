package eval

import (
	"context"
	"iter"
	"math"
	"sync"
	"sync/atomic"

	"foldin/internal/kernel"
	"foldin/internal/progress"
)

// Scorer yields the index of each case, with a finite score for each game of
// the training data, valid until the next. It must not look at what is hidden.
// Of equal scores, the lower game is listed first.
type Scorer func(cases []Case) iter.Seq2[int, []float32]

// OneByOne makes a Scorer of a function that scores a single case.
func OneByOne(score func(*Case) []float32) Scorer {
	return func(cases []Case) iter.Seq2[int, []float32] {
		return func(yield func(int, []float32) bool) {
			for i := range cases {
				if !yield(i, score(&cases[i])) {
					return
				}
			}
		}
	}
}

// Group selects players.
type Group int

// The groups that every figure is given for.
const (
	Everyone Group = iota
	Light          // the quarter with the least play time
	Groups
)

// Has reports whether a player, light or not, is in the group.
func (g Group) Has(light bool) bool { return g == Everyone || light }

// ROCSteps is how many equal steps a ROC curve has.
const ROCSteps = 100

// Summary is the metrics of one group of players.
type Summary struct {
	Players int
	Metrics [Metrics]Estimate
	// ROC[i] is the mean share of a player's hidden games that are ranked above
	// all but the share i/ROCSteps of their unplayed games.
	ROC [ROCSteps + 1]float64
}

// Result is one scorer's outcome for every case of a split.
type Result struct {
	split    *Split
	outcomes [][]outcome     // by test and player
	tallies  [][Groups]tally // by test
}

// tally is kept in whole numbers, so that sums do not depend on threads.
type tally struct {
	listed []int32         // by game: the lists that have it
	roc    [ROCSteps]int64 // hidden games by false positive rate; a player weighs 2³⁰
}

func (t *tally) add(u *tally) {
	for g, n := range u.listed {
		t.listed[g] += n
	}
	for i, n := range u.roc {
		t.roc[i] += n
	}
}

func (s *Split) newTallies() [][Groups]tally {
	tallies := make([][Groups]tally, len(s.Tests))
	for t := range tallies {
		for g := range Groups {
			tallies[t][g].listed = make([]int32, len(s.Train.Games))
		}
	}
	return tallies
}

// Measure ranks every case on all cores, with lists of k games. Each goroutine
// gets its own Scorer from newScorer.
func (s *Split) Measure(ctx context.Context, k int, newScorer func() Scorer, p progress.Func) (*Result, error) {
	r := &Result{split: s, tallies: s.newTallies()}
	for range s.Tests {
		r.outcomes = append(r.outcomes, make([]outcome, s.Players()))
	}
	var mu sync.Mutex
	var shares [][][Groups]tally
	var done atomic.Int64
	kernel.Parallel(s.Players(), chunk, func() func(from, to int) {
		j := judge{k: k, games: s.Games, scores: kernel.Floats((len(s.Train.Games)/kernel.CountLanes + 1) * kernel.CountLanes)}
		score, tallies := newScorer(), s.newTallies()
		mu.Lock()
		defer mu.Unlock()
		shares = append(shares, tallies)
		return func(from, to int) {
			if ctx.Err() != nil {
				return
			}
			for t, test := range s.Tests {
				cases := test.Cases[from:to]
				for i, scores := range score(cases) {
					r.outcomes[t][from+i] = j.judge(&cases[i], scores, &tallies[t])
				}
			}
			p.Report("ranking", int(done.Add(int64(to-from))), s.Players())
		}
	})
	for _, share := range shares {
		for t := range share {
			for g := range Groups {
				r.tallies[t][g].add(&share[t][g])
			}
		}
	}
	return r, ctx.Err()
}

// judge is one goroutine's scratch space.
type judge struct {
	k, games int
	scores   []float32 // NaN for a game that is out of the running
	top      kernel.Top
	places   []int
}

func (j *judge) judge(c *Case, scores []float32, tallies *[Groups]tally) (o outcome) {
	out := float32(math.NaN())
	for g := copy(j.scores, scores); g < len(j.scores); g++ {
		j.scores[g] = out
	}
	for _, g := range c.Games {
		j.scores[g] = out
	}
	counted := tallies[:Light]
	if c.Light {
		counted = tallies[:]
	}

	list := j.top.Of(j.scores, max(j.k, 10))
	for _, g := range c.Hidden {
		j.scores[g] = out
	}
	j.places = j.places[:0]
	for place, g := range list {
		if math.IsNaN(float64(j.scores[g])) {
			j.places = append(j.places, place)
		}
	}
	o.judgeList(j.places, len(c.Hidden)+c.Unseen, len(list), j.games, j.k)
	for t := range counted {
		for _, g := range list[:min(j.k, len(list))] {
			counted[t].listed[g]++
		}
	}

	unplayed := len(scores) - len(c.Games) - len(c.Hidden)
	if unplayed == 0 || len(c.Hidden) == 0 {
		return o
	}
	var beaten float64
	weight := int64(1<<30) / int64(len(c.Hidden))
	for _, g := range c.Hidden {
		above, below := kernel.CountAround(j.scores, scores[g])
		falsePositives := float64(unplayed+above-below) / float64(2*unplayed)
		beaten += 1 - falsePositives
		for t := range counted {
			counted[t].roc[min(int(falsePositives*ROCSteps), ROCSteps-1)] += weight
		}
	}
	o.set(AUC, beaten/float64(len(c.Hidden)), 1)
	return o
}

// Summary gives a group's metrics, averaged over all tests.
func (r *Result) Summary(g Group) Summary { return r.summary(g, 0, len(r.outcomes)) }

// Test gives a group's metrics in one test.
func (r *Result) Test(t int, g Group) Summary { return r.summary(g, t, t+1) }

func (r *Result) summary(group Group, from, to int) (s Summary) {
	var ratios [Coverage]Ratio
	cases := r.split.Tests[from].Cases
	for i := range cases {
		if !group.Has(cases[i].Light) {
			continue
		}
		s.Players++
		for m := range ratios {
			var x, w float32 // one player's tests are not independent, so they make one term
			for _, outcomes := range r.outcomes[from:to] {
				x, w = x+outcomes[i][m].x, w+outcomes[i][m].w
			}
			ratios[m].Add(float64(x), float64(w))
		}
	}
	for m := range Coverage {
		otherwise := 0.0
		if m == AUC || m == ImplicitAUC {
			otherwise = 0.5
		}
		s.Metrics[m] = ratios[m].Estimate(otherwise, 0)
	}
	var pooled tally
	for _, tallies := range r.tallies[from:to] {
		pooled.add(&tally{roc: tallies[group].roc})
		one, all, n := coverage(tallies[group].listed), &s.Metrics[Coverage], float64(to-from)
		*all = Estimate{all.Mean + one.Mean/n, all.Low + one.Low/n, all.High + one.High/n}
	}
	for i, n := range pooled.roc {
		s.ROC[i+1] = s.ROC[i] + float64(n)
	}
	for i := range s.ROC {
		s.ROC[i] /= max(s.ROC[ROCSteps], 1)
	}
	return s
}

// coverage estimates the share of games that are listed. Another sample of as
// many players misses a game listed n times with a chance near q = exp(−n), so
// the count has a variance of about Σ q(1 − q).
func coverage(listed []int32) Estimate {
	var covered, variance float64
	for _, n := range listed {
		if q := math.Exp(-float64(n)); n > 0 {
			covered, variance = covered+1, variance+q*(1-q)
		}
	}
	games, margin := float64(max(len(listed), 1)), 1.96*math.Sqrt(variance)
	return Estimate{covered / games, max(covered-margin, 0) / games, min((covered+margin)/games, 1)}
}
