package study

import (
	"slices"
	"testing"

	"foldin/internal/eval"
	"foldin/internal/fold"
	"foldin/internal/model"
	"foldin/internal/sim"
)

func TestEvaluatedScoresAreTheServedOnes(t *testing.T) {
	for _, games := range []int{30, 1000} { // large catalogues are scored several players at a time
		split := eval.Mask(sim.New(sim.Config{Players: 301, Games: games, Pairs: 20 * 301}).Dataset(), 0.2, 1)
		cases := append([]eval.Case{{}}, split.Tests[0].Cases...)
		for _, kind := range served {
			s := model.Defaults(kind)
			s.Iterations = 2
			m, err := model.Fit(t.Context(), split.Train, s, nil)
			if err != nil {
				t.Fatal(err)
			}
			ranker, scored := fold.New(m).Ranker(), 0
			for i, got := range serve(m).scorer()(cases) {
				if scored++; !slices.Equal(got, ranker.Scores(cases[i].Games, cases[i].Seconds)) {
					t.Fatalf("%s, %d games: case %d has other scores", kind, games, i)
				}
			}
			if scored != len(cases) {
				t.Errorf("%s, %d games: %d of %d cases were scored", kind, games, scored, len(cases))
			}
		}
	}
}
