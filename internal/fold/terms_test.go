package fold_test

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"foldin/internal/fold"
	"foldin/internal/model"
)

func TestEveryTermHasItsOwnName(t *testing.T) {
	taken := []string{"", fold.TermPlayed, fold.TermNew}
	for term := range model.Terms {
		if slices.Contains(taken, fold.TermName(term)) {
			t.Errorf("term %d is named %q", term, fold.TermName(term))
		}
		taken = append(taken, fold.TermName(term))
	}
}

func TestFusedTermsScoreAsTheirDefinitionsDo(t *testing.T) {
	defer fold.SetFuseTerms(true)
	eachModel(t, func(t *testing.T, m *model.Model) {
		ranker := fold.New(m).Ranker()
		rapid.Check(t, func(t *rapid.T) {
			_, row, seconds := drawHistory(t, m)
			fold.SetFuseTerms(false)
			want := slices.Clone(ranker.Scores(row, seconds))
			fold.SetFuseTerms(true)
			if got := ranker.Scores(row, seconds); !slices.EqualFunc(got, want, near) {
				t.Fatalf("got %v, want %v", got, want)
			}
		})
	})
}

// Weights are fitted to what Terms gives, so that must be what is served.
func TestWeightedTermsSumToTheServedScore(t *testing.T) {
	eachModel(t, func(t *testing.T, m *model.Model) {
		if !model.KindNamed(m.Kind).LearnsWeights() {
			return
		}
		ranker, candidates := fold.New(m).Ranker(), []int32{41, 0, 7}
		rapid.Check(t, func(t *rapid.T) {
			_, row, seconds := drawHistory(t, m)
			terms := make([][model.Terms]float32, len(candidates))
			length := ranker.Terms(terms, row, seconds, candidates)
			if length == 0 {
				return
			}
			for i, g := range candidates {
				var sum float32
				for term, weight := range m.WeightsAt(length) {
					sum += weight * terms[i][term]
				}
				if want := ranker.Scores(row, seconds)[g]; !near(sum, want) {
					t.Fatalf("%v sum to %g, want %g", terms[i], sum, want)
				}
			}
		})
	})
}
