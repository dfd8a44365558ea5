package bpr

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"foldin/internal/kernel"
	"foldin/internal/plays"
)

// dataset has player p play game g where played says so.
func dataset(players, games int, played func(p, g int) bool) *plays.Dataset {
	b := plays.NewBuilder(nil, 0)
	for p := range players {
		var h plays.History
		for g := range games {
			if played(p, g) {
				h = append(h, plays.Play{Game: fmt.Sprintf("%03d", g), Millis: 1000})
			}
		}
		b.Add(fmt.Sprintf("%05d", p), h)
	}
	return b.Dataset()
}

// twoTastes has even players play even games, and odd players odd ones.
func twoTastes(players int) *plays.Dataset {
	random := rand.New(rand.NewPCG(1, 2))
	return dataset(players, 40, func(p, g int) bool { return p%2 == g%2 && random.Float64() < 0.5 })
}

var small = Settings{Factors: 6, Epochs: 20, LearningRate: 0.05, Regularization: 0.01}

func train(t rapid.TB, d *plays.Dataset, s Settings) *Model {
	t.Helper()
	m, err := Train(context.Background(), d, s, nil)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func scores(m *Model, played ...int32) []float32 {
	x, all := m.Solver().Vector(played), slices.Clone(m.Biases)
	for g := range all {
		all[g] += kernel.Dot(x, m.Factors.Row(g))
	}
	return all
}

func TestOneGameRevealsTheTaste(t *testing.T) {
	m := train(t, twoTastes(400), small)
	for played := range int32(2) {
		s := scores(m, played)
		for liked := played; liked < 40; liked += 2 {
			for other := 1 - played; other < 40; other += 2 {
				if s[liked] <= s[other] {
					t.Fatalf("after game %d, game %d scores %v and game %d %v", played, liked, s[liked], other, s[other])
				}
			}
		}
	}
}

func TestBiasesFollowPopularityThroughMergedCopies(t *testing.T) {
	shares := []float64{0.9, 0.6, 0.3, 0.1, 0.02}
	random := rand.New(rand.NewPCG(1, 2))
	d := dataset(20_000, len(shares), func(_, g int) bool { return random.Float64() < shares[g] })
	s := scores(train(t, d, Settings{Factors: 1, Epochs: 2, LearningRate: 0.02, Regularization: 0.01}))
	if slices.Reverse(s); !slices.IsSorted(s) || s[4]-s[0] > 8 {
		t.Errorf("from the rarest game to the most played, the scores are %v", s)
	}
}

func TestOneSeedGivesOneModel(t *testing.T) {
	d, s := twoTastes(2000), small
	s.Epochs = 3
	if copies := len(newTrainer(d, s).copies); copies != maxCopies {
		t.Fatalf("the data is shared among only %d copies", copies)
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	want := train(t, d, s)
	runtime.GOMAXPROCS(5)
	if !reflect.DeepEqual(train(t, d, s), want) {
		t.Error("five threads gave another model than one")
	}
	if s.Seed++; reflect.DeepEqual(train(t, d, s), want) {
		t.Error("another seed gave the same model")
	}
}

func TestPartsSumToTheVectorOnAnyData(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		density := rapid.SampledFrom([]float64{0.1, 0.5, 0.9, 1}).Draw(t, "density")
		d := dataset(rapid.IntRange(0, 12).Draw(t, "players"), rapid.IntRange(1, 20).Draw(t, "games"),
			func(int, int) bool { return random.Float64() < density })
		m := train(t, d, Settings{
			Factors: rapid.IntRange(1, 33).Draw(t, "factors"), Epochs: 30, LearningRate: 0.1,
			Regularization: rapid.SampledFrom([]float64{0, 0.01, 250}).Draw(t, "λ"),
		})
		solver := m.Solver()
		for p := range d.Players {
			played, _ := d.Row(p)
			parts, rest := solver.Parts(played), slices.Clone(m.Solver().Vector(played))
			if !slices.Equal(solver.Vector(played), rest) {
				t.Fatal("the vector depends on earlier calls")
			}
			for i := range played {
				kernel.AddScaled(rest, rest, -1, parts.Row(i))
			}
			if gap := math.Sqrt(float64(kernel.Dot(rest, rest))); !(gap < 1e-3) {
				t.Fatalf("the parts are %v from the vector", gap)
			}
		}
	})
}

// The fold-in approximates; its vector must still do well by the exact loss.
func TestFoldInNearlyMinimisesTheExactLoss(t *testing.T) {
	m, played := train(t, twoTastes(400), small), []int32{0, 2, 4, 7}
	loss := func(x []float32) float64 {
		sum := float64((m.Ridge + 4*m.RidgePerGame) / 2 * kernel.Dot(x, x))
		score := func(g int) float64 { return float64(m.Biases[g] + kernel.Dot(x, m.Factors.Row(g))) }
		for _, i := range played {
			for j := range 40 {
				sum += math.Log1p(math.Exp(score(j)-score(int(i)))) / 40
			}
		}
		return sum
	}
	best := kernel.Floats(m.Factors.Stride)
	start := loss(best)
	for range 200 { // coordinate search
		for c := range m.Factors.Cols {
			for _, move := range []float32{0.01, -0.01} {
				before := loss(best)
				if best[c] += move; loss(best) > before {
					best[c] -= move
				}
			}
		}
	}
	if gained := (start - loss(m.Solver().Vector(played))) / (start - loss(best)); gained < 0.95 {
		t.Errorf("the fold-in gains %.2f of what can be gained", gained)
	}
}

func TestFoldInDoesNotAllocate(t *testing.T) {
	solver, played := train(t, twoTastes(40), small).Solver(), []int32{1, 3, 8}
	if n := testing.AllocsPerRun(10, func() { solver.Vector(played) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestSamplerDrawsUnplayedGamesEvenly(t *testing.T) {
	for _, played := range [][]int32{{0, 5, 9}, {0, 1, 2, 4, 5, 6, 8, 9}} {
		s, counts := sampler{owner: make([]int32, 10)}, make([]float64, 10)
		for range 3000 {
			for _, g := range s.draw(0, played) {
				counts[g]++
			}
		}
		for g, count := range counts {
			want := 3000 * float64(len(played)) / float64(10-len(played))
			if slices.Contains(played, int32(g)) {
				want = 0
			}
			if math.Abs(count-want) > 0.1*want {
				t.Errorf("of %v: game %d drawn %v times, want about %v", played, g, count, want)
			}
		}
	}
}

func TestDivergenceAndCancellationAreErrors(t *testing.T) {
	_, err := Train(t.Context(), twoTastes(100), Settings{Factors: 4, Epochs: 100, LearningRate: 10}, nil)
	if err == nil || !strings.Contains(err.Error(), "learning rate") {
		t.Errorf("got %v, want an error about the learning rate", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Train(ctx, twoTastes(10), small, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want cancellation", err)
	}
}
