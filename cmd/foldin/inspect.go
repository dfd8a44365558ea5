package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"foldin/internal/cli"
	"foldin/internal/clock"
	"foldin/internal/events"
	"foldin/internal/inspect"
	"foldin/internal/serde"
	"foldin/internal/stream"
)

func init() {
	register[inspectCmd]("inspect", groupData, "Look at a topic or a history file, propose the flags that read it, and check the servers.")
}

type inspectCmd struct {
	Files  []string `arg:"" optional:"" name:"file" sep:"none" help:"History files or folders. Without any, the topic is inspected."`
	Sample int      `default:"2000" env:"-" help:"How many records to look at: a topic's latest, or a file's first."`

	Field   []string `aliases:"column" env:"-" group:"Mapping" placeholder:"NAME=PATH" help:"Try this place for a field. With any of these three flags, nothing is proposed. Repeatable."`
	Where   []string `env:"-" sep:"none" group:"Mapping" placeholder:"PATH=VALUE" help:"Try counting only records with this value, or with != those without it. Repeatable."`
	Compute []string `env:"-" sep:"none" group:"Mapping" placeholder:"NAME=EXPRESSION" help:"Try working a field out from the record. Repeatable."`

	cli.Spelling
	cli.Output
	cli.Kafka
	Registry cli.Registry `embed:""`
	cli.Redis
}

func (*inspectCmd) Help() string {
	return `It stores nothing, and joins no consumer group. It exits with 1 if it finds a problem.

Examples:

  foldin inspect --topic wallet.transactions --schema-registry http://registry:8081
  foldin inspect --topic wallet.transactions --field player_id=user --where 'kind!=win'
  foldin inspect rounds/`
}

func (c *inspectCmd) Run(ctx context.Context, env *cli.Env) error {
	if c.Sample < 1 || c.Sample > 100_000 {
		return errors.New("--sample must be from 1 to 100000")
	}
	redis, err := c.Redis.Config()
	if err != nil {
		return err
	}
	registry, err := c.Registry.Open()
	if err != nil {
		return err
	}
	k, err := c.Dial()
	if err != nil {
		return err
	}
	defer k.Close()
	report, err := c.look(ctx, k, registry)
	if err != nil {
		return err
	}
	report.CheckServers(ctx, inspect.Servers{Kafka: k, ControlTopic: c.ControlTopic, Redis: redis, Registry: registry, Optional: len(c.Files) > 0})
	if err := cmp.Or(ctx.Err(), c.Print(env.Out, report, func(t *cli.Table) { printInspection(t, report) })); err != nil {
		return err
	}
	if n := report.Problems(); n > 0 {
		return fmt.Errorf("found %s", cli.Count(n, "problem"))
	}
	return nil
}

func (c *inspectCmd) look(ctx context.Context, k *stream.Kafka, registry *serde.Registry) (*inspect.Report, error) {
	if len(c.Files) == 0 {
		return inspect.Topics(ctx, k, registry, events.Mapping{Field: c.Field, Where: c.Where, Compute: c.Compute}, c.Sample)
	}
	options := cli.Layout{Column: c.Field, Where: c.Where, Compute: c.Compute, Spelling: c.Spelling}.Options()
	return clock.Await(ctx, func() (*inspect.Report, error) { return inspect.Files(c.Files, options, c.Sample) })
}

func printInspection(t *cli.Table, r *inspect.Report) {
	if r.Records > 0 {
		var formats []string
		for _, name := range slices.Sorted(maps.Keys(r.Formats)) {
			formats = append(formats, fmt.Sprint(r.Formats[name], " ", name))
		}
		t.Row(fmt.Sprintf("Read %s of %s: %s.", cli.Count(r.Records, "record"), r.Source, strings.Join(formats, ", ")))
		t.Row()
		t.Row("FIELD", "TYPE", "FILLED", "DISTINCT", "COMMONEST")
		for _, f := range r.Fields {
			t.Row(f.Path, strings.Join(f.Types, ", "), f.Filled, f.Distinct, strings.Join(f.Examples, ", "))
		}
		t.Row()
		if r.Proposed {
			t.Row("Proposed flags:")
		} else {
			t.Row("Your flags:")
		}
		t.Row("  " + r.Command)
		for _, note := range r.Notes {
			t.Row(note)
		}
		t.Row()
		printRounds(t, r.Rounds)
	}
	for _, c := range r.Checks {
		t.Row(c.Level, c.Subject, c.Text)
	}
}

func printRounds(t *cli.Table, r inspect.Rounds) {
	t.Row(fmt.Sprintf("They give %s of %s in %s, %s and %s; %d ignored, %d rejected.", cli.Count(r.Counted, "round"),
		cli.Count(r.Players, "player"), cli.Count(r.Games, "game"), cli.Count(r.Voids, "void"), cli.Count(r.Repeats, "repeat"), r.Ignored, r.Rejected))
	if len(r.Examples) > 0 {
		t.Row("PLAYER", "GAME", "ROUND_ID", "ROUNDS", "SECONDS", "VOIDED", "MARKET", "CATEGORY", "TIMESTAMP")
	}
	for _, e := range r.Examples {
		seconds, at := "-", "-"
		if e.Seconds != nil {
			seconds = fmt.Sprint(*e.Seconds)
		}
		if !e.Timestamp.IsZero() {
			at = e.Timestamp.Format(time.RFC3339)
		}
		t.Row(e.Player, e.Game, cmp.Or(e.ID, "-"), e.Rounds, seconds, e.Voided, cmp.Or(e.Market, "-"), cmp.Or(e.Category, "-"), at)
	}
	for _, reject := range r.Rejects {
		t.Row(fmt.Sprintf("Rejected %d like this: %s", reject.Count, reject.Example))
	}
	t.Row()
}
