package edition

import (
	"errors"
	"strings"
	"testing"
	"time"

	"foldin/internal/format"
)

func TestDecodeTellsALaterFieldFromDamage(t *testing.T) {
	if c, err := Decode(Encoded{State: []byte(`{"ledger_window":1000000000}`)}, Format); err != nil || c.LedgerWindow != time.Second {
		t.Errorf("got %v, %v", c.LedgerWindow, err)
	}
	_, err := Decode(Encoded{Catalogue: []byte(`{"keno":{"age_limit":21}}`)}, Format)
	if _, later := errors.AsType[*format.LaterError](err); !later || !strings.Contains(err.Error(), `"age_limit"`) {
		t.Errorf("an unknown field gave %v", err)
	}
	if _, err := Decode(Encoded{State: []byte(`{"list_size":"x"}`)}, Format); !errors.Is(err, format.ErrDamaged) {
		t.Errorf("a wrong type gave %v", err)
	}
}
