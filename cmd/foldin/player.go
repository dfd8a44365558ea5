package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"foldin/internal/cli"
	"foldin/internal/clock"
	"foldin/internal/control"
	"foldin/internal/decision"
	"foldin/internal/files"
	"foldin/internal/format"
	"foldin/internal/namespace"
	"foldin/internal/player"
)

func init() {
	register[playerCmd]("player", groupOperate, "Suppress, restore or erase players, or list those who are suppressed.")
}

type playerCmd struct {
	Suppress playerSuppressCmd `cmd:"" help:"Show players nothing: for a self-exclusion or a cool-off."`
	Restore  playerRestoreCmd  `cmd:"" help:"Lift players' suppression."`
	Erase    playerEraseCmd    `cmd:"" help:"Remove players' histories for good."`
	Market   playerMarketCmd   `cmd:"" help:"Say which market players are in."`
	List     playerListCmd     `cmd:"" help:"Show who is suppressed, why and until when."`
}

// playerChoice names the players of an action. What decides whom an action
// hits, or for how long, is never taken from the environment.
type playerChoice struct {
	IDs  []string `arg:"" optional:"" name:"id" sep:"none" help:"Players' ids."`
	File string   `placeholder:"FILE" env:"-" help:"File with an id on each line, or with a player_id column. - is standard input."`
	cli.Output
	cli.Layout
	cli.Decider
}

// A playerAction is what a command does to players, and how it tells of that.
type playerAction struct {
	verb, ending string
	do           func(o control.Operator, players []string, told *playerResult) error
	covered      func(*player.Record) bool // as in control.NearMisses
	protects     bool                      // so that missing a player is a failure
}

type playerResult struct {
	Players    int                  `json:"players"`
	Unknown    []string             `json:"unknown"`
	NearMisses []control.NearMiss   `json:"near_misses"`
	Unsent     bool                 `json:"unsent"`
	Ended      int                  `json:"ended_rows,omitempty"`
	Left       []control.Suppressed `json:"still_suppressed,omitempty"`
}

func (c playerChoice) act(ctx context.Context, env *cli.Env, a playerAction) error {
	players := c.IDs
	if c.File != "" {
		listed, err := clock.Await(ctx, func() ([]string, error) { return files.ReadPlayers(c.File, c.Options()) })
		if err != nil {
			return err
		}
		players = append(players, listed...)
	}
	return c.actOn(ctx, env, players, a)
}

// actOn reports which players were unknown, and who may have been meant: a mistyped id
// would otherwise look like a success.
func (c playerChoice) actOn(ctx context.Context, env *cli.Env, players []string, a playerAction) error {
	if players = slices.Compact(slices.Sorted(slices.Values(players))); len(players) == 0 {
		return errors.New("name a player's id, or a --file that has some")
	}
	return decide(ctx, env, c.Decider, func(o control.Operator) (err error) {
		r, warn := playerResult{Players: len(players)}, o.Unsent
		o.Unsent = func(why error) {
			r.Unsent = true
			warn(why)
		}
		if r.Unknown, err = o.Namespace.Unknown(ctx, players); err != nil {
			return err
		}
		if r.NearMisses, err = control.NearMisses(ctx, o.Namespace, players, a.covered, func() error { return a.do(o, players, &r) }); err != nil {
			return err
		}
		who := cli.Count(len(players), "player")
		if len(players) == 1 {
			who = players[0]
		}
		err = c.Print(env.Out, r, func(t *cli.Table) { r.tell(t, a.verb+" "+who+a.ending+".", o.Namespace.Name()) })
		if err == nil && a.protects && len(r.NearMisses) > 0 {
			err = fmt.Errorf("%q has never played, and player %q, who has, was left as they were: run the command for that id too if they were meant", r.NearMisses[0].Named, r.NearMisses[0].Player)
		}
		return err
	})
}

func (r *playerResult) tell(t *cli.Table, done, namespace string) {
	t.Row(done)
	if r.Ended > 0 {
		t.Row(fmt.Sprintf("Left out %s whose end has passed.", cli.Count(r.Ended, "row")))
	}
	if len(r.Unknown) > 0 {
		t.Row(fmt.Sprintf("Never seen before: %d, such as %q. Check the spelling, and that the namespace is %q.", len(r.Unknown), r.Unknown[0], namespace))
	}
	for _, miss := range r.NearMisses {
		t.Row(fmt.Sprintf("Near miss: %q is not the player %q.", miss.Named, miss.Player))
	}
	if len(r.Left) > 0 {
		t.Row("Still suppressed:")
		suppressionRows(t, r.Left)
	}
}

