package model

import (
	"context"
	"errors"

	"foldin/internal/coplay"
	"foldin/internal/likeness"
	"foldin/internal/network"
	"foldin/internal/progress"
	"foldin/internal/trend"
)

// Sequence is what a blend needs to rank in time. A blend has it if its data said
// in which order games were played.
type Sequence struct {
	Steps, Detours *coplay.Table // of the trained games; see coplay.Order
	Labels         [][]string    // of every game; see package likeness
	Trends         *trend.Counts // as training saw them; they serve where there are no live ones
	Stages         Stages
}

// WithStages returns a copy of m, which has a Sequence, that ranks by s.
func (m Model) WithStages(s Stages) *Model {
	sequence := *m.Sequence
	sequence.Stages, m.Sequence = s, &sequence
	return &m
}

// sequenceHeader is the part of a Sequence that is stored in the header.
type sequenceHeader struct {
	Labels [][]string `json:"labels"`
	Stages Stages     `json:"stages"`
}

// sequence is Model.Sequence.
var sequence = &part{
	name:     "sequence",
	optional: true,
	heldBy:   func(m *Model) bool { return m.Sequence != nil },
	fit:      fitSequence,
	check:    checkSequence,
	save: func(m *Model, b *body) {
		s := m.Sequence
		b.sequence, b.steps, b.detours = &sequenceHeader{s.Labels, s.Stages}, *s.Steps, *s.Detours
		b.trends, _ = s.Trends.MarshalBinary() // it never fails
	},
	load: func(m *Model, b *body) error {
		if b.sequence == nil {
			return nil
		}
		m.Sequence = &Sequence{new(b.steps), new(b.detours), b.sequence.Labels, new(trend.Counts), b.sequence.Stages}
		return m.Sequence.Trends.UnmarshalBinary(b.trends)
	},
}

func fitSequence(ctx context.Context, t *Trainer, m *Model, _ progress.Func) (err error) {
	if d := t.data; t.sequence == nil && !t.Timeless && d.Ordered() {
		// One mistyped year would make every real play look old.
		s := &Sequence{Trends: trend.Of(d, m.Info.TrainedAt.AddDate(0, 0, 1).Unix()), Stages: Stages{DefaultStage(), DefaultStage()}}
		if s.Steps, s.Detours, err = coplay.Order(ctx, d); err != nil {
			return err
		}
		for _, id := range d.Games {
			s.Labels = append(s.Labels, likeness.Labels(d.Catalogue[id]))
		}
		t.sequence = s
	}
	m.Sequence = t.sequence
	return nil
}

func checkSequence(m *Model) error {
	s := m.Sequence
	if len(s.Steps.Rates) != m.Info.Games || len(s.Detours.Rates) != m.Info.Games || len(s.Labels) != len(m.Games) {
		return errors.New("its sequence does not fit its games")
	}
	faults := []error{s.Steps.Check(), s.Detours.Check()}
	for _, stage := range []Stage{s.Stages.New, s.Stages.Any} {
		faults = append(faults, stage.Network.Check(int(Features)), (&network.Network{Linear: stage.Shortlist}).Check(int(Features)))
	}
	return errors.Join(faults...)
}
