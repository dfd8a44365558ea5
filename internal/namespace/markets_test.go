package namespace_test

import (
	"slices"
	"strings"
	"testing"

	"foldin/internal/events"
	"foldin/internal/files"
	"foldin/internal/namespace"
)

func importFile(t *testing.T, s *rig, csv string) {
	t.Helper()
	totals := must(files.ReadHistory(tempFile(t, csv), files.Options{}))(t)
	must(s.operator.ImportHistory(t.Context(), "file.csv", totals, namespace.Refuse))(t)
}

func wantLists(t *testing.T, s *rig, want map[string]string) {
	t.Helper()
	for id, games := range want {
		if got := strings.Join(slices.Sorted(slices.Values(listOf(t, s, id).Games)), " "); got != games {
			t.Errorf("%s is offered %q, want %q", id, got, games)
		}
	}
}

func TestMarketsComeFromFilesAndFromEventsWithNoRounds(t *testing.T) {
	const rows = `ann,both,1,1700000100,us-pa
ann,both,1,1700000000,US-NJ
bob,both,1,,US-PA
bob,both,1,,US-NJ
cat,,0,,US-PA
dan,both,1,1700000000,US-PA
dan,both,1,4000000000,US-NJ
`
	for _, earlierWithout := range []bool{false, true} {
		s := open(t)
		importGames(t, s, "game_id,markets\nboth,US-NJ|US-PA\nnj,US-NJ\npa,US-PA\n")
		if earlierWithout {
			importFile(t, s, "player_id,game_id,rounds,timestamp,other\n"+rows)
		}
		importFile(t, s, "player_id,game_id,rounds,timestamp,market\n"+rows)
		wantLists(t, s, map[string]string{"ann": "pa", "bob": "nj", "cat": "both pa", "dan": "pa"})

		newFeed(t, s, 1).send(t, events.Round{Player: "ann", Market: "US-NJ"}, events.Round{Player: "eve", Market: "US-NJ"})
		wantLists(t, s, map[string]string{"ann": "nj", "eve": "both nj"})
		if games := must(s.Games(t.Context(), nil))(t); len(games) != 1 {
			t.Errorf("play has named %v, want one game", games)
		}
	}
}
