package namespace_test

import (
	"testing"
	"time"

	"foldin/internal/decision"
	"foldin/internal/namespace"
)

func TestRejectFromBeforeAnErasureNamesNobody(t *testing.T) {
	s, now := open(t), time.Now()
	check(t, s.operator.Erase(t.Context(), []string{"p"}))
	later := namespace.Reject{Offset: 1, Stamp: now.Add(time.Hour).UnixMilli(), Player: "p", Record: "new"}
	rejects := []namespace.Reject{{Stamp: now.UnixMilli(), Reason: "bad", Player: "p", Record: "old"}, later}
	must(newFeed(t, s, 1).tally.Count(t.Context(), []namespace.PartitionBatch{{Rejects: rejects, End: 2}}, 0))(t)
	if kept := must(s.Rejects(t.Context(), 5))(t); len(kept) != 2 || kept[0] != later || kept[1].Player+kept[1].Record != "" || kept[1].Reason != "bad" {
		t.Errorf("kept are %+v", kept)
	}
}

func TestIdleErasureLeavesTheRejectsOfAPlayerWhoCameBack(t *testing.T) {
	s := open(t)
	f := newFeed(t, s, 1)
	part := f.stretch(0, round("p", "g", ""))
	part.Rejects, part.End = []namespace.Reject{{Offset: 1, Player: "p"}}, 2
	must(f.tally.Count(t.Context(), []namespace.PartitionBatch{part}, 0))(t)
	idle := []decision.Decision{{Action: decision.Erase, Player: "p", IdleSince: time.Now().Add(-time.Hour).UnixMilli()}}
	erased := must(s.Decide(t.Context(), idle))(t)
	must(s.Replay(t.Context(), "control/id", map[int]int64{}, idle))(t)
	if kept := must(s.Rejects(t.Context(), 5))(t); len(erased) != 0 || len(kept) != 1 {
		t.Errorf("erased are %v, and kept are %+v", erased, kept)
	}
}
