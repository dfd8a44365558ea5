package cli

import (
	"foldin/internal/learn"
	"foldin/internal/model"
)

// Pins is learn.Pins as flags.
type Pins struct {
	Model          string         `help:"Kind of model: blend, als, bpr or popular." placeholder:"KIND"`
	Factors        *int           `help:"Length of a game's vector." placeholder:"N"`
	Regularization *float64       `help:"Penalty on the vectors' size." placeholder:"X"`
	Iterations     *int           `help:"Passes over the data." placeholder:"N"`
	LearningRate   *float64       `help:"Step size of BPR." placeholder:"X"`
	Confidence     string         `help:"Form of f in confidence = 1 + alpha·f(time/unit): linear or log." placeholder:"FORM"`
	Alpha          *float64       `help:"Weight of time in the confidence." placeholder:"X"`
	Unit           *float64       `help:"Seconds that count as one unit of time; 0 is the median pair's time." placeholder:"SECONDS"`
	Quantile       *float64       `help:"Quantile of time above which a pair is an outlier." placeholder:"Q"`
	Drop           *bool          `help:"Leave outliers out, instead of capping them."`
	Smoothing      *float64       `help:"Penalty on the blend's links between games." placeholder:"X"`
	Focus          *float64       `help:"How far the blend follows the games played longest, from 0 to 1." placeholder:"X"`
	Weights        *model.Weights `kong:"-"` // from a file only
	Seed           *uint64        `help:"Seed of every random choice." placeholder:"N"`
}

// Settings is the flags that fix a model's settings.
type Settings struct {
	Pins `embed:""`
	File string `name:"settings" help:"JSON file of settings, as foldin tune writes it." placeholder:"FILE"`
}

// Choice returns the flags as the learner takes them.
func (s Settings) Choice() learn.Choice {
	return learn.Choice{Pins: learn.Pins(s.Pins), Settings: s.File}
}

// Lists is train.Lists as flags.
type Lists struct {
	ListSize      *int  `placeholder:"N" group:"Lists" help:"Games in each list (at first 20). The namespace remembers it."`
	IncludePlayed *bool `negatable:"" group:"Lists" help:"Let games that a player has played into their list. The namespace remembers it."`
}
