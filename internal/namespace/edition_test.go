package namespace_test

import (
	"encoding/binary"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cespare/xxhash/v2"

	"foldin/internal/edition"
	"foldin/internal/player"
	"foldin/internal/recommend"
	"foldin/internal/rules"
	"foldin/internal/store"
	"foldin/internal/train"
)

func TestDataOfALaterReleaseStopsEveryProgramAndStaysAsItIs(t *testing.T) {
	m := fit(t, 2)
	laterModel := m.Encode()
	laterModel[len("FOLDINM")] = 99
	binary.LittleEndian.PutUint64(laterModel[len(laterModel)-8:], xxhash.Sum64(laterModel[:len(laterModel)-8]))
	for _, c := range []struct{ field, value, named string }{
		{"model:" + m.Version, string(laterModel), "format 99"},
		{"format", "99", "format 99"},
		{"catalogue", `{"keno":{"min_age":21}}`, "min_age"},
	} {
		config := newConfig(t)
		s := connect(t, config)
		publish(t, s, fit(t, 1))
		publish(t, s, m)
		check(t, s.redis.HSet(t.Context(), s.key("edition"), c.field, c.value).Err())
		fresh := connectUnprepared(t, config)
		_, readErr := fresh.Edition(t.Context())
		amendErr := fresh.Amend(t.Context(), func(d *edition.Draft) error {
			d.ListSize = 7
			return nil
		})
		for _, err := range []error{readErr, amendErr, fresh.Prepare(t.Context())} {
			if _, stops := errors.AsType[store.SetupError](err); !stops || !strings.Contains(err.Error(), c.named) {
				t.Errorf("got %v, want a stop that names %s", err, c.named)
			}
		}
		if got := must(s.redis.HGet(t.Context(), s.key("edition"), c.field).Result())(t); got != c.value {
			t.Errorf("%s was written over", c.field)
		}
	}
}

func TestOneEditionNumberGivesOneAnswer(t *testing.T) {
	config, m := newConfig(t), fit(t, 1)
	running := connect(t, config)
	publish(t, running, m)
	f := newFeed(t, running, 1)
	var interim train.Interim
	answer := func() []string {
		var answers [][]string
		for _, s := range []*rig{running, connect(t, config)} {
			e := must(s.Edition(t.Context()))(t)
			answers = append(answers, recommend.List(e, new(player.Record), recommend.Query{Filter: rules.Filter{Categories: rules.Names{"live"}}}, time.Now().UnixMilli()).Games())
		}
		if !slices.Equal(answers[0], answers[1]) {
			t.Fatalf("a running process lists %q, and a fresh one %q", answers[0], answers[1])
		}
		return answers[0]
	}
	r := round("p", m.Games[0], "")
	for _, r.Category = range []string{"", "live"} {
		f.send(t, r)
		answer()
		must(interim.Update(t.Context(), running.Namespace))(t)
	}
	if got := answer(); !slices.Equal(got, m.Games[:1]) {
		t.Errorf("once the consumer has looked, the category has %q", got)
	}
}

func TestAMistypedGameMakesNoNewEdition(t *testing.T) {
	s := open(t)
	publish(t, s, fit(t, 1))
	f, stray := newFeed(t, s, 1), round("p", "mistyped", "")
	stray.Category = "slots"
	f.send(t, stray)
	check(t, f.tally.CheckPositions(t.Context()))
	if must(new(train.Interim).Update(t.Context(), s.Namespace))(t) {
		t.Error("every list would be refreshed")
	}
}
