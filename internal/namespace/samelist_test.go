package namespace_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"

	"foldin/internal/model"
	"foldin/internal/player"
	"foldin/internal/recommend"
)

// The consumer leaves a list alone if a round cannot change it. A mark at the end of
// the stored one shows when it did, and the list must then be what ranking would give.
func TestAListIsKeptOnlyIfItWouldComeOutTheSame(t *testing.T) {
	s := open(t)
	settings := model.Defaults(model.KindBlend)
	settings.Factors, settings.Iterations = 8, 3
	m := must(model.Fit(t.Context(), platform.Dataset(), settings, nil))(t)
	publish(t, s, m.WithStages(model.Stages{New: model.DefaultStage(), Any: model.DefaultStage()}))
	importGames(t, s, "game_id,markets\n"+strings.Join(m.Games[1:], ",\n")+",\n"+m.Games[0]+",US-NJ\n")

	const rounds = 600
	f, random, key := newFeed(t, s, 1), rand.New(rand.NewPCG(1, 1)), s.key("recs:{ada}")
	last, at, kept := round("ada", m.Games[1], ""), time.Now().Add(-24*time.Hour).UnixMilli(), 0
	for i := range rounds {
		next := last
		at += random.Int64N(6000)
		next.ID, next.Time, next.Millis = fmt.Sprint(i), at, 3000
		switch random.IntN(100) {
		case 0, 1, 2:
			next.Game = m.Games[1+random.IntN(len(m.Games)-1)]
		case 3:
			next.Market = []string{"US-NJ", "US-PA"}[random.IntN(2)]
		case 4:
			next.Time -= random.Int64N(4 * 3600_000)
		case 5:
			next = void(last)
		case 6:
			shown := listOf(t, s, "ada").Games[:3]
			check(t, s.Impress(t.Context(), []player.Impression{{Player: "ada", Shown: shown, At: time.Now().UnixMilli()}}))
		}
		if f.send(t, next); !next.Voided {
			last = next
		}
		if strings.HasSuffix(must(s.redis.Get(t.Context(), key).Result())(t), " ") {
			kept++
		}
		var ada player.Record
		must(s.Scan(t.Context(), []string{"ada"}, &ada, nil, func(string) error { return nil }))(t)
		want := recommend.List(s.Serving(), &ada, recommend.Query{Player: "ada"}, time.Now().UnixMilli())
		got := listOf(t, s, "ada")
		if !reflect.DeepEqual(got.Games, want.Games()) || math.Abs(got.Scores[0]-float64(want.Scores[0])) > 1e-3 {
			t.Fatalf("after round %d the stored list is %v, want %v %v", i, got, want.Games(), want.Scores)
		}
		check(t, s.redis.Append(t.Context(), key, " ").Err())
	}
	if kept < rounds/3 {
		t.Errorf("only %d of %d rounds left the list alone", kept, rounds)
	}
}
