package playtime

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"foldin/internal/progress"
)

// Grid is the settings that cross-validation tries.
type Grid struct {
	Folds             int
	TryNeighbors      []int
	TryFactors        []int
	TryRegularization []float64
	TryLearners       []int
	TrySubsample      []float64
}

// Point is one setting, and its mean RMSE over the folds.
type Point struct {
	Options Options `json:"settings"`
	RMSE    float64 `json:"rmse"`
}

// Check names each value that is out of range.
func (g Grid) Check() error {
	errs := []error{within("folds", g.Folds, 2, 20)}
	for _, kind := range []string{KNNPearson, SVD, BoostedSVD} {
		points := g.points(kind, Defaults())
		if len(points) == 0 {
			errs = append(errs, fmt.Errorf("a --try flag of %s has no values", kind))
		}
		for _, p := range points {
			if err := p.Options.Check(); err != nil {
				errs = append(errs, fmt.Errorf("in a --try flag: %w", err))
				break
			}
		}
	}
	return errors.Join(errs...)
}

// points returns the variations of o that the paper tries for a kind, if any.
func (g Grid) points(kind string, o Options) (points []Point) {
	switch kind {
	case KNNPearson, KNNCosine:
		for _, o.Neighbors = range g.TryNeighbors {
			points = append(points, Point{Options: o})
		}
	case SVD:
		for _, o.Regularization = range g.TryRegularization {
			for _, o.Factors = range g.TryFactors {
				points = append(points, Point{Options: o})
			}
		}
	case BoostedSVD:
		for _, o.Subsample = range g.TrySubsample {
			for _, o.Learners = range g.TryLearners {
				points = append(points, Point{Options: o})
			}
		}
	}
	return points
}

// Search cross-validates the grid's variations of o on the training side alone.
// Each fold fits its own scale. A kind with nothing to vary gives no points.
func (s *Split) Search(ctx context.Context, kind string, o Options, g Grid, report progress.Func) ([]Point, error) {
	points := g.points(kind, o)
	if len(points) == 0 {
		return nil, nil
	}
	for k := range g.Folds {
		kept, held := s.Train.Fold(k, g.Folds, o.Seed)
		fold, err := NewSplit(s.Train.with(kept), s.Train.with(held))
		if err != nil {
			return nil, fmt.Errorf("too few pairs for %d folds: %w", g.Folds, err)
		}
		if s.whole != nil {
			fold.ScaleWhole(s.whole.Name)
		}
		for i := range points {
			score, err := fold.Run(ctx, kind, points[i].Options, nil)
			if err != nil {
				return nil, err
			}
			points[i].RMSE += score.RMSE / float64(g.Folds)
			report.Report("cross-validating "+kind, k*len(points)+i+1, g.Folds*len(points))
		}
	}
	return points, nil
}

// Best returns the first of the points with the least error.
func Best(points []Point) Point {
	return slices.MinFunc(points, func(a, b Point) int { return cmp.Compare(a.RMSE, b.RMSE) })
}
