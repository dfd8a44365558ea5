package cli

import (
	"strings"
	"testing"
	"time"
)

func TestTermRefusesAnMThatCouldBeMonths(t *testing.T) {
	for text, want := range map[string]string{"6m": "6mo or 6min", "6m15d": "6mo15d or 6min15d", "1y6M2w": "1y6mo2w", "6m12h": "6mo12h"} {
		if err := new(Term).UnmarshalText([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", text, err, want)
		}
	}
	for _, text := range []string{"6mo15d", "6min15d", "1h30m", "5m30s", "500ms"} {
		if err := new(Term).UnmarshalText([]byte(text)); err != nil {
			t.Error(err)
		}
	}
}

func TestTermIsNeverShortAtTheEndOfAMonth(t *testing.T) {
	for _, c := range []struct{ term, day, before, after string }{
		{"18mo", "2027-08-31", "2026-02-28", "2029-03-03"},
		{"1y", "2028-02-29", "2027-02-28", "2029-03-01"},
		{"1mo1d", "2027-03-15", "2027-02-14", "2027-04-16"},
	} {
		var term Term
		day, err := time.Parse(time.DateOnly, c.day)
		if err != nil || term.UnmarshalText([]byte(c.term)) != nil {
			t.Fatalf("%+v cannot be read", c)
		}
		if before, after := term.Before(day).Format(time.DateOnly), term.After(day).Format(time.DateOnly); before != c.before || after != c.after {
			t.Errorf("got %s and %s, want %+v", before, after, c)
		}
	}
}
