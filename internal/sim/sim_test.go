package sim

import (
	"context"
	"maps"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"gonum.org/v1/gonum/stat"
	"pgregory.net/rapid"

	"foldin/internal/events"
	"foldin/internal/plays"
)

func TestHistoriesHaveTheSizeAskedFor(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := Config{Players: rapid.IntRange(1, 120).Draw(t, "players"), Games: rapid.IntRange(1, 40).Draw(t, "games"), Seed: rapid.Uint64().Draw(t, "seed")}
		c.Pairs = rapid.IntRange(c.Players, c.Players*c.Games).Draw(t, "pairs")
		p := New(c)
		catalogue, players, pairs, previous := p.Catalogue(), 0, 0, ""
		for player, h := range p.Histories() {
			if player <= previous || len(h) == 0 {
				t.Fatalf("%s follows %s, with %d games", player, previous, len(h))
			}
			for i, play := range h {
				g, listed := catalogue[play.Game]
				if !listed || i > 0 && h[i-1].Game >= play.Game || play.Rounds < 1 || play.Millis < 1 || play.Last < g.Released || play.Last > p.end {
					t.Fatalf("%s has the bad play %+v", player, play)
				}
			}
			players, pairs, previous = players+1, pairs+len(h), player
		}
		if players != c.Players || pairs != c.Pairs || len(catalogue) != c.Games {
			t.Fatalf("got %d players, %d games and %d pairs", players, len(catalogue), pairs)
		}
	})
}

func TestOneSeedGivesOnePlatform(t *testing.T) {
	sample := func(seed uint64) []any {
		p := New(Config{Players: 50, Seed: seed})
		return []any{p.Dataset(), p.Traffic(10, 1).Next(), slices.Collect(p.Newcomer("n", 1))}
	}
	first, again, other := sample(1), sample(1), sample(2)
	for i := range first {
		if !reflect.DeepEqual(first[i], again[i]) || reflect.DeepEqual(first[i], other[i]) {
			t.Errorf("part %d does not follow the seed", i)
		}
	}
}

func TestActivityAndPopularityAreSkewed(t *testing.T) {
	breadth := New(Config{Players: 105_680, Games: 333, Pairs: 3_600_000}).breadth
	slices.Sort(breadth)
	if median := breadth[len(breadth)/2]; median < 19 || median > 21 {
		t.Errorf("the median player has %d games, want about 20", median)
	}
	counts := New(Config{Players: 2000}).Dataset().Counts()
	slices.Sort(counts)
	if top, median := counts[len(counts)-1], counts[len(counts)/2]; top < 5*median {
		t.Errorf("the top game has %d players and the median one %d", top, median)
	}
}

func TestTasteShapesChoiceAndTime(t *testing.T) {
	p := New(Config{Players: 1000})
	d, m := p.Dataset(), p.newMemory()
	var liking, logTime []float64
	for player := range d.Players {
		who, _ := m.recall(player)
		games, seconds := d.Row(player)
		for i, g := range games {
			number, _ := slices.BinarySearchFunc(p.games, d.Games[g], func(g game, id string) int { return strings.Compare(g.id, id) })
			liking, logTime = append(liking, who.liking(number)), append(logTime, math.Log(float64(seconds[i])))
		}
	}
	if mean := stat.Mean(liking, nil); mean < 0.4 {
		t.Errorf("played games have a mean liking of %.2f; any game has 0", mean)
	}
	if r := stat.Correlation(liking, logTime, nil); r < 0.2 || r > 0.7 {
		t.Errorf("liking and time correlate by %.2f", r)
	}
}

func TestLargeCatalogueHasGapsAndNoTwins(t *testing.T) {
	c := New(Config{Players: 1, Games: 20_000}).Catalogue()
	var noSpeed, restricted int
	for _, g := range c {
		if g.Speed == 0 {
			noSpeed++
		}
		restricted += min(len(g.Markets), 1)
	}
	if len(c) != 20_000 || noSpeed < 500 || noSpeed > 1500 || restricted < 400 || restricted > 1200 {
		t.Errorf("got %d games, %d with no speed and %d restricted", len(c), noSpeed, restricted)
	}
}

