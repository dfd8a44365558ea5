package experiment

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"foldin/internal/edition"
	"foldin/internal/events"
	"foldin/internal/model"
	"foldin/internal/namespace"
	"foldin/internal/player"
	"foldin/internal/sim"
	"foldin/internal/store"
	"foldin/internal/testbed"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A habit is how the players of one arm behave.
type habit struct{ hitRate, returnRate, minutes float64 }

// simulate has players read their stored lists, and play by the habit of the
// arm that the list names. It returns the report, and what each arm really did.
func simulate(t *testing.T, habits map[string]habit) (*Report, map[string][]player.ExperimentPlay) {
	const players = 1200
	ctx, r := t.Context(), rand.New(rand.NewPCG(3, 3))
	s, err := namespace.Open(ctx, store.Config{URL: testbed.Redis(t), Namespace: testbed.Namespace(t)})
	must(t, err)
	defer s.Close()
	must(t, s.Prepare(ctx))
	if _, err := Read(ctx, s, Options{}); !errors.Is(err, ErrNone) {
		t.Errorf("before any experiment: %v", err)
	}
	data := sim.New(sim.Config{Players: 200, Games: 60, Seed: 1}).Dataset()
	settings := model.Defaults(model.KindALS)
	settings.Factors = 4
	m, err := model.Fit(ctx, data, settings, nil)
	must(t, err)
	tally, err := s.OpenTally(ctx, []store.Partition{{Topic: "rounds", TopicID: "rounds"}})
	must(t, err)

	start := time.Now().UnixMilli() - 3*day
	var stretch namespace.PartitionBatch
	play := func(id, game string, millis, when int64) {
		round := events.Round{Player: id, Game: game, Rounds: 1, Millis: millis, Time: when}
		stretch.Messages.Add(&round, when, stretch.End)
		stretch.End++
	}
	commit := func() {
		_, err := tally.Count(ctx, []namespace.PartitionBatch{stretch}, 0)
		must(t, err)
		stretch.Messages = namespace.Messages{}
	}
	must(t, s.Amend(ctx, func(d *edition.Draft) error {
		d.Publish(m, false)
		return d.StartExperiment("test", []edition.Arm{{Name: "a", Model: "current", Weight: 1}, {Name: "b", Model: "current", Weight: 2}}, start)
	}))
	ids, favourites := make([]string, players), make([]string, players)
	for i := range ids { // play from before the start must not count
		ids[i], favourites[i] = fmt.Sprint("p", i), data.Games[r.IntN(len(data.Games))]
		play(ids[i], favourites[i], 9e6, start-day)
	}
	commit()

	lists, err := s.Lists(ctx, ids...)
	must(t, err)
	truth := map[string][]player.ExperimentPlay{}
	for i, id := range ids {
		var list struct {
			Games []string
			Arm   string
		}
		must(t, json.Unmarshal([]byte(lists[i]), &list))
		h := habits[list.Arm]
		did := player.ExperimentPlay{FirstPlays: 1, First: start + 1, Last: start + 1, Millis: 1 + int64(60_000*h.minutes*r.ExpFloat64())}
		choices := slices.DeleteFunc(slices.Clone(data.Games), func(g string) bool { return g == favourites[i] || slices.Contains(list.Games, g) })
		if r.Float64() < h.hitRate {
			choices, did.Hits = list.Games, 1
		}
		play(id, choices[r.IntN(len(choices))], did.Millis, did.First)
		if r.Float64() < h.returnRate {
			did.Last, did.Millis = did.Last+day, did.Millis+1
			play(id, favourites[i], 1, did.Last)
		}
		truth[list.Arm] = append(truth[list.Arm], did)
	}
	commit()
	running, err := Read(ctx, s, Options{})
	must(t, err)

	must(t, s.Amend(ctx, func(d *edition.Draft) error { return d.StopExperiment(time.Now().UnixMilli()) }))
	for _, id := range ids[:100] { // nor must play after the end
		play(id, "another", 9e6, time.Now().UnixMilli())
	}
	commit()
	stopped, err := Read(ctx, s, Options{})
	must(t, err)
	if before, after := running.Arms[1].Minutes.Estimate, stopped.Arms[1].Minutes.Estimate; *before != *after || stopped.Stopped.IsZero() {
		t.Errorf("after the stop, %+v became %+v", before, after)
	}
	return running, truth
}

func TestSimulatedExperiments(t *testing.T) {
	usual := habit{0.3, 0.5, 10}
	for name, b := range map[string]habit{"A/A": usual, "planted": {0.5, 0.3, 15}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, truth := simulate(t, map[string]habit{"a": usual, "b": b})
			t.Log(strings.Join(r.Findings, "\n"))
			if n := r.Arms[0].Players; n < 350 || n > 450 || n+r.Arms[1].Players != 1200 {
				t.Errorf("weights of 1 and 2 gave %d and %d players", n, r.Arms[1].Players)
			}
			exact, err := summarize(twoArms, [][]player.ExperimentPlay{truth["a"], truth["b"]}, time.Now(), Options{})
			must(t, err)
			for i, gap := range []float64{b.hitRate - usual.hitRate, b.returnRate - usual.returnRate, b.minutes - usual.minutes} {
				metric := Metrics[i]
				m := metric.Of(&r.Arms[1])
				if m.Significant != (gap != 0) || gap < m.Difference.Low || gap > m.Difference.High {
					t.Errorf("%s differs by %g: got %+v, significant %v", metric.Name, gap, m.Difference, m.Significant)
				}
				want := cmp.Or(map[int]string{1: metric.Name + " is higher", -1: metric.Name + " is lower"}[cmp.Compare(gap, 0)], "not yet significant")
				if !strings.Contains(strings.Join(r.Findings, " "), want) {
					t.Errorf("%q lacks %q", r.Findings, want)
				}
				if math.Abs(m.Estimate.Value-metric.Of(&exact.Arms[1]).Estimate.Value) > 1e-9 {
					t.Errorf("%s is %g, and the players' own is %g", metric.Name, m.Estimate.Value, metric.Of(&exact.Arms[1]).Estimate.Value)
				}
			}
		})
	}
}
