// Package status gathers what an operator wants to know of a namespace.
package status

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"foldin/internal/control"
	"foldin/internal/edition"
	"foldin/internal/namespace"
	"foldin/internal/recommend"
	"foldin/internal/store"
	"foldin/internal/stream"
)

// Report is the state of a namespace. Its JSON is public.
type Report struct {
	Healthy  bool     `json:"healthy"`
	Problems []string `json:"problems"`
	Warnings []string `json:"warnings"` // worth a look, and no fault

	Namespace string `json:"namespace"`
	Redis     string `json:"redis"`
	Players   int64  `json:"players"`
	Games     int    `json:"games"`

	UnlistedGames []string `json:"unlisted_games"` // played, and not offered because the catalogue lacks them; the first few
	EmptyLists    float64  `json:"empty_lists"`    // their share in a sample, not counting suppressed players' lists

	Model      string               `json:"model"`       // as lists name it
	Models     []edition.ModelEntry `json:"models"`      // every one kept, oldest first
	ListsFresh bool                 `json:"lists_fresh"` // every list follows the current model and rules
	Experiment *edition.Experiment  `json:"experiment,omitempty"`

	Topic      string                   `json:"topic,omitempty"`
	Consumers  int                      `json:"consumers"`
	Lag        int64                    `json:"lag"`
	Partitions []stream.PartitionStatus `json:"partitions"`

	control.State

	Counts         namespace.Counts   `json:"counts"`
	Rejects        []namespace.Reject `json:"rejects"` // the latest first
	DamagedPlayers []string           `json:"damaged_players"`
}

// LatestRejects is how many rejects Read returns.
const LatestRejects = 10

// Read fails only if Redis does. A fault in Kafka, which may be nil, is one of
// the report's problems.
func Read(ctx context.Context, s *namespace.Namespace, k *stream.Kafka) (Report, error) {
	e, err := s.Edition(ctx)
	if err != nil {
		return Report{}, err
	}
	r := Report{
		Problems: append([]string{}, e.Damage...), Namespace: s.Name(), Redis: s.Address(),
		Model: e.Label(), Models: append([]edition.ModelEntry{}, e.Models...), Experiment: e.Experiment,
		Partitions: []stream.PartitionStatus{}, Warnings: []string{},
	}
	var storing errgroup.Group
	var problems []string
	storing.Go(func() (err error) {
		problems, err = r.readStore(ctx, s, e)
		return err
	})
	var decided []string
	storing.Go(func() (err error) {
		r.State, decided, err = control.ReadState(ctx, s, k)
		return err
	})
	if k != nil {
		r.Problems = append(r.Problems, r.readTopic(ctx, s, k)...)
	}
	if err := storing.Wait(); err != nil {
		return Report{}, err
	}
	r.Problems = append(append(r.Problems, problems...), decided...)
	if c := r.Counts; c.Events+c.Erased == 0 && slices.ContainsFunc(r.Partitions, func(p stream.PartitionStatus) bool { return p.Read > 0 }) {
		r.Problems = append(r.Problems, "records have been read, and none has counted: correct --field and --where with foldin rebuild")
	}
	r.Healthy = len(r.Problems) == 0
	return r, nil
}

func (r *Report) readStore(ctx context.Context, s *namespace.Namespace, e *recommend.Edition) (problems []string, err error) {
	if r.Counts, r.Players, err = s.Counts(ctx); err != nil {
		return nil, err
	}
	if r.Rejects, err = s.Rejects(ctx, LatestRejects); err != nil {
		return nil, err
	}
	if r.ListsFresh, err = s.Fresh(ctx, e); err != nil {
		return nil, err
	}
	games, err := s.Games(ctx, e.Catalogue)
	if err != nil {
		return nil, err
	}
	if problems, err = r.readOffers(ctx, s, e, games); err != nil {
		return nil, err
	}
	damaged, err := s.Damaged(ctx)
	if err != nil {
		return nil, err
	}
	intake, err := s.Intake(ctx)
	if err != nil {
		return nil, err
	}
	if intake.Move != nil {
		problems = append(problems, intake.Move.Refusal().Error())
	}
	r.Games, r.DamagedPlayers = len(games), append([]string{}, damaged...)
	if len(damaged) > 0 {
		problems = append(problems, fmt.Sprintf("the records of %d players, such as %q, are damaged: restore them from a backup, or erase the players", len(damaged), damaged[0]))
	}
	if e.Model == "" && r.Players > 0 {
		problems = append(problems, "there is no model yet, so every list is the popular one: run retrain")
	}
	err = s.CheckEviction(ctx)
	if _, evicts := errors.AsType[store.SetupError](err); evicts {
		return append(problems, err.Error()), nil
	}
	return problems, err
}

func (r *Report) readTopic(ctx context.Context, s *namespace.Namespace, k *stream.Kafka) (problems []string) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	k, err := k.Of(ctx, s)
	if err != nil {
		return []string{err.Error()}
	}
	r.Topic = k.Topic()
	partitions, err := k.Positions(ctx, s)
	if err != nil {
		return []string{err.Error()}
	}
	r.Partitions = partitions
	for _, p := range partitions {
		if r.Lag += p.Lag; p.Stopped != nil {
			problems = append(problems, fmt.Sprintf("partition %s is stopped: %v", p.Name, p.Stopped))
		} else if p.Error != "" {
			problems = append(problems, fmt.Sprintf("partition %s cannot be read: %s", p.Name, p.Error))
		}
	}
	if r.Consumers, err = k.Members(ctx, s.Name()); err != nil {
		return append(problems, err.Error())
	} else if r.Consumers == 0 {
		return append(problems, "no consumer is running, or none can join the group: start one, or see its /readyz")
	}
	causes, err := k.Verdicts(ctx, s.Name(), partitions)
	if err != nil {
		return append(problems, err.Error())
	}
	return withCauses(problems, causes)
}

// AddVerdict takes in why a server is not ready, which may be nil. Read learns that from
// Kafka a second late, and only of consumers that are in the group.
func (r *Report) AddVerdict(notReady error) {
	if notReady != nil {
		r.Healthy, r.Problems = false, withCauses(slices.Clone(r.Problems), strings.Split(notReady.Error(), "\n"))
	}
}

func withCauses(problems, causes []string) []string {
	for _, cause := range causes {
		if !slices.Contains(problems, cause) {
			problems = append(problems, cause)
		}
	}
	return problems
}
