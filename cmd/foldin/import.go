package main

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"foldin/internal/cli"
	"foldin/internal/clock"
	"foldin/internal/control"
	"foldin/internal/files"
	"foldin/internal/namespace"
	"foldin/internal/status"
)

func init() {
	register[importCmd]("import", groupData, "Load past play, or the catalogue, into Redis.")
}

type importCmd struct {
	History importHistoryCmd `cmd:"" help:"Add files of past play to the totals."`
	Games   importGamesCmd   `cmd:"" help:"Add games to the catalogue, or change them."`
	Forget  importForgetCmd  `cmd:"" help:"Give up a history file that Redis has lost."`
}

type importHistoryCmd struct {
	Files   []string `arg:"" name:"file" sep:"none" help:"CSV, TSV, JSON Lines or Parquet, plain or gzipped, or a folder of them. - is standard input."`
	Add     bool     `xor:"overlap" env:"-" help:"The file holds further play: add it, whatever its times say. A round_id still counts once."`
	Replace bool     `xor:"overlap" env:"-" help:"Where an earlier import has the same player and game, take this file's total instead."`
	cli.Output
	cli.Layout
	cli.Decider
}

func (*importHistoryCmd) Help() string {
	return `A row has player_id and game_id. It is one round, unless it gives rounds, seconds, minutes or hours. It may have round_id, timestamp, voided and market, as events do. Several files or a folder are one import. Play that Kafka or an earlier file has brought counts once, and a file of which ids and times cannot show that is refused.

Examples:

  foldin import history history.csv
  foldin import history --replace corrected.csv.gz
  foldin import history --column player_id=user --column hours=playtime plays.tsv
  foldin import history --column player_id=user.id --compute 'seconds=spin_ms / 1000' rounds/`
}

// name is what the import is remembered by, for people.
func (c *importHistoryCmd) name() string {
	if len(c.Files) > 1 {
		return fmt.Sprintf("%s and %d more", filepath.Base(c.Files[0]), len(c.Files)-1)
	}
	return filepath.Base(c.Files[0])
}

func (c *importHistoryCmd) Run(ctx context.Context, env *cli.Env) error {
	mode := namespace.Refuse
	if c.Add {
		mode = namespace.Add
	} else if c.Replace {
		mode = namespace.Replace
	}
	return c.Operate(ctx, env, func(o control.Operator) error {
		options := c.Options()
		options.Disjoint = c.Add
		totals, err := clock.Await(ctx, func() (*files.Totals, error) { return files.ReadHistories(c.Files, options) })
		if err != nil {
			return err
		}
		stats := totals.Stats()
		if stats.Pairs == 0 && len(totals.Markets()) == 0 {
			return fmt.Errorf("%s has no play in its %d rows, so nothing was imported", c.name(), stats.Rows)
		}
		imported, err := o.ImportHistory(ctx, c.name(), totals, mode)
		if err != nil {
			return err
		}
		withheld, err := o.Namespace.Withheld(ctx)
		if err != nil {
			return err
		}
		result := struct {
			files.Stats
			namespace.Imported
			Unlisted []string `json:"unlisted_games"`
			Ignored  []string `json:"ignored_columns"`
		}{stats, imported, withheld, append([]string{}, totals.Ignored()...)}
		return c.Print(env.Out, result, func(t *cli.Table) {
			if n := len(totals.Markets()); n > 0 {
				t.Row(fmt.Sprintf("Took the market of %s, unless a later one was known.", cli.Count(n, "player")))
			}
			if imported.Repeat {
				t.Row("These totals were imported before, so no total has changed.")
				return
			}
			t.Row(fmt.Sprintf("Imported %s, %s and %s from %s.",
				cli.Count(stats.Players, "player"), cli.Count(stats.Games, "game"), cli.Count(stats.Pairs, "pair"), cli.Count(stats.Rows, "row")))
			if stats.Files > 1 {
				t.Row(fmt.Sprintf("They were in %s.", cli.Count(stats.Files, "file")))
			}
			if stats.Skipped > 0 {
				t.Row(fmt.Sprintf("Left out %s with no play, or not selected by --where.", cli.Count(stats.Skipped, "row")))
			}
			if imported.Erased > 0 {
				t.Row(fmt.Sprintf("Left out %s.", cli.Count(imported.Erased, "erased player")))
			}
			noteRows(t, stats, imported)
			if len(totals.Ignored()) > 0 {
				t.Row("Columns that were not read: " + strings.Join(totals.Ignored(), ", "))
			}
			if file := namespace.UndatedOf(totals, mode); file.Until != 0 && !file.ByID {
				t.Row("Some rows have no timestamp. If no consumer has run yet and the topic has older records than this file, the first one needs --start-at: where the file ends, or oldest.")
			}
			warnOfWithheld(t, withheld)
			t.Row("Run retrain to learn from them.")
		})
	})
}

