package namespace_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"foldin/internal/events"
	"foldin/internal/model"
	"foldin/internal/namespace"
	"foldin/internal/player"
	"foldin/internal/recommend"
	"foldin/internal/store"
)

func TestConsumersShareTrendsUntilTheNextRetrain(t *testing.T) {
	config := newConfig(t)
	counting, other := connect(t, config), connect(t, config)
	blend := func(seed uint64) *model.Model {
		settings := model.Defaults(model.KindBlend)
		settings.Factors, settings.Iterations, settings.Seed = 8, 3, seed
		stages := model.Stages{New: model.DefaultStage(), Any: model.DefaultStage()}
		stages.New.Network.Linear[model.FeatureTrendDay] = 0.3 // whatever the default is
		return must(model.Fit(t.Context(), platform.Dataset(), settings, nil))(t).WithStages(stages)
	}
	m := blend(1)
	publish(t, counting, m)
	f := newFeed(t, counting, 1)
	f.send(t, round("ada", m.Games[0], ""))
	var ada player.Record
	must(counting.Scan(t.Context(), []string{"ada"}, &ada, nil, func(string) error { return nil }))(t)
	ranked := func(s *rig) recommend.Listing {
		return recommend.List(must(s.Edition(t.Context()))(t), &ada, recommend.Query{Size: 40}, time.Now().UnixMilli())
	}
	share := func() {
		check(t, counting.ShareTrends(t.Context()))
		check(t, other.ShareTrends(t.Context()))
	}
	seeded := ranked(other)
	share()
	stored, number, obscure := listOf(t, counting, "ada"), counting.Serving().Number, ranked(other).Games()[20]

	var rush []events.Round
	for p := range 300 {
		rush = append(rush, round(fmt.Sprint("fan", p), obscure, ""))
	}
	f.send(t, rush...)
	share()
	want := ranked(counting)
	if want.Place(obscure) > 8 {
		t.Errorf("a rush moved a game from place 20 only to %d", want.Place(obscure))
	}
	f.send(t, rush...) // no longer first plays
	share()
	for name, s := range map[string]*rig{"the same": counting, "another": other, "a new": connect(t, config)} {
		if got := ranked(s); !slices.Equal(got.Scores, want.Scores) {
			t.Errorf("%s process has the scores %v, want %v", name, got.Scores, want.Scores)
		}
	}
	if got := listOf(t, counting, "ada"); !slices.Equal(got.Scores, stored.Scores) || counting.Serving().Number != number {
		t.Error("trends made a new edition, or refreshed a list")
	}

	// A rebuild counts the same first plays again.
	again := must(counting.OpenTally(t.Context(), []store.Partition{{Topic: "rounds", TopicID: "id", Rebuild: 1}}))(t)
	again.SetRebuildEnds([]namespace.Topic{{ID: "id", Until: f.next}})
	f = &feed{again, []int64{0}}
	if counts := f.send(t, slices.Concat([]events.Round{round("ada", m.Games[0], "")}, rush, rush)...); counts.FirstPlays != 301 {
		t.Fatalf("the rebuild counted %+v", counts)
	}
	share()
	if got := ranked(other); !slices.Equal(got.Scores, want.Scores) {
		t.Errorf("after a rebuild the scores are %v, want %v", got.Scores, want.Scores)
	}

	check(t, counting.redis.HSet(t.Context(), counting.key("trends"), "counts", "\x01damage").Err())
	if got := ranked(connect(t, config)); !slices.Equal(got.Scores, seeded.Scores) {
		t.Errorf("damaged trends give %v, want the model's own, which give %v", got.Scores, seeded.Scores)
	}
	f.send(t, round("late", obscure, ""))
	share()
	for i := range rush {
		rush[i].Player += "'s friend"
	}
	f.send(t, rush...)
	share()
	if got := ranked(other).Place(obscure); got > 8 {
		t.Errorf("trends did not recover from damage: the game is at %d", got)
	}
	publish(t, counting, blend(2))
	got := ranked(other)
	if own := recommend.List(recommend.Prepare(other.Serving().Edition), &ada, recommend.Query{Size: 40}, time.Now().UnixMilli()); !slices.Equal(got.Scores, own.Scores) {
		t.Errorf("after a retrain the scores are %v, want %v, from the new model's own trends", got.Scores, own.Scores)
	}
}
