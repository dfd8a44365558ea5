package player_test

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"foldin/internal/events"
	"foldin/internal/files"
	"foldin/internal/ledger"
	"foldin/internal/player"
	"foldin/internal/testbed/wallet"
)

// A memoryStore keeps records and chunks as bytes, and loads a chunk only when it is wanted.
type memoryStore struct {
	t       *testing.T
	now     int64
	records map[string][]byte
	chunks  map[chunkKey][]byte
}

type chunkKey struct {
	player string
	number int
}

func (s *memoryStore) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *memoryStore) apply(id string, batch ...player.Event) (facts []player.Facts) {
	var r player.Record
	batch = append(batch, player.SealLedger{ReadTo: s.now, Window: ledger.DefaultWindow.Milliseconds()})
	for loaded := []int{}; facts == nil || r.Ledger.Wanted() != nil; {
		loaded, facts = append(loaded, r.Ledger.Wanted()...), nil
		if r.Reset(); s.records[id] != nil {
			s.check(r.Decode(s.records[id], nil))
		}
		for _, number := range loaded {
			s.check(r.Ledger.Load(number, s.chunks[chunkKey{id, number}]))
		}
		for _, e := range batch {
			facts = append(facts, player.Apply(&r, e, s.now))
		}
	}
	s.records[id] = r.Append(nil, 1, nil)
	r.Ledger.EachChange(func(number int, stored []byte) { s.chunks[chunkKey{id, number}] = slices.Clone(stored) })
	return facts
}

func (s *memoryStore) stream(messages []wallet.Message) {
	decoder, err := events.NewDecoder(events.Mapping{})
	s.check(err)
	byPlayer := map[string][]player.Event{}
	for i := range messages {
		round, err := decoder.Decode(messages[i].JSON())
		s.check(err)
		byPlayer[round.Player] = append(byPlayer[round.Player], &player.Round{Round: round, Stamp: s.now})
	}
	for id, batch := range byPlayer {
		s.apply(id, batch...)
	}
}

func (s *memoryStore) importFile(text string) {
	path := filepath.Join(s.t.TempDir(), "export.csv")
	s.check(os.WriteFile(path, []byte(text), 0o600))
	totals, err := files.ReadHistory(path, files.Options{})
	s.check(err)
	for i, id := range totals.Players() {
		e := &player.Import{History: totals.History(i, nil), Rows: totals.Rows(i, &err), Latest: totals.Latest(), Window: ledger.DefaultWindow.Milliseconds()}
		if o := s.apply(id, e)[0].Overlap; o != nil && len(o.UnsureOfFiles)+len(o.UnsureOfStream) > 0 {
			s.t.Errorf("the rows of %s would be refused: %+v", id, o)
		}
	}
	s.check(err)
}

func (s *memoryStore) totals() map[wallet.Pair]wallet.Total {
	all := map[wallet.Pair]wallet.Total{}
	for id, stored := range s.records {
		var r player.Record
		s.check(r.Decode(stored, nil))
		for _, p := range r.History(nil) {
			all[wallet.Pair{Player: id, Game: p.Game}] = wallet.Total(p.Total)
		}
	}
	return all
}

// The exports come in any order, and before, among or after the topic's messages.
// Then the topic is counted again, as in a rebuild.
func TestTotalsEqualTheWallets(t *testing.T) {
	for seed := range uint64(60) {
		now, random := time.Now(), rand.New(rand.NewPCG(seed, 1))
		w := wallet.New(seed, 3, 100+random.IntN(1500), now)
		s := &memoryStore{t, now.UnixMilli(), map[string][]byte{}, map[chunkKey][]byte{}}
		var steps []func()
		for batch := range slices.Chunk(w.Topic, 1+random.IntN(200)) {
			steps = append(steps, func() { s.stream(batch) })
		}
		for _, i := range random.Perm(len(w.Exports)) {
			at := []int{0, random.IntN(len(steps)), len(steps)}[random.IntN(3)]
			steps = slices.Insert(steps, at, func() { s.importFile(w.Exports[i]) })
		}
		for _, step := range steps {
			s.now += 20_000
			step()
			s.now = min(s.now, now.Add(time.Hour).UnixMilli())
		}
		if err := w.Differs(s.totals()); err != nil {
			t.Errorf("seed %d: %v", seed, err)
		}
		for id := range s.records {
			s.apply(id, player.ForgetStream{})
		}
		for batch := range slices.Chunk(w.Topic, 500) {
			s.stream(batch)
		}
		if err := w.Differs(s.totals()); err != nil {
			t.Errorf("seed %d, with the topic counted again: %v", seed, err)
		}
	}
}
