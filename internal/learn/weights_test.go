package learn

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"foldin/internal/model"
)

func TestFitRecoversTheWeightsThatDrewTheHits(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var truth model.Weights
	for knot := range truth {
		truth[knot] = [model.Terms]float32{0.2 * float32(knot), 0, 0.5, 1 - 0.1*float32(knot), 0.3}
	}
	all := make([]example, 40_000)
	for i := range all {
		l := example{games: int(math.Pow(500, random.Float64())), worth: 1, terms: make([][model.Terms]float32, 8)}
		odds, weights := make([]float64, len(l.terms)), truth.At(l.games)
		for c := range l.terms {
			for term, weight := range weights {
				l.terms[c][term] = float32(random.NormFloat64())
				odds[c] += float64(weight * l.terms[c][term])
			}
			odds[c] = math.Exp(odds[c])
		}
		l.hits = []int{int(distuv.NewCategorical(odds, random).Rand())}
		all[i] = l
	}
	got, _ := fitWeights(all, model.DefaultWeights)
	for knot := range got {
		for term, weight := range got[knot] {
			if weight < 0 || math.Abs(float64(weight-truth[knot][term])) > 0.08 {
				t.Fatalf("got %v, want %v", got, truth)
			}
		}
	}
}
