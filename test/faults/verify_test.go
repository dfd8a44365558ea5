//go:build faults

package faults

import (
	"context"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"foldin/internal/namespace"
	"foldin/internal/player"
	"foldin/internal/recommend"
	"foldin/internal/testbed"
)

type pair struct{ player, game string }

type total struct{ rounds, untimed, millis int64 }

// A tally is what the totals must be. It shares no code with the product: it
// reads the log with another client, and remembers every round id for ever.
type tally struct {
	totals   map[pair]total
	seen     map[event]bool   // round ids, with their player, game and kind
	erasedAt map[string]int64 // Unix milliseconds
	next     map[int]int64    // by partition
	codecs   map[uint8]bool

	records, duplicates, rejects int64
}

func newTally() tally {
	return tally{
		totals: map[pair]total{}, seen: map[event]bool{}, erasedAt: map[string]int64{},
		next: map[int]int64{}, codecs: map[uint8]bool{},
	}
}

func (t *tally) add(e event) {
	sign := int64(1)
	if e.Voided {
		sign = -1
	}
	key := pair{e.Player, e.Game}
	sum := t.totals[key]
	sum.rounds += sign * e.Rounds
	if sum.millis += sign * e.Seconds * 1000; e.Seconds == 0 {
		sum.untimed += sign * e.Rounds
	}
	if t.totals[key] = sum; sum == (total{}) {
		delete(t.totals, key)
	}
}

func (t *tally) count(r *kgo.Record) {
	if r.Value == nil {
		return // a tombstone is ignored
	}
	t.records++
	t.codecs[r.Attrs.CompressionType()] = true
	var e event
	if json.Unmarshal(r.Value, &e) != nil || e.Player == "" || e.Game == "" {
		t.rejects++
		return
	}
	if r.Timestamp.UnixMilli() <= t.erasedAt[e.Player] {
		return
	}
	if id := (event{Player: e.Player, Game: e.Game, ID: e.ID, Voided: e.Voided}); t.seen[id] {
		t.duplicates++
		return
	} else if e.ID != "" {
		t.seen[id] = true
		// A void that comes first takes nothing, and its round then adds nothing.
		if id.Voided = !id.Voided; e.Voided != t.seen[id] {
			return
		}
	}
	t.add(e)
}

func (t *tally) erase(player string, at int64) {
	t.erasedAt[player] = at
	maps.DeleteFunc(t.totals, func(p pair, _ total) bool { return p.player == player })
}

func (t *tally) players() int {
	ids := map[string]bool{}
	for p := range t.totals {
		ids[p.player] = true
	}
	return len(ids)
}

// differs describes how got departs from the wanted totals, or returns nil.
func (t *tally) differs(got map[pair]total) error {
	var wrong int
	var example string
	for _, side := range []map[pair]total{t.totals, got} {
		for p := range side {
			if got[p] != t.totals[p] {
				if wrong++; wrong == 1 {
					example = fmt.Sprintf("%q has %+v, want %+v", p, got[p], t.totals[p])
				}
			}
		}
		if wrong > 0 {
			return fmt.Errorf("%d of %d totals are wrong: %s", wrong, len(t.totals), example)
		}
	}
	return nil
}

// missesNobody is the check for totals that traffic has taken beyond the tally.
func (t *tally) missesNobody(got map[pair]total) error {
	for p, least := range t.totals {
		if got[p].rounds < least.rounds {
			return fmt.Errorf("%q has %+v, want at least %+v", p, got[p], least)
		}
	}
	return nil
}

// countLog adds to the tally what the given partitions, or all, have gained.
// It returns where each partition ends.
func (w *world) countLog(partitions ...int) map[int32]int64 {
	w.t.Helper()
	ends := w.logEnds()
	unread := map[int32]kgo.Offset{}
	for p, end := range ends {
		if next := w.want.next[int(p)]; next < end && (partitions == nil || slices.Contains(partitions, int(p))) {
			unread[p] = kgo.NewOffset().At(next)
		}
	}
	if len(unread) == 0 {
		return ends
	}
	reader := testbed.Client(w.t, w.brokers, kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{w.topic: maps.Clone(unread)}),
		kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.KeepControlRecords(), kgo.FetchMaxWait(50*time.Millisecond))
	defer reader.Close()
	ctx, cancel := context.WithTimeout(w.t.Context(), 2*time.Minute)
	defer cancel()
	for len(unread) > 0 {
		fetches := reader.PollFetches(ctx)
		w.must(fetches.Err())
		fetches.EachRecord(func(r *kgo.Record) {
			if _, wanted := unread[r.Partition]; !wanted {
				return
			}
			if !r.Attrs.IsControl() {
				w.want.count(r)
			}
			if w.want.next[int(r.Partition)] = r.Offset + 1; r.Offset+1 >= ends[r.Partition] {
				delete(unread, r.Partition)
			}
		})
	}
	return ends
}

// logEnds waits until no transaction is open, and returns where each partition ends.
func (w *world) logEnds() map[int32]int64 {
	w.t.Helper()
	ends := map[int32]int64{}
	testbed.Eventually(w.t, "the end of the log", func() error {
		high, err := w.admin.ListEndOffsets(w.t.Context(), w.topic)
		stable, err2 := w.admin.ListCommittedOffsets(w.t.Context(), w.topic)
		if err := errors.Join(err, err2, high.Error(), stable.Error()); err != nil {
			return err
		}
		for p := range int32(w.partitions) {
			end, known := high[w.topic][p]
			if ends[p] = end.Offset; !known || stable[w.topic][p].Offset != end.Offset {
				return fmt.Errorf("partition %d has not settled", p)
			}
		}
		return nil
	})
	return ends
}

