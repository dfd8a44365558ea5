package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"foldin/internal/cli"
	"foldin/internal/control"
	"foldin/internal/edition"
	"foldin/internal/experiment"
	"foldin/internal/namespace"
)

func init() {
	register[experimentCmd]("experiment", groupOperate, "Compare models on live players, in an A/B test.")
}

type experimentCmd struct {
	Start  experimentStartCmd  `cmd:"" help:"Split players among models."`
	Report experimentReportCmd `cmd:"" help:"Show what each arm's players did, and whether the arms differ."`
	Stop   experimentStopCmd   `cmd:"" help:"Serve everybody from the current model again."`
}

func (*experimentCmd) Help() string {
	return `Examples:

  foldin experiment start lift popular:1 current:9
  foldin experiment report
  foldin experiment stop`
}

type experimentStartCmd struct {
	Name string   `arg:"" help:"Name of the experiment. A new name draws new groups."`
	Arms []string `arg:"" name:"arm" sep:"none" help:"[NAME=]MODEL[:WEIGHT], two or more. The others are compared with the first."`
	cli.Redis
}

func (*experimentStartCmd) Help() string {
	return `MODEL is popular, current (whatever is served), a kind (its newest kept model) or a version from foldin model list. The weight is 1 by default. Every stored list is its arm's by the time this returns. The last experiment's results are replaced.

Examples:

  foldin experiment start lift popular:1 current:9
  retrain --model als --stage && retrain --model bpr --stage
  foldin experiment start als-vs-bpr popular als bpr
  foldin experiment start sanity a=current b=current`
}

func (c *experimentStartCmd) Run(ctx context.Context, env *cli.Env) error {
	arms := make([]edition.Arm, len(c.Arms))
	for i, text := range c.Arms {
		var err error
		if arms[i], err = parseArm(text); err != nil {
			return err
		}
	}
	return change(ctx, env, c.Redis, func(o control.Operator) error {
		lists, err := o.StartExperiment(ctx, c.Name, arms)
		if err == nil {
			_, err = fmt.Fprintf(env.Out, "Started %q with %d arms, and %s.\n", c.Name, len(arms), refreshed(lists))
		}
		return err
	})
}

func parseArm(text string) (edition.Arm, error) {
	name, rest, named := strings.Cut(text, "=")
	if !named {
		rest = text
	}
	model, weight, weighted := strings.Cut(rest, ":")
	if !named {
		name = model
	}
	arm := edition.Arm{Name: name, Model: model, Weight: 1}
	var err error
	if weighted {
		arm.Weight, err = strconv.Atoi(weight)
	}
	if err != nil || name == "" || model == "" {
		return arm, fmt.Errorf("arm %q must be [NAME=]MODEL[:WEIGHT] with a whole weight, such as control=popular:10", text)
	}
	return arm, nil
}

type experimentStopCmd struct{ cli.Redis }

func (*experimentStopCmd) Help() string {
	return `The results stay until the next experiment starts.

Examples:

  foldin experiment stop && foldin experiment report --json > results.json`
}

func (c *experimentStopCmd) Run(ctx context.Context, env *cli.Env) error {
	return change(ctx, env, c.Redis, func(o control.Operator) error {
		lists, err := o.StopExperiment(ctx)
		if err == nil {
			_, err = fmt.Fprintf(env.Out, "Stopped the experiment, and %s.\n", refreshed(lists))
		}
		return err
	})
}

type experimentReportCmd struct {
	Baseline    string        `placeholder:"ARM" help:"Compare with this arm instead of the first."`
	ReturnAfter time.Duration `default:"12h" help:"A player has returned if they play this long after their first round in the experiment."`
	cli.Redis
	cli.Output
}

func (*experimentReportCmd) Help() string {
	return `Intervals are by player. Those of the differences allow for comparing any two arms, and for looking as often as you like.

Examples:

  foldin experiment report
  foldin experiment report --baseline als --return-after 168h --json`
}

func (c *experimentReportCmd) Validate() error {
	if c.ReturnAfter < time.Millisecond {
		return errors.New("--return-after must be 1ms or more")
	}
	return nil
}

func (c *experimentReportCmd) Run(ctx context.Context, env *cli.Env) error {
	return c.With(ctx, func(s *namespace.Namespace) error {
		r, err := experiment.Read(ctx, s, experiment.Options{Baseline: c.Baseline, ReturnAfter: c.ReturnAfter})
		if err != nil {
			return err
		}
		return c.Print(env.Out, r, func(t *cli.Table) { experimentTable(t, r) })
	})
}

func experimentTable(t *cli.Table, r *experiment.Report) {
	state := "running"
	if !r.Stopped.IsZero() {
		state = "stopped " + r.Stopped.Format(time.RFC3339)
	}
	t.Row(fmt.Sprintf("%s: started %s, %s", r.Name, r.Started.Format(time.RFC3339), state))
	t.Row()
	t.Row("arm", "model", "weight", "players")
	for _, arm := range r.Arms {
		t.Row(arm.Name, arm.Model, arm.Weight, arm.Players)
	}
	t.Row()
	t.Row("measure", "arm", "players", "value (95% interval)", "against "+r.Baseline)
	for _, metric := range experiment.Metrics {
		scale, unit := 1.0, "minutes"
		if metric.Share {
			scale, unit = 100, "%"
		}
		show := func(format string, e *experiment.Estimate) string {
			if e == nil {
				return "-"
			}
			return fmt.Sprintf(format, scale*e.Value, scale*e.Low, scale*e.High)
		}
		for _, arm := range r.Arms {
			m := metric.Of(&arm)
			t.Row(metric.Name+", "+unit, arm.Name, m.Players, show("%.1f (%.1f to %.1f)", m.Estimate), show("%+.1f (%+.1f to %+.1f)", m.Difference))
		}
	}
	if slices.ContainsFunc(r.Arms, func(a experiment.Arm) bool { return len(a.Rows) > 0 }) {
		t.Row()
		t.Row("arm", "row", "impressions", "hits", "hits in 100 impressions (95% interval)")
	}
	for _, arm := range r.Arms {
		for _, row := range arm.Rows {
			rate := "-"
			if e := row.HitRate; e != nil {
				rate = fmt.Sprintf("%.1f (%.1f to %.1f)", 100*e.Value, 100*e.Low, 100*e.High)
			}
			t.Row(arm.Name, row.Name, row.Impressions, row.Hits, rate)
		}
	}
	t.Row()
	for _, finding := range r.Findings {
		t.Row(finding)
	}
}
