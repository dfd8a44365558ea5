package edition

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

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
		dec := json.NewDecoder(bytes.NewReader(part.data))
		dec.DisallowUnknownFields()
		if err := dec.Decode(part.into); err != nil {
			if field, unknown := strings.CutPrefix(err.Error(), "json: unknown field "); unknown {
				later.Detail = "its edition has a field " + field
				return c, later
			}
			return c, fmt.Errorf("the edition is %w: %w", format.ErrDamaged, err)
		}
	}
	if storedFormat == 1 {
		markSwitchedGames(c.Catalogue)
	}
	return c, nil
}
