package store

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"foldin/internal/plays"
)

// Experiment splits players among ways of ranking. The JSON names are a stored format.
type Experiment struct {
	Name    string `json:"name"`
	Arms    []Arm  `json:"arms"`              // the first is what the others are compared with
	Started int64  `json:"started"`           // Unix milliseconds; also its identity
	Stopped int64  `json:"stopped,omitempty"` // 0 while it runs
}

// Arm is one group of an experiment.
type Arm struct {
	Name   string `json:"name"`
	Model  string `json:"model"` // ArmCurrent, ArmPopular, a kind (its newest model that was not rolled back) or a version
	Weight int    `json:"weight"`
}

// The models that an arm can have without one being kept for it.
const (
	ArmCurrent = "current"
	ArmPopular = "popular"
)

const (
	maxArms   = 16
	maxWeight = 10_000
)

// Running reports whether x exists and has not been stopped.
func (x *Experiment) Running() bool { return x != nil && x.Stopped == 0 }

// arm returns the index of a player's arm. The hash is salted with the name,
// so that one experiment's groups say nothing about the next one's.
func (x *Experiment) arm(player string) int {
	total := 0
	for _, arm := range x.Arms {
		total += arm.Weight
	}
	var hash xxhash.Digest
	hash.ResetWithSeed(xxhash.Sum64String(x.Name))
	_, _ = hash.WriteString(player) // it cannot fail
	point := int(hash.Sum64() % uint64(total))
	return slices.IndexFunc(x.Arms, func(arm Arm) bool {
		point -= arm.Weight
		return point < 0
	})
}

// StartExperiment splits players among arms. Refresh gives each their arm's list.
func (s *Store) StartExperiment(ctx context.Context, name string, arms []Arm) error {
	if err := plays.CheckID(name); err != nil {
		return invalid("the experiment's name %w", err)
	}
	if len(arms) < 2 || len(arms) > maxArms {
		return invalid("an experiment needs a name, here %q, and then 2 to %d arms", name, maxArms)
	}
	x := &Experiment{Name: name, Arms: arms, Started: time.Now().UnixMilli()}
	return s.Amend(ctx, func(d *Draft) error {
		if d.Experiment.Running() && d.Experiment.Started != x.Started {
			return invalid("experiment %q is running: stop it first", d.Experiment.Name)
		}
		for i, arm := range arms {
			switch {
			case plays.CheckID(arm.Name) != nil || slices.ContainsFunc(arms[:i], func(a Arm) bool { return a.Name == arm.Name }):
				return invalid("each arm needs a name of its own, and %q is not one", arm.Name)
			case arm.Weight < 1 || arm.Weight > maxWeight:
				return invalid("the weight of arm %q must be 1 to %d", arm.Name, maxWeight)
			case arm.Model != ArmCurrent && arm.Model != ArmPopular && d.resolve(arm.Model) == "":
				return invalid("arm %q: no model %q is kept (see foldin model list; retrain --model KIND --stage adds one)", arm.Name, arm.Model)
			}
		}
		d.Experiment = x
		return nil
	})
}

// StopExperiment ends the running experiment. Its results stay until the next one starts.
func (s *Store) StopExperiment(ctx context.Context) error {
	now := time.Now().UnixMilli()
	return s.Amend(ctx, func(d *Draft) error {
		if x := d.Experiment; x == nil || x.Stopped != 0 && x.Stopped != now {
			return invalid("no experiment is running")
		}
		d.Experiment.Stopped = now
		return nil
	})
}

// Trial is what one player did during an experiment.
type Trial struct {
	Experiment       int64 // its Started
	FirstPlays, Hits int64
	Millis           int64 // of active time
	First, Last      int64 // Unix milliseconds of their rounds
}

func (t *Trial) add(e *Arrival, when int64, speed func(string) float64) {
	millis := int64(math.Round(e.Seconds(speed(e.Game)) * 1000))
	if e.Voided {
		t.Millis = max(0, t.Millis-millis)
		return
	}
	if t.First == 0 || when < t.First {
		t.First = when
	}
	t.Millis, t.Last = t.Millis+millis, max(t.Last, when)
}

// Trials returns, by arm, what each player who played during x did.
func (s *Store) Trials(ctx context.Context, x *Experiment) ([][]Trial, error) {
	players, err := s.Players(ctx)
	if err != nil {
		return nil, err
	}
	trials := make([][]Trial, len(x.Arms))
	_, err = s.Scan(ctx, players, nil, func(id string, r *Record) error {
		if r.Trial.Experiment == x.Started && r.Trial.First != 0 {
			arm := x.arm(id)
			trials[arm] = append(trials[arm], r.Trial)
		}
		return nil
	})
	return trials, err
}
