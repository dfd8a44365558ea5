package playtime

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"foldin/internal/kernel"
	"foldin/internal/plays"
)

// neighborSVD is a neighborhood, calibrated to the scale in two steps.
//
// First, x(u,i) is taken as normal around its prediction, with the game's noise,
// and the result is the mean value that such times have on the player's scale.
//
// Second, the terms are weighted. The neighbours and factors fit their own
// training rows better than new ones, by an amount that depends on the data and
// on the length of a history. So the weights are learned by least squares from
// tenths of the training pairs, each held out from a fit of its own, for
// histories of 1, 2, 4, … 128 games. Between those they are interpolated.
//
// No weight lets a player's own values count against them. Z-scores that were
// taken before a split sum to zero, so a negative weight would read the test
// rows off the training rows, and fail on games that are really unplayed.
type neighborSVD struct {
	Core    neighborhood
	Weights [lengths]terms // what is added to the plain model's weights
}

// The terms that a prediction is a weighted sum of. Those up to termFactors are
// the plain model, and the only ones that depend on the player's values.
const (
	termBase       = iota // the expected value under the biases, less μ
	termNeighbors         // what the neighbours add to it
	termFactors           // what the factors add to that
	termOne               // 1
	termGame              // b(i)
	termLibrary           // the mean b(j) of the player's games
	termPopularity        // the logarithm of the game's players, over the mean game's
	termCount
)

type terms [termCount]float64

// plain is the prediction, less μ, of the model as the paper has it.
func (t *terms) plain() float64 { return t[termBase] + t[termNeighbors] + t[termFactors] }

const (
	lengths          = 8 // of history, that have weights of their own
	calibrationFolds = 10
	calibrationPairs = 100_000 // no more folds are fitted once this many pairs are held out
	calibrationDecay = 10.0    // pairs' worth of trust in the plain model, for each weight
)

// place returns the two lengths around a history of n games, as the lower one's
// index and the upper one's share.
func place(n int) (lower int, share float64) {
	at := min(math.Log2(float64(n)), lengths-1)
	lower = min(int(at), lengths-2)
	return lower, at - float64(lower)
}

func (a *neighborSVD) fit(ctx context.Context, t training) error {
	folds := min(calibrationFolds, calibrationPairs*calibrationFolds/len(t.Data.Game)+1)
	epochs := 2 * t.Options.Iterations
	reporter := func(fit int) func(int) {
		return func(done int) { t.progress.Report(NeighborSVD, fit*epochs+done, (folds+1)*epochs) }
	}
	var equations normalEquations
	for k := range folds {
		kept, held := t.Data.Fold(k, calibrationFolds, t.Options.Seed)
		if len(kept.Game) == 0 || len(held.Game) == 0 {
			continue
		}
		inner, _, err := newModel(t.Data.with(kept), t.Kind, t.Options)
		if err != nil {
			return err
		}
		var core neighborhood
		if err := core.fit(ctx, inner, reporter(k)); err != nil {
			return err
		}
		if err := equations.addHeldOut(ctx, inner, &core, held); err != nil {
			return err
		}
	}
	a.Weights = equations.solve()
	return a.Core.fit(ctx, t.Model, reporter(folds))
}

// normalEquations is the least-squares problem of the weights.
type normalEquations struct {
	left  [lengths * termCount][lengths * termCount]float64
	right [lengths * termCount]float64
	power terms // each term's sum of squares
	pairs float64
}

// addHeldOut adds the pairs of held that the core, fitted on m's data, can predict.
func (e *normalEquations) addHeldOut(ctx context.Context, m *Model, core *neighborhood, held *plays.Dataset) error {
	held, _ = held.Partition(func(i int) bool { return !m.knows(held.Game[i]) })
	rows, misses := make([]terms, len(held.Game)), make([]float64, len(held.Game))
	err := each(ctx, len(held.Players), func() func(int) {
		termsOf := core.terms(m)
		var u player
		return func(p int) {
			games, amounts := held.Row(p)
			if len(games) == 0 || m.Data.Start[p] == m.Data.Start[p+1] {
				return
			}
			played, times := m.Data.Row(p)
			u.load(m, played, times)
			for i, t := range termsOf(&u, games) {
				rows[held.Start[p]+i], misses[held.Start[p]+i] = t, u.ruler.value(float64(amounts[i]))-m.mean-t.plain()
			}
		}
	})
	for p := range held.Players {
		if length := m.Data.Start[p+1] - m.Data.Start[p]; length > 0 {
			for i := held.Start[p]; i < held.Start[p+1]; i++ {
				e.add(length, &rows[i], misses[i])
			}
		}
	}
	return err
}

