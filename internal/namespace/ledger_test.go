package namespace_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"foldin/internal/edition"
	"foldin/internal/events"
	"foldin/internal/namespace"
	"foldin/internal/player"
	"foldin/internal/plays"
	"foldin/internal/testbed"
)

var anHourAgo = time.Now().Add(-time.Hour).Truncate(time.Second).UnixMilli()

// dated returns player p's round of game g, some seconds after anHourAgo.
func dated(id string, second int, length time.Duration) events.Round {
	return events.Round{Player: "p", Game: "g", ID: id, Time: anHourAgo + 1000*int64(second), Rounds: 1, Millis: length.Milliseconds()}
}

// voidOf returns a void that gives only its round's id.
func voidOf(id string, second int) events.Round {
	v := dated(id, second, 0)
	v.Voided, v.Untimed = true, 1
	return v
}

// spins returns n rounds of 3 s, one a second, from the given one on.
func spins(from, n int) (rounds []events.Round) {
	for i := from; i < from+n; i++ {
		rounds = append(rounds, dated(fmt.Sprint("spin", i), i, 3*time.Second))
	}
	return rounds
}

func undated(rounds []events.Round) []events.Round {
	for i := range rounds {
		rounds[i].Time = 0
	}
	return rounds
}

func (f *feed) sendInBatches(t *testing.T, size int, rounds []events.Round) {
	t.Helper()
	for batch := range slices.Chunk(rounds, size) {
		f.send(t, batch...)
	}
}

func wantTotal(t *testing.T, s *rig, rounds int64, length time.Duration) {
	t.Helper()
	if got, want := totals(t, s)[[2]string{"p", "g"}], (plays.Total{Rounds: rounds, Millis: length.Milliseconds()}); got != want {
		t.Errorf("the total is %+v, want %+v", got, want)
	}
}

func countsOf(t *testing.T, s *rig) namespace.Counts {
	t.Helper()
	counts, _, err := s.Counts(t.Context())
	check(t, err)
	return counts
}

func chunkKeys(t *testing.T, s *rig) []string {
	t.Helper()
	return must(s.redis.Keys(t.Context(), s.key("ledger:*")).Result())(t)
}

func TestAnOutboxSentAgainCountsOnce(t *testing.T) {
	for _, size := range []int{70, 3000} {
		s := open(t)
		f := newFeed(t, s, 1)
		f.sendInBatches(t, size, slices.Concat(spins(0, 1500), spins(0, 1500)))
		wantTotal(t, s, 1500, 4500*time.Second)
		if r, _, err := s.Player(t.Context(), "p"); err != nil || len(r.Ledger.Chunks()) != len(chunkKeys(t, s)) || len(r.Ledger.Chunks()) > 12 {
			t.Errorf("the record names the chunks %v, and Redis has %q (%v)", r.Ledger.Chunks(), chunkKeys(t, s), err)
		}
	}
}

func TestRepeatWithAnotherTimeIsKnownAmongTheLastRounds(t *testing.T) {
	for name, c := range map[string]struct {
		rounds       []events.Round
		back         int
		timeOfRepeat int64
	}{
		"no timestamps":       {undated(spins(0, 600)), 256, 0},
		"the repeat has none": {spins(0, 600), 256, 0},
		"stamped anew":        {spins(0, 600), 32, anHourAgo + 2_000_000},
	} {
		s := open(t)
		f := newFeed(t, s, 1)
		for end := 300; end <= len(c.rounds); end += 50 {
			f.send(t, c.rounds[int(countsOf(t, s).Events):end]...)
			repeat := c.rounds[end-c.back]
			repeat.Time = c.timeOfRepeat
			batch := f.stretch(0, repeat)
			delay(&batch, 60_000) // long after every chunk
			if counts := must(f.tally.Count(t.Context(), []namespace.PartitionBatch{batch}, 0))(t); counts.Duplicates != 1 {
				t.Fatalf("%s: after %d rounds, a repeat gave %+v", name, end, counts)
			}
		}
		otherGame, otherPlayer := c.rounds[599], c.rounds[599]
		otherGame.Game, otherPlayer.Player = "other", "q"
		if counts := f.send(t, otherGame, otherPlayer); counts.Events != 2 {
			t.Errorf("%s: the same id for another game or player gave %+v", name, counts)
		}
	}
}

