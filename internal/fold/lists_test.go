package fold_test

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"foldin/internal/fold"
	"foldin/internal/learn"
	"foldin/internal/sim"
)

// toTheEnd returns a list, and then its rest.
func toTheEnd(lists *fold.Lists, q fold.Query) (games []int32, scores []float32) {
	first := lists.Again(q)
	games, scores = slices.Clone(first.Games), slices.Clone(first.Scores)
	rest, values, shift := lists.Rest()
	rest = slices.DeleteFunc(slices.Clone(rest), func(g int32) bool { return slices.Contains(games, g) })
	slices.SortStableFunc(rest, func(a, b int32) int { return cmp.Compare(values[b], values[a]) })
	for _, g := range rest {
		games, scores = append(games, g), append(scores, values[g]+shift)
	}
	return games, scores
}

func TestListsOfOneScoringAreThoseOfSeparateOnes(t *testing.T) {
	platform := sim.New(sim.Config{Players: 1500, Games: 1000, Seed: 3})
	m, err := learn.Retrain(t.Context(), platform.Dataset(), nil, learn.Options{Budget: time.Nanosecond, Factors: new(8)}, nil)
	if err != nil || m.Sequence == nil {
		t.Fatalf("no model that ranks in time: %v", err)
	}
	random := rand.New(rand.NewPCG(1, 1))
	for _, engine := range []*fold.Engine{fold.New(m), fold.New(timeless(new(*m)))} {
		alone, lists, subset, players := engine.Ranker(), engine.Ranker().Lists(), engine.Subset(), 0
		for past := range platform.Pasts() {
			if players++; players > 40 {
				break
			}
			q := fold.Query{IncludePlayed: players%2 == 0, Popular: players%5 == 0}
			lists.Rank(past.History, q, past.Tail()...)
			for range 4 {
				if other := !q.IncludePlayed; random.IntN(2) == 0 && lists.Serves(other) {
					q.IncludePlayed = other
				}
				var some []int32
				for _, g := range random.Perm(len(m.Games))[:1+random.IntN(400)] {
					some = append(some, int32(g))
				}
				q.Size, q.Barred, q.Eligible = fold.ShortlistSize+random.IntN(20), some[:len(some)/9], subset.Of(some)
				games, scores := toTheEnd(lists, q)
				q.Size, q.Eligible = len(m.Games), engine.Eligible(func(g int32) bool { return slices.Contains(some, g) })
				want := alone.Rank(past.History, q, past.Tail()...)
				if !slices.Equal(games, want.Games) || !slices.Equal(scores, want.Scores) {
					t.Fatalf("player %d: got %v %v, want %v %v", players, games, scores, want.Games, want.Scores)
				}
				for _, g := range some {
					if lists.Allows(g) != slices.Contains(want.Games, g) {
						t.Fatalf("player %d: Allows is wrong about game %d", players, g)
					}
				}
			}
		}
	}
}
