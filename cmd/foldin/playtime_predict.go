package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"foldin/internal/cli"
	"foldin/internal/files"
	"foldin/internal/plays"
	"foldin/internal/playtime"
	"foldin/internal/study"
)

type playtimePredictCmd struct {
	cli.Data
	Player string   `help:"The player to ask about." placeholder:"ID"`
	Played []string `help:"Hours played, in place of the history's. With no --player, they describe a new one. Repeatable." placeholder:"GAME=HOURS" sep:"none"`
	Game   []string `help:"The game to ask about. Repeatable. Without it, the player's top unplayed games are listed." placeholder:"ID" sep:"none"`
	Top    int      `help:"How many games to list." default:"10"`
	Pairs  string   `help:"Ask about each row of this file, which has the columns player_id and game_id." placeholder:"FILE"`
	Model  string   `help:"gaussian, biases, knn-pearson, knn-cosine, svd, boosted-svd or neighbor-svd." default:"neighbor-svd"`
	Save   string   `help:"Write the model to this file. Fitted on --history, it holds a copy of that; fitted on the live totals, nothing about any player." placeholder:"FILE"`
	Load   string   `help:"Use a saved model, with its own settings, instead of fitting one. Players are folded in from --history or --live if one is given." placeholder:"FILE"`
	Live   bool     `help:"With --load, take the players' histories from the live totals."`
	cli.Output
	Settings playtimeFlags `embed:"" group:"Model settings" set:"scale=log"`
}

func (*playtimePredictCmd) Help() string {
	return `Without --history or --load, it fits the model on the live totals in Redis.

Examples:

	foldin playtime predict --player p42
	foldin playtime predict --history history.csv --player p42 --game roulette
	foldin playtime predict --history history.csv --save playtime.model
	foldin playtime predict --load playtime.model --live --player p42
	foldin playtime predict --load playtime.model --pairs pairs.csv --json
	foldin playtime predict --load playtime.model --played blackjack=12 --played keno=0.5 --top 5`
}

// playtimePrediction is a row of the command's JSON.
type playtimePrediction struct {
	Player string   `json:"player_id"`
	Game   string   `json:"game_id"`
	Hours  *float64 `json:"hours,omitempty"` // absent if the amounts are not time
	Value  float64  `json:"value"`
	Source string   `json:"source"`
}

func (c *playtimePredictCmd) Run(ctx context.Context, env *cli.Env) error {
	if err := c.check(); err != nil {
		return err
	}
	if c.Load != "" && env.Given("model", "Model settings") {
		return errors.New("--load uses the saved model and its settings: leave out --model and the model settings")
	}
	if err := playtime.CheckUsedBy(env.Given, c.Model); err != nil {
		return err
	}
	played, err := parsePlayed(c.Played)
	if err != nil {
		return err
	}
	pairs, err := c.pairs()
	if err != nil {
		return err
	}
	m, err := c.model(ctx, env)
	if err != nil {
		return err
	}
	if c.Save != "" {
		if err := c.save(m); err != nil {
			return err
		}
		env.Log.Info("saved the model", "file", c.Save, "model", m.Kind, "pairs", len(m.Data.Game))
	}
	if !c.aboutPlayer() && c.Pairs == "" {
		return nil
	}
	known, err := c.players(ctx, env, m, pairs)
	if err != nil {
		return err
	}
	history := func(player string) playtime.History {
		h := known.History(player)
		for game, hours := range played {
			h[game] = float32(hours * max(known.PerHour, 1))
		}
		return h
	}
	if c.Pairs == "" && len(c.Game) == 0 {
		if known.suppressed {
			return fmt.Errorf("player %q is suppressed, so no games are listed for them", c.Player)
		}
		top := m.Predictor().Top(history(c.Player), c.Top, known.eligible)
		return c.print(env, m, top, func(int) string { return c.Player })
	}
	predictions, err := m.PredictPairs(ctx, pairs, history)
	if err != nil {
		return err
	}
	return c.print(env, m, predictions, func(i int) string { return pairs[i].Player })
}

func (c *playtimePredictCmd) aboutPlayer() bool { return c.Player != "" || len(c.Played) > 0 }

