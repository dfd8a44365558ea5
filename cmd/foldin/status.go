package main

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"foldin/internal/cli"
	"foldin/internal/edition"
	"foldin/internal/namespace"
	"foldin/internal/status"
)

func init() {
	register[statusCmd]("status", groupOperate, "Show lag, the model, rejected records and problems.")
}

type statusCmd struct {
	Rejects int `default:"10" placeholder:"N" help:"How many of the latest rejected records to show (default: 10)."`
	cli.Output
	cli.Kafka
	cli.Redis
}

func (*statusCmd) Help() string {
	return `It needs no running consumer, and fails only if Redis cannot be read.

Examples:

  foldin status
  foldin status --json --rejects 1000`
}

func (c *statusCmd) Run(ctx context.Context, env *cli.Env) error {
	k, err := c.Dial()
	if err != nil {
		return err
	}
	defer k.Close()
	return c.With(ctx, func(s *namespace.Namespace) error {
		r, err := status.Read(ctx, s, k)
		if err == nil && c.Rejects != status.LatestRejects {
			r.Rejects, err = s.Rejects(ctx, c.Rejects)
		}
		if err != nil {
			return err
		}
		return c.Print(env.Out, r, func(t *cli.Table) {
			statusSummary(t, r)
			statusPartitions(t, r)
			statusRejects(t, r)
			if t.Row(); r.Healthy {
				t.Row("No problems.")
			}
			for _, problem := range r.Problems {
				t.Row("Problem: " + problem)
			}
			for _, warning := range r.Warnings {
				t.Row("Warning: " + warning)
			}
		})
	})
}

func statusSummary(t *cli.Table, r status.Report) {
	t.Row("Namespace", r.Namespace+" in Redis at "+r.Redis)
	t.Row("Players", r.Players)
	t.Row("Games", r.Games)
	if i := slices.IndexFunc(r.Models, func(m edition.ModelEntry) bool { return m.Version == r.Model }); i < 0 {
		t.Row("Model", "none")
	} else {
		m := r.Models[i]
		t.Row("Model", fmt.Sprintf("%s (%s), %v old", m.Version, m.Settings.Kind, time.Since(m.Info.TrainedAt).Round(time.Second)))
		t.Row("Held-out NDCG@10", cli.DescribeScores(m.Info))
	}
	if !r.ListsFresh && r.Players > 0 {
		t.Row("Lists", "being refreshed")
	}
	if r.Experiment.Running() {
		t.Row("Experiment", r.Experiment.Name)
	}
	if r.ControlTopic != "" {
		t.Row("Control topic", r.ControlTopic)
	}
	if r.Unsent > 0 {
		t.Row("Unsent decisions", fmt.Sprintf("%d, only in Redis until a consumer sends them to the control topic", r.Unsent))
	}
	n := r.Counts
	t.Row("Events", fmt.Sprintf("%d counted, %d repeats left out", n.Events, n.Duplicates))
	for _, odd := range n.Oddities() {
		t.Row("", odd)
	}
	if n.FirstPlays > 0 {
		t.Row("First plays", fmt.Sprintf("%d, of which %.1f%% were in the player's list and %.1f%% in the popular one",
			n.FirstPlays, 100*float64(n.Hits)/float64(n.FirstPlays), 100*float64(n.PopularHits)/float64(n.FirstPlays)))
	}
	if len(r.Partitions) > 0 {
		t.Row("Consumers", r.Consumers)
		t.Row("Lag", fmt.Sprintf("%d records of topic %s", r.Lag, r.Topic))
	}
}

func statusPartitions(t *cli.Table, r status.Report) {
	if len(r.Partitions) == 0 {
		return
	}
	t.Row()
	t.Row("PARTITION", "POSITION", "END", "LAG", "")
	for _, p := range r.Partitions {
		note := ""
		if p.Stopped != nil {
			note = "stopped"
		}
		t.Row(p.Name, p.Position, p.End, p.Lag, note)
	}
}

func statusRejects(t *cli.Table, r status.Report) {
	if len(r.Counts.Rejected) == 0 {
		return
	}
	t.Row()
	t.Row("REJECTED", "REASON")
	for _, reason := range slices.Sorted(maps.Keys(r.Counts.Rejected)) {
		t.Row(r.Counts.Rejected[reason], reason)
	}
	if len(r.Rejects) > 0 {
		t.Row()
		t.Row("PARTITION", "OFFSET", "LATEST REJECTS", "RECORD")
	}
	for _, reject := range r.Rejects {
		partition := fmt.Sprint(reject.Partition)
		if reject.Topic != r.Topic && r.Topic != "" {
			partition = reject.Topic + "/" + partition
		}
		t.Row(partition, reject.Offset, reject.Detail, fmt.Sprintf("%.80s", reject.Record))
	}
}
