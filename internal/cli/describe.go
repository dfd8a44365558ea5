package cli

import (
	"fmt"

	"foldin/internal/model"
)

// DescribeScores gives a model's score on held-out players, beside the popular list's.
func DescribeScores(info model.Info) string {
	own, scored := info.Scores[model.ScoreCandidate]
	var next string
	if score, judged := info.Scores[model.ScoreNext+model.ScoreCandidate]; judged {
		next = fmt.Sprintf(", next game %.3f (popular %.3f)", score, info.Scores[model.ScoreNext+model.ScorePopular])
	}
	switch {
	case info.Refused != "" && scored:
		return fmt.Sprintf("%.3f (the candidate was refused)", own)
	case info.Refused != "":
		return "not measured (the candidate was refused)"
	case !scored:
		return "too few players to tell"
	}
	return fmt.Sprintf("%.3f (popular %.3f)", own, info.Scores[model.ScorePopular]) + next
}