func (c *playtimePredictCmd) check() error {
	switch {
	case c.Pairs != "" && (c.aboutPlayer() || len(c.Game) > 0):
		return errors.New("--pairs cannot be used with --player, --played or --game")
	case len(c.Game) > 0 && !c.aboutPlayer():
		return errors.New("--game needs --player or --played")
	case c.Pairs == "" && !c.aboutPlayer() && c.Save == "":
		return errors.New("ask with --player, --played or --pairs, or keep the model with --save")
	case c.Live && c.History != "":
		return errors.New("--live cannot be used with --history")
	case c.Top < 1:
		return fmt.Errorf("--top is %d, and must be at least 1", c.Top)
	}
	return errors.Join(playtime.CheckKind(c.Model), c.Settings.options().Check(), checkOutput(c.Save, c.History, c.Games, c.Pairs))
}

// parsePlayed returns the hours of each game. A game's id may itself hold "=".
func parsePlayed(flags []string) (map[string]float64, error) {
	played := map[string]float64{}
	for _, flag := range flags {
		at := strings.LastIndexByte(flag, '=')
		hours, err := strconv.ParseFloat(flag[at+1:], 64)
		if valid := hours >= 1e-6 && hours <= plays.MaxSeconds/3600; at < 1 || err != nil || !valid {
			return nil, fmt.Errorf("--played %q: want GAME=HOURS, with hours above 0 and up to 80,000", flag)
		}
		played[plays.GameID(flag[:at])] += hours
	}
	return played, nil
}

// pairs returns the pairs that were asked about by name.
func (c *playtimePredictCmd) pairs() (pairs []playtime.Pair, err error) {
	for _, game := range c.Game {
		pairs = append(pairs, playtime.Pair{Player: c.Player, Game: plays.GameID(game)})
	}
	if c.Pairs == "" {
		return pairs, nil
	}
	var layout files.Options
	if c.History == "" { // the layout flags are the history's, if there is one
		layout = c.Options()
	}
	err = files.ScanPairs(c.Pairs, layout, func(player, game string) error {
		pairs = append(pairs, playtime.Pair{Player: player, Game: game})
		return nil
	})
	return pairs, err
}

// model fits or loads the model.
func (c *playtimePredictCmd) model(ctx context.Context, env *cli.Env) (*playtime.Model, error) {
	if c.Load != "" {
		return loadPlaytime(c.Load)
	}
	data, err := playtimeSource(ctx, env, c.Data).Read(ctx, c.Settings.Scale)
	if err != nil {
		return nil, err
	}
	return data.Fit(ctx, c.Model, c.Settings.options(), env.Progress)
}

// save leaves out the live totals, which must not outlive an erasure.
func (c *playtimePredictCmd) save(m *playtime.Model) (err error) {
	if c.History+c.Load == "" {
		if m, err = m.WithoutHistories(); err != nil {
			return fmt.Errorf("%w: leave out --save, or choose another --model", err)
		}
	}
	encoded, err := m.Encode()
	if err != nil {
		return err
	}
	return replaceFile(c.Save, encoded, 0o600) // it may hold players' histories
}

func loadPlaytime(path string) (*playtime.Model, error) {
	encoded, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	m, err := playtime.Decode(encoded)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}

func (c *playtimePredictCmd) print(env *cli.Env, m *playtime.Model, predictions []playtime.Prediction, player func(i int) string) error {
	rows := make([]playtimePrediction, len(predictions))
	for i, p := range predictions {
		rows[i] = playtimePrediction{Player: player(i), Game: p.Game, Value: p.Value, Source: p.Source}
		if m.Data.PerHour > 0 {
			rows[i].Hours = new(p.Amount / m.Data.PerHour)
		}
	}
	return c.Print(env.Out, map[string]any{"model": m.Kind, "scale": m.Options.Scale, "predictions": rows}, func(t *cli.Table) {
		t.Row("player", "game", "hours", "value ("+m.Options.Scale+")", "source")
		for _, r := range rows {
			t.Row(cmp.Or(r.Player, "(new)"), r.Game, study.FormatHours(r.Hours), fmt.Sprintf("%.3f", r.Value), r.Source)
		}
	})
}
