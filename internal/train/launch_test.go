package train_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"foldin/internal/edition"
	"foldin/internal/events"
	"foldin/internal/model"
	"foldin/internal/namespace"
	"foldin/internal/player"
	"foldin/internal/plays"
	"foldin/internal/recommend"
	"foldin/internal/store"
	"foldin/internal/train"
)

// launchRig has a trained model, and lists of five.
type launchRig struct {
	*rig
	interim train.Interim
}

func newLaunchRig(t *testing.T) *launchRig {
	t.Helper()
	r := &launchRig{rig: newRig(t)}
	r.Lists.ListSize = new(5)
	r.load()
	r.retrain()
	return r
}

func (r *launchRig) retrain() { r.check(r.Job.Run(r.Context())) }

// tend does what a consumer does between retrains.
func (r *launchRig) tend() {
	changed, err := r.interim.Update(r.Context(), r.Namespace)
	if r.check(nil, err); changed {
		r.check(r.Namespace.Refresh(r.Context(), nil))
	}
}

func (r *launchRig) void(game, id string) {
	round := events.Round{Player: id, Game: game, Rounds: 1, Millis: 1_200_000, Voided: true}
	tally, err := r.Namespace.OpenTally(r.Context(), []store.Partition{{}})
	r.check(nil, err)
	var arrival namespace.Messages
	arrival.Add(&round, time.Now().UnixMilli(), r.offset)
	r.offset++
	r.check(tally.Count(r.Context(), []namespace.PartitionBatch{{Messages: arrival, End: r.offset}}, 0))
}

func (r *launchRig) date(game string, released int64) {
	r.check(nil, r.Namespace.Amend(r.Context(), func(d *edition.Draft) error {
		d.Catalogue[game] = plays.Game{Released: released}
		d.Offers.PartialCatalogue = true
		return nil
	}))
	r.check(r.Namespace.Refresh(r.Context(), nil))
}

// lists returns how many of a hundred players of a group are offered the game.
func (r *launchRig) lists(group, game string) (n int) {
	for p := 100; p < 200; p++ {
		n += strings.Count(r.list(fmt.Sprint(group, p)), `"`+game+`"`)
	}
	return n
}

// offered reports whether the game is in even the longest list of anybody.
func (r *launchRig) offered(game string) bool {
	record := player.Record{Imported: plays.History{{Game: "a1", Millis: 1000}}}
	for p := range 200 { // a game on trial reaches only some
		if recommend.List(r.Namespace.Serving(), &record, recommend.Query{Player: fmt.Sprint(p), Size: 500}, time.Now().UnixMilli()).Place(game) >= 0 {
			return true
		}
	}
	return false
}

func (r *launchRig) promoted(game string) bool {
	m := r.Namespace.Serving().Served()
	return slices.ContainsFunc(m.Launches, func(l model.Launch) bool { return m.Games[l.Game] == game && l.Boost > 0 })
}

func TestAnUnlistedGameNeedsThreeRealPlayers(t *testing.T) {
	r := newLaunchRig(t)
	r.void("void", "a1")
	for _, game := range []string{"early", "late"} {
		r.play(game, "a1", "a1", "a2", "a3")
		r.void(game, "a3")
	}
	if r.tend(); r.offered("void") || r.offered("early") || r.offered("late") {
		t.Fatal("an id with under three players is offered")
	}
	r.play("early", "a4")
	if r.tend(); r.lists("a", "early") == 0 {
		t.Error("the third player did not bring the game into lists")
	}
	r.retrain()
	if r.tend(); r.offered("void") || r.promoted("late") {
		t.Error("a retrain lifted an id with under three players")
	}
	r.play("late", "a4")
	if r.tend(); !r.promoted("late") {
		t.Error("a third player after the retrain did not promote the game")
	}
}

func TestALaunchKeepsItsAudienceThroughARetrain(t *testing.T) {
	r := newLaunchRig(t)
	r.date("launch", 0) // listed, so that it is not on trial
	for p := range 12 {
		r.play("launch", fmt.Sprint("a", p))
	}
	for i, step := range []func(){r.tend, r.retrain, r.tend} {
		if step(); r.lists("a", "launch") < 20 || r.lists("b", "launch") > 5 {
			t.Errorf("step %d: it is in %d lists of its own kind of player, and %d of the other", i, r.lists("a", "launch"), r.lists("b", "launch"))
		}
	}
}

func TestLaunchesBeginAndEndByTheClock(t *testing.T) {
	r := newLaunchRig(t)
	date := time.Now().Unix() + 8 // room for a busy machine
	r.date("soon", date)
	r.date("a7", date)
	r.date("ending", date-plays.NewFor)
	if r.tend(); r.offered("soon") || r.offered("a7") || r.lists("a", "a7") > 0 || !r.promoted("ending") {
		t.Fatal("a game is offered before its date, or is not promoted on its last day")
	}
	time.Sleep(time.Until(time.Unix(date, 0)))
	if r.tend(); !r.offered("soon") || !r.promoted("soon") || r.promoted("ending") {
		t.Error("the date has passed unnoticed")
	}

	// The release of an established game changes no model, and must still reach the lists.
	date = time.Now().Unix() + 2
	r.date("a7", date)
	r.tend()
	time.Sleep(time.Until(time.Unix(date+5, 0)))
	if r.tend(); r.lists("a", "a7") == 0 {
		t.Error("an established game is in no list after its date")
	}
}

func TestAnUnknownGameStaysInTheMarketsOfItsPlayers(t *testing.T) {
	r := newLaunchRig(t)
	offeredIn := func(market string) bool {
		r.tend()
		return recommend.MayOffer(r.Namespace.Serving(), new(player.Record), recommend.Query{Market: market}, "launch", time.Now().UnixMilli())
	}
	playIn := func(market string, players ...string) {
		r.check(nil, r.Namespace.Apply(r.Context(), players, player.SetMarket{Market: market, At: time.Now().UnixMilli()}))
		r.play("launch", players...)
	}
	var crowd []string
	for p := range 60 {
		crowd = append(crowd, fmt.Sprint("a", p))
	}
	if playIn("US-NJ", crowd...); !offeredIn("US-NJ") || offeredIn("US-PA") || offeredIn("") {
		t.Error("it is not offered in just the one market")
	}
	if r.retrain(); offeredIn("US-PA") {
		t.Error("a retrain took it to another market")
	}
	if playIn("US-PA", "b1"); !offeredIn("US-PA") {
		t.Error("play in another market did not take it there")
	}
}
