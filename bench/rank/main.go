// Rank times the consumer's ranking call, on one core, for the fold-in benchmark.
package main

import (
	"context"
	"encoding/json"
	"math"
	"os"
	"time"

	"foldin/internal/cli"
	"foldin/internal/files"
	"foldin/internal/fold"
	"foldin/internal/model"
	"foldin/internal/plays"
)

type command struct {
	Model   string `help:"File that foldin train wrote."`
	History string `help:"History file."`
	Players int    `help:"Rank this many of the first players, by id."`
}

type result struct {
	Seconds    float64          `json:"seconds"` // for one player, in the best pass
	Confidence plays.Confidence `json:"confidence"`
	Lists      [][]int32        `json:"lists"`
}

func (c *command) Run(_ context.Context, env *cli.Env) error {
	data, err := os.ReadFile(c.Model)
	if err != nil {
		return err
	}
	m, err := model.Decode(data)
	if err != nil {
		return err
	}
	totals, err := files.ReadHistory(c.History, files.Options{})
	if err != nil {
		return err
	}
	histories := make([]plays.History, min(c.Players, len(totals.Players())))
	visits := make([]plays.Visits, len(histories))
	for i := range histories {
		visits[i] = totals.Visits(i, nil)
		histories[i] = totals.History(i, nil)
	}
	ranker := fold.New(m).Ranker()
	r := result{Seconds: math.Inf(1), Confidence: m.Confidence, Lists: make([][]int32, len(histories))}
	for began := time.Now(); time.Since(began) < 3*time.Second; { // as long as the peer takes
		start := time.Now()
		for i, h := range histories {
			r.Lists[i] = append(r.Lists[i][:0], ranker.Rank(h, fold.Query{}, visits[i]...).Games...)
		}
		r.Seconds = min(r.Seconds, time.Since(start).Seconds()/float64(len(histories)))
	}
	return json.NewEncoder(env.Out).Encode(r)
}

func main() { cli.Program{Name: "rank", Grammar: new(command)}.Main() }
