package store

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"

	"foldin/internal/fold"
	"foldin/internal/model"
	"foldin/internal/plays"
)

// layoutFormat versions the keys, and every stored value that has no version of its own.
const layoutFormat = 1

// State is the operator's and the nightly job's choices. The JSON names are a
// stored format.
type State struct {
	Model  string       `json:"model,omitempty"`  // the version to serve
	Models []ModelEntry `json:"models,omitempty"` // every one kept, oldest first

	// Interim is served in Model's place until the next one: it is Model with
	// games launched since, or plain popularity where there is no Model.
	Interim      string `json:"interim,omitempty"`
	InterimBasis string `json:"interim_basis,omitempty"` // a digest of what it was made from

	ListSize      int         `json:"list_size,omitempty"`
	IncludePlayed bool        `json:"include_played,omitempty"`
	Markets       []string    `json:"markets,omitempty"` // all that have ever had a default list
	Experiment    *Experiment `json:"experiment,omitempty"`
}

// Edition is everything but a player's record that goes into their list. It
// never changes: an amendment makes a new one, with a higher number. A bucket
// remembers the highest number that it has seen and refuses commits made under
// a lower one, so a list cannot fall back to an old model or old rules.
type Edition struct {
	Number int64 // about the Unix milliseconds of its making; 0 in an empty namespace
	State
	Catalogue plays.Catalogue // as the operator gave it
	Games     plays.Catalogue // with the games and categories seen in play

	Speed func(game string) float64 // of Games

	Trained *model.Model // Model, or an earlier one if that is damaged, or nil
	Damage  []string     // what could not be read

	models map[string]*model.Model
	main   *lineup
	arms   []*lineup // of the running experiment
}

// Served returns the model that ranks lists, outside experiments.
func (e *Edition) Served() *model.Model { return e.main.engine.Model() }

// Label returns the model's name as lists give it.
func (e *Edition) Label() string { return e.main.label }

// lacks reports whether there is a trained model that has not learned game.
func (e *Edition) lacks(game string) bool { return e.Trained != nil && !e.Trained.Learned(game) }

// Serving returns the edition last loaded, without asking Redis. It is nil
// until Edition has succeeded once.
func (s *Store) Serving() *Edition { return s.serving.Load() }

// Edition returns the current edition, loading it if it has changed. Commits
// go on under the old one while it loads.
func (s *Store) Edition(ctx context.Context) (*Edition, error) {
	s.loading.Lock()
	defer s.loading.Unlock()
	for {
		number, err := s.editionNumber(ctx)
		old := s.serving.Load()
		if err != nil || old != nil && old.Number == number {
			return old, err
		}
		e, err := s.loadEdition(ctx, old)
		if err != nil {
			return old, s.fail("loading the model and rules", err)
		}
		// An amendment between the reads could have removed a model.
		if number, err = s.editionNumber(ctx); err != nil {
			return old, err
		} else if number == e.Number {
			s.serving.Store(e)
			return e, nil
		}
	}
}

func (s *Store) editionNumber(ctx context.Context) (number int64, err error) {
	fields, err := s.editionFields(ctx, "number")
	if err == nil {
		number, err = strconv.ParseInt(cmp.Or(fields[0], "0"), 10, 64)
	}
	return number, s.fail("reading the edition", err)
}

// editionFields gives "" for a missing field.
func (s *Store) editionFields(ctx context.Context, names ...string) ([]string, error) {
	values, err := s.redis.HMGet(ctx, s.key("edition"), names...).Result()
	fields := make([]string, len(names))
	for i, value := range values {
		fields[i], _ = value.(string)
	}
	return fields, err
}

