package namespace_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"foldin/internal/control"
	"foldin/internal/edition"
	"foldin/internal/events"
	"foldin/internal/invalid"
	"foldin/internal/namespace"
	"foldin/internal/player"
	"foldin/internal/recommend"
	"foldin/internal/testbed"
)

func TestNothingBringsASuppressedListBack(t *testing.T) {
	s, m := open(t), fit(t, 1)
	publish(t, s, m)
	f := newFeed(t, s, 1)
	f.send(t, round("p", m.Games[0], ""))
	players := []string{"p", "never seen"}
	check(t, s.operator.Suppress(t.Context(), players, player.Forever, ""))
	for _, step := range []struct {
		name string
		do   func()
	}{
		{"nothing", func() {}},
		{"a round", func() { f.send(t, round("p", m.Games[1], ""), round("never seen", m.Games[1], "")) }},
		{"an import", func() { must(s.Import(t.Context(), "", history(t, "p,x,1\n"), namespace.Refuse, nil))(t) }},
		{"a retrain", func() { publish(t, s, fit(t, 2)) }},
		{"a rollback", func() { rollBack(t, s) }},
		{"a shorter cool-off", func() { check(t, s.operator.Suppress(t.Context(), players, time.Now().UnixMilli()+1000, "")) }},
		{"an erasure", func() { check(t, s.operator.Erase(t.Context(), players)) }},
	} {
		step.do()
		for _, id := range players {
			r, _, err := s.Player(t.Context(), id)
			if l := listOf(t, s, id); err != nil || l.Source != recommend.Suppressed || len(l.Games) > 0 || r.SuppressedUntil() != player.Forever {
				t.Fatalf("after %s, %s has %+v (%v)", step.name, id, l, err)
			}
		}
	}
	_, err := s.operator.Restore(t.Context(), players, player.EveryReason)
	check(t, err)
	if l := listOf(t, s, "p"); l.Source != recommend.Popular || len(l.Games) == 0 {
		t.Errorf("the restored player has %+v", l)
	}
}

func TestCoolOffEnds(t *testing.T) {
	s := open(t)
	check(t, s.operator.Suppress(t.Context(), []string{"p"}, time.Now().Add(300*time.Millisecond).UnixMilli(), ""))
	testbed.Eventually(t, "the list's return", func() error {
		if err := s.RepairLists(t.Context()); err != nil || listOf(t, s, "p").Source == recommend.Popular {
			return err
		}
		return errors.New("still suppressed")
	})
}

func TestErasedHistoryStaysErased(t *testing.T) {
	s, file := open(t), history(t, "p,old,5\nq,old,5\n")
	must(s.Import(t.Context(), "", file, namespace.Refuse, nil))(t)
	f := newFeed(t, s, 1)
	late := f.stretch(0, round("p", "g", ""))
	late.Rejects, late.End = []namespace.Reject{{Offset: 1, Record: `{"player_id":"p"`}}, 2
	f.next[0]++
	must(f.tally.Count(t.Context(), []namespace.PartitionBatch{late}, 0))(t)
	check(t, s.operator.Erase(t.Context(), []string{"p"}))

	resent := round("p", "g", "")
	resent.Time = late.Messages.All()[0].Stamp
	f.send(t, resent)
	if got := must(s.Import(t.Context(), "", history(t, "p,old,6\n"), namespace.Replace, nil))(t); got.Erased != 1 {
		t.Errorf("the import gave %+v", got)
	}
	if all, rejects := totals(t, s), must(s.Rejects(t.Context(), 5))(t); len(all) != 1 || len(rejects) != 0 {
		t.Fatalf("left are %v and %v, want only q", all, rejects)
	}
	time.Sleep(2 * time.Millisecond)
	f.send(t, round("p", "later", ""))
	wantMinutes(t, s, "p", "later", 1)
}

func TestAVoidOfErasedPlayIsDropped(t *testing.T) {
	s := open(t)
	f := newFeed(t, s, 1)
	f.send(t, round("p", "g", "a"), round("p", "secret", ""))
	check(t, s.operator.Erase(t.Context(), []string{"p"}))
	time.Sleep(2 * time.Millisecond)
	f.send(t, round("p", "g", "b"), round("p", "g", "c"), void(round("p", "g", "a")), void(round("p", "secret", "")), void(round("p", "g", "c")))
	wantMinutes(t, s, "p", "g", 1)
	if r, _, err := s.Player(t.Context(), "p"); err != nil || len(r.Streamed) != 1 {
		t.Errorf("the record has %+v (%v)", r.Streamed, err)
	}
}

