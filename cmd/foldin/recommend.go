package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"foldin/internal/cli"
	"foldin/internal/fold"
	"foldin/internal/model"
	"foldin/internal/namespace"
	"foldin/internal/plays"
	"foldin/internal/recommend"
	"foldin/internal/rules"
)

func init() { register[recommendCmd]("recommend", groupOperate, "Show a player's list, with reasons.") }

type recommendCmd struct {
	Player        string   `arg:"" help:"The player's id."`
	K             int      `short:"k" placeholder:"N" help:"Number of games. By default, as many as a stored list has."`
	Market        string   `help:"Offer only what this market allows. By default, the player's latest."`
	Category      []string `sep:"none" help:"Offer only this category. Repeat it for several."`
	Provider      []string `sep:"none" env:"-" help:"Offer only this provider's games. Repeat it for several."`
	Tag           []string `sep:"none" env:"-" help:"Offer only games with this tag. Repeat it for several."`
	IncludePlayed bool     `env:"-" help:"Offer games that the player has played, too."`
	cli.Output
	cli.Redis
}

func (*recommendCmd) Help() string {
	return `Under --json, each game's reasons add up to its score.

Examples:

  foldin recommend p42
  foldin recommend p42 -k 5 --category slots --json`
}

// A recommendation has the fields of a stored list, and more.
type recommendation struct {
	Player  string     `json:"player"`
	Known   bool       `json:"known"`
	Games   []string   `json:"games"`
	Scores  []float32  `json:"scores"`
	Source  string     `json:"source"`
	Model   string     `json:"model"`
	Arm     string     `json:"arm,omitempty"`
	Reasons [][]reason `json:"reasons"`
}

type reason struct {
	Term  string             `json:"term"`
	Game  string             `json:"game_id,omitempty"`
	Rule  string             `json:"rule,omitempty"`
	Score float32            `json:"score"`
	Parts map[string]float32 `json:"parts,omitempty"`

	isMove bool
}

// reasonsOf returns the reasons, with those that add most first.
func reasonsOf(all []fold.Reason) []reason {
	reasons := make([]reason, len(all))
	for i, r := range all {
		reasons[i] = reason{r.Term, r.Game, r.Rule, r.Score, map[string]float32{}, recommend.IsMove(&r)}
		for term, score := range r.Parts {
			if score != 0 {
				reasons[i].Parts[fold.TermName(model.Term(term))] = score
			}
		}
	}
	slices.SortStableFunc(reasons, func(a, b reason) int { return cmp.Compare(b.Score, a.Score) })
	return reasons
}

func (c *recommendCmd) Run(ctx context.Context, env *cli.Env) error {
	if c.K < 0 || c.K > recommend.MaxListSize {
		return fmt.Errorf("-k is %d, and must be from 1 to %d", c.K, recommend.MaxListSize)
	}
	return c.With(ctx, func(s *namespace.Namespace) error {
		e, err := s.Edition(ctx)
		if err != nil {
			return err
		}
		record, known, err := s.Player(ctx, c.Player)
		if err != nil {
			return err
		}
		q := recommend.Query{Player: c.Player, Size: c.K, Market: plays.Market(c.Market), IncludePlayed: c.IncludePlayed}
		q.Filter = rules.Filter{Categories: c.Category, Providers: c.Provider, Tags: c.Tag}
		if err := cmp.Or(q.Filter.Spell(), e.CheckFilter(&q.Filter)); err != nil {
			return err
		}
		list := recommend.List(e, record, q, time.Now().UnixMilli())
		r := recommendation{
			Player: c.Player, Known: known, Games: list.Games(), Scores: list.Scores,
			Source: list.Source, Model: list.Model(), Arm: list.Arm(), Reasons: make([][]reason, len(list.Scores)),
		}
		for i, reasons := range recommend.Explain(record, list) {
			r.Reasons[i] = reasonsOf(reasons)
		}
		return c.Print(env.Out, r, func(t *cli.Table) { r.table(t, e, e.History(record, nil)) })
	})
}

func (r recommendation) table(t *cli.Table, e *recommend.Edition, history plays.History) {
	games, speed := e.Games, e.Speed
	switch {
	case r.Source == recommend.Suppressed:
		t.Row(r.Player + " is suppressed, and is shown nothing.")
		return
	case !r.Known:
		t.Row(r.Player + " has not been seen, and gets the popular list.")
	default:
		slices.SortStableFunc(history, func(a, b plays.Play) int { return cmp.Compare(b.Seconds(speed(b.Game)), a.Seconds(speed(a.Game))) })
		var most []string
		for _, p := range history[:min(len(history), 3)] {
			most = append(most, title(games, p.Game))
		}
		t.Row("Player", r.Player)
		t.Row("Played", fmt.Sprintf("%s; most of all %s", cli.Count(len(history), "game"), cmp.Or(strings.Join(most, "; "), "none")))
		t.Row("List", strings.TrimSuffix(fmt.Sprintf("%s, by model %s, in arm %s", r.Source, r.Model, r.Arm), ", in arm "))
	}
	t.Row()
	if len(r.Games) == 0 {
		t.Row("There is no game to offer.")
		return
	}
	t.Row("", "GAME", "ID", "SCORE", "BECAUSE OF")
	for i, game := range r.Games {
		t.Row(i+1, title(games, game), game, fmt.Sprintf("%.3f", r.Scores[i]), mainReasons(games, r.Reasons[i]))
	}
}

func title(games plays.Catalogue, id string) string { return cmp.Or(games[id].Name, id) }

// mainReasons names the played games that add most to a score or, if none does, the other terms.
// It ends with what has moved the game.
func mainReasons(games plays.Catalogue, reasons []reason) string {
	var played, others, moves []string
	for _, r := range reasons {
		switch {
		case r.isMove:
			moves = append(moves, "["+strings.TrimSpace(r.Term+" "+r.Rule)+"]")
		case r.Game == "":
			others = append(others, r.Term)
		case r.Score > 0:
			played = append(played, title(games, r.Game))
		}
	}
	if len(played) == 0 {
		played = others
	}
	return strings.Join(append(played[:min(len(played), 2)], moves...), "; ")
}
