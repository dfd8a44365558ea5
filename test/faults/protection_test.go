//go:build faults

package faults

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"foldin/internal/namespace"
	"foldin/internal/testbed"
)

// racing runs test on a single Redis and on a Cluster, while two consumers take
// unkeyed traffic and retrain publishes one model after another. The race
// lasts until the next verify.
func racing(t *testing.T, test func(*testing.T, *world)) {
	for _, kind := range []string{"single", "cluster"} {
		t.Run(kind, func(t *testing.T) {
			var s setup
			if kind == "cluster" {
				s.cluster = testbed.StartRedisCluster(t)
			}
			w := trainedWorld(t, s)
			w.consumer()
			w.consumer()
			w.awaitMembers(2)
			w.traffic(steady, unkeyed())
			w.probe()
			w.meanwhile(func() error {
				_, err := w.try("retrain", quickTraining...)
				return err
			})
			test(t, w)
		})
	}
}

// meanwhile calls step again and again in the background, until the traffic stops.
func (w *world) meanwhile(step func() error) {
	var stopped atomic.Bool
	var done sync.WaitGroup
	done.Go(func() {
		for !stopped.Load() {
			if err := step(); err != nil {
				if w.t.Context().Err() == nil {
					w.t.Error(err)
				}
				return
			}
			time.Sleep(5 * time.Millisecond)
		}
	})
	earlier := w.stopTraffic
	w.stopTraffic = func() {
		stopped.Store(true)
		done.Wait()
		earlier()
	}
	w.t.Cleanup(w.stopTraffic)
}

// pester keeps a commit for each of the players in flight.
func (w *world) pester(ids []string) {
	client, turn := w.producer(kgo.RecordPartitioner(unkeyed())), 0
	w.meanwhile(func() error {
		turn++
		var events []event
		for _, id := range ids {
			events = append(events, event{Player: id, Game: gameID(turn % 3), Rounds: 1})
		}
		return client.ProduceSync(w.t.Context(), records(events)...).FirstErr()
	})
}

// awaitRetrain waits until the retrain in the background has published again.
func (w *world) awaitRetrain() {
	w.t.Helper()
	before := w.edition().Model
	testbed.Eventually(w.t, "another model", func() error {
		if w.edition().Model == before {
			return fmt.Errorf("it is still %s", before)
		}
		return nil
	})
}

func (w *world) showsNothing(ids ...string) error {
	lists, err := w.lists(ids...)
	for i, l := range lists {
		if l.Source != "suppressed" || len(l.Games) > 0 {
			return fmt.Errorf("%q is suppressed, and has the list %v", ids[i], l)
		}
	}
	return err
}

func TestSuppressRacesWithTheStreamAndRetrain(t *testing.T) {
	racing(t, func(_ *testing.T, w *world) {
		targets := everyone()[1:][:times(10, 30)]
		w.pester(targets)
		var returned atomic.Int64
		w.meanwhile(func() error { return w.showsNothing(targets[:returned.Load()]...) })
		for _, id := range targets {
			w.upTo(30 * time.Millisecond)
			w.run("foldin", "player", "suppress", id)
			returned.Add(1)
			w.must(w.showsNothing(id))
		}

		// None of these may bring a list back, even for a moment.
		w.awaitRetrain()
		w.run("foldin", "import", "history", "--add", w.historyFile(8*players))
		w.run("foldin", "model", "rollback")
		w.erase(targets[0])
		w.consumers[0].Kill()
		w.consumers[0].Start()
		w.probe()
		w.verify()
		w.must(w.showsNothing(targets...))

		w.run("foldin", "player", "restore", targets[1])
		if lists, err := w.lists(targets[1]); err != nil || len(lists[0].Games) == 0 {
			w.t.Errorf("a restored player has %v, %v", lists, err)
		}
	})
}

// erase erases a player, and takes the rounds up to that moment out of the tally.
func (w *world) erase(id string) {
	w.t.Helper()
	start := time.Now().UnixMilli()
	w.run("foldin", "player", "erase", id)
	end := time.Now().UnixMilli()
	w.must(w.inStore(func(ctx context.Context, s *namespace.Namespace) error {
		r, _, err := s.Player(ctx, id)
		if err != nil {
			return err
		}
		if r.ErasedAt < start || r.ErasedAt > end || len(r.Imported) > 0 {
			return fmt.Errorf("erasing %q from %d to %d left %+v", id, start, end, r)
		}
		w.want.erase(id, r.ErasedAt)
		return nil
	}))
}

// Afterwards each erased player has exactly the rounds that they played later.
func TestEraseRacesWithTheStreamAndRetrain(t *testing.T) {
	racing(t, func(t *testing.T, w *world) {
		targets := everyone()[1:][:times(10, 30)]
		for _, id := range targets { // an id that has never played could be taken for a near miss
			w.send(w.keyed, event{Player: id, Game: gameID(0), Rounds: 1})
		}
		w.probe()
		w.pester(targets)
		for _, id := range targets {
			w.upTo(30 * time.Millisecond)
			w.erase(id)
		}

		// This player's rounds wait in Kafka while they are erased.
		for _, c := range w.consumers {
			c.Kill()
		}
		w.send(w.keyed, event{Player: "behind", Game: gameID(1), Rounds: 5})
		w.erase("behind")
		for _, c := range w.consumers {
			c.Start()
		}
		w.run("foldin", "import", "history", "--add", w.historyFile(8*players))
		w.awaitRetrain()
		w.verify()
		if sum, kept := w.exported()[pair{"behind", gameID(1)}]; kept {
			t.Errorf("an erased player has %+v", sum)
		}
	})
}

func (w *world) listed(game string) (lists int, err error) {
	all, err := w.lists(everyone()...)
	for _, l := range all {
		if slices.Contains(l.Games, game) {
			lists++
		}
	}
	return lists, err
}

// Games leave by the command and by a catalogue, in turn.
func TestDisableRacesWithTheStreamAndRetrain(t *testing.T) {
	racing(t, func(t *testing.T, w *world) {
		absent := func(game string) error {
			n, err := w.listed(game)
			if n > 0 {
				return fmt.Errorf("%s is disabled, and in %d lists", game, n)
			}
			return err
		}
		for g := range times(2, 6) {
			game := gameID(g)
			if n, err := w.listed(game); n == 0 {
				t.Fatalf("%s is in no list to begin with: %v", game, err)
			}
			if w.upTo(100 * time.Millisecond); g%2 == 0 {
				w.run("foldin", "game", "disable", game)
			} else {
				w.run("foldin", "import", "games", "--partial", w.writeFile("games.csv", "game_id,enabled\n"+game+",false\n"))
			}
			w.must(absent(game))
			w.meanwhile(func() error {
				time.Sleep(200 * time.Millisecond)
				return absent(game)
			})
		}
		w.awaitRetrain()
		w.run("foldin", "model", "rollback")
		w.verify()
		w.must(absent(gameID(0)))

		w.run("foldin", "game", "enable", gameID(0))
		if n, err := w.listed(gameID(0)); n == 0 {
			t.Errorf("an enabled game is in no list: %v", err)
		}
	})
}
