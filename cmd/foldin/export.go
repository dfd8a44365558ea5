package main

import (
	"context"
	"errors"
	"fmt"

	"foldin/internal/cli"
	"foldin/internal/files"
	"foldin/internal/format"
	"foldin/internal/namespace"
	"foldin/internal/player"
	"foldin/internal/plays"
	"foldin/internal/progress"
)

func init() { register[exportCmd]("export", groupData, "Write what Redis holds as CSV or Parquet.") }

type exportCmd struct {
	History exportHistoryCmd `cmd:"" help:"Write every player's totals to standard output."`
	Lists   exportListsCmd   `cmd:"" help:"Write every player's list to standard output, for a CRM."`
}

type exportHistoryCmd struct {
	Format string `enum:"csv,parquet" default:"csv" env:"-" help:"csv or parquet."`
	cli.Redis
}

func (*exportHistoryCmd) Help() string {
	return `The rows are sorted, and import back to the same totals.

Examples:

  foldin export history > history.csv
  foldin export history | gzip > history.csv.gz
  foldin export history --format parquet > history.parquet`
}

func (c *exportHistoryCmd) Run(ctx context.Context, env *cli.Env) error {
	newWriter := files.NewHistoryWriter
	if c.Format == "parquet" {
		if newWriter = files.NewParquetWriter; progress.IsTerminal(env.Out) {
			return errors.New("a terminal cannot show Parquet: add > history.parquet")
		}
	}
	return c.With(ctx, func(s *namespace.Namespace) error {
		e, err := s.Edition(ctx)
		if err != nil {
			return err
		}
		players, err := s.Players(ctx)
		if err != nil {
			return err
		}
		games, err := s.Games(ctx, e.Catalogue)
		if err != nil {
			return err
		}
		out := newWriter(env.Out, games)
		var r player.Record
		var history plays.History
		damaged, err := s.Scan(ctx, players, &r, nil, func(id string) error {
			history = r.History(history)
			return out.WriteInMarket(id, history, r.Visits, files.PlayerMarket{Market: r.Market, At: r.MarketAt / 1000})
		})
		if err != nil {
			return fmt.Errorf("the export is incomplete: %w", err)
		}
		if err := out.Flush(); err != nil || len(damaged) == 0 {
			return err
		}
		return fmt.Errorf("the export lacks %d players, such as %q, whose records are %w", len(damaged), damaged[0], format.ErrDamaged)
	})
}
