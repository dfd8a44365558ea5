package crm

import (
	"flag"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"foldin/internal/files"
	"foldin/internal/plays"
)

func crowdOf(games plays.Catalogue, histories map[string]plays.History) *crowd {
	c := newCrowd(games, time.Now().Unix())
	for _, id := range slices.Sorted(maps.Keys(histories)) {
		m := c.memberOf(id, histories[id])
		m.eligible = true
		c.members = append(c.members, m)
	}
	return c
}

// Each case has two players who differ in one thing.
func TestEachFactorPicksItsPlayer(t *testing.T) {
	const today = 20_000 * secondsInDay
	games := plays.Catalogue{
		"poker": {Category: "cards"}, "slot": {Category: "slots"}, "new poker": {Category: "cards"},
		"a": {}, "b": {}, "friend of b": {}, "bare": {},
	}
	played := func(daysAgo int64, games ...string) (h plays.History) {
		for _, game := range games {
			at := today - daysAgo*secondsInDay
			h = h.Add(plays.Play{Game: game, Rounds: 1, Untimed: 1, First: at, Last: at})
		}
		return h
	}
	for name, c := range map[string]struct {
		game      string
		histories map[string]plays.History
	}{
		"activity":  {"bare", map[string]plays.History{"loser": played(60, "a"), "winner": played(0, "a")}},
		"likeness":  {"new poker", map[string]plays.History{"loser": played(0, "slot"), "winner": played(0, "poker")}},
		"rarity":    {"bare", map[string]plays.History{"loser": played(0, "a"), "winner": played(0, "b"), "x": played(0, "a")}},
		"co-play":   {"friend of b", map[string]plays.History{"loser": played(0, "a"), "winner": played(0, "b"), "x": played(0, "b", "friend of b"), "y": played(0, "a", "slot")}},
		"earliness": {"bare", map[string]plays.History{"loser": played(0, "a"), "winner": played(0, "b"), "x": played(90, "a"), "y": played(1, "b")}},
	} {
		crowd, scores := crowdOf(games, c.histories), map[string]float64{}
		crowd.score(c.game)
		var sum float64
		for _, m := range crowd.members {
			scores[m.id], sum = m.score, sum+m.score
		}
		if !(scores["winner"] > 1.01*scores["loser"]) || math.Abs(sum-float64(len(scores))) > 1e-9 {
			t.Errorf("%s: the scores are %v", name, scores)
		}
	}
}

var validate = flag.Bool("validate", false, "drop the test rows of Tweets, and predict the tenth before them")

// TestAudiencesOfNewGamesOnTweets cuts the log after 90% of its rows. For each game that is
// first seen after the cut, it counts how many of its later players an audience has.
func TestAudiencesOfNewGamesOnTweets(t *testing.T) {
	folder := os.Getenv("FOLDIN_TESTDATA")
	if folder == "" {
		t.Skip("FOLDIN_TESTDATA is not set")
	}
	games, err := files.Source{Games: filepath.Join(folder, "tweets", "games.csv")}.Catalogue()
	if err != nil {
		t.Fatal(err)
	}
	type row struct {
		player string
		plays.Play
	}
	var rows []row
	err = files.ScanHistory(filepath.Join(folder, "tweets", "log.csv.gz"), files.Options{}, func(player string, p plays.Play) error {
		rows = append(rows, row{player, p})
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	cut, end := len(rows)*9/10, len(rows)
	if *validate {
		cut, end = len(rows)*8/10, cut
	}
	histories, old, later := map[string]plays.History{}, map[string]bool{}, map[string][]string{}
	for _, r := range rows[:cut] {
		histories[r.player], old[r.Game] = histories[r.player].Add(r.Play), true
	}
	for _, r := range rows[cut:end] {
		if !old[r.Game] && histories[r.player] != nil { // nobody can write to a player who is yet to come
			later[r.Game] = append(later[r.Game], r.player)
		}
	}

	c := crowdOf(games, histories)
	places := func() map[string]int {
		places := make(map[string]int, len(c.members))
		for i, m := range c.best(len(c.members) / 10) {
			places[m.id] = i + 1
		}
		return places
	}
	for i := range c.members {
		c.members[i].score = float64(len(c.members[i].pairs))
	}
	mostActive := places()
	c.setActivity(c.survey().today)
	latelyActive := places()

	percents := []int{1, 5, 10}
	var found [3][3]float64 // by size, and then by audience, most active and lately active
	var wanted float64
	for game, players := range later {
		c.score(game)
		wanted += float64(len(players))
		for method, places := range []map[string]int{places(), mostActive, latelyActive} {
			for _, id := range players {
				for size, percent := range percents {
					if places[id] > 0 && places[id] <= len(c.members)*percent/100 {
						found[size][method]++
					}
				}
			}
		}
	}
	t.Logf("%d players, and %d new games with %.0f later plays by them", len(c.members), len(later), wanted)
	for size, percent := range percents {
		own, most, lately := 100*found[size][0]/wanted, 100*found[size][1]/wanted, 100*found[size][2]/wanted
		t.Logf("%2d%% of the players make this share of those plays: %.1f%% by audience, %.1f%% by most active, %.1f%% by lately active", percent, own, most, lately)
		if own < 2*float64(percent) || own <= most {
			t.Errorf("an audience of %d%% is not twice as good as a random choice, and better than the most active players", percent)
		}
	}
}
