package learn

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"foldin/internal/kernel"
	"foldin/internal/model"
)

const (
	terms    = int(model.Terms)
	unknowns = model.Knots * terms
)

// The penalties on a weight's distance from its default and from the next knot's,
// in units of its term's spread. They decide where examples are few.
const (
	toDefault  = 5
	toNeighbor = 10
)

// fitWeights returns the weights, none below zero, under which a softmax over
// each example's candidates best predicts its hits, and their loss for each hit.
// The loss is convex, so Newton's method needs a few steps from anywhere.
func fitWeights(all []example, from model.Weights) (model.Weights, float64) {
	if len(all) == 0 {
		return from, 0
	}
	f := newFitting(all)
	w := flatten(from)
	for i := range w {
		w[i] = max(w[i], 0)
	}
	at := f.expand(w)
	for range 30 {
		step, gain := at.step(w)
		if gain < 1e-5*f.mass {
			break
		}
		next, there := make([]float64, unknowns), at
		for length := 1.0; length > 1e-3 && !(there.loss < at.loss); length /= 2 {
			for i := range next {
				next[i] = max(w[i]+length*step[i], 0)
			}
			there = f.expand(next)
		}
		if !(there.loss < at.loss) {
			break
		}
		w, at = next, there
	}
	var fitted model.Weights
	for i, v := range w {
		fitted[i/terms][i%terms] = float32(model.Rounded(v))
	}
	for knot := range fitted { // data with no pattern still gets the popular list
		fitted[knot][model.Popularity] = max(fitted[knot][model.Popularity], 0.01)
	}
	return fitted, at.loss / f.mass
}

func flatten(w model.Weights) []float64 {
	flat := make([]float64, unknowns)
	for i := range flat {
		flat[i] = float64(w[i/terms][i%terms])
	}
	return flat
}

type fitting struct {
	examples []example
	mass     float64        // the worth of all hits
	variance [terms]float64 // of each term among an example's candidates
}

func newFitting(all []example) *fitting {
	f := &fitting{examples: all}
	var flat expansion
	for i := range all {
		f.mass += all[i].worth * float64(len(all[i].hits))
		if i%16 == 0 {
			flat.add(&all[i], make([]float64, unknowns))
		}
	}
	for i := range unknowns {
		f.variance[i%terms] += 16*flat.curvature[i*unknowns+i]/f.mass + 1e-9
	}
	return f
}

// expansion is the loss at some weights, with its first two derivatives.
type expansion struct {
	loss      float64
	slope     [unknowns]float64
	curvature [unknowns * unknowns]float64
}

func (f *fitting) expand(w []float64) *expansion {
	const piece = 512
	pieces := make([]expansion, (len(f.examples)+piece-1)/piece)
	kernel.Parallel(len(f.examples), piece, func() func(from, to int) {
		return func(from, to int) {
			for i := from; i < to; i++ {
				pieces[from/piece].add(&f.examples[i], w)
			}
		}
	})
	e := new(expansion)
	for i := range pieces {
		e.loss += pieces[i].loss
		floats.Add(e.slope[:], pieces[i].slope[:])
		floats.Add(e.curvature[:], pieces[i].curvature[:])
	}
	for i, usual := range flatten(model.DefaultWeights) {
		strength := toDefault * f.variance[i%terms]
		e.pull(i, w[i]-usual, strength)
		if j := i + terms; j < unknowns {
			strength = toNeighbor * f.variance[i%terms]
			e.pull(i, w[i]-w[j], strength)
			e.slope[j] += strength * (w[j] - w[i])
			e.curvature[j*unknowns+j] += strength
			e.curvature[i*unknowns+j] -= strength
			e.curvature[j*unknowns+i] -= strength
		}
	}
	return e
}

// pull adds the penalty strength·gap²/2, where gap grows with weight i.
func (e *expansion) pull(i int, gap, strength float64) {
	e.loss += strength * gap * gap / 2
	e.slope[i] += strength * gap
	e.curvature[i*unknowns+i] += strength
}

// add adds one example. Its weights lie between those of two knots.
func (e *expansion) add(l *example, w []float64) {
	knot, share := model.Between(l.games)
	first, shares := knot*terms, [2]float64{1 - float64(share), float64(share)}
	var weights [terms]float64
	for t := range weights {
		weights[t] = shares[0]*w[first+t] + shares[1]*w[first+terms+t]
	}
	loss, slope, curvature := l.expand(&weights)
	e.loss += loss
	for i := range 2 * terms {
		e.slope[first+i] += shares[i/terms] * slope[i%terms]
		for j := range 2 * terms {
			e.curvature[(first+i)*unknowns+first+j] += shares[i/terms] * shares[j/terms] * curvature[i%terms][j%terms]
		}
	}
}

// expand returns the example's loss, −Σ worth·ln softmax(hit), and its derivatives.
func (l *example) expand(w *[terms]float64) (loss float64, slope [terms]float64, curvature [terms][terms]float64) {
	var room [shortlist]float64
	scores := room[:len(l.terms)]
	for i := range l.terms {
		for t, v := range &l.terms[i] {
			scores[i] += w[t] * float64(v)
		}
	}
	highest, total := floats.Max(scores), 0.0
	var mean [terms]float64
	for i := range l.terms {
		chance, row := math.Exp(scores[i]-highest), &l.terms[i]
		total += chance
		for t, v := range row {
			part := chance * float64(v)
			mean[t] += part
			for u := range t + 1 {
				curvature[t][u] += part * float64(row[u])
			}
		}
	}
	mass := l.worth * float64(len(l.hits))
	loss = mass * (highest + math.Log(total))
	for t := range mean {
		mean[t] /= total
		slope[t] = mass * mean[t]
		for u := range t + 1 {
			curvature[t][u] = mass * (curvature[t][u]/total - mean[t]*mean[u])
			curvature[u][t] = curvature[t][u]
		}
	}
	for _, hit := range l.hits {
		loss -= l.worth * scores[hit]
		for t, v := range &l.terms[hit] {
			slope[t] -= l.worth * float64(v)
		}
	}
	return loss, slope, curvature
}

// step returns Newton's step from w, and what it should gain. A weight that is
// pressed against zero stays there.
func (e *expansion) step(w []float64) (step []float64, gain float64) {
	curvature, downhill := mat.NewSymDense(unknowns, nil), mat.NewVecDense(unknowns, nil)
	held := func(i int) bool { return w[i] == 0 && e.slope[i] > 0 }
	for i := range unknowns {
		if curvature.SetSym(i, i, 1); held(i) {
			continue
		}
		downhill.SetVec(i, -e.slope[i])
		for j := i; j < unknowns; j++ {
			if !held(j) {
				curvature.SetSym(i, j, e.curvature[i*unknowns+j])
			}
		}
	}
	var factored mat.Cholesky
	var solved mat.VecDense
	if !factored.Factorize(curvature) || factored.SolveVecTo(&solved, downhill) != nil {
		return nil, 0
	}
	return solved.RawVector().Data, mat.Dot(&solved, downhill) / 2
}
