// The simulation is one goroutine, which the race detector would only slow down, twentyfold.

//go:build !race

package replay_test

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"foldin/internal/edition"
	"foldin/internal/events"
	"foldin/internal/learn"
	"foldin/internal/model"
	"foldin/internal/player"
	"foldin/internal/plays"
	"foldin/internal/recommend"
	"foldin/internal/replay"
	"foldin/internal/rules"
	"foldin/internal/sim"
)

const (
	viewedDays = 14
	viewedFrom = 1_700_000_000 // Unix seconds; in the past, or the clock would cut off the trends that training counts
	dayMillis  = 24 * 3600 * 1000
)

// A season is a simulated platform on the day of 24 launches, four of which are good.
type season struct {
	*sim.Platform
	catalogue plays.Catalogue
	launches  []string // the good ones first
	model     *model.Model
}

const goodLaunches = 4

func newSeason(t *testing.T) *season {
	t.Helper()
	s := &season{Platform: sim.New(sim.Config{Players: 2000, Games: 300, Pairs: 30_000, Seed: 1, End: viewedFrom})}
	// The launches are games that the past would have had: the good ones are among its most played.
	all := model.Popular(s.Dataset())
	byPlayers := slices.SortedStableFunc(slices.Values(all.Games), func(a, b string) int { return cmp.Compare(all.PlayersOf(b), all.PlayersOf(a)) })
	s.catalogue, s.launches = s.Catalogue(), slices.Concat(byPlayers[5:5+goodLaunches], byPlayers[200:220])
	for _, id := range s.launches {
		game := s.catalogue[id]
		game.Released, game.Markets = viewedFrom, nil
		s.catalogue[id] = game
	}
	var err error
	if s.model, err = learn.Retrain(t.Context(), s.open(t).Dataset(), nil, learn.Options{Budget: time.Nanosecond, Factors: new(16)}, nil); err != nil {
		t.Fatal(err)
	}
	s.model.Version = "simulated" // the version decides which launches are promoted first
	return s
}

func (s *season) open(t *testing.T) *replay.Platform {
	t.Helper()
	p, err := replay.NewPlatform(s.catalogue, viewedFrom*1000)
	if err != nil {
		t.Fatal(err)
	}
	for past := range s.Pasts() {
		for _, v := range past.Visits {
			if !slices.Contains(s.launches, v.Game) {
				p.Count(&player.Round{Player: past.Player, Game: v.Game, Total: v.Total, Time: v.Last * 1000, Stamp: v.Last * 1000}, viewedFrom*1000)
			}
		}
	}
	return p
}

type reception struct {
	fromList int     // first plays
	days     float64 // until a good launch has plays.Established players, on average
	players  int     // of the good launches, after three days
}

// run has each player look at a list of ten twice a day. With no rules, no impressions are sent.
func (s *season) run(t *testing.T, set *rules.Set, fickle bool) (got reception) {
	t.Helper()
	p, viewers, random, now := s.open(t), s.Viewers(), rand.New(rand.NewPCG(1, 2)), int64(viewedFrom*1000)
	check := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	check(p.Publish(t.Context(), s.model, now))
	if set != nil {
		check(p.Amend(now, func(d *edition.Draft) error { return d.SetRules(*set) }))
	}
	players := map[string]int{}
	count := func(round *events.Round) (first bool) {
		if round == nil || !p.Count(&player.Round{Round: *round, Stamp: now}, now).FirstPlay {
			return false
		}
		players[round.Game]++
		return true
	}
	visits := 2 * viewedDays * len(viewers)
	for visit := range visits {
		now = viewedFrom*1000 + int64(visit)*viewedDays*dayMillis/int64(visits)
		if visit%(len(viewers)/2) == 0 {
			check(p.PlaceNewGames(t.Context(), now))
		}
		v := &viewers[visit%len(viewers)]
		v.Fickle = fickle
		shown := p.List(recommend.Query{Player: v.ID, Market: v.Market, Size: 10}, now).Games()
		if set != nil {
			p.Show(player.Impression{Player: v.ID, Shown: shown}, now)
		}
		fromList, elsewhere := v.Visit(shown, random)
		if count(fromList) {
			got.fromList++
		}
		count(elsewhere)
		for _, id := range s.launches[:goodLaunches] {
			if players[id] < plays.Established {
				got.days += float64(viewedDays) / float64(visits) / goodLaunches
			}
			if visit == visits*3/viewedDays {
				got.players += players[id]
			}
		}
	}
	return got
}

func TestImpressionsHelpSimulatedPlayers(t *testing.T) {
	t.Parallel()
	s := newSeason(t)
	var results []reception
	for _, c := range []struct {
		name   string
		set    *rules.Set
		fickle bool
	}{
		{"no impressions", nil, false},
		{"sinking and tries", &rules.Set{Version: 1}, false},
		{"sinking alone", &rules.Set{Version: 1, TryEvery: new(0)}, false},
		{"fickle players, no impressions", nil, true},
		{"fickle players, sinking and tries", &rules.Set{Version: 1}, true},
	} {
		got := s.run(t, c.set, c.fickle)
		t.Logf("%-34s %d first plays from the list; a good launch has %d players after %.2f days, and the four have %d after three days",
			c.name, got.fromList, plays.Established, got.days, got.players)
		results = append(results, got)
	}
	fixed, both := results[0], results[1]
	if float64(both.fromList) < 1.1*float64(fixed.fromList) {
		t.Errorf("rotation gives %d first plays from the list, and a fixed list %d", both.fromList, fixed.fromList)
	}
	// Four launches are few, so this takes both kinds of player together.
	if with, without := (both.days+results[4].days)/2, (fixed.days+results[3].days)/2; with > 0.9*without {
		t.Errorf("a good launch is established after %.2f days with impressions, and %.2f without", with, without)
	}
}
