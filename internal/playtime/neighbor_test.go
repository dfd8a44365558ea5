package playtime

import (
	"math"
	"math/rand/v2"
	"testing"
)

// twins has games in pairs, which a player plays for about equally long.
func twins() Data {
	return generated(400, func(p, g int, random *rand.Rand) float64 {
		return rand.New(rand.NewPCG(uint64(p), uint64(g/2))).NormFloat64() + 0.1*random.NormFloat64()
	})
}

func TestNeighborsLearnWhatFewFactorsCannot(t *testing.T) {
	split, o := must(twins().HoldOut(0.1, 1)), quick(Log)
	o.Factors, o.GameNeighbors = 1, 2
	core := must(split.Train.Fit(t.Context(), NeighborSVD, o, nil)).algorithm.(*neighborSVD).Core
	for g, links := range core.Links {
		if len(links) > 2 || int(links[0].Game) != g^1 || links[0].Weight < 0.5 {
			t.Errorf("game %d has the links %v", g, links)
		}
	}
	with, without := must(split.Run(t.Context(), NeighborSVD, o, nil)), must(split.Run(t.Context(), SVD, o, nil))
	if with.RMSE > 0.85*without.RMSE {
		t.Errorf("RMSE %.3f, against %.3f for SVD", with.RMSE, without.RMSE)
	}
}

func TestShrinkagePrefersGamesWithMoreCommonPlayers(t *testing.T) {
	d := hours(map[string]History{
		"ann": {"a": 1, "few": 1, "many": 1}, "bob": {"a": 2, "few": 2, "many": 3},
		"cyd": {"a": 3, "many": 2}, "dee": {"a": 4, "many": 4},
	})
	for shrinkage, want := range map[float64]string{0: "few", 100: "many"} { // Pearson is 1 over 2 players, and 0.8 over 4
		var n neighborhood
		if err := n.compareGames(t.Context(), d.Dataset, Options{GameNeighbors: 1, Shrinkage: shrinkage}); err != nil {
			t.Fatal(err)
		}
		if got := d.Games[n.Links[0][0].Game]; got != want {
			t.Errorf("with β = %v the nearest game is %q, want %q", shrinkage, got, want)
		}
	}
}

func TestPullDividesByTheRootOfPlayedNeighbors(t *testing.T) {
	row := make(denseRow, 4)
	row.set([]int32{0, 1, 3}, []float32{2, 0, 9})
	if got, _ := row.pull([]link{{0, 0.5}, {1, 7}, {2, 7}}); !near(float64(got), 1/math.Sqrt2, 1e-6) {
		t.Fatalf("got %v, want 1/√2", got)
	}
}

func TestCalibrationFindsWeightsByLength(t *testing.T) {
	var e normalEquations
	random := rand.New(rand.NewPCG(1, 1))
	for range 5000 {
		var row terms
		for k := range row {
			row[k] = random.NormFloat64()
		}
		e.add(1, &row, -0.5*row[termFactors])
		e.add(1000, &row, 2*row[termGame])
	}
	var want [lengths]terms
	want[0][termFactors], want[lengths-1][termGame] = -0.5, 2
	for l, weights := range e.solve() {
		for k, got := range weights {
			if !near(got, want[l][k], 0.01) {
				t.Errorf("length %d, term %d: got %v, want %v", l, k, got, want[l][k])
			}
		}
	}
}
