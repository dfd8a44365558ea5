package study

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"foldin/internal/eval"
	"foldin/internal/files"
	"foldin/internal/plays"
	"foldin/internal/progress"
)

// The kinds of split.
const (
	SplitMask      = "mask"      // some of each player's games are hidden
	SplitNewcomers = "newcomers" // whole players are
	SplitTime      = "time"      // the latest rows are
	SplitLast      = "last"      // the last game that each player took up is
	SplitFile      = "file"      // a test file is
)

// Plan says what data a study uses, and how that is split.
type Plan struct {
	Files   files.Source                   // with no history, the study is of the live totals
	Dataset func() (*plays.Dataset, error) // reads the history or the live totals
	Split   string                         // a kind of split, or "" for the usual one
	Test    string                         // path of the play to predict, laid out like the history
	Holdout float64                        // share of games, players or rows to hide
	K       int                            // length of the lists that are scored
	Thesis  bool                           // drop the outliers, as the thesis does
}

// Check finds faults in p before the long run, and names them by their flags.
func (p Plan) Check() error {
	switch {
	case !(p.Holdout > 0 && p.Holdout < 1):
		return fmt.Errorf("--holdout is %g: want a share above 0 and below 1", p.Holdout)
	case p.K < 1 || p.K > plays.MaxGames:
		return fmt.Errorf("--k is %d: want 1 to %d", p.K, plays.MaxGames)
	case p.Test == "" && p.Split == SplitFile:
		return errors.New("--split file needs --test FILE")
	case p.Test != "" && (p.Split == SplitMask || p.Split == SplitTime || p.Split == SplitLast):
		return fmt.Errorf("--split %s makes its own test set: leave out --test", p.Split)
	}
	return nil
}

// Log returns the history row by row.
func (p Plan) Log() (*eval.Log, error) {
	if p.Files.History == "" {
		d, err := p.Dataset()
		if err != nil {
			return nil, err
		}
		return eval.LogOf(d), nil
	}
	catalogue, err := p.Files.Catalogue()
	if err != nil {
		return nil, err
	}
	return p.readLog(p.Files.History, catalogue)
}

func (p Plan) readLog(path string, catalogue plays.Catalogue) (*eval.Log, error) {
	l, aliases := &eval.Log{Catalogue: catalogue}, catalogue.Aliases()
	return l, files.ScanHistory(path, p.Files.Options, func(player string, play plays.Play) error {
		play.Game = aliases.Main(play.Game)
		l.Add(player, play)
		return nil
	})
}

// prepare applies the thesis's preparation, if that was asked for.
func (p Plan) prepare(s *Study, d *plays.Dataset) *plays.Dataset {
	if !p.Thesis {
		return d
	}
	kept := eval.WithoutOutliers(d, ThesisQuantile)
	s.Dropped = len(d.Game) - len(kept.Game)
	return kept
}

// Study reads and splits the data. usual is the split to make if p names none.
func (p Plan) Study(usual string, seed uint64, report progress.Func) (Study, error) {
	s := Study{Name: cmp.Or(p.Split, usual), K: p.K, Progress: report}
	percent := fmt.Sprintf("%.4g%%", 100*p.Holdout)
	if s.Name == SplitTime {
		l, err := p.Log()
		if err != nil {
			return s, err
		}
		s.Whole = sizeOf(l.Dataset())
		before, after, err := l.ByTime(p.Holdout)
		if err != nil {
			return s, err
		}
		s.Split, s.About = eval.Given(p.prepare(&s, before), before, after), "The games first played in the latest "+percent+" of rows are hidden."
		return s, needTests(s.Split, "nobody plays a game for the first time in the latest rows; raise --holdout")
	}
	if s.Name == SplitLast {
		if p.Thesis {
			return s, errors.New("--thesis drops pairs, which would change each player's last game: leave it out, or choose another --split")
		}
		l, err := p.Log()
		if err != nil {
			return s, err
		}
		s.Whole = sizeOf(l.Dataset())
		s.Split, s.About = l.Last(), "The last game that each player took up is hidden."
		return s, needTests(s.Split, "no player has two games, one to show and one to hide")
	}
	d, err := p.Dataset()
	if err != nil {
		return s, err
	}
	s.Whole = sizeOf(d)
	var empty string
	switch {
	case p.Test != "":
		empty = p.Test + " has no game that is new to its player, or no newcomer with two games"
		err = p.splitByFile(&s, d)
	case s.Name == SplitMask:
		empty = "no player has two games, one to show and one to hide"
		s.Split, s.About = eval.Mask(p.prepare(&s, d), p.Holdout, seed), percent+" of each player's games are hidden."
	default:
		empty = "holding out a newcomer takes two players with two games each"
		s.Split = eval.Newcomers(p.prepare(&s, d), p.Holdout, math.MaxInt, seed)
		s.About = percent + " of the players with enough games are held out. " + aboutNewcomers
	}
	if err != nil {
		return s, err
	}
	return s, needTests(s.Split, empty)
}

const aboutNewcomers = "Each is folded in from 1, 3 and 80% of their games, and the three results are averaged."

func (p Plan) splitByFile(s *Study, d *plays.Dataset) error {
	l, err := p.readLog(p.Test, d.Catalogue)
	if err != nil {
		return err
	}
	test := l.Dataset()
	if p.Split == SplitNewcomers || p.Split == "" && eval.AllNewcomers(d, test) {
		s.Name, s.About = SplitNewcomers, "The players of "+p.Test+" are newcomers. "+aboutNewcomers
		s.Split, err = eval.GivenNewcomers(p.prepare(s, d), d, l)
		return err
	}
	s.Name, s.About = SplitFile, "The pairs of "+p.Test+" that the history lacks are hidden."
	s.Split = eval.Given(p.prepare(s, d), d, test)
	return nil
}

func needTests(s *eval.Split, reason string) error {
	if s.Players() == 0 {
		return errors.New("there is nothing to test: " + reason)
	}
	return nil
}
