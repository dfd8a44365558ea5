package edition

import (
	"slices"

	"github.com/cespare/xxhash/v2"

	"foldin/internal/invalid"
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
	Model  string `json:"model"` // ArmCurrent, ArmPopular, a kind of model or a version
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

// ArmOf returns the index of a player's arm. The hash is salted with the name,
// so that one experiment's groups say nothing about the next one's.
func (x *Experiment) ArmOf(player string) int {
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

// modelOf returns the kept model that an arm names, or "" if it names none. For
// a kind, that is the newest one that was not rolled back. If all were, it is the
// newest of those: an arm called als must never be served by another kind.
func (s *State) modelOf(arm Arm) (version string) {
	for _, m := range slices.Backward(s.Models) {
		switch ofKind := m.Settings.Kind == arm.Model && arm.Model != ArmPopular; {
		case m.Version == arm.Model, ofKind && !s.RolledBack(m):
			return m.Version
		case ofKind && version == "":
			version = m.Version
		}
	}
	return version
}

// StartExperiment splits players among arms from the time now, in Unix milliseconds.
func (d *Draft) StartExperiment(name string, arms []Arm, now int64) error {
	switch err := plays.CheckID(name); {
	case err != nil:
		return invalid.Errorf("the experiment's name %w", err)
	case len(arms) < 2 || len(arms) > maxArms:
		return invalid.Errorf("an experiment needs a name, here %q, and then 2 to %d arms", name, maxArms)
	case d.Experiment.Running() && d.Experiment.Started != now:
		return invalid.Errorf("experiment %q is running: stop it first", d.Experiment.Name)
	}
	for i, arm := range arms {
		switch {
		case plays.CheckID(arm.Name) != nil || slices.ContainsFunc(arms[:i], func(a Arm) bool { return a.Name == arm.Name }):
			return invalid.Errorf("each arm needs a name of its own, and %q is not one", arm.Name)
		case arm.Weight < 1 || arm.Weight > maxWeight:
			return invalid.Errorf("the weight of arm %q must be 1 to %d", arm.Name, maxWeight)
		case arm.Model != ArmCurrent && arm.Model != ArmPopular && !d.canStart(arm):
			return invalid.Errorf("arm %q: no model %q is kept (see foldin model list; retrain --model KIND --stage adds one)", arm.Name, arm.Model)
		}
	}
	d.Experiment = &Experiment{Name: name, Arms: arms, Started: now}
	return nil
}

// canStart reports whether a model is kept for the arm. One that was rolled back
// starts an arm only if it is named by its version.
func (s *State) canStart(arm Arm) bool {
	version := s.modelOf(arm)
	return version != "" && (version == arm.Model || !s.RolledBack(s.Models[s.find(version)]))
}

// StopExperiment ends the running experiment. Its results stay until the next one starts.
func (d *Draft) StopExperiment(now int64) error {
	if x := d.Experiment; x == nil || x.Stopped != 0 && x.Stopped != now {
		return invalid.Errorf("no experiment is running")
	}
	d.Experiment.Stopped = now
	return nil
}
