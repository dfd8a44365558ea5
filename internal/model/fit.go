package model

import (
	"context"
	"errors"
	"fmt"
	"time"

	"foldin/internal/als"
	"foldin/internal/coplay"
	"foldin/internal/kernel"
	"foldin/internal/plays"
	"foldin/internal/progress"
)

// Popular returns the model that ranks games by their number of players.
// The data set may be empty.
func Popular(d *plays.Dataset) *Model { return NewTrainer(d).popular.Sealed() }

// Fit trains exactly the model that s describes. Its games are d's, in order.
func Fit(ctx context.Context, d *plays.Dataset, s Settings, p progress.Func) (*Model, error) {
	m, err := NewTrainer(d).Fit(ctx, s, p)
	if err != nil {
		return nil, err
	}
	return m.Sealed(), nil
}

// Trainer fits several models to one data set, and trains a part that two of
// them share only once.
type Trainer struct {
	// Timeless has Fit leave out the Sequence, for models that will be shown no times.
	Timeless bool

	data     *plays.Dataset
	popular  Model
	factors  map[als.Config]kernel.Matrix
	counts   *coplay.Counts
	tables   map[float64]*coplay.Table // by smoothing
	sequence *Sequence
}

// NewTrainer returns a Trainer for d.
func NewTrainer(d *plays.Dataset) *Trainer {
	t := &Trainer{data: d, factors: map[als.Config]kernel.Matrix{}, tables: map[float64]*coplay.Table{}}
	all := d.Census()
	t.popular = Model{
		Kind: KindPopular, Games: d.Games, Speeds: d.Speeds, Settings: Settings{Kind: KindPopular},
		Info:  Info{TrainedAt: time.Now().UTC(), Players: all.Players, Games: len(d.Games), Pairs: all.Pairs},
		Share: make([]float32, len(d.Games)),
	}
	for g, players := range all.ByGame {
		t.popular.Share[g] = float32(players) / float32(max(all.Players, 1))
	}
	if d.Whole != nil {
		t.popular.Info.Sampled = len(d.Players)
	}
	return t
}

// Fit is the function Fit, but leaves the model without a version.
func (t *Trainer) Fit(ctx context.Context, s Settings, p progress.Func) (*Model, error) {
	if err := s.Check(); err != nil {
		return nil, err
	}
	m, kind := t.popular, KindNamed(s.Kind)
	if !kind.Personal() {
		return &m, nil
	}
	if len(t.data.Game) == 0 {
		return nil, errors.New("there is no play to learn from")
	}
	m.Kind, m.Settings, m.Confidence = s.Kind, s, s.Rule(t.data)
	for _, part := range kind.parts {
		if err := part.fit(ctx, t, &m, p); err != nil {
			return nil, err
		}
	}
	if err := m.Check(); err != nil {
		return nil, fmt.Errorf("the trained model is unusable: %w", err)
	}
	return &m, nil
}
