package control

import (
	"context"
	"errors"
	"fmt"

	"foldin/internal/stream"
)

// ErrUnchecked means that nobody can tell whether Redis has every decision.
var ErrUnchecked = errors.New("a suppression may be missing from Redis, as the control topic cannot be read")

// RequireDecisions is for a job whose result leaves Foldin, and so cannot be withdrawn. It gives
// Redis whatever decisions it lacks. Afterwards the namespace's readers whose names begin with
// Current fail if Redis loses any of them again.
//
// It fails with ErrUnchecked if the topic cannot be read. With no Topic, it accepts only a
// namespace that has never followed one.
func (o Operator) RequireDecisions(ctx context.Context) error {
	n := o.Namespace
	intake, err := n.Intake(ctx)
	if err != nil {
		return err
	}
	if intake.Move != nil {
		return intake.Move.Refusal()
	}
	followed, err := n.Followed(ctx)
	if err != nil || o.Topic == nil && followed.ID == "" {
		return err
	}
	if o.Topic == nil {
		return fmt.Errorf("%w: the namespace's decisions are in the topic %q, so give the Kafka settings", ErrUnchecked, followed.Name)
	}
	patient, cancel := context.WithTimeout(ctx, kafkaPatience)
	defer cancel()
	log, err := o.Topic.Look(patient)
	switch {
	case errors.Is(err, stream.ErrNoTopic) && followed.ID == "":
		return nil // no decision has ever been sent
	case err != nil:
		return fmt.Errorf("%w: %w", ErrUnchecked, err)
	case followed.ID != "" && log.ID != followed.ID:
		return fmt.Errorf("%w: the topic %q in Kafka at %s is not the one that the namespace's consumers follow", ErrUnchecked, o.Topic.Topic(), o.Topic.Address())
	case log.Start > 0:
		return fmt.Errorf("%w: Kafka has deleted its first %d records (see foldin status)", ErrUnchecked, log.Start)
	}
	if err := checkUncut(ctx, o.Topic, log.ID, n); err != nil {
		return fmt.Errorf("%w: %w", ErrUnchecked, err)
	}
	h, err := readHistory(ctx, o.Topic, log, n)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrUnchecked, err)
	}
	if err := h.replay(ctx, o.Topic, n); err != nil {
		return fmt.Errorf("applying the decisions that Redis lacks: %w", err)
	}
	n.Floors.RaiseBuckets(h.source(), h.last)
	n.Floors.SetEntries(h.entries)
	return nil
}