// readDraft reads the edition but for its models.
func (s *Store) readDraft(ctx context.Context) (*Draft, error) {
	fields, err := s.editionFields(ctx, "number", "format", "buckets", "state", "catalogue")
	d := &Draft{Catalogue: plays.Catalogue{}}
	if err != nil || fields[0] == "" {
		return d, err
	}
	if fields[1] != strconv.Itoa(layoutFormat) {
		return nil, SetupError{Err: fmt.Errorf("the namespace has format %q, and this release reads %d: upgrade Foldin", fields[1], layoutFormat)}
	}
	if fields[2] != strconv.Itoa(s.buckets) {
		return nil, SetupError{Err: fmt.Errorf("the namespace has %s buckets, and this server needs %d, as after a copy between "+
			"a single Redis and a Cluster (docs/operation.md says how to move one)", fields[2], s.buckets)}
	}
	d.state, d.catalogue = fields[3], fields[4]
	d.number, err = strconv.ParseInt(fields[0], 10, 64)
	if err = cmp.Or(err, json.Unmarshal([]byte(d.state), &d.State), json.Unmarshal([]byte(d.catalogue), &d.Catalogue)); err != nil {
		return nil, fmt.Errorf("%s is %w: %w", s.key("edition"), ErrDamaged, err)
	}
	return d, nil
}

func (s *Store) loadEdition(ctx context.Context, old *Edition) (*Edition, error) {
	d, err := s.readDraft(ctx)
	if err != nil {
		return nil, err
	}
	e := &Edition{Number: d.number, State: d.State, Catalogue: d.Catalogue, models: map[string]*model.Model{}}
	if e.Games, err = s.Games(ctx, e.Catalogue); err != nil {
		return nil, err
	}
	e.Speed = e.Games.Speeds()

	// open returns nil for a damaged model, and after a failure, which stays in err.
	open := func(version string) *model.Model {
		m, known := e.models[version]
		if old != nil && old.models[version] != nil {
			m = old.models[version]
		} else if !known && version != "" && err == nil {
			var damage error
			if m, damage, err = s.readModel(ctx, version); damage != nil {
				e.Damage = append(e.Damage, damage.Error())
			}
		}
		e.models[version] = m
		return m
	}
	for version := e.Model; version != "" && e.Trained == nil; version = e.before(version) {
		e.Trained = open(version)
	}
	if served := cmp.Or(open(e.Interim), e.Trained); served != nil {
		e.main = newLineup(fold.New(served), e.Games, cmp.Or(e.Trained, served).Version)
	} else {
		e.main = newLineup(fold.New(model.Popular(plays.NewBuilder(nil, 0).Dataset())), e.Games, "none")
	}
	if e.Experiment.Running() {
		for _, arm := range e.Experiment.Arms {
			l := *e.main
			if version := e.resolve(arm.Model); version != e.Model && open(version) != nil {
				l = *newLineup(fold.New(open(version)), e.Games, version)
			}
			e.arms = append(e.arms, l.as(arm))
		}
	}
	return e, err
}

func (s *Store) readModel(ctx context.Context, version string) (m *model.Model, damage, err error) {
	fields, err := s.editionFields(ctx, modelField+version)
	if err != nil {
		return nil, nil, err
	}
	if m, damage = model.Decode([]byte(fields[0])); damage != nil {
		return nil, fmt.Errorf("model %s is %w: %w", version, ErrDamaged, damage), nil
	}
	return m, nil, nil
}

// before returns the kept model that version replaced, or "".
func (s *State) before(version string) string {
	if i := s.find(version); i >= 0 && s.find(s.Models[i].Replaced) >= 0 {
		return s.Models[i].Replaced
	}
	return ""
}

// RolledBack reports whether m was served, and an operator has gone back from it.
func (s *State) RolledBack(m ModelEntry) bool {
	version := s.Model
	for version != "" && version != m.Version {
		version = s.before(version)
	}
	return version == "" && !m.Staged
}

func (s *State) find(version string) int {
	return slices.IndexFunc(s.Models, func(m ModelEntry) bool { return m.Version == version })
}

// resolve returns the kept model with that version, or the newest of that kind
// that was not rolled back, or "".
func (s *State) resolve(name string) string {
	for _, m := range slices.Backward(s.Models) {
		if m.Version == name || m.Settings.Kind == name && name != ArmPopular && !s.RolledBack(m) {
			return m.Version
		}
	}
	return ""
}