type playerSuppressCmd struct {
	Until  *string      `xor:"end" placeholder:"TIME" env:"-" help:"End of the suppression, such as 2027-06-01T00:00:00Z. A time without a zone is UTC."`
	For    *cli.Term    `xor:"end" placeholder:"LENGTH" env:"-" help:"Length of the suppression, such as 72h, 7d, 6mo or 1y."`
	Reason string       `placeholder:"TEXT" env:"-" help:"Why, such as self-exclusion. Each reason is lifted by itself (default: cool-off if it has an end, otherwise exclusion)."`
	Choice playerChoice `embed:""`
}

func (*playerSuppressCmd) Help() string {
	return `When it returns, the players' lists are empty, and nothing but foldin player restore or the given end brings them back. It never shortens a suppression. A file may have the columns until and reason; the flags fill its empty cells.

Examples:

  foldin player suppress p42 --reason self-exclusion --for 6mo
  foldin player suppress p42 --for 72h
  foldin player suppress --file self-excluded.csv`
}

func (c *playerSuppressCmd) Run(ctx context.Context, env *cli.Env) (err error) {
	a := playerAction{verb: "Suppressed", covered: control.IsSuppressed, protects: true}
	flagged := decision.Decision{Action: decision.Suppress, Until: player.Forever, Reason: c.Reason}
	if c.For != nil {
		flagged.Until = c.For.After(time.Now()).UnixMilli()
	} else if c.Until != nil {
		if flagged.Until, err = decision.ParseUntil(*c.Until); err != nil {
			return fmt.Errorf("--until %w", err)
		}
	}
	var rows []files.Suppression
	if c.Choice.File != "" {
		read := func() ([]files.Suppression, error) { return files.ReadSuppressions(c.Choice.File, c.Choice.Options()) }
		if rows, err = clock.Await(ctx, read); err != nil {
			return err
		}
	}
	decisions, players, ended := control.ForEach(c.Choice.IDs, flagged), slices.Clone(c.Choice.IDs), 0
	for _, row := range rows {
		if row.Until != 0 && row.Until <= time.Now().UnixMilli() { // a register's export has its past too
			ended++
			continue
		}
		d := flagged
		d.Player, d.Until, d.Reason = row.Player, cmp.Or(row.Until, d.Until), cmp.Or(row.Reason, d.Reason)
		decisions, players = append(decisions, d), append(players, d.Player)
	}
	if len(decisions) == 0 && ended > 0 {
		return fmt.Errorf("the end of every suppression in %s is in the past", c.Choice.File)
	}
	if flagged.Until != player.Forever && !slices.ContainsFunc(decisions, func(d decision.Decision) bool { return d.Until < flagged.Until }) {
		a.ending = " until at least " + time.UnixMilli(flagged.Until).UTC().Format(time.RFC3339)
	}
	a.do = func(o control.Operator, _ []string, told *playerResult) error {
		told.Ended = ended
		return o.Decide(ctx, decisions)
	}
	return c.Choice.actOn(ctx, env, players, a)
}

type playerRestoreCmd struct {
	Reason string       `xor:"which" placeholder:"TEXT" env:"-" help:"Lift only the suppression of this reason."`
	All    bool         `xor:"which" env:"-" help:"Lift every suppression."`
	Choice playerChoice `embed:""`
}

func (*playerRestoreCmd) Help() string {
	return `For a player who is suppressed for several reasons, it needs --reason or --all.

Examples:

  foldin player restore p42
  foldin player restore p42 --reason cool-off`
}

func (c *playerRestoreCmd) Run(ctx context.Context, env *cli.Env) error {
	if c.All {
		c.Reason = player.EveryReason
	}
	return c.Choice.act(ctx, env, playerAction{verb: "Restored", covered: control.IsFree, do: func(o control.Operator, players []string, told *playerResult) (err error) {
		if told.Left, err = o.Restore(ctx, players, c.Reason); errors.Is(err, control.ErrWhichReason) {
			return fmt.Errorf("%w. Which is meant? Give --reason, or --all", err)
		}
		return err
	}})
}

