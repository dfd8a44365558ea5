package replay_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"foldin/internal/control"
	"foldin/internal/edition"
	"foldin/internal/events"
	"foldin/internal/files"
	"foldin/internal/learn"
	"foldin/internal/namespace"
	"foldin/internal/player"
	"foldin/internal/plays"
	"foldin/internal/recommend"
	"foldin/internal/replay"
	"foldin/internal/store"
	"foldin/internal/stream"
	"foldin/internal/testbed"
	"foldin/internal/train"
)

const (
	parityPlayers = 80
	parityGames   = 24
)

// threeWays gives one log to a consumer, to an import and to a replay.
type threeWays struct {
	*testing.T
	log, batching *rand.Rand

	kafka    *stream.Kafka
	producer *kgo.Client
	streamed control.Operator
	imported control.Operator
	replayed *replay.Platform

	clock    int64 // of the log, in Unix milliseconds
	games    []string
	standing []events.Round // that may yet be voided
	erased   map[string]bool
}

// The seed of the log and that of its batching are apart, so one log is also cut in different ways.
func TestStreamFileAndReplayAgree(t *testing.T) {
	for _, seeds := range [][2]uint64{{1, 1}, {1, 2}, {2, 3}} {
		t.Run(fmt.Sprint(seeds), func(t *testing.T) {
			t.Parallel()
			w := newThreeWays(t, seeds[0], seeds[1])
			catalogue := "game_id,category,markets\n"
			for g := range parityGames {
				w.games = append(w.games, fmt.Sprint("g", g))
				catalogue += fmt.Sprintf("g%d,kind%d,%s\n", g, g%4, []string{"", "", "", "US-NJ", "US-PA"}[g%5])
			}
			w.importGames(catalogue)
			w.play(900)
			w.retrain()
			steps := []func(){w.launch, w.launch, w.suppress, w.erase, w.switchGame, w.retrain}
			w.log.Shuffle(len(steps), func(i, j int) { steps[i], steps[j] = steps[j], steps[i] })
			for _, step := range append(steps, w.restore) {
				step()
				w.compare()
				w.play(150)
				w.compare()
			}
		})
	}
}

func newThreeWays(t *testing.T, logSeed, batchSeed uint64) *threeWays {
	w := &threeWays{
		T: t, log: rand.New(rand.NewPCG(logSeed, 1)), batching: rand.New(rand.NewPCG(batchSeed, 2)),
		clock: time.Now().Add(-40 * time.Hour).UnixMilli(), erased: map[string]bool{},
	}
	brokers := testbed.Kafka(t)
	topic := testbed.Topic(t, brokers, 3)
	w.producer = testbed.Client(t, brokers, kgo.DefaultProduceTopic(topic), kgo.ProducerLinger(0))
	var err error
	w.kafka, err = stream.Dial(stream.Config{Brokers: []string{brokers}, Topic: topic})
	w.check(err)
	t.Cleanup(w.kafka.Close)
	for _, operator := range []*control.Operator{&w.streamed, &w.imported} {
		operator.Namespace, err = namespace.Open(t.Context(), store.Config{URL: testbed.Redis(t), Namespace: testbed.Namespace(t)})
		w.check(err)
		t.Cleanup(func() { _ = operator.Namespace.Close() })
		w.check(operator.Namespace.Prepare(t.Context()))
	}
	w.replayed, err = replay.NewPlatform(nil, now())
	w.check(err)
	return w
}

func now() int64 { return time.Now().UnixMilli() }

func (w *threeWays) check(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *threeWays) logger() *slog.Logger { return slog.New(slog.NewTextHandler(w.Output(), nil)) }

func (w *threeWays) file(text string) string {
	path := filepath.Join(w.TempDir(), "file.csv")
	w.check(os.WriteFile(path, []byte(text), 0o600))
	return path
}

