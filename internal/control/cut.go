package control

import (
	"context"
	"fmt"
	"slices"

	"foldin/internal/namespace"
	"foldin/internal/stream"
)

// errCut refuses a control topic whose broker has come back without its last records. The
// next decisions would take offsets that Redis has had already, and be passed over.
func errCut(topic *stream.ControlTopic, end int64) error {
	return fmt.Errorf("the control topic %q has lost its records from offset %d on: delete it, and the consumers write it again from Redis", topic.Topic(), end)
}

// checkUncut fails if Redis has applied more of the topic with that id than the topic now holds.
func checkUncut(ctx context.Context, topic *stream.ControlTopic, id string, n *namespace.Namespace) error {
	reached, err := n.Reached(ctx, sourceOf(id), n.AllBuckets())
	if err != nil || slices.Max(reached) == 0 {
		return err
	}
	log, err := topic.Look(ctx) // after the positions, which could otherwise have moved past the end
	if err == nil && log.ID == id && log.End < slices.Max(reached) {
		return errCut(topic, log.End)
	}
	return err
}