type playerEraseCmd struct {
	Idle   *cli.Term    `placeholder:"LENGTH" env:"-" help:"Erase every player who has been idle for longer than this, such as 2y or 18mo."`
	DryRun bool         `env:"-" help:"With --idle, only count the players."`
	Choice playerChoice `embed:""`
}

func (*playerEraseCmd) Help() string {
	return `Neither a replay of old events nor an import brings the history back. Later rounds start a new one. A suppression stays. With --idle it first waits until the consumers have counted the topic, so it needs their Kafka settings.

Examples:

  foldin player erase p42
  foldin player erase --file requests.txt
  foldin player erase --idle 2y --dry-run`
}

func (c *playerEraseCmd) Run(ctx context.Context, env *cli.Env) error {
	if c.Idle != nil {
		return c.eraseIdle(ctx, env)
	}
	if c.DryRun {
		return errors.New("--dry-run goes only with --idle")
	}
	return c.Choice.act(ctx, env, playerAction{verb: "Erased", protects: true, do: func(o control.Operator, players []string, _ *playerResult) error {
		return o.Erase(ctx, players)
	}})
}

type playerMarketCmd struct {
	Market string       `required:"" placeholder:"MARKET" env:"-" help:"The market, such as US-NJ. An empty one says that it is not known."`
	Choice playerChoice `embed:""`
}

func (*playerMarketCmd) Help() string {
	return `It holds until a later event names another market.

Examples:

  foldin player market --market US-PA p42`
}

func (c *playerMarketCmd) Run(ctx context.Context, env *cli.Env) error {
	return c.Choice.act(ctx, env, playerAction{verb: "Set the market of", do: func(o control.Operator, players []string, _ *playerResult) error {
		return o.SetMarket(ctx, players, c.Market)
	}})
}

type playerListCmd struct {
	IDs    []string `arg:"" optional:"" name:"id" sep:"none" help:"Only these players."`
	Reason string   `placeholder:"TEXT" env:"-" help:"Only suppressions of this reason."`
	cli.Output
	cli.Redis
}

func (*playerListCmd) Help() string {
	return `It gives a line for each suppression that is in force. With no ids, it reads every player's record.

Examples:

  foldin player list
  foldin player list --reason self-exclusion --json`
}

func (c *playerListCmd) Run(ctx context.Context, env *cli.Env) error {
	reason, err := decision.Reason(c.Reason)
	if err = cmp.Or(err, namespace.CheckPlayers(c.IDs...)); err != nil {
		return err
	}
	return c.With(ctx, func(n *namespace.Namespace) (err error) {
		players := c.IDs
		if len(players) == 0 {
			if players, err = n.Players(ctx); err != nil {
				return err
			}
		}
		held, incomplete := control.Suppressions(ctx, n, players, env.Progress)
		if incomplete != nil && !errors.Is(incomplete, format.ErrDamaged) {
			return incomplete
		}
		followed, err := n.Followed(ctx)
		if err != nil {
			return err
		}
		if followed.ID == "" {
			fmt.Fprintln(env.Err, "No consumer has run on this Redis, so it may lack suppressions that the control topic has. Start one, or see foldin audit.")
		}
		held = slices.DeleteFunc(held, func(s control.Suppressed) bool { return reason != "" && s.Reason != reason })
		if len(held) == 0 && incomplete != nil {
			return incomplete
		}
		return cmp.Or(c.Print(env.Out, held, func(t *cli.Table) { suppressionRows(t, held) }), incomplete)
	})
}

func suppressionRows(t *cli.Table, held []control.Suppressed) {
	if len(held) == 0 {
		t.Row("Nobody is suppressed.")
		return
	}
	t.Row("PLAYER", "REASON", "UNTIL", "DECIDED")
	for _, s := range held {
		t.Row(s.Player, s.Reason, timeOr(s.Until, "no end"), timeOr(s.Decided, "not known"))
	}
}

// timeOr writes a time, or the given words for the zero time.
func timeOr(t time.Time, none string) string {
	if t.IsZero() {
		return none
	}
	return t.Format(time.RFC3339)
}
