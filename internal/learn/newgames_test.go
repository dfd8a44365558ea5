package learn_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"foldin/internal/fold"
	"foldin/internal/learn"
	"foldin/internal/model"
	"foldin/internal/plays"
)

// tribes is a platform whose players keep to one category of 40 games each.
type tribes struct {
	catalogue plays.Catalogue
	players   map[string][]plays.History // by category
	model     *model.Model
}

func eachKind(t *testing.T, test func(*testing.T, tribes)) {
	for _, kind := range []string{model.KindBlend, model.KindALS, model.KindBPR} {
		t.Run(kind, func(t *testing.T) {
			p, random := tribes{catalogue: plays.Catalogue{}, players: map[string][]plays.History{}}, rand.New(rand.NewPCG(1, 1))
			b := plays.NewBuilder(nil, 0)
			for player := range 900 {
				category := []string{"cards", "dice", "slots"}[player%3]
				var h plays.History
				for range 8 {
					game := fmt.Sprint(category, int(40*random.Float64()*random.Float64()))
					p.catalogue[game] = plays.Game{Category: category}
					h = h.Add(plays.Play{Game: game, Millis: 60_000})
				}
				p.players[category] = append(p.players[category], h)
				b.Add(fmt.Sprintf("%03d", player), h)
			}
			s := model.Defaults(kind)
			s.Factors = 4
			var err error
			if p.model, err = model.Fit(t.Context(), b.Dataset(), s, nil); err != nil {
				t.Fatal(err)
			}
			test(t, p)
		})
	}
}

// exposure returns how many games with the prefix are in a tribe's average list.
func (p tribes) exposure(m *model.Model, category, prefix string) (mean float64) {
	ranker, players := fold.New(m).Ranker(), p.players[category][100:]
	for _, h := range players {
		for _, g := range ranker.Rank(h, fold.Query{}).Games {
			if strings.HasPrefix(m.Games[g], prefix) {
				mean += 1 / float64(len(players))
			}
		}
	}
	return mean
}

func (p tribes) wantAudience(t *testing.T, m *model.Model, game, category string) {
	t.Helper()
	for other := range p.players {
		if got := p.exposure(m, other, game); other == category && got < 0.7 || other != category && got > 0.05 {
			t.Errorf("%s is in %.2f of the lists of %s players, and is meant for %s", game, got, other, category)
		}
	}
}

func TestFirstPlayersPlaceAGame(t *testing.T) {
	eachKind(t, func(t *testing.T, p tribes) {
		p.catalogue["misfiled"] = plays.Game{Category: "cards"}
		first := map[string][]plays.History{"new": p.players["dice"][:10], "misfiled": p.players["slots"][:30]}
		m := learn.NewGames(p.model, p.catalogue, first, time.Now().Unix())
		p.wantAudience(t, m, "new", "dice")
		p.wantAudience(t, m, "misfiled", "slots")
		list := fold.New(m).Ranker().Rank(plays.History{{Game: "new", Millis: 1000}}, fold.Query{})
		if !list.Personal || !strings.HasPrefix(m.Games[list.Games[0]], "dice") {
			t.Errorf("a player of only the new game gets %s first", m.Games[list.Games[0]])
		}
		if again := learn.NewGames(p.model, p.catalogue, first, time.Now().Unix()); again.Version != m.Version || m.Version == p.model.Version || m.Learned("new") {
			t.Errorf("the versions are %s, %s and %s", p.model.Version, m.Version, again.Version)
		}
	})
}

func TestAReleaseReachesItsCategoryWithNoPlayers(t *testing.T) {
	eachKind(t, func(t *testing.T, p tribes) {
		for _, game := range []string{"new", "slots37"} { // the second was trained on a handful of players
			c := plays.Catalogue{game: {Category: "slots", Released: time.Now().Add(-time.Hour).Unix()}}
			for id, details := range p.catalogue {
				if id != game {
					c[id] = details
				}
			}
			p.wantAudience(t, learn.NewGames(p.model, c, nil, time.Now().Unix()), game, "slots")
		}
	})
}

func TestUnprovenGamesStayOutOfLists(t *testing.T) {
	eachKind(t, func(t *testing.T, p tribes) {
		if m := learn.NewGames(p.model, p.catalogue, nil, time.Now().Unix()); m != p.model {
			t.Error("nothing to add gave another model")
		}
		p.catalogue["x old"] = plays.Game{Category: "dice", Released: time.Now().AddDate(0, -1, 0).Unix()}
		p.catalogue["x undated"] = plays.Game{Category: "dice"}
		p.catalogue["x announced"] = plays.Game{Category: "dice", Released: time.Now().AddDate(0, 0, 1).Unix()}
		m := learn.NewGames(p.model, p.catalogue, map[string][]plays.History{"x dcie": p.players["dice"][:2]}, time.Now().Unix())
		if got := p.exposure(m, "dice", "x "); got > 0 || !slices.Contains(m.Games, "x dcie") {
			t.Errorf("a list has %.2f of them", got)
		}
	})
}

func TestManyLaunchesDoNotCrowdLists(t *testing.T) {
	eachKind(t, func(t *testing.T, p tribes) {
		first := map[string][]plays.History{}
		for i := range 300 {
			p.catalogue[fmt.Sprint("x", i)] = plays.Game{Category: "dice", Released: time.Now().Unix()}
			first[fmt.Sprint("x", i)] = p.players["dice"][i%90:][:10]
		}
		for _, players := range []map[string][]plays.History{nil, first} {
			if got := p.exposure(learn.NewGames(p.model, p.catalogue, players, time.Now().Unix()), "dice", "x"); got < 1 || got > 7 {
				t.Errorf("with players of %d games, a list of 20 has %.1f new ones", len(players), got)
			}
		}
	})
}

func TestATrainedLaunchIsPlacedByItsOwnFactors(t *testing.T) {
	eachKind(t, func(t *testing.T, p tribes) {
		m := learn.NewGames(p.model, plays.Catalogue{"slots30": {Released: time.Now().Unix()}}, nil, time.Now().Unix())
		p.wantAudience(t, m, "slots30", "slots")
	})
}
