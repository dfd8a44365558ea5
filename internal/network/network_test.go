package network

import (
	"math"
	"math/rand/v2"
	"testing"

	"foldin/internal/kernel"
)

// examplesOf returns shortlists of six games with three features, of which the last is
// always 0. The chosen game is the one that merit rates highest.
func examplesOf(n int, seed uint64, merit func(a, b float32) float32) (all []Example) {
	random := rand.New(rand.NewPCG(seed, 0))
	for range n {
		e := Example{Features: kernel.NewMatrix(3, 8), Games: 6}
		a, b := e.Features.Row(0), e.Features.Row(1)
		for i := range e.Games {
			if a[i], b[i] = float32(random.NormFloat64()), 100*float32(random.NormFloat64()); merit(a[i], b[i]) > merit(a[e.Chosen], b[e.Chosen]) {
				e.Chosen = i
			}
		}
		all = append(all, e)
	}
	return all
}

func fitted(t *testing.T, examples []Example, prior []float32, units int) *Network {
	t.Helper()
	n, err := Fit(t.Context(), examples, prior, units, 1)
	if err != nil || n.Check(len(prior)) != nil {
		t.Fatal(err, n.Check(len(prior)))
	}
	return &n
}

func TestHiddenUnitsLearnWhatALinearScoreCannot(t *testing.T) {
	product := func(a, b float32) float32 { return a * b }
	train, test := examplesOf(3000, 1, product), examplesOf(500, 2, product)
	linear, hidden := fitted(t, train, make([]float32, 3), 0).Loss(test), fitted(t, train, make([]float32, 3), 16).Loss(test)
	if chance := math.Log(6); math.Abs(linear-chance) > 0.05 || hidden > chance/2 {
		t.Errorf("the loss is %g with hidden units and %g without, and %g by chance", hidden, linear, chance)
	}
}

func TestThePriorHoldsUntilExamplesOutweighIt(t *testing.T) {
	lowest, prior := func(a, _ float32) float32 { return -a }, []float32{1, 0, 7}
	few, many := fitted(t, examplesOf(2, 1, lowest), prior, 0), fitted(t, examplesOf(2000, 1, lowest), prior, 0)
	if few.Linear[0] < 0.6 || many.Linear[0] > -1 || few.Linear[2] != 7 || many.Linear[2] != 7 {
		t.Errorf("from %v, two examples give %v, and many give %v", prior, few.Linear, many.Linear)
	}
}
