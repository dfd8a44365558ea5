package learn_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"foldin/internal/eval"
	"foldin/internal/fold"
	"foldin/internal/learn"
	"foldin/internal/model"
	"foldin/internal/plays"
	"foldin/internal/sim"
)

var hurried = learn.Options{Budget: time.Nanosecond}

func visit(game string, seconds, at int64) plays.Play {
	return plays.Play{Game: game, Rounds: 1, Millis: 1000 * seconds, First: at, Last: at}
}

func TestSlotsVeteransWhoTurnToLiveTablesAreOfferedThem(t *testing.T) {
	for _, players := range []int{40, 1000} { // the first has little but the default weights
		p := sim.New(sim.Config{Players: players})
		d, catalogue := p.Dataset(), p.Catalogue()
		m := retrain(t, d, nil, hurried)
		ranker := fold.New(m).Ranker()
		byCategory := map[string][]string{}
		for _, g := range ranker.Rank(nil, fold.Query{Size: len(m.Games)}).Games {
			byCategory[catalogue[m.Games[g]].Category] = append(byCategory[catalogue[m.Games[g]].Category], m.Games[g])
		}
		slots, live, now := byCategory["slots"], byCategory["roulette"], int64(slices.Max(d.Last))
		const veterans = 50
		offered := func(liveAgo int64) (lists, tables int) {
			random := rand.New(rand.NewPCG(1, 1))
			for range veterans {
				var h plays.History
				for _, i := range random.Perm(60)[:30] {
					h = h.Add(visit(slots[i], 20_000, now-86400*int64(1+random.IntN(200))))
				}
				for k, i := range random.Perm(6)[:2] {
					h = h.Add(visit(live[i], 3600, now-liveAgo-3600*int64(k)))
				}
				n := len(slices.DeleteFunc(ranker.Rank(h, fold.Query{Size: 10}).Games, func(g int32) bool { return !slices.Contains(live, m.Games[g]) }))
				lists, tables = lists+min(n, 1), tables+n
			}
			return lists, tables
		}
		// Tables that were played long ago still say something of taste, but far less.
		lists, tonight := offered(0)
		if _, longAgo := offered(300 * 86400); lists < veterans || tonight < 3*veterans || longAgo > tonight/4 {
			t.Errorf("%d players: %d of %d veterans get %d live tables after playing some tonight, against %d long after", players, lists, veterans, tonight, longAgo)
		}
	}
}

// walkers are enough for the gate to hold some out.
const walkers = 1000

// chains has every player walk eight steps around a ring of games, one a day.
func chains(timed bool) *eval.Log {
	l, random := new(eval.Log), rand.New(rand.NewPCG(2, 2))
	for p := range walkers {
		from, began := random.IntN(100), 1_700_000_000+int64(random.IntN(30*86400))
		for step := range 8 {
			var at int64
			if timed {
				at = began + int64(step)*86400
			}
			l.Add(fmt.Sprint(p), visit(fmt.Sprint((from+step)%100), 600, at))
		}
	}
	return l
}

func TestOrderIsLearnedOnlyWhereThereIsSome(t *testing.T) {
	split := chains(true).Last()
	m := retrain(t, split.Train, nil, hurried)
	ranker, first := fold.New(m).Ranker(), 0
	for _, c := range split.Tests[0].Cases {
		if ranker.RankTimeline(c.Timeline, fold.Query{}).Games[0] == c.Hidden[0] {
			first++
		}
	}
	// Without order, the game before the walk's start is as likely as the one after its end.
	if first < walkers*98/100 || m.Info.Scores["next_candidate"] < 0.95 || m.Info.Scores["next_popular"] > 0.3 {
		t.Errorf("the next game comes first for %d of %d players, and the gate saw %v", first, walkers, m.Info.Scores)
	}
	for _, at := range []int64{0, 1_700_000_000} { // no times, and the date of an export
		l := chains(false)
		for i := range l.Rows {
			l.Rows[i].Last = at
		}
		if m := retrain(t, l.Dataset(), nil, hurried); m.Sequence != nil || m.Info.Scores["next_candidate"] != 0 {
			t.Errorf("with every time at %d, the model ranks in time, with the scores %v", at, m.Info.Scores)
		}
	}
}

func TestGateRefusesAModelThatIsWorseAtTheNextGame(t *testing.T) {
	d := chains(true).Dataset()
	current := retrain(t, d, nil, hurried)
	_, err := learn.Retrain(t.Context(), d, current, pinned(learn.Pins{Model: model.KindALS}), nil)
	if err != nil {
		t.Fatalf("a weaker kind that was asked for got %v", err)
	}
	// Lately everybody has taken up the game that was the most played already, whatever their taste.
	l := chains(true)
	for p := range 3 * walkers {
		at := int64(1_600_000_000)
		if p < walkers {
			at = 1_800_000_000
		}
		l.Add(fmt.Sprint(p), visit("hit", 600, at))
	}
	_, err = learn.Retrain(t.Context(), l.Dataset(), current, pinned(learn.Pins{Model: model.KindALS}), nil)
	if err == nil || !strings.Contains(err.Error(), "next games") {
		t.Errorf("got the error %v, want a refusal over the next game", err)
	}
}

func TestAGameThatNobodyHasPlayedIsPlacedByItsProviderAndTags(t *testing.T) {
	d := chains(true).Dataset()
	d.Catalogue = plays.Catalogue{"7": {Provider: "acme"}, "57": {Tags: []string{"egypt"}}}
	m := retrain(t, d, nil, hurried)
	d.Catalogue["by-acme"], d.Catalogue["pyramid"] = plays.Game{Provider: "acme"}, plays.Game{Tags: []string{"egypt", "new"}}
	served := learn.NewGames(m, d.Catalogue, nil, 0)
	peers := map[string]string{}
	for _, l := range served.Launches {
		peers[served.Games[l.Game]] = served.Games[l.Peers[0]]
	}
	if peers["by-acme"] != "7" || peers["pyramid"] != "57" {
		t.Errorf("the closest peers are %v", peers)
	}
	ranker := fold.New(served).Ranker()
	list := ranker.Rank(plays.History{visit("57", 600, 1_800_000_000)}, fold.Query{Size: 200})
	place := func(id string) int { return slices.Index(list.Games, int32(slices.Index(served.Games, id))) }
	if place("pyramid") > 15 || place("by-acme") < 15 {
		t.Errorf("after a game with its tag, one is at %d, and an unlike one at %d", place("pyramid"), place("by-acme"))
	}
}
