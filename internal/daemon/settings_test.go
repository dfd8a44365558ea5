package daemon

import (
	"testing"
	"time"

	"foldin/internal/edition"
	"foldin/internal/train"
)

func TestSettingsComeBackOnlyWhereNothingIsChosen(t *testing.T) {
	flags := settings{train.Lists{ListSize: new(7), IncludePlayed: new(true)}, new(time.Hour)}
	var d edition.Draft
	if err := flags.unsetIn(&d.State).apply(&d); err != nil || d.ListSize != 7 || !d.IncludePlayed || d.LedgerWindow != time.Hour {
		t.Errorf("an empty namespace became %+v, %v", d.State, err)
	}
	if err := (train.Lists{ListSize: new(9), IncludePlayed: new(false)}).Apply(&d); err != nil || !flags.unsetIn(&d.State).isEmpty() {
		t.Errorf("a retrain's choices would be undone by %+v, %v", flags.unsetIn(&d.State), err)
	}
}