func TestErasureFindsAnIDInAnyRejectedRecord(t *testing.T) {
	s := open(t)
	var rejects []namespace.Reject
	for i, record := range []string{`{"user":"p420"}`, `{"body":"{\"user\":\"p42\"}"}`, `{"body":"{\"user\":\"p42\",\"cut sho`, ".p42.ken", "\n\x03p42Z"} {
		rejects = append(rejects, namespace.Reject{Offset: int64(i), Record: record})
	}
	must(newFeed(t, s, 1).tally.Count(t.Context(), []namespace.PartitionBatch{{Rejects: rejects, End: 5}}, 0))(t)
	if err := s.EraseRejects(t.Context(), map[string]bool{"p42": true}); err != nil {
		t.Fatal(err)
	}
	if left := must(s.Rejects(t.Context(), 5))(t); !slices.Equal(left, rejects[:1]) {
		t.Errorf("left are %+v", left)
	}
}

func TestErasureSparesOtherPlayersRejects(t *testing.T) {
	s := open(t)
	rejects := []namespace.Reject{{Offset: 0, Player: "42"}, {Offset: 1, Player: "other", Record: `{"player_id":"other","stake":42}`}}
	must(newFeed(t, s, 1).tally.Count(t.Context(), []namespace.PartitionBatch{{Rejects: rejects, End: 2}}, 0))(t)
	check(t, s.operator.Erase(t.Context(), []string{"42"}))
	if left := must(s.Rejects(t.Context(), 5))(t); !slices.Equal(left, rejects[1:]) {
		t.Errorf("left are %+v", left)
	}
}

func TestACatalogueImportDoesNotUndoGameDisable(t *testing.T) {
	s := open(t)
	offered := func() bool {
		return recommend.MayOffer(s.Serving(), new(player.Record), recommend.Query{}, "g", time.Now().UnixMilli())
	}
	importGames(t, s, "game_id,enabled\ng,true\n")
	must(s.operator.SetGameEnabled(t.Context(), "g", false))(t)
	if importGames(t, s, "game_id,enabled\ng,true\n"); offered() {
		t.Error("the import has enabled the game")
	}
	must(s.operator.SetGameEnabled(t.Context(), "g", true))(t)
	for _, want := range []bool{false, true} {
		if importGames(t, s, fmt.Sprintf("game_id,enabled\ng,%t\n", want)); offered() != want {
			t.Errorf("a file with enabled=%t has no effect", want)
		}
	}
}

func TestALateWriterLeavesTheDefaultListAlone(t *testing.T) {
	s := open(t)
	publish(t, s, fit(t, 1))
	seen := must(s.DefaultLists(t.Context(), []string{""}))(t)
	publish(t, s, fit(t, 2))
	late, game := must(s.DefaultLists(t.Context(), []string{""}))(t), listAt(t, s, "default").Games[0]
	newFeed(t, s, 1).send(t, round("p", game, ""))
	must(s.operator.SetGameEnabled(t.Context(), game, false))(t)
	must(s.Refresh(t.Context(), nil))(t)
	if swapped := must(s.SwapDefaultLists(t.Context(), []string{""}, seen, late))(t); swapped || slices.Contains(listAt(t, s, "default").Games, game) {
		t.Errorf("%s is back in the default list", game)
	}
}

func TestRollbackSkipsAModelThatWasRolledBack(t *testing.T) {
	s, good := open(t), fit(t, 1)
	publish(t, s, good)
	for seed := range uint64(2) {
		publish(t, s, fit(t, 2+seed))
		if got := rollBack(t, s); got != good.Version {
			t.Fatalf("rollback %d went to %s, want %s", seed, got, good.Version)
		}
		must(s.operator.StartExperiment(t.Context(), "x", []edition.Arm{{Name: "a", Model: good.Kind, Weight: 1}, {Name: "b", Model: "popular", Weight: 1}}))(t)
		if got := s.Serving().Arms[0].Label; got != good.Version {
			t.Fatalf("after rollback %d an arm gets %s, want %s", seed, got, good.Version)
		}
		must(s.operator.StopExperiment(t.Context()))(t)
	}
}

