package edition

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"foldin/internal/format"
	"foldin/internal/invalid"
	"foldin/internal/model"
)

func publish(d *Draft, version, kind string, staged bool) {
	d.Publish(&model.Model{Version: version, Settings: model.Settings{Kind: kind}}, staged)
	d.Finish()
}

func arms(models ...string) (arms []Arm) {
	for _, m := range models {
		arms = append(arms, Arm{m, m, 1})
	}
	return arms
}

func served(t *testing.T, d *Draft) (labels string) {
	t.Helper()
	e, err := New(1, d.Content, func(version string) (*model.Model, error) { return &model.Model{Version: version}, nil })
	if err != nil {
		t.Fatal(err)
	}
	for _, arm := range e.Arms {
		labels += " " + arm.Model.Version
	}
	return e.Label() + ":" + labels
}

func TestAnArmKeepsItsKindThroughARollback(t *testing.T) {
	var d Draft
	publish(&d, "bpr-1", model.KindBPR, false)
	publish(&d, "als-1", model.KindALS, false)
	if err := errors.Join(d.StartExperiment("x", arms("bpr", "als"), 1), d.Serve("bpr-1")); err != nil {
		t.Fatal(err)
	}
	for night := range 3 * keptModels {
		if got := served(t, &d); !strings.HasSuffix(got, ": bpr-1 als-1") || len(d.Models) > keptModels+2 {
			t.Fatalf("before night %d the models are %s, of %d kept", night, got, len(d.Models))
		}
		publish(&d, fmt.Sprint(night), model.KindBlend, false)
	}
	if publish(&d, "als-2", model.KindALS, true); !strings.HasSuffix(served(t, &d), " als-2") {
		t.Errorf("a newer model of the kind gave %s", served(t, &d))
	}
}

func TestAModelThatWasRolledBackStartsAnArmOnlyByItsVersion(t *testing.T) {
	var d Draft
	publish(&d, "bpr-1", model.KindBPR, false)
	publish(&d, "als-1", model.KindALS, false)
	if err := errors.Join(d.Serve("bpr-1"), d.StartExperiment("x", arms("bpr", "als"), 1)); !errors.Is(err, invalid.Err) {
		t.Errorf("by its kind: %v", err)
	}
	if err := d.StartExperiment("x", arms("bpr", "als-1"), 1); err != nil {
		t.Errorf("by its version: %v", err)
	}
}

func TestWhatALaterReleaseAddsIsRefusedByName(t *testing.T) {
	for want, c := range map[string]struct {
		stored Encoded
		format int
	}{
		"format 3":   {Encoded{State: []byte(`{}`)}, Format + 1},
		`"holdouts"`: {Encoded{State: []byte(`{"holdouts":1}`)}, Format},
		`"min_age"`:  {Encoded{Catalogue: []byte(`{"keno":{"min_age":21}}`)}, Format},
		`"depth"`:    {Encoded{State: []byte(`{"models":[{"settings":{"depth":3}}]}`)}, Format},
	} {
		_, err := Decode(c.stored, c.format)
		if _, later := errors.AsType[*format.LaterError](err); !later || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a refusal that names %s", err, want)
		}
	}
	if _, err := Decode(Encoded{State: []byte(`{"model":`)}, Format); !errors.Is(err, format.ErrDamaged) {
		t.Errorf("a cut edition gave %v", err)
	}
}
