package main

import (
	"context"

	"foldin/internal/cli"
	"foldin/internal/plays"
	"foldin/internal/playtime"
	"foldin/internal/study"
)

func init() {
	register[playtimeCmd]("playtime", groupStudy, "Predict how long a player will play a game.")
}

type playtimeCmd struct {
	Evaluate playtimeEvaluateCmd `cmd:"" help:"Measure the error of the play-time models."`
	Predict  playtimePredictCmd  `cmd:"" help:"Expected hours of a player in a game, or the games that would hold them longest."`
}

// playtimeFlags is playtime.Options as flags.
type playtimeFlags struct {
	Scale          string  `help:"What is predicted: zscore (within each player), bins (five percentile bins), log (of hours) or none (the values as they stand in the file)." default:"${scale=zscore}"`
	Factors        int     `help:"Length of the vectors of the SVD models." default:"100"`
	Iterations     int     `help:"Passes of gradient descent over the data." default:"20"`
	Regularization float64 `help:"Weight decay λ of the SVD models." default:"0.02"`
	LearningRate   float64 `help:"Step of gradient descent." default:"0.005"`
	Neighbors      int     `help:"Similar players that kNN averages." default:"50"`
	Pool           int     `help:"kNN looks for neighbours among the longest histories that hold this many pairs in all; 0 takes everybody." default:"500000"`
	Learners       int     `help:"Size of boosted-svd's committee." default:"5"`
	Subsample      float64 `help:"Share of the pairs that each boosted learner draws." default:"0.7"`
	GameNeighbors  int     `help:"Similar games of each game in neighbor-svd." default:"10"`
	Shrinkage      float64 `help:"β in neighbor-svd's similarity of games, n/(n+β) × Pearson." default:"100"`
	Seed           uint64  `help:"Seed of splits, samples and starting vectors." default:"1"`
}

func (f playtimeFlags) options() playtime.Options { return playtime.Options(f) }

// playtimeSource returns the play that the flags name.
func playtimeSource(ctx context.Context, env *cli.Env, d cli.Data) study.PlaytimeSource {
	return study.PlaytimeSource{Files: d.Files(), Live: func() (*plays.Dataset, error) { return d.Dataset(ctx, env) }}
}
