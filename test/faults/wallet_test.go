//go:build faults

package faults

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"foldin/internal/namespace"
	"foldin/internal/testbed"
	"foldin/internal/testbed/wallet"
)

// One export is imported before the topic is read, one beside it, and one after it.
// A rebuild must then come to the same totals.
func TestTotalsEqualTheWallets(t *testing.T) {
	for name, servers := range map[string]func(*testing.T) setup{
		"single":  func(*testing.T) setup { return setup{} },
		"cluster": func(t *testing.T) setup { return setup{cluster: testbed.StartRedisCluster(t)} },
	} {
		t.Run(name, func(t *testing.T) {
			testbed.NeedReal(t)
			w := newWorld(t, servers(t))
			books := wallet.New(w.random.Uint64(), times(40, 200), times(12_000, 150_000), time.Now())
			exports := w.random.Perm(len(books.Exports))
			importNext := func() {
				w.run("foldin", "import", "history", w.writeFile("export.csv", books.Exports[exports[0]]))
				exports = exports[1:]
			}
			importNext()
			w.consumer()
			w.consumer()
			w.awaitMembers(2)
			producers, kills := []*kgo.Client{w.keyed, w.producer(kgo.RecordPartitioner(unkeyed()))}, times(4, 30)
			for turn, part := range slices.Collect(slices.Chunk(books.Topic, len(books.Topic)/kills+1)) {
				records := make([]*kgo.Record, len(part))
				for i := range part {
					records[i] = &kgo.Record{Key: []byte(part[i].Player), Value: part[i].JSON()}
				}
				w.must(producers[turn%2].ProduceSync(t.Context(), records...).FirstErr())
				if turn == kills/2 {
					importNext()
				}
				w.upTo(30 * time.Millisecond)
				c := w.consumers[w.random.IntN(2)]
				c.Kill()
				c.Start()
				w.awaitMembers(2)
			}
			counts := w.awaitRecords(int64(len(books.Topic)))
			importNext()

			w.equalsWallet(books)
			if counts.Duplicates == 0 || counts.WrongTimes == 0 || counts.UnmatchedVoids == 0 || counts.LostChunks != 0 {
				t.Errorf("the counts are %+v", counts)
			}
			w.run("foldin", "rebuild")
			w.equalsWallet(books)
		})
	}
}

func (w *world) equalsWallet(books *wallet.Wallet) {
	w.t.Helper()
	got := map[wallet.Pair]wallet.Total{}
	for p, sum := range w.exported() {
		if sum != (total{}) { // a game whose rounds were all voided has a row of zero
			got[wallet.Pair{Player: p.player, Game: p.game}] = wallet.Total{Rounds: sum.rounds, Untimed: sum.untimed, Millis: sum.millis}
		}
	}
	w.must(books.Differs(got))
}

// awaitRecords waits until n events have been counted or found to be repeats.
func (w *world) awaitRecords(n int64) (counts namespace.Counts) {
	w.t.Helper()
	testbed.Eventually(w.t, "the end of the topic", func() error {
		return w.inStore(func(ctx context.Context, s *namespace.Namespace) (err error) {
			if counts, _, err = s.Counts(ctx); err == nil && counts.Events+counts.Duplicates != n {
				err = fmt.Errorf("%+v, want %d records", counts, n)
			}
			return err
		})
	})
	return counts
}
