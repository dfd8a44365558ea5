package edition_test

import (
	"testing"

	"foldin/internal/edition"
)

func TestSwitchesOfTheFirstReleaseAreNoCatalogue(t *testing.T) {
	for stored, listed := range map[string]int{
		`{"a":{"disabled":true,"pulled":true},"b":{}}`:                  0,
		`{"a":{"disabled":true,"pulled":true},"b":{},"c":{"name":"C"}}`: 2,
		`{"a":{"disabled":true,"pulled":true,"speed":3}}`:               1,
	} {
		c, err := edition.Decode(edition.Encoded{Catalogue: []byte(stored)}, 1)
		if err != nil || c.Catalogue.Listed() != listed || !c.Catalogue["a"].Disabled {
			t.Errorf("%s gives %+v (%v), want %d listed games", stored, c.Catalogue, err, listed)
		}
	}
}
