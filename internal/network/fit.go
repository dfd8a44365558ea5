package network

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"foldin/internal/kernel"
)

// Example is a shortlist, and the game on it that the player went to.
type Example struct {
	Features kernel.Matrix // features × games; all examples have one shape
	Games    int           // the columns in use
	Chosen   int
}

const (
	batchSize   = 32
	epochs      = 14
	fewestSteps = 600 // which is all that a linear network takes
	firstRate   = 0.01

	// The penalties on the squares of the standardised weights, against the loss of all examples together.
	linearRidge = 20.0
	hiddenRidge = 10.0
)

// Fit returns the network with so many units that best predicts the examples' choices.
// Its linear weights start from prior and are drawn back to it, so few examples
// change little. A feature that the examples lack, or that never varies, keeps its prior.
func Fit(ctx context.Context, examples []Example, prior []float32, units int, seed uint64) (Network, error) {
	if len(examples) == 0 {
		return Network{Linear: prior}, nil
	}
	random := rand.New(rand.NewPCG(seed, 0))
	f := newFitting(examples, prior, units, random)
	steps := max(epochs*len(examples)/batchSize, fewestSteps)
	if units == 0 {
		steps = fewestSteps
	}
	order, next := random.Perm(len(examples)), 0
	for step := range steps {
		if step%256 == 0 && ctx.Err() != nil {
			return Network{}, ctx.Err()
		}
		clear(f.slope.all)
		for range batchSize {
			if next++; next == len(order) {
				random.Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
				next = 0
			}
			f.addSlope(&examples[order[next]])
		}
		f.step(step, float32(firstRate*(1-float64(step)/float64(steps))), len(examples))
	}
	return f.raw.Network, nil
}

// Loss returns the mean of −ln softmax(chosen) over the examples.
func (n *Network) Loss(examples []Example) (loss float64) {
	var s Scorer
	var scores []float32
	for _, e := range examples {
		scores = kernel.Resize(scores, e.Features.Stride)
		s.Score(scores, n, e.Features)
		softmax(scores, e.Games)
		loss -= math.Log(float64(scores[e.Chosen])) / float64(len(examples))
	}
	return loss
}

// weights is a network whose numbers lie in one slice.
type weights struct {
	Network
	all []float32
}

func newWeights(features, units int) weights {
	all := make([]float32, features+units*(features+2))
	hidden := features + units*features
	return weights{Network{all[:features], all[features:hidden], all[hidden : hidden+units], all[hidden+units:]}, all}
}

// fitting is the state of Adam (Kingma and Ba, 2015). It moves the weights of
// standardised features, so that one rate and one penalty suit them all.
type fitting struct {
	prior       []float32
	mean, scale []float32 // a standardised feature is (x − mean)·scale

	standard, raw weights // one network, for standardised features and for the examples' own
	slope         weights // of a batch's loss
	first, second []float32

	scorer               Scorer
	errors, masked, dots []float32
}

func newFitting(examples []Example, prior []float32, units int, random *rand.Rand) *fitting {
	features, width := len(prior), examples[0].Features.Stride
	f := &fitting{
		prior:    prior,
		standard: newWeights(features, units), raw: newWeights(features, units), slope: newWeights(features, units),
		errors: kernel.Floats(width), masked: kernel.Floats(width), dots: make([]float32, max(features, units)),
	}
	f.first, f.second = make([]float32, len(f.raw.all)), make([]float32, len(f.raw.all))
	f.mean, f.scale = moments(examples, features)
	for i := range f.standard.Hidden {
		f.standard.Hidden[i] = float32(random.NormFloat64() / math.Sqrt(float64(features)))
	}
	for u := range units {
		f.standard.Output[u] = float32(1-u%2*2) / 10
	}
	f.setRaw()
	return f
}

