package edition

import (
	"encoding/json"
	jsonv2 "encoding/json/v2"
	"errors"
	"fmt"
	"strconv"

	"foldin/internal/format"
	"foldin/internal/plays"
)

// Format is the version of a namespace: of its keys, its edition, and every stored
// value that has no version of its own. Format 1 has no Seen in its edition.
const Format = 2

// Encoded is Content as it is stored: each part in JSON. An empty part is absent.
type Encoded struct{ State, Catalogue, Seen []byte }

// Encode returns the stored form of c. The same content gives the same bytes.
func (c *Content) Encode() (e Encoded, err error) {
	if e.State, err = json.Marshal(c.State); err != nil {
		return e, err
	}
	if e.Catalogue, err = json.Marshal(c.Catalogue); err != nil {
		return e, err
	}
	e.Seen, err = json.Marshal(c.Seen)
	return e, err
}

// Decode reads an edition of the given format. It refuses a later format, and also
// a field that it does not know, with a *format.LaterError: such a field may be a
// rule that lists must follow, and the next amendment would drop it.
func Decode(stored Encoded, storedFormat int) (Content, error) {
	c := Content{Catalogue: plays.Catalogue{}, Seen: SeenGames{}}
	later := &format.LaterError{What: "the namespace", Found: storedFormat, Known: Format}
	if storedFormat > Format {
		return c, later
	}
	for _, part := range []struct {
		data []byte
		into any
	}{{stored.State, &c.State}, {stored.Catalogue, &c.Catalogue}, {stored.Seen, &c.Seen}} {
		if len(part.data) == 0 {
			continue
		}
		if unknown, err := unmarshalKnown(part.data, part.into); unknown != "" {
			later.Detail = "its edition has a field " + unknown
			return c, later
		} else if err != nil {
			return c, fmt.Errorf("the edition is %w: %w", format.ErrDamaged, err)
		}
	}
	if storedFormat == 1 {
		markSwitchedGames(c.Catalogue)
	}
	return c, nil
}

// unmarshalKnown reads what encoding/json wrote. It refuses a field that into lacks, which
// may be a rule that lists must follow, and then also returns that field's name in quotes.
func unmarshalKnown(data []byte, into any) (unknown string, err error) {
	err = jsonv2.Unmarshal(data, into, json.DefaultOptionsV1(), json.ReportErrorsWithLegacySemantics(false), jsonv2.RejectUnknownMembers(true))
	if fault, ok := errors.AsType[*jsonv2.SemanticError](err); ok && errors.Is(err, jsonv2.ErrUnknownName) {
		unknown = strconv.Quote(fault.JSONPointer.LastToken())
	}
	return unknown, err
}
