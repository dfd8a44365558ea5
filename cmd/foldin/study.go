package main

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"foldin/internal/cli"
	"foldin/internal/plays"
	"foldin/internal/report"
	"foldin/internal/study"
)

// studyFlags are what evaluate and tune share: the data, and how it is split.
type studyFlags struct {
	cli.Data
	cli.Output
	Split   *string `help:"What is hidden from the models: mask (some of each player's games), newcomers (whole players, folded in from 1, 3 or 80% of their games), time (the latest rows), last (each player's last new game) or file (--test)." enum:"mask,newcomers,time,last,file" placeholder:"KIND"`
	Test    string  `help:"File of play to predict, laid out like the history. If none of its players is in the history, they are tested as newcomers, in the file's order." placeholder:"FILE"`
	Holdout float64 `help:"Share of games, players or rows to hide." default:"0.2"`
	K       int     `help:"Length of the lists that are scored." default:"10" short:"k"`
	Thesis  bool    `help:"Follow the thesis that docs/evaluation.md names: drop the 15% of pairs with the most rounds, and start from its settings."`
	Report  string  `help:"Also write an HTML page of tables and charts." placeholder:"FILE"`
}

// plan returns the flags as a study takes them, and finds faults in them before
// the long run. settings is a further input file.
func (f *studyFlags) plan(ctx context.Context, env *cli.Env, settings string) (study.Plan, error) {
	p := study.Plan{
		Files: f.Files(), Dataset: func() (*plays.Dataset, error) { return f.Dataset(ctx, env) },
		Split: *cmp.Or(f.Split, new("")), Test: f.Test, Holdout: f.Holdout, K: f.K, Thesis: f.Thesis,
	}
	if err := p.Check(); err != nil {
		return p, err
	}
	if f.Test != "" && env.Given("holdout") {
		return p, errors.New("--test says what is hidden: leave out --holdout")
	}
	if p.Split == study.SplitLast && env.Given("holdout") {
		return p, errors.New("--split last hides one game for each player: leave out --holdout")
	}
	return p, checkOutput(f.Report, f.History, f.Games, f.Test, settings)
}

// origin names a report's data, which is the live totals if there is no history file.
func origin(history string, seed uint64) study.Origin {
	return study.Origin{Data: cmp.Or(history, "the live totals"), Seed: seed, Version: cli.Version()}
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
