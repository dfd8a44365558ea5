package namespace

import "testing"

func TestImportOfSeveralFilesIsNotShownAsOnePath(t *testing.T) {
	const want = `foldin import history --add "a.csv" (and the 2 more that it was imported with)`
	note := ImportNote{Name: "a.csv and 2 more", Mode: Add}
	if !note.IsCalled("a.csv") || !note.IsCalled(note.Name) || note.IsCalled("b.csv") {
		t.Error("it is not known by its name and its first file alone")
	}
	if got := note.Command(); got != want {
		t.Errorf("got %s", got)
	}
}