// inStore opens the namespace anew, so that nothing is remembered between looks.
func (w *world) inStore(look func(context.Context, *namespace.Namespace) error) error {
	return w.access.With(w.t.Context(), func(s *namespace.Namespace) error { return look(w.t.Context(), s) })
}

func eachRecord(ctx context.Context, s *namespace.Namespace, visit func(id string, r *player.Record) error) error {
	ids, err := s.Players(ctx)
	if err != nil {
		return err
	}
	var r player.Record
	damaged, err := s.Scan(ctx, ids, &r, nil, func(id string) error { return visit(id, &r) })
	if len(damaged) > 0 {
		return fmt.Errorf("the records of %q are damaged", damaged)
	}
	return err
}

// awaitTotals waits until Redis has the wanted totals, and returns how long that took.
func (w *world) awaitTotals() time.Duration {
	w.t.Helper()
	return testbed.Eventually(w.t, "the totals", func() error {
		got := map[pair]total{}
		err := w.inStore(func(ctx context.Context, s *namespace.Namespace) error {
			return eachRecord(ctx, s, func(id string, r *player.Record) error {
				for _, p := range r.History(nil) {
					got[pair{id, p.Game}] = total{p.Rounds, p.Untimed, p.Millis}
				}
				return nil
			})
		})
		if err != nil {
			return err
		}
		return w.want.differs(got)
	})
}

// exported reads the totals as an operator would.
func (w *world) exported(args ...string) map[pair]total {
	w.t.Helper()
	rows, err := csv.NewReader(strings.NewReader(w.run("foldin", append([]string{"export", "history"}, args...)...))).ReadAll()
	w.must(err)
	number := func(row []string, column string, scale float64) int64 {
		x, err := strconv.ParseFloat(row[slices.Index(rows[0], column)], 64)
		w.must(err)
		return int64(math.Round(x * scale))
	}
	got := map[pair]total{}
	for _, row := range rows[1:] {
		p := pair{strings.TrimPrefix(row[0], "'"), strings.TrimPrefix(row[1], "'")} // the mark of text that looks like a formula
		if _, twice := got[p]; twice {
			w.t.Fatalf("the export has %q twice", p)
		}
		if row[slices.Index(rows[0], "timed_ms")] == "" {
			got[p] = total{number(row, "rounds", 1), 0, number(row, "minutes", 60_000)}
		} else {
			got[p] = total{number(row, "rounds", 1), number(row, "untimed_rounds", 1), number(row, "timed_ms", 1)}
		}
	}
	return got
}

// list is what a lobby reads, but for its time.
type list struct {
	Games  []string  `json:"games"`
	Scores []float64 `json:"scores"`
	Source string    `json:"source"`
	Model  string    `json:"model"`
}

// checkLists compares every stored list, and the default one, with the list
// that the stored totals and the current model give.
func (w *world) checkLists() error { return w.checkListsWithin(0) }

// checkListsWithin is checkLists for scores that may be rounded otherwise, by up to the given amount.
func (w *world) checkListsWithin(rounding float64) error {
	return w.inStore(func(ctx context.Context, s *namespace.Namespace) error {
		edition, err := s.Edition(ctx)
		if err != nil {
			return err
		}
		now := time.Now().UnixMilli()
		want := map[string][]byte{"": recommend.List(edition, &player.Record{}, recommend.Query{}, now).AppendJSON(nil, now)}
		ids := []string{""}
		err = eachRecord(ctx, s, func(id string, r *player.Record) error {
			ids, want[id] = append(ids, id), recommend.List(edition, r, recommend.Query{Player: id}, now).AppendJSON(nil, now)
			return nil
		})
		if err != nil {
			return err
		}
		stored, err := w.lists(ids...)
		if err != nil {
			return err
		}
		for i, id := range ids {
			var due list
			if err := json.Unmarshal(want[id], &due); err != nil {
				return err
			}
			if slices.EqualFunc(stored[i].Scores, due.Scores, func(a, b float64) bool { return math.Abs(a-b) <= rounding }) {
				due.Scores = stored[i].Scores
			}
			if !reflect.DeepEqual(stored[i], due) {
				return fmt.Errorf("the list of %q is %v, want %v", id, stored[i], due)
			}
			for _, game := range due.Games {
				if w.want.totals[pair{id, game}].rounds > 0 {
					return fmt.Errorf("the list of %q has %s, which they have played", id, game)
				}
			}
		}
		return nil
	})
}

// verify ends the traffic, and waits until everything is as the log says: the
// totals, the counts of events, the export, every list, and each consumer's
// readiness. Totals are compared only once nothing is left to read, so that
// they cannot be passing through the right values.
func (w *world) verify() {
	w.t.Helper()
	w.stopTraffic()
	ends := w.countLog()
	testbed.Eventually(w.t, "the end of the lag", func() error {
		s, err := w.status()
		if err != nil {
			return err
		}
		for _, p := range s.Partitions {
			if p.Position != ends[p.Partition] {
				return fmt.Errorf("%+v, and the log ends at %d", p, ends[p.Partition])
			}
		}
		counts, rejects := s.Counts, int64(0)
		for _, n := range counts.Rejected {
			rejects += n
		}
		if len(s.Partitions) != len(ends) || counts.Duplicates != w.want.duplicates || rejects != w.want.rejects ||
			counts.Events+counts.Erased+counts.Duplicates+rejects != w.want.records {
			return fmt.Errorf("%d partitions and %+v, want %d records with %d duplicates and %d rejects",
				len(s.Partitions), counts, w.want.records, w.want.duplicates, w.want.rejects)
		}
		return nil
	})
	w.awaitTotals()
	testbed.Eventually(w.t, "the lists", w.checkLists)
	for _, c := range w.consumers {
		w.awaitReadiness(c, http.StatusOK)
	}
	w.must(w.want.differs(w.exported()))
}
