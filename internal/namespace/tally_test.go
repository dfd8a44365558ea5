package namespace_test

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"foldin/internal/edition"
	"foldin/internal/events"
	"foldin/internal/namespace"
	"foldin/internal/plays"
	"foldin/internal/recommend"
	"foldin/internal/store"
)

// messyLog returns rounds with repeats and voids, and the totals that they make.
func messyLog(random *rand.Rand, games []string) ([]events.Round, map[[2]string]plays.Total) {
	var log []events.Round
	want := map[[2]string]plays.Total{}
	for i := range 150 {
		r := round(fmt.Sprint("p", random.IntN(8)), games[random.IntN(12)], fmt.Sprint(i))
		if r.Millis = 1 + random.Int64N(1e6); random.IntN(3) == 0 {
			r.Total = plays.Total{Rounds: 3, Untimed: 3}
		}
		log = append(log, slices.Repeat([]events.Round{r}, 1+random.IntN(2))...)
		if r.Voided = random.IntN(6) == 0; r.Voided {
			log = append(log, r, r)
		} else {
			want[[2]string{r.Player, r.Game}] = want[[2]string{r.Player, r.Game}].Add(r.Total)
		}
	}
	return log, want
}

func TestOrderAndBatchingChangeNeitherTotalsNorLists(t *testing.T) {
	m := fit(t, 1)
	for seed := range uint64(3) {
		random := rand.New(rand.NewPCG(seed, 1))
		log, want := messyLog(random, m.Games)
		var first []list
		for _, most := range []int{len(log), 40, 6} {
			s := open(t)
			publish(t, s, m)
			f := newFeed(t, s, 3)
			random.Shuffle(len(log), func(i, j int) { log[i], log[j] = log[j], log[i] })
			for rest := log; len(rest) > 0; {
				var stretches []namespace.PartitionBatch
				for _, p := range random.Perm(3) {
					n := min(len(rest), random.IntN(most+1))
					stretches, rest = append(stretches, f.stretch(p, rest[:n]...)), rest[n:]
				}
				must(f.tally.Count(t.Context(), stretches, 0))(t)
			}
			if got := totals(t, s); !maps.Equal(got, want) {
				t.Fatalf("seed %d, batches to %d: totals are %v, want %v", seed, most, got, want)
			}
			var lists []list
			for p := range 8 {
				lists = append(lists, listOf(t, s, fmt.Sprint("p", p)))
			}
			if first == nil {
				first = lists
			} else if !reflect.DeepEqual(lists, first) {
				t.Fatalf("seed %d, batches to %d: lists are %v, want %v", seed, most, lists, first)
			}
		}
	}
}

func TestNewcomerGetsAPersonalListWithoutPlayedGames(t *testing.T) {
	s, m := open(t), fit(t, 1)
	publish(t, s, m)
	newFeed(t, s, 1).send(t, round("new", m.Games[3], ""), round("odd", "unheard of", ""))
	l := listOf(t, s, "new")
	if l.Source != recommend.Personal || l.Model != m.Version || len(l.Games) != 20 || slices.Contains(l.Games, m.Games[3]) ||
		!slices.IsSortedFunc(l.Scores, func(a, b float64) int { return int((b - a) * 1e7) }) {
		t.Errorf("the newcomer's list is %+v", l)
	}
	if l, usual := listOf(t, s, "odd"), listAt(t, s, "default"); l.Source != recommend.Popular || !slices.Equal(l.Games, usual.Games) {
		t.Errorf("a player of an unknown game has %+v, want the default list %+v", l, usual)
	}
}

func TestRoundsWithoutIDsCountOnceThroughAReplay(t *testing.T) {
	s := open(t)
	var rounds []events.Round
	for p := range 60 {
		rounds = append(rounds, round(fmt.Sprint("p", p%20), "g", ""))
	}
	newFeed(t, s, 1).send(t, rounds[:25]...)
	again := newFeed(t, s, 1) // some buckets have seen nothing, so it starts at 0
	if counts := again.send(t, rounds...); counts.Events != 35 {
		t.Errorf("the replay counted %d events, want 35", counts.Events)
	}
	for pair, total := range totals(t, s) {
		if total.Rounds != 3 {
			t.Errorf("%v has %d rounds, want 3", pair, total.Rounds)
		}
	}
	check(t, again.tally.Finish(t.Context()))
	if next := newFeed(t, s, 1).tally.Next(0); next != 60 {
		t.Errorf("reading goes on at %d, want 60", next)
	}
}

