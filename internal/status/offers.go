package status

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"foldin/internal/namespace"
	"foldin/internal/player"
	"foldin/internal/plays"
	"foldin/internal/recommend"
)

const (
	sampledPlayers = 500
	namedGames     = 100 // the most that a report lists

	// The shares of empty lists that are a warning, and a problem.
	manyEmpty, mostEmpty = 0.1, 0.5
)

// readOffers finds games that the catalogue keeps out, and lists that the rules leave empty.
func (r *Report) readOffers(ctx context.Context, s *namespace.Namespace, e *recommend.Edition, games plays.Catalogue) (problems []string, err error) {
	withheld := e.Withheld(games)
	if r.UnlistedGames = append([]string{}, withheld[:min(len(withheld), namedGames)]...); len(withheld) > 0 {
		r.Warnings = append(r.Warnings, DescribeWithheld(withheld))
	}
	players, err := s.RandomPlayers(ctx, sampledPlayers)
	if err != nil {
		return nil, err
	}
	var record player.Record
	causes, empty, now := map[string]int{}, 0, time.Now().UnixMilli()
	if _, err = s.Scan(ctx, players, &record, nil, func(id string) error {
		if why := recommend.WhyEmpty(e, &record, id, now); why != "" {
			causes[why]++
			empty++
		}
		return nil
	}); err != nil || empty == 0 || len(e.Served().Games) == 0 {
		return nil, err
	}
	commonest := slices.MaxFunc(slices.Collect(maps.Keys(causes)), func(a, b string) int { return cmp.Or(causes[a]-causes[b], cmp.Compare(b, a)) })
	finding := fmt.Sprintf("%d of %d sampled players have an empty list, %d of them because their %s", empty, len(players), causes[commonest], commonest)
	// A player who has tried every game of a small catalogue is no fault, so a few never make a problem.
	if r.EmptyLists = float64(empty) / float64(len(players)); r.EmptyLists >= mostEmpty && empty >= 10 {
		return []string{finding}, nil
	} else if r.EmptyLists >= manyEmpty {
		r.Warnings = append(r.Warnings, finding)
	}
	return nil, nil
}

// DescribeWithheld says what becomes of played games that the catalogue lacks. There must be some.
func DescribeWithheld(games []string) string {
	return fmt.Sprintf("the catalogue lacks %d of the games that have been played, such as %q, so they count and are never offered: "+
		"import them, or run foldin catalogue --partial", len(games), games[:min(len(games), 5)])
}
