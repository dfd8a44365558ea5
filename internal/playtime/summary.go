package playtime

import (
	"errors"
	"slices"

	"foldin/internal/plays"
)

// A summary is all that predictions take from the training histories, other than
// kNN's. The names of its fields are a stored format.
type summary struct {
	Scale         scale
	Counts        []int
	Newcomer      []float32
	Mean, Anybody float64
}

// ErrNeedsHistories refuses to part a kNN model from its histories.
var ErrNeedsHistories = errors.New("a kNN model is its players' histories, and erasing a player could not reach the file")

// WithoutHistories returns a model that predicts as m does, and holds nothing about any one player.
func (m *Model) WithoutHistories() (*Model, error) {
	if _, needs := m.algorithm.(*knn); needs {
		return nil, ErrNeedsHistories
	}
	bare := *m
	bare.Data = m.Data.with(&plays.Dataset{Games: m.Data.Games, Catalogue: m.Data.Catalogue, Start: []int{0}})
	return &bare, nil
}

// HasHistories reports whether m holds the histories that it was fitted on.
func (m *Model) HasHistories() bool { return len(m.Data.Players) > 0 }

// model returns the model of d, which has no players, with a blank algorithm.
func (s *summary) model(d Data, kind string, o Options) (*Model, error) {
	m := &Model{Kind: kind, Options: o, Data: d, algorithm: newAlgorithm(kind), scale: &s.Scale, counts: s.Counts, mean: s.Mean, newcomer: s.Newcomer, anybody: s.Anybody}
	c := &s.Scale
	numbers := slices.Concat(c.Edges[:], c.Medians[:], []float64{s.Mean, s.Anybody, c.Mean, c.Deviation, c.Least, c.Most, c.Low, c.High})
	_, needsHistories := m.algorithm.(*knn)
	ok := !needsHistories && len(d.Players) == 0 && len(s.Counts) == len(d.Games) && holds(s.Newcomer, len(d.Games)) && holds(numbers, len(numbers)) &&
		c.Name == o.Scale && c.PerHour == d.PerHour && c.Low <= c.High && c.Least <= c.Most && (c.Name == None || c.PerHour > 0 && c.Least > 0)
	return m, errors.Join(CheckKind(kind), o.Check(), sound(ok, "summaries"))
}
