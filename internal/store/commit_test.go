package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	"foldin/internal/player"
	"foldin/internal/testbed"
)

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func open(t *testing.T) *Store {
	t.Helper()
	s := must(Open(t.Context(), Config{URL: testbed.Redis(t), Namespace: testbed.Namespace(t)}))(t)
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func stayBehind(context.Context, int64) error { return nil }

// write commits prepare for the player p.
func write(t *testing.T, w *Writer, skipChanged bool, prepare func(*Commit)) {
	t.Helper()
	c := &Change{Bucket: w.Bucket("p"), Players: []string{"p"}, SkipChanged: skipChanged, Prepare: func(_ context.Context, c *Commit) error {
		prepare(c)
		return nil
	}}
	if err := w.Write(t.Context(), []*Change{c}); err != nil || !c.Committed() {
		t.Fatal("the change was not committed:", err)
	}
}

func set(record, list string) func(*Commit) {
	return func(c *Commit) {
		c.SetRecord(0, []byte(record))
		c.SetList(0, []byte(list), 0)
	}
}

func TestNoValueChangesOnceItHasCrossedTheStore(t *testing.T) {
	w := open(t).NewWriter(1<<20, stayBehind)
	given := make([]byte, 0, 64)
	got := make([][]byte, 3)
	for i := range 3 {
		write(t, w, false, func(c *Commit) {
			got[i], _ = c.Record(nil, 0)
			given = fmt.Appendf(given[:0], "revision%d", i)
			c.SetRecord(0, given)
			c.SetList(0, given, 0)
			clear(given)
		})
	}
	if list := must(w.Lists(t.Context(), "p"))(t)[0]; fmt.Sprintf("%s", got) != "[ revision0 revision1]" || list != "revision2" {
		t.Errorf("the records read were %q, and the list is %q", got, list)
	}
}

func TestAListFromAnOldRecordLeavesANewerListAlone(t *testing.T) {
	s := open(t)
	slow := s.NewWriter(1<<20, stayBehind)
	write(t, slow, false, set("revision1", "old")) // it keeps the record as it is now
	write(t, s.NewWriter(0, stayBehind), false, set("revision2", "new"))
	write(t, slow, true, func(c *Commit) { c.SetList(0, []byte("refreshed"), 0) })
	if list, conflicts := must(s.Lists(t.Context(), "p"))(t)[0], slow.Conflicts(); list != "new" || conflicts != 0 {
		t.Errorf("after %d conflicts the list is %q", conflicts, list)
	}
}

func TestAWalkDoesNotChaseLaterEpochs(t *testing.T) {
	s := open(t)
	w := s.NewWriter(0, stayBehind)
	write(t, w, false, set("revision1", "list"))
	walk := func(epoch int64) *Walk {
		return &Walk{Source: "s", Epoch: epoch, Enough: epoch, Buckets: s.AllBuckets(), Players: s.PlayersByBucket,
			NewChange: func(bucket int, players []string) *Change {
				return &Change{Bucket: bucket, Players: players, Prepare: func(context.Context, *Commit) error { return nil }}
			}}
	}
	slow := walk(1)
	must(walk(2).Run(t.Context(), w, nil))(t)
	must(slow.look(t.Context(), s))(t)
	must(walk(3).open(t.Context(), w))(t) // a third has begun, and not finished
	if visited, err := slow.Run(t.Context(), w, nil); visited != 0 || err != nil {
		t.Errorf("the first walk visited %d players, and gave %v", visited, err)
	}
	if _, err := walk(2).Run(t.Context(), w, nil); !errors.Is(err, ErrSuperseded) {
		t.Errorf("a walk that has seen no later one finish gave %v", err)
	}
}

func TestAnErasureBetweenCheckAndWriteIsNoticed(t *testing.T) {
	s := open(t)
	pairs, checks := []FirstPlayer{{"g", "erased"}, {"g", "other"}}, 0
	err := s.AddFirstPlayers(t.Context(), pairs, func(pairs []FirstPlayer) ([]FirstPlayer, error) {
		if checks++; checks > 1 {
			return pairs[1:], nil
		}
		return pairs, s.EraseFirstPlayers(t.Context(), map[string]bool{"erased": true})
	})
	if kept := must(s.PruneFirstPlayers(t.Context(), func(FirstPlayer) bool { return false }))(t); err != nil || !slices.Equal(kept, pairs[1:]) {
		t.Errorf("got %v, %v", kept, err)
	}
}

func TestACommitComparesAllOfARecordsHead(t *testing.T) {
	if headBytes != player.HeadBytes {
		t.Errorf("the commit compares %d bytes, and a record's format and revision take %d", headBytes, player.HeadBytes)
	}
}
