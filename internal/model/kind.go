package model

import (
	"context"
	"slices"
	"strings"

	"foldin/internal/plays"
	"foldin/internal/progress"
)

// Kinds lists every kind of model, in the order in which users see them.
var Kinds = []Kind{blendKind, alsKind, bprKind, popularKind}

// Kind is all that sets one kind of model apart. Other packages ask it, and do
// not compare names, so a further kind is one file and an entry in Kinds.
type Kind struct {
	Name     string
	Settings []Setting // those that have an effect on it
	Search   []Axis    // what a retrain's search may move, with the most important first
	Thesis   *Settings // the thesis's settings, if it has this kind and tunes it

	// PenaltyGrows says that the best regularisation grows as the root of the
	// number of pairs, so that a fit to a sample needs less than the whole data.
	PenaltyGrows bool
	// ExportsVectors says that the factors and the confidence rule decide every
	// score, so that another program can rank from the factors alone.
	ExportsVectors bool

	parts []*part // what is fitted and stored, beside each game's share of players

	// Any of these may be nil.
	defaults func(*Settings)                 // changes the defaults that all kinds share
	suit     func(*Settings, *plays.Dataset) // changes its defaults for a data set
	check    func(Settings) error            // of the settings that only it has
	describe func(Settings) string           // its main settings, after those that all kinds share

	weights    func(s *Settings, games int) [Terms]float32 // see Model.WeightsAt
	popularity func(m *Model, dst []float32)               // see Model.PopularityTerm
}

// Axis is a setting that the search moves by a factor of Step at a time, from Low to High.
type Axis struct {
	Setting         Setting
	Step, Low, High float64
}

// part is something that a model holds, from its training to its stored form.
// Kinds may share one.
type part struct {
	name     string
	optional bool // a model of its kind may lack it
	heldBy   func(*Model) bool
	fit      func(context.Context, *Trainer, *Model, progress.Func) error
	check    func(*Model) error
	save     func(*Model, *body)
	load     func(*Model, *body) error
}

// KindNamed returns the kind with that name, or the zero Kind if there is none.
func KindNamed(name string) Kind {
	if i := slices.IndexFunc(Kinds, func(k Kind) bool { return k.Name == name }); i >= 0 {
		return Kinds[i]
	}
	return Kind{}
}

// KindNames returns the names of the kinds that keep accepts, or of all if it is nil.
func KindNames(keep func(Kind) bool) (names []string) {
	for _, k := range Kinds {
		if keep == nil || keep(k) {
			names = append(names, k.Name)
		}
	}
	return names
}

// kindChoices returns "blend, als, bpr or popular".
func kindChoices() string {
	names := KindNames(nil)
	return strings.Join(names[:len(names)-1], ", ") + " or " + names[len(names)-1]
}

// Personal reports whether the kind's lists depend on the player's history.
func (k Kind) Personal() bool { return len(k.parts) > 0 }

// Uses reports whether the setting has an effect on the kind.
func (k Kind) Uses(s Setting) bool { return slices.Contains(k.Settings, s) }

// LearnsWeights reports whether the weights of the kind's terms are learned. That
// takes held-out players, so only a retrain gives such a model at its best.
func (k Kind) LearnsWeights() bool { return k.Uses(SettingWeights) }

// KnowsTime reports whether the kind ranks in time, where its data has an order.
func (k Kind) KnowsTime() bool { return slices.Contains(k.parts, sequence) }

// TunedByGrid reports whether Fit alone gives the kind at its best, so that a grid
// of settings can be compared by fitting each.
func (k Kind) TunedByGrid() bool { return k.Personal() && !k.LearnsWeights() }