// noteRows points out the rows that were not simply added.
func noteRows(t *cli.Table, stats files.Stats, imported namespace.Imported) {
	note := func(n int, format string) {
		if n > 0 {
			t.Row(fmt.Sprintf(format, cli.Count(n, "row")))
		}
	}
	note(stats.Repeats, "Left out %s with a round_id that the file has already.")
	note(stats.Shared, "Counted once: %s that two of the files have.")
	note(imported.Known, "Counted once: %s with play that Kafka or an earlier file had brought.")
	note(stats.UnmatchedVoids, "Voids of rounds that the file lacks, which take back only a round that the ledger knows: %s.")
	note(stats.WrongTimes, "Counted with no time: %s dated in the future.")
	note(stats.LongRounds, "Over 15 minutes a round: %s. Check the unit of the column.")
}

type importGamesCmd struct {
	File    string     `arg:"" help:"CSV, TSV, JSON Lines or Parquet, plain or gzipped. - is standard input."`
	Replace bool       `env:"-" help:"The file is the whole catalogue: games that it lacks leave it."`
	Offers  offerFlags `embed:""`
	cli.OtherColumns
	cli.Output
	cli.Layout
	cli.Decider
}

func (*importGamesCmd) Help() string {
	return `The file has game_id, and optionally name, game_category, provider, tags, family, same_as, speed (seconds per round), markets, blocked_markets, enabled and released. Games and columns that it lacks stay as they are. Only games of the catalogue are offered, unless it is --partial. When the command returns, every stored list follows the new rules.

Examples:

  foldin import games games.csv
  foldin import games --replace --default-market US-PA games.csv
  foldin import games --column game_id=code --column name=title catalogue.tsv`
}

func (c *importGamesCmd) Run(ctx context.Context, env *cli.Env) error {
	file, err := clock.Await(ctx, func() (*files.CatalogueFile, error) { return files.ReadCatalogue(c.File, c.Options()) })
	if err != nil {
		return err
	}
	if err := file.CheckMarkets(); err != nil && !c.IgnoreOtherColumns {
		return err
	}
	return decide(ctx, env, c.Decider, func(o control.Operator) error {
		review, lists, err := o.ChangeCatalogue(ctx, file, c.Replace, control.OfferChange(c.Offers))
		if err != nil {
			return err
		}
		withheld, err := o.Namespace.Withheld(ctx)
		if err != nil {
			return err
		}
		result := map[string]any{
			"games": file.Len(), "lists": lists, "ignored_columns": append([]string{}, file.Ignored()...),
			"absent_games": review.Absent, "opened_games": review.Opened, "unblocked_games": review.Unblocked, "closed_games": review.Closed, "unlisted_games": withheld,
		}
		return c.Print(env.Out, result, func(t *cli.Table) {
			t.Row(fmt.Sprintf("Imported %s, and %s.", cli.Count(file.Len(), "game"), refreshed(lists)))
			c.printReview(t, review)
			warnOfWithheld(t, withheld)
			if len(file.Ignored()) > 0 {
				t.Row("Columns that were not read: " + strings.Join(file.Ignored(), ", "))
				if !file.HasMarkets() {
					t.Row("No column gave markets, so new games are offered in every market. --column markets=NAME names one.")
				}
			}
		})
	})
}

func (c *importGamesCmd) printReview(t *cli.Table, review files.CatalogueReview) {
	some := func(ids []string) string {
		return fmt.Sprintf("%s, such as %q", cli.Count(len(ids), "game"), ids[:min(len(ids), 5)])
	}
	if len(review.Absent) > 0 && c.Replace {
		t.Row("Removed from the catalogue: " + some(review.Absent) + ".")
	} else if len(review.Absent) > 0 {
		t.Row("The file lacks " + some(review.Absent) + ". They stay in the catalogue and in lists: --replace removes them.")
	}
	if len(review.Opened) > 0 {
		t.Row("Now offered in every market that is not blocked: " + some(review.Opened) + ".")
	}
	if len(review.Unblocked) > 0 {
		t.Row("No longer blocked in some market: " + some(review.Unblocked) + ".")
	}
	if len(review.Closed) > 0 {
		t.Row("Offered nowhere, as the ids that same_as joins have no market in common: " + some(review.Closed) + ". Use family for builds with different licences.")
	}
}

func warnOfWithheld(t *cli.Table, games []string) {
	if len(games) > 0 {
		t.Row("Warning: " + status.DescribeWithheld(games))
	}
}

type importForgetCmd struct {
	Name string `arg:"" help:"The file's name, as foldin status gives it."`
	cli.Decider
}

func (*importForgetCmd) Help() string {
	return `foldin status names each imported file that Redis has lost, until it is imported again or forgotten.

Examples:

  foldin import forget history.csv`
}

func (c *importForgetCmd) Run(ctx context.Context, env *cli.Env) error {
	return decide(ctx, env, c.Decider, func(o control.Operator) error { return o.ForgetImport(ctx, c.Name) })
}
