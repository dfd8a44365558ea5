package namespace_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"foldin/internal/edition"
	"foldin/internal/events"
	"foldin/internal/testbed"
)

// crowd gives each of many players one of the games.
func crowd(t *testing.T, s *rig, games []string) (players []string) {
	var rounds []events.Round
	for i := range 200 {
		players = append(players, fmt.Sprint("p", i))
		rounds = append(rounds, round(players[i], games[i%len(games)], ""))
	}
	newFeed(t, s, 1).send(t, rounds...)
	return players
}

func TestARefreshLeavesAPartToWhoeverHasItAndFinishesItIfTheyStop(t *testing.T) {
	s, m := open(t), fit(t, 2)
	publish(t, s, fit(t, 1))
	players := crowd(t, s, m.Games)
	check(t, s.Amend(t.Context(), func(d *edition.Draft) error {
		d.Publish(m, false)
		return nil
	}))
	lease := fmt.Sprint("refresh:", s.Serving().Number, ":3")
	must(s.Lead(t.Context(), lease, "another", time.Hour))(t)
	ended := make(chan error, 1)
	go func() {
		_, err := s.Refresh(t.Context(), nil)
		ended <- err
	}()
	testbed.Eventually(t, "the free parts", func() error {
		for _, id := range players {
			if fresh := listOf(t, s, id).Model == m.Version; fresh == (s.Bucket(id) == 3) {
				return fmt.Errorf("the list of %s in bucket %d is fresh: %t", id, s.Bucket(id), fresh)
			}
		}
		return nil
	})
	if len(ended) > 0 {
		t.Fatal("it has returned with a part undone")
	}
	check(t, s.redis.Del(t.Context(), s.key("lead:"+lease)).Err())
	if check(t, <-ended); slices.ContainsFunc(players, func(id string) bool { return listOf(t, s, id).Model != m.Version }) {
		t.Error("some lists are of the old model")
	}
}

func TestDisablingMakesOnlyTheListsWithTheGameAndAConsumerTheRest(t *testing.T) {
	s, m := open(t), fit(t, 1)
	publish(t, s, m)
	players := crowd(t, s, m.Games)
	game := listOf(t, s, players[0]).Games[19]
	holders := func() []string {
		return slices.DeleteFunc(slices.Clone(players), func(id string) bool { return !slices.Contains(listOf(t, s, id).Games, game) })
	}
	before := holders()
	if lists := must(s.operator.SetGameEnabled(t.Context(), game, false))(t); lists != len(before) || lists == len(players) || len(holders()) > 0 {
		t.Errorf("%d lists had the game, %d were made, and %d have it now", len(before), lists, len(holders()))
	}
	if got := listOf(t, s, players[0]).Games; len(got) != 20 {
		t.Errorf("no game has filled its place in %q", got)
	}
	check(t, s.redis.Del(t.Context(), s.key("lead:withdraw")).Err()) // as a second would
	if lists := must(s.JoinRefresh(t.Context(), 0))(t); lists != len(players) || !must(s.Fresh(t.Context(), s.Serving()))(t) {
		t.Errorf("a consumer made %d lists", lists)
	}
}

func TestListKeysOfAnotherTypeDoNotStopADisable(t *testing.T) {
	s, m := open(t), fit(t, 1)
	publish(t, s, m)
	players := crowd(t, s, m.Games)
	game := listOf(t, s, players[0]).Games[0]
	for _, key := range []string{s.key("recs:{" + players[1] + "}"), s.key("recs:default")} {
		check(t, s.redis.Del(t.Context(), key).Err())
		check(t, s.redis.HSet(t.Context(), key, "a", "b").Err())
	}
	must(s.operator.SetGameEnabled(t.Context(), game, false))(t)
	for _, games := range [][]string{listOf(t, s, players[0]).Games, listAt(t, s, "default").Games} {
		if len(games) == 0 || slices.Contains(games, game) {
			t.Errorf("after %s was disabled, a list is %q", game, games)
		}
	}
}
