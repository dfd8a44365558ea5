// Package launch keeps the served model up with games that the trained one lacks,
// between retrains. It decides when that is due and what the next edition is, and
// leaves the reading and storing to its caller: a consumer, or a replay.
package launch

import (
	"context"
	"encoding/json"
	"maps"
	"math/bits"
	"slices"
	"strconv"

	"github.com/cespare/xxhash/v2"

	"foldin/internal/edition"
	"foldin/internal/learn"
	"foldin/internal/model"
	"foldin/internal/plays"
)

// PopularSample is how many players are enough to tell what is popular.
const PopularSample = 50_000

// Records is where the players' play is: in Redis, or in a replay's memory.
type Records interface {
	// Histories leaves out players who have none.
	Histories(ctx context.Context, players []string) (map[string]plays.History, error)
	// Sample returns the totals of at most that many players.
	Sample(ctx context.Context, most int) (*plays.Dataset, error)
}

// Evidence is what an interim model is made from.
type Evidence struct {
	Games        plays.Catalogue     // with all that play has shown so far
	FirstPlayers map[string][]string // of each game that is launching

	Events, Players int64 // so far; needed only while there is no trained model
}

// Next returns the amendment that e needs at the time now, in Unix seconds, or nil.
// Each one costs a refresh of all lists. So there is one only when the games have
// changed, a launch has begun or ended, or the evidence has doubled.
func Next(ctx context.Context, e *edition.Edition, v Evidence, records Records, now int64) (amend func(*edition.Draft) error, err error) {
	basis, renew := v.digest(now), DateDue(e, now) || hasNewFacts(e, v.Games)
	if basis == e.InterimBasis && !renew {
		return nil, nil
	}
	var m *model.Model
	var onTrial map[string]int
	if e.Trained != nil {
		m, onTrial, err = withNewGames(ctx, e.Trained, v, records, now)
	} else if d, failure := records.Sample(ctx, PopularSample); failure != nil {
		err = failure
	} else {
		m = Popular(d, now)
	}
	return func(d *edition.Draft) error {
		d.Renewed = renew
		if d.Model == e.Model && len(m.Games) > 0 { // or else a retrain has come first
			d.SetInterim(m, basis)
			d.TrialPlayers = onTrial
		}
		return nil
	}, err
}

// Publish returns the amendment that serves a newly trained model, with the games
// that are still launching placed by the same first players as before.
func Publish(ctx context.Context, m *model.Model, v Evidence, records Records, now int64) (amend func(*edition.Draft) error, err error) {
	served, onTrial, err := withNewGames(ctx, m, v, records, now)
	return func(d *edition.Draft) error {
		d.Publish(m, false)
		d.SetInterim(served, "")
		d.TrialPlayers = onTrial
		return nil
	}, err
}

// withNewGames returns m with the games that it lacks, placed by those of their
// first players whose play in them has been neither voided nor erased. It also returns
// the next edition's TrialPlayers.
func withNewGames(ctx context.Context, m *model.Model, v Evidence, records Records, now int64) (*model.Model, map[string]int, error) {
	ids := slices.Concat(slices.Collect(maps.Values(v.FirstPlayers))...)
	slices.Sort(ids)
	known, err := records.Histories(ctx, slices.Compact(ids))
	if err != nil {
		return nil, nil, err
	}
	aliases, firstPlayers := v.Games.Aliases(), map[string][]string{}
	for id, history := range known {
		known[id] = aliases.Join(history)
	}
	for game, ids := range v.FirstPlayers {
		firstPlayers[aliases.Main(game)] = append(firstPlayers[aliases.Main(game)], ids...)
	}
	histories := make(map[string][]plays.History, len(firstPlayers))
	for game, ids := range firstPlayers {
		for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
			if i, found := known[id].Find(game); found && known[id][i].Seconds(1) > 0 {
				histories[game] = append(histories[game], known[id])
			}
		}
	}
	return learn.NewGames(m, v.Games, histories, now), trialPlayers(m, v.Games, histories), nil
}

// trialPlayers counts the first players of the unknown games that m has learned from
// fewer. Past the first few it counts only doublings, as each change costs a refresh of all lists.
func trialPlayers(m *model.Model, games plays.Catalogue, histories map[string][]plays.History) map[string]int {
	players := map[string]int{}
	for game, first := range histories {
		n := len(first)
		if n > 2*plays.FewestFirst {
			n = max(1<<(bits.Len(uint(n))-1), 2*plays.FewestFirst)
		}
		if games[game].IsUnknown() && m.Learned(game) && n > m.PlayersOf(game) {
			players[game] = n
		}
	}
	return players
}

// Popular returns the model that serves until one has been trained.
func Popular(d *plays.Dataset, now int64) *model.Model {
	return learn.NewGames(model.Popular(d), d.Catalogue, nil, now)
}

// digest is stored with the model, so that consumers agree on when another is due.
func (v Evidence) digest(now int64) string {
	doublings := map[string]int{"": bits.Len64(uint64(v.Events)) + bits.Len64(uint64(v.Players))}
	for game, ids := range v.FirstPlayers {
		// Each of the first few counts, as any may be the one that shows the game to be real.
		doublings[game] = min(len(ids), 2*plays.FewestFirst) + bits.Len(uint(len(ids)))
	}
	text, _ := json.Marshal([]any{v.Games, doublings, DatesPassed(v.Games, now)}) // they always marshal, with sorted keys
	return strconv.FormatUint(xxhash.Sum64(text), 16)
}

// DatesPassed counts the beginnings and the ends of launches up to now.
func DatesPassed(games plays.Catalogue, now int64) (dates int) {
	for _, g := range games {
		if g.NewAt(now) {
			dates++
		} else if g.Launch() != 0 && g.Launch() <= now {
			dates += 2
		}
	}
	return dates
}

// DateDue reports whether a game has been released, or a rule has begun or ended, since e was
// made. Stored lists follow that only with the next edition, even if the model stays the same.
func DateDue(e *edition.Edition, now int64) bool {
	const skew = 5 // seconds, so that the date has passed on every consumer's clock
	due := func(date int64) bool { return e.Number/1000 < date+skew && date+skew <= now }
	for _, g := range e.Catalogue {
		if due(g.Released) {
			return true
		}
	}
	return slices.ContainsFunc(e.Rules.Dates(), due)
}

// hasNewFacts reports whether play has given a category or a market to a game that e
// can offer. The lists of those follow the edition, and so lack the game until the next one.
func hasNewFacts(e *edition.Edition, games plays.Catalogue) bool {
	return slices.ContainsFunc(e.Served().Games, func(id string) bool {
		return games[id].Category != e.Games[id].Category || !e.ListedOnly && len(games[id].PlayedIn) > len(e.Games[id].PlayedIn)
	})
}