func TestAVoidTakesBackOnlyItsOwnTime(t *testing.T) {
	s, hour := open(t), round("p", "g", "")
	hour.Millis = 3600_000
	must(s.Import(t.Context(), "", history(t, "q,g,100\n"), namespace.Refuse, nil))(t)
	untimed, short := void(round("r", "g", "")), round("q", "g", "")
	untimed.Total, short.Millis = plays.Total{Rounds: 1, Untimed: 1}, 0
	newFeed(t, s, 1).send(t, hour, void(round("p", "g", "")), void(round("q", "g", "")), short, round("r", "g", ""), untimed)
	wantMinutes(t, s, "p", "g", 59)
	wantMinutes(t, s, "q", "g", 99)
	wantMinutes(t, s, "r", "g", 0)
}

func TestZombieIsFenced(t *testing.T) {
	s := open(t)
	zombie, owner := newFeed(t, s, 1), newFeed(t, s, 1)
	owner.send(t, round("p", "g", ""))
	_, err := zombie.tally.Count(t.Context(), []namespace.PartitionBatch{zombie.stretch(0, round("p", "g", ""))}, 0)
	if got := totals(t, s)[[2]string{"p", "g"}].Rounds; !errors.Is(err, store.ErrMoved) || got != 1 {
		t.Errorf("got %v and %d rounds, want ErrMoved and 1", err, got)
	}
}

func TestAnIdleTallyNoticesThatRedisWentBack(t *testing.T) {
	s := open(t)
	f := newFeed(t, s, 1)
	f.send(t, round("p", "g", ""))
	check(t, s.redis.Del(t.Context(), s.key(fmt.Sprint("bucket:", s.Bucket("p"))), s.RecordKey("p")).Err())
	if err := f.tally.CheckPositions(t.Context()); !errors.Is(err, store.ErrMoved) {
		t.Errorf("got %v, want store.ErrMoved", err)
	}
}

func TestTwoConsumersShareAPlayer(t *testing.T) {
	s := open(t)
	a, b := newFeed(t, s, 2), newFeed(t, s, 2)
	for range 3 {
		a.send(t, round("p", "g", ""))
		must(b.tally.Count(t.Context(), []namespace.PartitionBatch{b.stretch(1, round("p", "g", ""))}, 0))(t)
	}
	if got := totals(t, s)[[2]string{"p", "g"}].Rounds; got != 6 || a.tally.Conflicts() != 2 {
		t.Errorf("got %d rounds, want 6 after two conflicts", got)
	}
}

func TestRepeatsAreFoundInBatchesOfAnySize(t *testing.T) {
	s := open(t)
	f, distinct := newFeed(t, s, 1), 0
	for _, size := range []int{1, 10, 60, 900, 20, 3} {
		var batch []events.Round
		for i := range size { // each with a repeat of itself, and of an earlier one
			distinct++
			batch = append(batch, round("p", "g", fmt.Sprint(distinct)), round("p", "g", fmt.Sprint(distinct)), round("p", "g", fmt.Sprint(1+i/2)))
		}
		if counts := f.send(t, batch...); counts.Events != int64(size) || counts.Duplicates != int64(2*size) {
			t.Fatalf("%d new rounds and twice as many repeats gave %+v", size, counts)
		}
	}
}

func TestUnkeyedRetryCountsOnceHoweverFarItsPartitionLags(t *testing.T) {
	s := open(t)
	f := newFeed(t, s, 2)
	var rounds []events.Round
	for id := range 3 * 2048 {
		rounds = append(rounds, round("p", "g", fmt.Sprint(id)))
	}
	for partition := range 2 {
		stretch := f.stretch(partition, rounds...)
		must(f.tally.Count(t.Context(), []namespace.PartitionBatch{stretch}, 0))(t)
	}
	wantMinutes(t, s, "p", "g", 3*2048)
}

func TestDamagedRecordIsNotTakenForANewPlayer(t *testing.T) {
	mended := make([]string, 1000) // they must not take up the room for notes
	for i := range mended {
		mended[i] = fmt.Sprint("mended", i)
	}
	for name, damage := range map[string][]any{"changed": {"APPEND", "", "x"}, "empty": {"SET", "", ""}, "wrong type": {"SADD", "", "x"}} {
		t.Run(name, func(t *testing.T) {
			s := open(t)
			newFeed(t, s, 1).send(t, round("p", "g", ""))
			if damage[1] = s.RecordKey("p"); damage[0] == "SADD" {
				check(t, s.redis.Del(t.Context(), s.RecordKey("p")).Err())
			}
			check(t, s.redis.Do(t.Context(), damage...).Err())
			check(t, s.redis.SAdd(t.Context(), s.key("damaged"), mended).Err())
			f := newFeed(t, s, 1)
			f.next[0] = 1
			counts := f.send(t, round("p", "g", ""), round("q", "g", ""))
			if counts.Events != 1 || counts.Rejected["damaged_record"] != 1 {
				t.Errorf("counts are %+v", counts)
			}
			if damaged := must(s.Damaged(t.Context()))(t); !slices.Equal(damaged, []string{"p"}) || listOf(t, s, "p").Source != recommend.Suppressed {
				t.Errorf("damaged are %q, and the list is %+v", damaged, listOf(t, s, "p"))
			}
		})
	}
}

