// Package edition holds everything but a player's record that goes into their
// list: the catalogue, the rules, the models and the experiment's arms, as one
// value under one number. It does no I/O and reads no clock.
package edition

import (
	"cmp"
	"errors"
	"fmt"

	"foldin/internal/format"
	"foldin/internal/model"
	"foldin/internal/plays"
)

// Content is what is stored under an edition's number, apart from the models.
type Content struct {
	State
	Catalogue plays.Catalogue // as the operator gave it
	Seen      SeenGames       // the games that play had named when the edition was made
}

// Edition is Content with its models. It never changes: an amendment makes a new
// one, with a higher number. So every process gives the same lists for one number.
type Edition struct {
	Number int64 // about the Unix milliseconds of its making; 0 in an empty namespace
	Content

	Games   plays.Catalogue           // the catalogue, with Seen in its gaps
	Speed   func(game string) float64 // of Games
	Aliases plays.Aliases             // of Games

	ListedOnly bool // only the catalogue's games may be offered

	Trained *model.Model // Model, or an earlier one if that is damaged, or nil
	Damage  []string     // what could not be read

	Main Ranking   // for players outside an experiment
	Arms []Ranking // of the running experiment, in its order

	models map[string]*model.Model // by version; nil for a damaged one
}

// Ranking is one way to rank lists.
type Ranking struct {
	Model   *model.Model
	Label   string // the model's name as lists give it
	Arm     string // "" outside an experiment
	Popular bool   // rank by the model's popularity alone
}

// New returns the edition with that number and content. It calls open once for
// each model that it needs. If open finds one damaged, an earlier one serves.
func New(number int64, c Content, open func(version string) (*model.Model, error)) (*Edition, error) {
	e := &Edition{Number: number, Content: c, Games: c.Seen.Complete(c.Catalogue), models: map[string]*model.Model{}}
	e.Speed, e.ListedOnly = e.Games.Speeds(), !c.Offers.PartialCatalogue && c.Catalogue.Listed() > 0
	e.Aliases = c.Catalogue.Aliases()

	var failure error
	load := func(version string) *model.Model {
		m, tried := e.models[version]
		if tried || version == "" || failure != nil {
			return m
		}
		m, err := open(version)
		if errors.Is(err, format.ErrDamaged) {
			e.Damage = append(e.Damage, err.Error())
		} else if err != nil {
			failure = fmt.Errorf("model %s: %w", version, err)
		}
		e.models[version] = m
		return m
	}
	for version := e.Model; version != "" && e.Trained == nil; version = e.Before(version) {
		e.Trained = load(version)
	}
	if served := cmp.Or(load(e.Interim), e.Trained); served != nil {
		e.Main = Ranking{Model: served, Label: cmp.Or(e.Trained, served).Version}
	} else {
		e.Main = Ranking{Model: model.Popular(plays.NewBuilder(nil, 0).Dataset()), Label: "none"}
	}
	if e.Experiment.Running() {
		for _, arm := range e.Experiment.Arms {
			r := e.Main
			if version := e.modelOf(arm); version != e.Model && load(version) != nil {
				r = Ranking{Model: load(version), Label: version}
			}
			r.Arm, r.Popular = arm.Name, arm.Model == ArmPopular
			e.Arms = append(e.Arms, r)
		}
	}
	return e, failure
}

// Loaded returns a model that e has opened, or nil. A version names its content,
// so the next edition need not read it again.
func (e *Edition) Loaded(version string) *model.Model { return e.models[version] }

// Served returns the model that ranks lists, outside experiments.
func (e *Edition) Served() *model.Model { return e.Main.Model }

// Label returns the served model's name as lists give it.
func (e *Edition) Label() string { return e.Main.Label }

// Lacks reports whether there is a trained model that has not learned game.
func (e *Edition) Lacks(game string) bool {
	return e.Trained != nil && !e.Trained.Learned(e.Aliases.Main(game))
}

// Launching reports whether a game's first players are needed to place it: the
// trained model lacks it, or it is new and was trained on few.
func (e *Edition) Launching(game string) bool {
	game = e.Aliases.Main(game)
	return e.Lacks(game) || e.Trained != nil && e.Games[game].NewAt(e.Number/1000) && e.Trained.PlayersOf(game) < plays.Established
}
