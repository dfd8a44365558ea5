package study_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"foldin/internal/files"
	"foldin/internal/plays"
	"foldin/internal/study"
)

// Ada took up c last, and then went back to a, which is therefore her latest row.
func TestLastOnTotalsHidesTheGameTakenUpLast(t *testing.T) {
	path := filepath.Join(t.TempDir(), "export.csv")
	err := os.WriteFile(path, []byte(`player_id,game_id,minutes,timestamp,first_unix,visits_unix
ada,a,3,1700090000,1700000000,1700000000 1700040000 1700090000
ada,b,1,1700020000,1700020000,1700020000
ada,c,1,1700060000,1700060000,1700060000
bob,c,1,1700000000,1700000000,1700000000
`), 0o600)
	if err != nil {
		t.Fatal(err)
	}
	file := files.Source{History: path}
	for _, plan := range []study.Plan{{Files: file}, {Dataset: file.Dataset}} {
		s, err := plan.Study(study.SplitLast, 0, nil)
		if err != nil {
			t.Fatal(err)
		}
		ada := s.Split.Tests[0].Cases[0]
		stops := []plays.Stop{plays.NewStop(0, 1700000000), plays.NewStop(1, 1700020000), plays.NewStop(0, 1700040000)}
		if !slices.Equal(ada.Hidden, []int32{2}) || !slices.Equal(ada.Seconds, []float32{120, 60}) || !slices.Equal(ada.Timeline.Stops, stops) {
			t.Errorf("%s: got %+v with %+v, want c hidden, and a's last visit with it", plan.Files.History, ada, ada.Timeline)
		}
	}
}
