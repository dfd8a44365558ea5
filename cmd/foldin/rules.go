package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"time"

	"foldin/internal/cli"
	"foldin/internal/control"
	"foldin/internal/namespace"
	"foldin/internal/rules"
)

func init() {
	register[rulesCmd]("rules", groupOperate, "Apply or show the lobby's rows, and its pins, boosts and caps.")
}

type rulesCmd struct {
	Apply rulesApplyCmd `cmd:"" help:"Replace the rules with those of a file."`
	Show  rulesShowCmd  `cmd:"" help:"Print the rules that are in force, as a file."`
}

type rulesApplyCmd struct {
	File   string `arg:"" help:"The rules, in YAML or JSON, or - for standard input."`
	DryRun bool   `env:"-" help:"Check the file and count the lists that it would change, and change nothing."`
	At     string `env:"-" placeholder:"TIME" help:"With --dry-run, compare the lists as of this date or time (default: now)."`
	cli.Output
	cli.Decider
}

func (*rulesApplyCmd) Help() string {
	return `The file replaces all earlier rules. When the command returns, every stored list follows it. No rule overrides a suppression, a market or a disabled game.

Examples:

  foldin rules show > rules.yaml
  foldin rules apply rules.yaml --dry-run
  foldin rules apply rules.yaml --dry-run --at 2027-06-01
  foldin rules apply rules.yaml`
}

func (c *rulesApplyCmd) Run(ctx context.Context, env *cli.Env) error {
	set, err := readRules(c.File)
	if err != nil {
		return err
	}
	at := rules.Time(time.Now().Unix())
	if c.At != "" && !c.DryRun {
		return fmt.Errorf("--at goes with --dry-run: to start a rule at %s, give it a from", c.At)
	} else if err := at.UnmarshalText([]byte(c.At)); err != nil && c.At != "" {
		return fmt.Errorf("--at: %w", err)
	}
	for _, doubt := range set.Doubts(at) {
		fmt.Fprintln(env.Err, doubt)
	}
	if c.DryRun {
		return c.With(ctx, func(n *namespace.Namespace) error {
			return c.preview(ctx, env, control.Operator{Namespace: n, Progress: env.Progress}, set, time.Unix(int64(at), 0))
		})
	}
	return decide(ctx, env, c.Decider, func(o control.Operator) error {
		lists, err := o.ApplyRules(ctx, set)
		if err != nil {
			return err
		}
		rows := len(set.WithDefaults().Rows)
		return c.Print(env.Out, map[string]any{"rows": rows, "rules": len(set.Rules()), "lists": lists}, func(t *cli.Table) {
			t.Row(fmt.Sprintf("Applied %s and %s, and %s.", cli.Count(rows, "row"), cli.Count(len(set.Rules()), "rule"), refreshed(lists)))
		})
	})
}

func (c *rulesApplyCmd) preview(ctx context.Context, env *cli.Env, o control.Operator, set rules.Set, at time.Time) error {
	p, err := o.PreviewRules(ctx, set, at)
	if err != nil {
		return err
	}
	return c.Print(env.Out, p, func(t *cli.Table) {
		t.Row(fmt.Sprintf("As of %s, %d of %s would change, and %d of the %d lobbies that were compared. Nothing has been applied.",
			p.At.Format(time.RFC3339), p.ListsChanged, cli.Count(p.Lists, "stored list"), p.LobbiesChanged, p.Lobbies))
		if len(p.Rules) > 0 {
			t.Row()
			t.Row("RULE", "MOVES A GAME IN")
		}
		for _, rule := range p.Rules {
			t.Row(rule.Name, cli.Count(rule.Lists, "stored list"))
		}
	})
}

func readRules(path string) (rules.Set, error) {
	file := os.Stdin
	if path != "-" {
		var err error
		if file, err = os.Open(path); err != nil {
			return rules.Set{}, err
		}
		defer file.Close()
	}
	data, err := io.ReadAll(io.LimitReader(file, rules.MaxFileBytes+1))
	if err != nil {
		return rules.Set{}, err
	}
	set, err := rules.Parse(data)
	if err != nil {
		err = fmt.Errorf("%s: %w", file.Name(), err)
	}
	return set, err
}

type rulesShowCmd struct {
	cli.Output
	cli.Redis
}

func (*rulesShowCmd) Help() string {
	return `It spells out the defaults, so its output is the file to start from. foldin audit --json has every earlier version.

Examples:

  foldin rules show > rules.yaml`
}

func (c *rulesShowCmd) Run(ctx context.Context, env *cli.Env) error {
	return c.With(ctx, func(n *namespace.Namespace) error {
		e, err := n.Edition(ctx)
		if err != nil {
			return err
		}
		set := e.Rules.WithDefaults()
		if c.JSON {
			return c.Print(env.Out, set, nil)
		}
		text, err := set.YAML()
		if err != nil {
			return err
		}
		if at := e.RulesAppliedAt(); at != 0 {
			fmt.Fprintln(env.Out, "# Applied at", time.UnixMilli(at).UTC().Format(time.RFC3339))
		}
		_, err = env.Out.Write(text)
		return err
	})
}