// nextRound is mostly a round of the player's taste, and at times a void that may lack its round's time.
func (w *threeWays) nextRound() (r events.Round) {
	if len(w.standing) > 0 && w.log.IntN(8) == 0 {
		i := len(w.standing) - 1 - w.log.IntN(min(len(w.standing), 300))
		r = w.standing[i]
		w.standing = slices.Delete(w.standing, i, i+1)
		if r.Voided = true; w.log.IntN(2) == 0 {
			r.Total = plays.Total{Rounds: r.Rounds, Untimed: r.Rounds}
		}
	} else {
		who, game := w.log.IntN(parityPlayers), w.log.IntN(len(w.games))
		if game < parityGames && w.log.IntN(4) > 0 {
			game += who%4 - game%4
		}
		r = events.Round{Player: fmt.Sprint("p", who), Game: w.games[game], Rounds: 1 + w.log.Int64N(3)}
		if r.Millis = 30_000 * w.log.Int64N(5); r.Millis == 0 {
			r.Untimed = r.Rounds
		}
		r.Market = []string{"", "", "US-NJ", "US-PA"}[w.log.IntN(4)]
		w.standing = append(w.standing, r)
	}
	w.clock += 1000 * (1 + w.log.Int64N(100))
	r.Time = w.clock
	return r
}

// play sends the next rounds each way. Those of erased players go too: they are
// dated before the erasure, so nobody may count them.
func (w *threeWays) play(n int) {
	rounds := make([]events.Round, n)
	for i := range rounds {
		rounds[i] = w.nextRound()
		w.replayed.Count(&player.Round{Round: rounds[i], Stamp: now()}, now())
	}
	w.consume(w.cut(rounds))
	for _, piece := range w.cut(rounds) {
		w.importRounds(piece)
	}
	w.check(w.replayed.PlaceNewGames(w.Context(), now()))
	_, err := new(train.Interim).Update(w.Context(), w.streamed.Namespace)
	w.check(err)
	w.check(w.streamed.Namespace.ShareTrends(w.Context()))
	w.replayed.ShareTrends(now())
	// A list has the trends of the moment at which it was ranked, so all are ranked again.
	w.check(w.streamed.Namespace.Amend(w.Context(), func(d *edition.Draft) error {
		d.Renewed = true
		return nil
	}))
	_, err = w.streamed.Namespace.Refresh(w.Context(), nil)
	w.check(err)
}

// cut splits rounds into pieces of any size from one to all.
func (w *threeWays) cut(rounds []events.Round) (pieces [][]events.Round) {
	for len(rounds) > 0 {
		size := 1 + w.batching.IntN(len(rounds))
		pieces, rounds = append(pieces, rounds[:size]), rounds[size:]
	}
	return pieces
}

// consume has a new consumer find the first piece as a backlog, and count the others as they come.
func (w *threeWays) consume(pieces [][]events.Round) {
	ctx, stop := context.WithCancel(w.Context())
	defer stop()
	n, stopped := w.streamed.Namespace, make(chan error, 1)
	for i, piece := range pieces {
		var records []*kgo.Record
		for _, r := range piece {
			records = append(records, &kgo.Record{Key: []byte(r.Player), Value: r.AppendJSON(nil)})
		}
		if w.check(w.producer.ProduceSync(ctx, records...).FirstErr()); i == 0 {
			consumer := stream.NewConsumer(w.kafka, n, stream.Options{Group: n.Name(), SessionTimeout: 6 * time.Second}, w.logger())
			go func() { stopped <- consumer.Run(ctx) }()
		}
		if i == len(pieces)-1 || w.batching.IntN(3) == 0 {
			w.awaitNoLag()
		}
	}
	stop()
	w.check(<-stopped)
}

func (w *threeWays) awaitNoLag() {
	testbed.Eventually(w, "no lag", func() error {
		partitions, err := w.kafka.Positions(w.Context(), w.streamed.Namespace)
		if i := slices.IndexFunc(partitions, func(p stream.PartitionStatus) bool { return p.Lag > 0 }); i >= 0 {
			return fmt.Errorf("%+v", partitions[i])
		}
		return err
	})
}

func (w *threeWays) importRounds(rounds []events.Round) {
	var text strings.Builder
	text.WriteString("player_id,game_id,rounds,seconds,voided,market,timestamp\n")
	for _, r := range rounds {
		seconds := ""
		if r.Untimed == 0 {
			seconds = fmt.Sprint(r.Millis / 1000)
		}
		fmt.Fprintf(&text, "%s,%s,%d,%s,%t,%s,%d\n", r.Player, r.Game, r.Rounds, seconds, r.Voided, r.Market, r.Time/1000)
	}
	totals, err := files.ReadHistory(w.file(text.String()), files.Options{})
	w.check(err)
	_, err = w.imported.Namespace.Import(w.Context(), "log.csv", totals, namespace.Add, nil)
	w.check(err)
}