func TestVoidByIDTakesBackWhatItsRoundAdded(t *testing.T) {
	summary := dated("s", 1, time.Hour)
	summary.Rounds = 50
	for name, c := range map[string]struct {
		events            []events.Round
		rounds, unmatched int64
		length            time.Duration
	}{
		"of an unknown round": {[]events.Round{dated("a", 1, 30*time.Second), voidOf("never", 2)}, 1, 1, 30 * time.Second},
		"of a long round":     {[]events.Round{dated("a", 1, 5*time.Second), dated("b", 2, 3000*time.Second), voidOf("b", 3)}, 1, 0, 5 * time.Second},
		"of a summary":        {[]events.Round{summary, voidOf("s", 2)}, 0, 0, 0},
		"dated too early":     {[]events.Round{dated("a", 5, time.Minute), voidOf("a", 1)}, 0, 0, 0},
		"settled again":       {[]events.Round{dated("a", 1, time.Minute), voidOf("a", 2), dated("a", 3, time.Second)}, 1, 0, time.Second},
		"and voided again":    {[]events.Round{dated("a", 1, time.Minute), voidOf("a", 2), dated("a", 3, time.Second), voidOf("a", 4)}, 0, 0, 0},
	} {
		t.Run(name, func(t *testing.T) {
			random := rand.New(rand.NewPCG(1, 1))
			for _, between := range []int{0, 70, 70, 70} { // 70 rounds seal the one before into a chunk
				s := open(t)
				f, others := newFeed(t, s, 1), 0
				for _, e := range slices.Concat(c.events, c.events) {
					f.send(t, append([]events.Round{e}, spins(100+others, between)...)...)
					others += between
				}
				wantTotal(t, s, c.rounds+int64(others), c.length+time.Duration(others)*3*time.Second)
				if got := countsOf(t, s).UnmatchedVoids; got != c.unmatched {
					t.Errorf("%d voids are unmatched, want %d", got, c.unmatched)
				}
				random.Shuffle(len(c.events), func(i, j int) { c.events[i], c.events[j] = c.events[j], c.events[i] })
			}
		})
	}
}

func TestWrongClocksLoseNoRoundAndAreCounted(t *testing.T) {
	s := open(t)
	f := newFeed(t, s, 1)
	future, garbled, long := dated("f", 1e9, time.Second), dated("g", 0, time.Second), dated("l", 0, time.Hour)
	garbled.Time, garbled.BadTime = 0, true
	f.send(t, append([]events.Round{future, garbled, long}, spins(0, 100)...)...)
	f.sendInBatches(t, 100, spins(100, 300))
	f.send(t, future, garbled)
	wantTotal(t, s, 403, time.Hour+1202*time.Second)
	r, _, err := s.Player(t.Context(), "p")
	if counts := countsOf(t, s); err != nil || r.Streamed[0].Last > time.Now().Unix() || counts.WrongTimes != 2 || counts.LongRounds != 1 {
		t.Errorf("got %+v and %+v (%v)", r.Streamed, counts, err)
	}
}

func TestLedgerOfAPlayerWhoLeftIsDroppedAfterTheWindow(t *testing.T) {
	for name, c := range map[string]struct {
		rounds    []events.Round
		mostBytes int64
	}{"dated": {spins(0, 1500), 80}, "undated": {undated(spins(0, 1500)), 256 * 16}} {
		s := open(t)
		check(t, s.Amend(t.Context(), func(d *edition.Draft) error {
			d.LedgerWindow = 2 * time.Hour
			return nil
		}))
		f := newFeed(t, s, 1)
		f.sendInBatches(t, 710, c.rounds)
		if swept := must(s.SweepLedgers(t.Context(), time.Now().Add(119*time.Minute).UnixMilli()))(t); swept != 0 {
			t.Errorf("%s: entries were dropped within the window", name)
		}
		for _, want := range []int{1, 0} {
			if swept := must(s.SweepLedgers(t.Context(), time.Now().Add(121*time.Minute).UnixMilli()))(t); swept != want {
				t.Errorf("%s: %d players were swept, want %d", name, swept, want)
			}
		}
		var size int64
		for _, key := range append(chunkKeys(t, s), s.RecordKey("p")) {
			size += must(s.redis.StrLen(t.Context(), key).Result())(t)
		}
		if size > c.mostBytes {
			t.Errorf("%s: %d bytes are left", name, size)
		}
		if last := c.rounds[1500-256]; last.Time == 0 {
			f.send(t, last)
		}
		wantTotal(t, s, 1500, 4500*time.Second)
	}
}