func TestDisabledGameLeavesEveryListAndStaysOut(t *testing.T) {
	config := newConfig(t)
	consumer, other, m := connect(t, config), connect(t, config), fit(t, 1)
	publish(t, consumer, m)
	game := listAt(t, consumer, "default").Games[0]
	f := newFeed(t, consumer, 1)
	f.send(t, round("p", "unheard of", ""), round("q", game, ""))

	if _, err := other.operator.SetGameEnabled(t.Context(), "mistyped", false); !errors.Is(err, invalid.Err) {
		t.Errorf("disabling an unknown game gave %v", err)
	}
	must(other.operator.SetGameEnabled(t.Context(), game, false))(t)
	must(other.Refresh(t.Context(), nil))(t)
	f.send(t, round("new", "unheard of", "")) // the consumer has not looked at the rules again
	for _, key := range []string{"default", "{p}", "{new}"} {
		if l := listAt(t, consumer, key); len(l.Games) != 20 || slices.Contains(l.Games, game) {
			t.Errorf("%s is %q, want 20 games without %s", key, l.Games, game)
		}
	}
}

func TestLatestMarketFiltersAndEachHasADefault(t *testing.T) {
	s := open(t)
	publish(t, s, fit(t, 1))
	game := listAt(t, s, "default").Games[0]
	must(s.operator.SetOffers(t.Context(), control.OfferChange{Partial: new(true)}))(t)
	importGames(t, s, fmt.Sprintf("game_id,markets\n%s,US-PA\n", game))
	in := func(id, market string, time int64) events.Round {
		r := round(id, "unheard of", "")
		r.Market, r.Time = market, time
		return r
	}
	newFeed(t, s, 1).send(t, in("moved in", "US-PA", 2000), in("moved in", "US-NJ", 1000),
		in("moved out", "US-PA", 1000), in("moved out", "US-NJ", 2000), in("nowhere", "", 1000))
	for key, want := range map[string]bool{"default": false, "default:US-PA": true, "{moved in}": true, "{moved out}": false, "{nowhere}": false} {
		if l := listAt(t, s, key); len(l.Games) != 20 || slices.Contains(l.Games, game) != want {
			t.Errorf("%s is %q, and should have %s: %t", key, l.Games, game, want)
		}
	}
}

func TestRollbackBringsBackTheLists(t *testing.T) {
	s, first := open(t), fit(t, 1)
	publish(t, s, first)
	newFeed(t, s, 1).send(t, round("p", first.Games[0], ""))
	want := listOf(t, s, "p")
	if _, _, err := s.operator.Rollback(t.Context(), ""); !errors.Is(err, invalid.Err) {
		t.Errorf("a rollback of the only model gave %v", err)
	}
	publish(t, s, fit(t, 2))
	if listOf(t, s, "p").Model == first.Version {
		t.Fatal("the second model did not refresh the list")
	}
	rollBack(t, s)
	must(s.Refresh(t.Context(), nil))(t)
	if got := listOf(t, s, "p"); got.Model != want.Model || !slices.Equal(got.Scores, want.Scores) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestDamagedModelIsReportedAndTheOneBeforeServes(t *testing.T) {
	config := newConfig(t)
	s, first, second := connect(t, config), fit(t, 1), fit(t, 2)
	publish(t, s, first)
	publish(t, s, second)
	stored := second.Encode()
	stored[len(stored)/2] ^= 1
	check(t, s.redis.HSet(t.Context(), s.key("edition"), "model:"+second.Version, stored).Err())
	if e := connect(t, config).Serving(); len(e.Damage) != 1 || e.Label() != first.Version {
		t.Errorf("serving %s, with damage %q", e.Label(), e.Damage)
	}
}

func TestImportingACatalogueAgainKeepsALaunch(t *testing.T) {
	s := open(t)
	publish(t, s, fit(t, 1))
	importGames(t, s, "game_id,released\nnew,\nplanned,2099-01-01\n")
	launched := s.Serving().Games["new"].Released
	importGames(t, s, "game_id,released\nnew,\nplanned,\n")
	if games := s.Serving().Games; launched == 0 || games["new"].Released != launched || !games["planned"].NewAt(time.Now().Unix()) {
		t.Errorf("launched at %d, the games are now %+v and %+v", launched, games["new"], games["planned"])
	}
}

func TestNothingButTheirRecordNamesAPlayerErasedBeforeTheNextFlush(t *testing.T) {
	s := open(t)
	publish(t, s, fit(t, 1))
	f := newFeed(t, s, 1)
	f.send(t, round("erased", "launch", ""), round("other", "launch", ""))
	check(t, s.operator.Erase(t.Context(), []string{"erased"}))
	check(t, f.tally.CheckPositions(t.Context()))
	if got := must(s.redis.SMembers(t.Context(), s.key("first-players")).Result())(t); !slices.Equal(got, []string{`["launch","other"]`}) {
		t.Errorf("the first players are %q", got)
	}
}
