package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"foldin/internal/cli"
	"foldin/internal/clock"
	"foldin/internal/model"
)

func init() {
	register[trainCmd]("train", groupStudy, "Fit one model to a history file, with no search.")
}

type trainCmd struct {
	cli.Source
	Settings cli.Settings `embed:"" group:"Model settings"`
	Out      string       `help:"Write the model here." placeholder:"FILE" required:""`
	Vectors  string       `help:"Also write each game's whitened ALS vector, as a JSON object by game id." placeholder:"FILE"`
	cli.Output
}

func (*trainCmd) Help() string {
	return `The model is als unless you name another, and a setting that you leave out takes that model's default. A file is replaced only when the new one is complete.

Examples:

  foldin train --history history.csv --model als --factors 60 --iterations 60 --regularization 30 --out als.model
  foldin train --history history.csv --model bpr --iterations 400 --learning-rate 0.01 --out bpr.model
  foldin train --history history.csv --settings tuned.json --out tuned.model`
}

// trainResult is the command's JSON.
type trainResult struct {
	Version     string         `json:"version"`
	Settings    model.Settings `json:"settings"`
	Players     int            `json:"players"`
	Games       int            `json:"games"`
	Pairs       int            `json:"pairs"`
	ReadSeconds float64        `json:"read_seconds"`
	FitSeconds  float64        `json:"fit_seconds"`
}

func (c *trainCmd) Run(ctx context.Context, env *cli.Env) error {
	settings, err := c.Settings.Choice().Exact(model.KindALS)
	if err != nil {
		return err
	}
	if err := c.Settings.Choice().CheckUsedBy(settings.Kind); err != nil {
		return err
	}
	if c.Vectors != "" && !model.KindNamed(settings.Kind).ExportsVectors {
		return fmt.Errorf("--vectors needs the als model, not %s", settings.Kind)
	}
	if err := c.checkOutputs(); err != nil {
		return err
	}
	start := time.Now()
	d, err := clock.Await(ctx, c.Files().Dataset)
	if err != nil {
		return err
	}
	read := time.Now()
	m, err := model.Fit(ctx, d, settings, env.Progress)
	if err != nil {
		return err
	}
	r := trainResult{m.Version, m.Settings, len(d.Players), len(d.Games), len(d.Game), read.Sub(start).Seconds(), time.Since(read).Seconds()}
	if err := errors.Join(replaceFile(c.Out, m.Encode(), 0o644), c.writeVectors(m)); err != nil {
		return err
	}
	return c.Print(env.Out, r, func(t *cli.Table) {
		t.Row("Model", r.Settings.Describe())
		t.Row("Data", fmt.Sprintf("%d players, %d games, %d pairs", r.Players, r.Games, r.Pairs))
		t.Row("Time", fmt.Sprintf("%.2f s to read, %.2f s to fit", r.ReadSeconds, r.FitSeconds))
		t.Row("Written", c.Out)
	})
}

func (c *trainCmd) checkOutputs() error {
	if c.Out == "" || filepath.Clean(c.Out) == filepath.Clean(c.Vectors) && c.Vectors != "" {
		return errors.New("--out must name a file, and not the one that --vectors names")
	}
	inputs := []string{c.History, c.Games, c.Settings.File}
	return errors.Join(checkOutput(c.Out, inputs...), checkOutput(c.Vectors, inputs...))
}

func (c *trainCmd) writeVectors(m *model.Model) error {
	if c.Vectors == "" {
		return nil
	}
	vectors := make(map[string][]float32, len(m.Games))
	for g, id := range m.Games {
		vectors[id] = m.Factors.Row(g)[:m.Factors.Cols]
	}
	data, err := json.Marshal(vectors)
	if err != nil {
		return err
	}
	return replaceFile(c.Vectors, append(data, '\n'), 0o644)
}