func TestErasedRoundsStayErased(t *testing.T) {
	s := open(t)
	f := newFeed(t, s, 1)
	rounds := slices.Concat(undated(spins(0, 400)), []events.Round{dated("f", 1e9, time.Second)}, spins(400, 100))
	f.sendInBatches(t, 70, rounds)
	check(t, s.Apply(t.Context(), []string{"p"}, player.Erase{}))
	again := f.stretch(0, append(rounds, voidOf("spin7", 3700), voidOf("unknown", 3700))...)
	delay(&again, 1000)
	time.Sleep(2 * time.Millisecond)
	must(f.tally.Count(t.Context(), []namespace.PartitionBatch{again}, 0))(t)
	if r, _, err := s.Player(t.Context(), "p"); err != nil || len(r.Streamed)+len(r.Visits) > 0 {
		t.Errorf("the record has %+v and %+v (%v)", r.Streamed, r.Visits, err)
	}
}

func TestLostChunkStopsNothingAndIsReported(t *testing.T) {
	s := open(t)
	f := newFeed(t, s, 1)
	f.sendInBatches(t, 100, spins(0, 200))
	check(t, s.redis.Append(t.Context(), s.ChunkKey("p", 0), "x").Err())
	if counts := f.send(t, voidOf("spin160", 200)); counts.LostChunks != 1 || len(chunkKeys(t, s)) != 1 {
		t.Errorf("got %+v, and the chunks %q", counts, chunkKeys(t, s))
	}
	wantTotal(t, s, 199, 597*time.Second)
}

// It measures what Redis allocates for the same rounds with ids and without.
func TestLedgerTakesAtMost16BytesARound(t *testing.T) {
	testbed.NeedReal(t)
	for _, each := range []int{30, 65, 200, 3000} {
		var used [2]int64
		players := 1 + 6000/each
		for withIDs := range used {
			s := open(t)
			f, random := newFeed(t, s, 1), rand.New(rand.NewPCG(1, 1))
			clocks := slices.Repeat([]int64{anHourAgo - 100*3600_000}, players)
			for from := 0; from < each; from += 5 {
				var batch []events.Round
				for p := range players {
					for i := from; i < from+5; i++ {
						r := dated(strings.Repeat(fmt.Sprint(i), withIDs), 0, time.Duration(2000+random.IntN(40_000))*time.Millisecond)
						clocks[p] += r.Millis + random.Int64N(10_000)
						r.Player, r.Time = fmt.Sprint("player-", p), clocks[p]
						batch = append(batch, r)
					}
				}
				f.send(t, batch...)
			}
			for _, key := range must(s.redis.Keys(t.Context(), s.key("*{*")).Result())(t) {
				used[withIDs] += must(s.redis.MemoryUsage(t.Context(), key).Result())(t)
			}
		}
		perRound := float64(used[1]-used[0]) / float64(players*each)
		if t.Logf("%d rounds a player: %.1f bytes a round", each, perRound); perRound > 16 {
			t.Error("that is too many")
		}
	}
}

// delay makes a batch's Kafka records later by some milliseconds.
func delay(b *namespace.PartitionBatch, millis int64) {
	var later namespace.Messages
	for _, m := range b.Messages.All() {
		later.Add(&m.Round.Round, m.Stamp+millis, m.Offset)
	}
	b.Messages = later
}