// moments returns each feature's mean, and the inverse of its deviation. That is
// 0 for a feature that never varies, so it gets no weight.
func moments(examples []Example, features int) (mean, scale []float32) {
	mean, scale = make([]float32, features), make([]float32, features)
	for feature := range examples[0].Features.Rows {
		var n, sum, squares float64
		for i := 0; i < len(examples); i += 1 + len(examples)/500 {
			for _, x := range examples[i].Features.Row(feature)[:examples[i].Games] {
				n, sum, squares = n+1, sum+float64(x), squares+float64(x)*float64(x)
			}
		}
		mean[feature] = float32(sum / n)
		if variance := squares/n - sum*sum/n/n; variance > 1e-7 {
			scale[feature] = float32(1 / math.Sqrt(variance))
		}
	}
	return mean, scale
}

func (f *fitting) setRaw() {
	copy(f.raw.all, f.standard.all)
	for i, scale := range f.scale {
		f.raw.Linear[i] = f.prior[i] + scale*f.raw.Linear[i]
	}
	for u := range f.raw.Output {
		unit := f.raw.unit(u)
		for i, scale := range f.scale {
			unit[i] *= scale
			f.raw.Bias[u] -= unit[i] * f.mean[i]
		}
	}
}

// addSlope adds the slope of the example's loss, −ln softmax(chosen), in the raw weights.
func (f *fitting) addSlope(e *Example) {
	s, x := &f.scorer, e.Features
	s.Score(f.errors, &f.raw.Network, x)
	softmax(f.errors, e.Games)
	f.errors[e.Chosen]--

	features := s.counting[:x.Rows]
	kernel.Dots(f.dots, x, features, f.errors)
	addTo(f.slope.Linear[:x.Rows], 1, f.dots)
	kernel.Dots(f.dots, s.units, s.counting[:len(f.raw.Output)], f.errors)
	addTo(f.slope.Output, 1, f.dots)
	for u, output := range f.raw.Output {
		kernel.WherePositive(f.masked, f.errors, s.units.Row(u))
		kernel.Dots(f.dots, x, features, f.masked)
		addTo(f.slope.unit(u)[:x.Rows], output, f.dots)
		f.slope.Bias[u] += output * kernel.Dot(f.masked, s.ones)
	}
}

func addTo(dst []float32, scale float32, more []float32) {
	for i, v := range more[:len(dst)] {
		dst[i] += scale * v
	}
}

// softmax turns the first n scores into chances, and the padding into zeros.
func softmax(scores []float32, n int) {
	highest, total := slices.Max(scores[:n]), float32(0)
	for i, score := range scores[:n] {
		scores[i] = min(highest-score, 30)
	}
	clear(scores[n:])
	kernel.Logistic(scores, 1)
	for i, p := range scores[:n] {
		scores[i] = p / (1 - p) // the odds of σ(x) are eˣ
		total += scores[i]
	}
	for i := range scores[:n] {
		scores[i] /= total
	}
	clear(scores[n:])
}

// step moves the weights against the batch's slope, plus that of the penalty.
func (f *fitting) step(step int, rate float32, examples int) {
	const keepFirst, keepSecond = 0.9, 0.99
	for i, scale := range f.scale {
		f.slope.Linear[i] *= scale
	}
	for u, bias := range f.slope.Bias {
		unit := f.slope.unit(u)
		for i, scale := range f.scale {
			unit[i] = (unit[i] - bias*f.mean[i]) * scale
		}
	}
	unbias := float32(math.Sqrt(1-math.Pow(keepSecond, float64(step+1))) / (1 - math.Pow(keepFirst, float64(step+1))))
	for i, w := range f.standard.all {
		ridge := hiddenRidge
		if i < len(f.scale) {
			ridge = linearRidge
		}
		slope := f.slope.all[i]/float32(batchSize) + float32(ridge)/float32(examples)*w
		f.first[i] = keepFirst*f.first[i] + (1-keepFirst)*slope
		f.second[i] = keepSecond*f.second[i] + (1-keepSecond)*slope*slope + 1e-20
		if w -= rate * unbias * f.first[i] / (float32(math.Sqrt(float64(f.second[i]))) + 1e-6); w*w < 1e-16 {
			w, f.first[i] = 0, 0 // a weight that fades further becomes subnormal, and a hundred times slower to multiply
		}
		f.standard.all[i] = w
	}
	f.setRaw()
}