func (w *threeWays) importGames(text string) {
	file, err := files.ReadCatalogue(w.file(text), files.Options{})
	w.check(err)
	_, err = w.streamed.ImportGames(w.Context(), file)
	w.check(err)
	w.check(w.replayed.Amend(now(), func(d *edition.Draft) error { return d.SetCatalogue(file.Apply(d.Catalogue), now()/1000) }))
	w.check(w.replayed.PlaceNewGames(w.Context(), now()))
}

// launch adds a game that was released two days ago, and that the model has never seen.
func (w *threeWays) launch() {
	id := fmt.Sprint("launch", len(w.games))
	w.games = append(w.games, id)
	w.importGames(fmt.Sprintf("game_id,category,released\n%s,kind%d,%s\n", id, w.log.IntN(4), time.Now().AddDate(0, 0, -2).Format(time.DateOnly)))
}

// retrain serves one model both ways, having checked that both would learn from the same data.
func (w *threeWays) retrain() {
	n := w.streamed.Namespace
	data, _, err := n.Dataset(w.Context(), nil)
	w.check(err)
	if other := w.replayed.Dataset(); !slices.Equal(data.Players, other.Players) || !slices.Equal(data.Seconds, other.Seconds) || !slices.Equal(data.Visits, other.Visits) {
		w.Fatal("a retrain would read other data than the replay's")
	}
	_, err = train.Job{Namespace: n, Options: learn.Options{Budget: time.Millisecond, AllowWorse: true}, Log: w.logger()}.Run(w.Context())
	w.check(err)
	w.check(w.replayed.Publish(w.Context(), n.Serving().Trained, now()))
}

func (w *threeWays) suppress() {
	for _, id := range []string{"p1", "p2", "p3"} {
		w.check(w.streamed.Suppress(w.Context(), []string{id}, player.Forever, ""))
		w.replayed.Act(id, player.Suppress{Until: player.Forever, At: now()}, now())
	}
}

func (w *threeWays) restore() {
	_, err := w.streamed.Restore(w.Context(), []string{"p2"}, "")
	w.check(err)
	w.replayed.Act("p2", player.Restore{At: now()}, now())
}

func (w *threeWays) erase() {
	for _, id := range []string{"p3", fmt.Sprint("p", 4+w.log.IntN(parityPlayers-4))} {
		w.check(w.streamed.Erase(w.Context(), []string{id}))
		w.check(w.imported.Erase(w.Context(), []string{id}))
		w.replayed.Act(id, player.Erase{}, now())
		w.erased[id] = true
	}
}

func (w *threeWays) switchGame() {
	id := w.games[w.log.IntN(parityGames)]
	_, err := w.streamed.SetGameEnabled(w.Context(), id, false)
	w.check(err)
	w.check(w.replayed.Amend(now(), func(d *edition.Draft) error { return d.SetGameEnabled(id, false) }))
}

func (w *threeWays) compare() {
	w.Helper()
	personal := 0
	for p := range parityPlayers {
		id := fmt.Sprint("p", p)
		want := w.replayed.Record(id)
		if w.erased[id] && len(want.History(nil)) > 0 {
			w.Fatalf("%s is erased, and has the history %v", id, want.History(nil))
		}
		for way, operator := range map[string]control.Operator{"stream": w.streamed, "file": w.imported} {
			got, _, err := operator.Namespace.Player(w.Context(), id)
			if w.check(err); !slices.Equal(got.History(nil), want.History(nil)) || !slices.Equal(got.Visits, want.Visits) || got.Market != want.Market {
				w.Fatalf("by the %s, %s has\n%+v\nand by replay\n%+v", way, id, got, want)
			}
		}
		stored, err := w.streamed.Namespace.Lists(w.Context(), id)
		w.check(err)
		due := w.replayed.List(recommend.Query{Player: id}, now())
		if got, want := parseList(w.T, []byte(stored[0])), parseList(w.T, due.AppendJSON(nil, 0)); !reflect.DeepEqual(got, want) {
			w.Fatalf("by the stream, %s has\n%v\nand by replay\n%v", id, got, want)
		}
		if due.Source == recommend.Personal && len(due.Scores) > 0 {
			personal++
		}
	}
	if personal < parityPlayers/2 {
		w.Fatalf("only %d lists are personal", personal)
	}
}

type storedList struct {
	Games  []string
	Scores []float64
	Source string
}

func parseList(t *testing.T, text []byte) (l storedList) {
	t.Helper()
	if err := json.Unmarshal(text, &l); err != nil {
		t.Fatal(err)
	}
	return l
}