// add asks that the weights make up for the plain model's miss on one pair.
func (e *normalEquations) add(length int, t *terms, miss float64) {
	lower, share := place(length)
	var row [2 * termCount]float64
	for k, term := range t {
		row[k], row[termCount+k] = (1-share)*term, share*term
		e.power[k] += term * term
	}
	e.pairs++
	first := lower * termCount
	for k, x := range row {
		floats.AddScaled(e.left[first+k][first:first+len(row)], x, row[:])
		e.right[first+k] += x * miss
	}
}

// solve returns the weights, by coordinate descent. Each is drawn towards 0 on
// the scale of its own term, and may at most cancel a term of the plain model.
func (e *normalEquations) solve() (weights [lengths]terms) {
	const rounds = 2000
	var w [lengths * termCount]float64
	for range rounds {
		for i := range w {
			term := i % termCount
			if e.power[term] == 0 {
				continue
			}
			decay := calibrationDecay * e.power[term] / e.pairs
			w[i] += (e.right[i] - floats.Dot(e.left[i][:], w[:]) - decay*w[i]) / (e.left[i][i] + decay)
			if term <= termFactors {
				w[i] = max(w[i], -1)
			}
		}
	}
	for l := range weights {
		copy(weights[l][:], w[l*termCount:])
	}
	return weights
}

// normalPoints stand for the unit normal distribution, with equal weights.
var normalPoints = func() (points [16]float64) {
	for k := range points {
		points[k] = distuv.UnitNormal.Quantile((float64(k) + 0.5) / float64(len(points)))
	}
	return points
}()

// terms returns a function that gives a player's terms in each of games. Its
// result is valid until the next call.
func (n *neighborhood) terms(m *Model) func(u *player, games []int32) []terms {
	fold, shared := n.folder(m), n.gameTerms(m)
	var out []terms
	return func(u *player, games []int32) []terms {
		x := fold(u, games)
		var library float64
		for _, g := range u.games {
			library += float64(n.Base.Games[g]) / float64(len(u.games))
		}
		out = kernel.Resize(out, len(games))
		for i, g := range games {
			base := x.level + float64(n.Base.Games[g])
			near := base + float64(x.neighbors[i])
			values := [3]float64{base, near, near + float64(x.factors[i])}
			for k, prediction := range values {
				values[k] = n.expected(&u.ruler, shared[g].luck[:], prediction)
			}
			out[i] = terms{
				termBase: values[0] - m.mean, termNeighbors: values[1] - values[0], termFactors: values[2] - values[1],
				termOne: 1, termGame: float64(n.Base.Games[g]), termLibrary: library,
				termPopularity: shared[g].popularity,
			}
		}
		return out
	}
}

// gameTerms is the part of the terms that is the same for every player.
type gameTerms struct {
	popularity float64
	luck       [len(normalPoints)]float64 // equally likely ratios of a time to its median
}

func (n *neighborhood) gameTerms(m *Model) []gameTerms {
	games := make([]gameTerms, len(m.counts))
	pairs := 0
	for _, count := range m.counts {
		pairs += count
	}
	meanCount := float64(pairs) / float64(len(games))
	for g, count := range m.counts {
		games[g].popularity = math.Log(float64(count) / meanCount)
		for k, point := range normalPoints {
			games[g].luck[k] = math.Exp(point * n.Unit * float64(n.Noise[g]))
		}
	}
	return games
}

// expected turns a prediction of x into the mean value on a player's scale.
func (n *neighborhood) expected(r *ruler, luck []float64, x float64) float64 {
	x *= n.Unit
	var sum float64
	switch r.Name {
	case None:
		return x
	case Log: // luck cancels out
		return x - math.Log(r.PerHour)
	case ZScore:
		median, centre := math.Exp(x)/r.spread, r.centre/r.spread
		for _, ratio := range luck {
			sum += cutScore(median*ratio - centre)
		}
	default:
		median := math.Exp(x)
		for _, ratio := range luck {
			sum += r.value(median * ratio)
		}
	}
	return sum / float64(len(luck))
}

func (a *neighborSVD) restore(m *Model) error {
	for _, weights := range a.Weights {
		if err := sound(holds(weights[:], termCount), "weights"); err != nil {
			return err
		}
	}
	return a.Core.restore(m)
}

func (a *neighborSVD) predictor(m *Model) predictFunc {
	termsOf := a.Core.terms(m)
	return func(u *player, games []int32, out []float32) {
		lower, share := place(len(u.games))
		var weights terms
		for k := range weights {
			weights[k] = (1-share)*a.Weights[lower][k] + share*a.Weights[lower+1][k]
		}
		for i, t := range termsOf(u, games) {
			out[i] = float32(m.mean + t.plain() + floats.Dot(weights[:], t[:]))
		}
	}
}
