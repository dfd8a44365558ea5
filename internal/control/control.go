// Package control holds the operator's actions, for the command line and the HTTP
// API alike. When one returns without an error, every stored list follows it.
//
// Decisions about players and games outlive Redis: an Operator applies one to Redis and
// then records it in the control topic, and each consumer's Follower applies from there
// whatever Redis lacks.
package control

import (
	"context"
	"fmt"

	"foldin/internal/edition"
	"foldin/internal/namespace"
	"foldin/internal/progress"
	"foldin/internal/stream"
	"foldin/internal/train"
)

// Operator acts on one namespace.
type Operator struct {
	Namespace *namespace.Namespace
	Progress  progress.Func

	Topic  *stream.ControlTopic // if nil, decisions are left in Redis for a consumer to send
	Actor  string               // who decides, for the audit
	Unsent func(why error)      // is told when decisions are left in Redis; it may be nil
}

// amend changes the edition, and returns how many lists it then refreshed.
func (o Operator) amend(ctx context.Context, edit func(*edition.Draft) error) (lists int, err error) {
	if err := o.Namespace.Amend(ctx, edit); err != nil {
		return 0, err
	}
	return unfinished(o.Namespace.Refresh(ctx, o.Progress))
}

// amendGames is amend for a change after which the served model may lack games.
func (o Operator) amendGames(ctx context.Context, edit func(*edition.Draft) error) (lists int, err error) {
	if err := o.Namespace.Amend(ctx, edit); err != nil {
		return 0, err
	}
	return unfinished(o.applyCatalogue(ctx))
}

// applyCatalogue brings the served model and every list in line with the games that are known.
func (o Operator) applyCatalogue(ctx context.Context) (lists int, err error) {
	if _, err := new(train.Interim).Update(ctx, o.Namespace); err != nil {
		return 0, err
	}
	return o.Namespace.Refresh(ctx, o.Progress)
}

// unfinished says what a failure to refresh lists after a change leaves behind.
func unfinished(lists int, err error) (int, error) {
	if err != nil {
		err = fmt.Errorf("the change is stored, but some lists do not follow it yet (a running consumer will finish them): %w", err)
	}
	return lists, err
}
