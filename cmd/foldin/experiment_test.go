package main

import (
	"strings"
	"testing"

	"foldin/internal/edition"
	"foldin/internal/experiment"
	"foldin/internal/namespace"
)

func TestExperimentFromStartToStop(t *testing.T) {
	o := newOperator(t)
	version, player := o.retrain(1), o.somebody()
	refuses := func(says string, args ...string) {
		t.Helper()
		if _, err := foldin(t, append([]string{"experiment"}, args...)...); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("%q: got %v, want %q", args, err, says)
		}
	}
	stored := func() (list string) {
		t.Helper()
		err := o.redis.With(t.Context(), func(s *namespace.Namespace) error {
			lists, err := s.Lists(t.Context(), player)
			list = strings.Join(lists, "")
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
		return list
	}
	refuses("no experiment has been started", "report")
	refuses("no experiment is running", "stop")
	refuses("2 to 16 arms", "start", "x", "popular")
	refuses("a name of its own", "start", "x", "current", "current")
	refuses("--stage", "start", "x", "popular", "bpr")
	refuses("whole weight", "start", "x", "popular:0.5", "current")
	refuses("must be 1 to", "start", "x", "popular:0", "current")

	o.run("experiment", "start", "lift", "popular", "new="+version+":3")
	refuses("stop it first", "start", "y", "popular", "current")
	refuses(`no arm "old"`, "report", "--baseline", "old")
	if list := stored(); !strings.Contains(list, `"arm":`) {
		t.Errorf("the list names no arm: %s", list)
	}
	var r experiment.Report
	if o.read(&r, "experiment", "report", "--baseline", "new"); r.Baseline != "new" || r.Arms[1].Arm != (edition.Arm{Name: "new", Model: version, Weight: 3}) {
		t.Errorf("got %+v", r)
	}
	if out := o.run("experiment", "report"); !strings.Contains(out, "new against popular: not yet significant") {
		t.Errorf("the report is\n%s", out)
	}

	o.run("experiment", "stop")
	if list, out := stored(), o.run("experiment", "report"); strings.Contains(list, `"arm":`) || !strings.Contains(out, "stopped") {
		t.Errorf("after the stop, the list is %s and the report\n%s", list, out)
	}
}