func TestRejectsAreKeptOnceAndWithinBounds(t *testing.T) {
	s := open(t)
	junk := namespace.PartitionBatch{End: store.KeptRejects + 5}
	for offset := range junk.End {
		junk.Rejects = append(junk.Rejects, namespace.Reject{Offset: offset, Stamp: offset, Reason: "not_json"})
	}
	for range 2 {
		must(newFeed(t, s, 1).tally.Count(t.Context(), []namespace.PartitionBatch{junk}, 0))(t)
	}
	counts, _, err := s.Counts(t.Context())
	kept := must(s.Rejects(t.Context(), 2*store.KeptRejects))(t)
	if err != nil || counts.Rejected["not_json"] != junk.End || len(kept) != store.KeptRejects || kept[0].Offset != junk.End-1 {
		t.Errorf("counted %v (%v), and kept %d from %+v", counts.Rejected, err, len(kept), kept[0])
	}
}

func TestLiveMeasureCountsFirstPlaysInTheList(t *testing.T) {
	s, m := open(t), fit(t, 1)
	publish(t, s, m)
	f := newFeed(t, s, 1)
	if got := f.send(t, round("p", listAt(t, s, "default").Games[0], "")); got.FirstPlays != 1 || got.Hits != 1 || got.PopularHits != 1 {
		t.Errorf("a popular first game gave %+v", got)
	}
	listed := listOf(t, s, "p").Games[0]
	if got := f.send(t, round("p", listed, ""), round("p", listed, ""), round("p", "unheard of", "")); got.FirstPlays != 2 || got.Hits != 1 {
		t.Errorf("a listed game, twice, and an unknown one gave %+v", got)
	}
}

func TestTrendingCountsPlayersNotRounds(t *testing.T) {
	s := open(t)
	f := newFeed(t, s, 1)
	f.send(t, slices.Repeat([]events.Round{round("p", "grind", "")}, 9)...)
	f.send(t, round("p", "grind", ""), round("p", "crowd", ""), round("q", "crowd", ""))
	check(t, f.tally.CheckPositions(t.Context()))
	if got := must(s.Trending(t.Context()))(t); !slices.Equal(got, []string{"crowd", "grind"}) {
		t.Errorf("trending is %q", got)
	}
	publish(t, s, fit(t, 1))
	f.send(t, round("r", "crowd", ""))
	check(t, f.tally.CheckPositions(t.Context()))
	if got := must(s.Trending(t.Context()))(t); !slices.Equal(got, []string{"crowd"}) {
		t.Errorf("with a model that knows neither, trending is %q", got)
	}
}

func TestStretchesOfManyPlayersCountOnceInSeveralBatches(t *testing.T) {
	s := open(t)
	f := newFeed(t, s, 2)
	var stretches []namespace.PartitionBatch
	for i := range 6 {
		stretches = append(stretches, f.stretch(i%2, round("regular", "g", ""), round(fmt.Sprint(i), "g", "")))
	}
	for _, want := range []int64{12, 0} {
		tally := newFeed(t, s, 2).tally
		tally.SetBatchPlayers(2)
		if counts := must(tally.Count(t.Context(), stretches, 0))(t); counts.Events != want || tally.Next(0) != 6 || tally.Next(1) != 6 {
			t.Errorf("%d events were counted, up to %d and %d; want %d", counts.Events, tally.Next(0), tally.Next(1), want)
		}
	}
	wantMinutes(t, s, "regular", "g", 6)
}

func TestAVoidedRoundIsNoFirstPlay(t *testing.T) {
	for name, order := range map[string][]events.Round{
		"void after":  {round("p", "", "a"), void(round("p", "", "a")), round("p", "", "b"), round("p", "", "c")},
		"void before": {void(round("p", "", "a")), round("p", "", "a"), round("p", "", "b"), round("p", "", "c")},
	} {
		for _, size := range []int{1, len(order)} {
			s := open(t)
			publish(t, s, fit(t, 1))
			arms := []edition.Arm{{Name: "a", Model: "current", Weight: 1}, {Name: "b", Model: "current", Weight: 1}}
			must(s.operator.StartExperiment(t.Context(), "x", arms))(t)
			for i := range order {
				order[i].Game = listAt(t, s, "default").Games[0]
			}
			f := newFeed(t, s, 1)
			for batch := range slices.Chunk(order, size) {
				f.send(t, batch...)
			}
			counts, _, err := s.Counts(t.Context())
			r, _, err2 := s.Player(t.Context(), "p")
			if check(t, errors.Join(err, err2)); counts.FirstPlays != 1 || counts.Hits != 1 || counts.PopularHits != 1 || r.Experiment.FirstPlays != 1 || r.Experiment.Hits != 1 {
				t.Errorf("%s, in batches of %d: got %+v and %+v", name, size, counts, r.Experiment)
			}
		}
	}
}
