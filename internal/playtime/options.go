package playtime

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Options are the settings of every model.
type Options struct {
	Scale          string  `json:"scale"` // what is predicted
	Factors        int     `json:"factors"`
	Iterations     int     `json:"iterations"`
	Regularization float64 `json:"regularization"`
	LearningRate   float64 `json:"learning_rate"`
	Neighbors      int     `json:"neighbors"`      // similar players that kNN averages
	Pool           int     `json:"pool"`           // pairs in the histories that kNN searches; 0 takes everybody
	Learners       int     `json:"learners"`       // size of boosted-svd's committee
	Subsample      float64 `json:"subsample"`      // share of the pairs that each boosted learner draws
	GameNeighbors  int     `json:"game_neighbors"` // similar games of each game in neighbor-svd
	Shrinkage      float64 `json:"shrinkage"`      // β in neighbor-svd's similarity, n/(n+β) × Pearson
	Seed           uint64  `json:"seed"`
}

// Defaults returns the paper's best settings.
func Defaults() Options {
	return Options{
		Scale: ZScore, Factors: 100, Iterations: 20, Regularization: 0.02, LearningRate: 0.005, Neighbors: 50, Pool: 500_000,
		Learners: 5, Subsample: 0.7, GameNeighbors: 10, Shrinkage: 100, Seed: 1,
	}
}

// Check names each setting that is out of range.
func (o Options) Check() error {
	return errors.Join(
		oneOf("scale", o.Scale, scales),
		within("factors", o.Factors, 1, 1024),
		within("iterations", o.Iterations, 1, 1000),
		within("regularization", o.Regularization, 0, 10),
		within("learning-rate", o.LearningRate, 1e-6, 1),
		within("neighbors", o.Neighbors, 1, 1000),
		within("pool", o.Pool, 0, 1<<31-1),
		within("learners", o.Learners, 1, 100),
		within("subsample", o.Subsample, 0.01, 1),
		within("game-neighbors", o.GameNeighbors, 1, 200),
		within("shrinkage", o.Shrinkage, 0, 1e6),
	)
}

// CheckUsedBy names a flag that was given and would have no effect on any of the
// kinds. given reports whether any flag of those named was given.
func CheckUsedBy(given func(flags ...string) bool, kinds ...string) error {
	for _, group := range []struct{ flags, users []string }{
		{[]string{"factors", "iterations", "regularization", "learning-rate"}, []string{SVD, BoostedSVD, NeighborSVD}},
		{[]string{"neighbors", "pool", "try-neighbors"}, []string{KNNPearson, KNNCosine}},
		{[]string{"learners", "subsample", "try-learners", "try-subsample"}, []string{BoostedSVD}},
		{[]string{"game-neighbors", "shrinkage"}, []string{NeighborSVD}},
		{[]string{"try-factors", "try-regularization"}, []string{SVD}},
		{[]string{"folds"}, []string{KNNPearson, KNNCosine, SVD, BoostedSVD}},
	} {
		if slices.ContainsFunc(kinds, func(kind string) bool { return slices.Contains(group.users, kind) }) {
			continue
		}
		for _, flag := range group.flags {
			if given(flag) {
				return fmt.Errorf("--%s is a setting of %s, and not of %s", flag, strings.Join(group.users, ", "), strings.Join(kinds, ", "))
			}
		}
	}
	return nil
}

// CheckKind says whether kind is one of Kinds.
func CheckKind(kind string) error { return oneOf("model", kind, Kinds) }

func within[T int | float64](flag string, value, least, most T) error {
	if value >= least && value <= most {
		return nil
	}
	return fmt.Errorf("--%s is %v, and must be from %v to %v", flag, value, least, most)
}

func oneOf(what, value string, choices []string) error {
	if slices.Contains(choices, value) {
		return nil
	}
	return fmt.Errorf("unknown %s %q: choose from %s", what, value, strings.Join(choices, ", "))
}
