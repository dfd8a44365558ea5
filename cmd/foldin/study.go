package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"strings"

	"foldin/internal/cli"
	"foldin/internal/eval"
	"foldin/internal/files"
	"foldin/internal/plays"
	"foldin/internal/report"
	"foldin/internal/study"
)

// The values of --split.
const (
	splitMask      = "mask"
	splitNewcomers = "newcomers"
	splitTime      = "time"
	splitFile      = "file"
)

// studyFlags are what evaluate and tune share: the data, and how it is split.
type studyFlags struct {
	cli.Data
	cli.Output
	Split   *string `help:"What is hidden from the models: mask (some of each player's games), newcomers (whole players, folded in from 1, 3 or 80% of their games), time (the latest rows) or file (--test)." enum:"mask,newcomers,time,file" placeholder:"KIND"`
	Test    string  `help:"File of play to predict, laid out like the history. If none of its players is in the history, they are tested as newcomers, in the file's order." placeholder:"FILE"`
	Holdout float64 `help:"Share of games, players or rows to hide." default:"0.2"`
	K       int     `help:"Length of the lists that are scored." default:"10" short:"k"`
	Thesis  bool    `help:"Follow the thesis that docs/evaluation.md names: drop the 15% of pairs with the most rounds, and start from its settings."`
	Report  string  `help:"Also write an HTML page of tables and charts." placeholder:"FILE"`
}

// split returns --split, or usual if it is not given.
func (f *studyFlags) split(usual string) string { return *cmp.Or(f.Split, &usual) }

// check finds faults in the flags before the long run. settings is a further input file.
func (f *studyFlags) check(env *cli.Env, settings string) error {
	switch split := f.split(""); {
	case !(f.Holdout > 0 && f.Holdout < 1):
		return fmt.Errorf("--holdout is %g: want a share above 0 and below 1", f.Holdout)
	case f.K < 1 || f.K > plays.MaxGames:
		return fmt.Errorf("--k is %d: want 1 to %d", f.K, plays.MaxGames)
	case f.Test == "" && split == splitFile:
		return errors.New("--split file needs --test FILE")
	case f.Test != "" && (split == splitMask || split == splitTime):
		return fmt.Errorf("--split %s makes its own test set: leave out --test", split)
	case f.Test != "" && env.Given("holdout"):
		return errors.New("--test says what is hidden: leave out --holdout")
	}
	return checkOutput(f.Report, f.History, f.Games, f.Test, settings)
}

// source names the data for a reader.
func (f *studyFlags) source() string { return cmp.Or(f.History, "the live totals") }

// log returns the history row by row.
func (f *studyFlags) log(ctx context.Context, env *cli.Env) (*eval.Log, error) {
	if f.History == "" {
		d, err := f.Dataset(ctx, env)
		if err != nil {
			return nil, err
		}
		return eval.LogOf(d), nil
	}
	catalogue, err := f.Files().Catalogue()
	if err != nil {
		return nil, err
	}
	return f.readLog(f.History, catalogue)
}

func (f *studyFlags) readLog(path string, catalogue plays.Catalogue) (*eval.Log, error) {
	l := &eval.Log{Catalogue: catalogue}
	return l, files.ScanHistory(path, f.Options(), func(player string, p plays.Play) error {
		l.Add(player, p)
		return nil
	})
}

// prepare applies the thesis's preparation, if that was asked for.
func (f *studyFlags) prepare(d *plays.Dataset) *plays.Dataset {
	if f.Thesis {
		return eval.WithoutOutliers(d, study.ThesisQuantile)
	}
	return d
}

// study reads and splits the data. usual is the split that no flag is needed for.
func (f *studyFlags) study(ctx context.Context, env *cli.Env, usual string, seed uint64) (study.Study, error) {
	s := study.Study{Name: f.split(usual), K: f.K, Progress: env.Progress}
	percent := fmt.Sprintf("%.4g%%", 100*f.Holdout)
	if s.Name == splitTime {
		l, err := f.log(ctx, env)
		if err != nil {
			return s, err
		}
		before, after, err := l.ByTime(f.Holdout)
		if err != nil {
			return s, err
		}
		s.Split, s.About = eval.Given(f.prepare(before), before, after), "The games first played in the latest "+percent+" of rows are hidden."
		return s, needTests(s.Split, "nobody plays a game for the first time in the latest rows; raise --holdout")
	}
	d, err := f.Dataset(ctx, env)
	if err != nil {
		return s, err
	}
	var empty string
	switch {
	case f.Test != "":
		empty = f.Test + " has no game that is new to its player, or no newcomer with two games"
		err = f.splitByFile(&s, d)
	case s.Name == splitMask:
		empty = "no player has two games, one to show and one to hide"
		s.Split, s.About = eval.Mask(f.prepare(d), f.Holdout, seed), percent+" of each player's games are hidden."
	default:
		empty = "holding out a newcomer takes two players with two games each"
		s.Split = eval.Newcomers(f.prepare(d), f.Holdout, math.MaxInt, seed)
		s.About = percent + " of the players with enough games are held out. " + aboutNewcomers
	}
	if err != nil {
		return s, err
	}
	return s, needTests(s.Split, empty)
}

const aboutNewcomers = "Each is folded in from 1, 3 and 80% of their games, and the three results are averaged."

func (f *studyFlags) splitByFile(s *study.Study, d *plays.Dataset) error {
	l, err := f.readLog(f.Test, d.Catalogue)
	if err != nil {
		return err
	}
	test := l.Dataset()
	if f.split("") == splitNewcomers || f.Split == nil && eval.AllNewcomers(d, test) {
		s.Name, s.About = splitNewcomers, "The players of "+f.Test+" are newcomers. "+aboutNewcomers
		s.Split, err = eval.GivenNewcomers(f.prepare(d), d, l)
		return err
	}
	s.Name, s.About = splitFile, "The pairs of "+f.Test+" that the history lacks are hidden."
	s.Split = eval.Given(f.prepare(d), d, test)
	return nil
}

func needTests(s *eval.Split, reason string) error {
	if s.Players() == 0 {
		return errors.New("there is nothing to test: " + reason)
	}
	return nil
}

// printTables writes a report's tables as text. One with many columns is
// turned on its side, to fit a terminal.
func printTables(out *cli.Table, note string, tables ...report.Table) {
	out.Row(note)
	for _, table := range tables {
		lines := make([][]any, 1, 1+len(table.Rows))
		for _, name := range table.Header {
			lines[0] = append(lines[0], name)
		}
		for _, row := range table.Rows {
			var line []any
			for _, cell := range row {
				line = append(line, strings.TrimSpace(cell.Text+" "+cell.Detail))
			}
			lines = append(lines, line)
		}
		if len(table.Header) > 8 {
			lines = transposed(lines)
		}
		out.Row()
		out.Row(table.Title)
		for _, line := range lines {
			out.Row(line...)
		}
	}
}

func transposed(lines [][]any) [][]any {
	turned := make([][]any, len(lines[0]))
	for _, line := range lines {
		for i, cell := range line {
			turned[i] = append(turned[i], cell)
		}
	}
	return turned
}