func TestTraffic(t *testing.T) {
	const online, count = 100, 100_000
	p := New(Config{Players: 5000})
	past, catalogue, traffic := maps.Collect(p.Histories()), p.Catalogue(), p.Traffic(online, 1)
	ids, recent := map[string]bool{}, map[string]bool{}
	var familiar, fresh, newcomers, visits float64
	for i := range count {
		r := traffic.Next()
		markets := catalogue[r.Game].Markets
		if ids[r.ID] || r.Rounds != 1 || r.Seconds(1) <= 0 || markets != nil && !slices.Contains(markets, r.Market) {
			t.Fatalf("bad round %+v", r)
		}
		ids[r.ID] = true
		if i >= count-4*online {
			recent[r.Player] = true
		}
		switch _, played := past[r.Player].Find(r.Game); {
		case past[r.Player] == nil:
			newcomers++
		case played:
			familiar++
		default:
			fresh++
		}
		if slices.ContainsFunc(traffic.sessions, func(v session) bool { return v.id == r.Player && v.left == 0 }) {
			visits++
		}
	}
	for _, c := range []struct {
		what          string
		got, from, to float64
	}{
		{"rounds a visit", count / visits, 45, 57},
		{"players online", float64(len(recent)), 0.9 * online, 1.2 * online},
		{"share of newcomers", newcomers / count, 0.01, 0.06},
		{"share of games new to the player", fresh / (fresh + familiar), 0.04, 0.2},
	} {
		if c.got < c.from || c.got > c.to {
			t.Errorf("%s: got %.3g, want %g to %g", c.what, c.got, c.from, c.to)
		}
	}
	if id := p.Traffic(online, 2).Next().ID; ids[id] {
		t.Errorf("another seed repeats the round %s", id)
	}
}

func TestNewcomersFillPlacesThatPlayersCannot(t *testing.T) {
	traffic, players := New(Config{Players: 3, Games: 1}).Traffic(50, 1), map[string]bool{}
	for range 1000 {
		players[traffic.Next().Player] = true
	}
	if len(players) < 50 {
		t.Errorf("got %d players", len(players))
	}
}

func TestNewcomerTriesSeveralGames(t *testing.T) {
	var h plays.History
	for r := range New(Config{Players: 1}).Newcomer("n", 1) {
		if h = h.Add(plays.Play{Game: r.Game, Total: r.Total}); r.Player != "n" {
			t.Fatalf("got the player %s", r.Player)
		}
	}
	if len(h) != 8 {
		t.Errorf("got %v, want 8 games", h)
	}
}

func TestRunKeepsRateAndCount(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // on a fake clock
		traffic, start := New(Config{Players: 10}).Traffic(5, 1), time.Now()
		var last events.Round
		keep := func(rounds []events.Round) error {
			last = rounds[len(rounds)-1]
			return nil
		}
		sent, err := traffic.Run(t.Context(), 100, 301, keep)
		if took := time.UnixMilli(last.Time).Sub(start); sent != 301 || err != nil || took != 3*time.Second {
			t.Errorf("sent %d in %v: %v", sent, took, err)
		}
		ctx, cancel := context.WithTimeout(t.Context(), 2500*time.Millisecond)
		defer cancel()
		if sent, err := traffic.Run(ctx, 1, 0, keep); sent != 3 || err != nil {
			t.Errorf("sent %d before the stop: %v", sent, err)
		}
	})
}

func TestUrnFollowsWeights(t *testing.T) {
	const draws = 100_000
	weights := []float64{5, 0, 1, 3, 1}
	u, r, counts := newUrn(weights), rand.New(rand.NewPCG(1, 1)), make([]float64, len(weights))
	for range draws {
		counts[u.draw(r)]++
	}
	for i, w := range weights {
		if math.Abs(counts[i]/draws-w/10) > 0.005*w {
			t.Errorf("got %v for the weights %v", counts, weights)
		}
	}
}

func BenchmarkTraffic(b *testing.B) {
	traffic := New(Config{Players: 105_680, Games: 333, Pairs: 3_600_000}).Traffic(25_000, 1)
	for b.Loop() {
		traffic.Next()
	}
}
