package edition

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"foldin/internal/format"
	"foldin/internal/player"
	"foldin/internal/plays"
)

// An Entry is the latest decision about one thing. Of two with one key the later
// wins, so they may be applied again, and in any order.
type Entry struct {
	At    int64           // Unix milliseconds
	Value json.RawMessage // null if the thing was removed
}

// Entries is entries by key. Those of an edition are the operator's part of it, which
// no retrain can make again. A key of any other kind is a note, kept beside the edition.
type Entries map[string]Entry

// The kinds of an edition's entries. A key is its kind and then a name.
const (
	GameKey    = "game:"    // a plays.Game
	SwitchKey  = "switch:"  // whether the game is enabled
	settingKey = "setting:" // see settings
)

// settings names the parts of c, beside the catalogue, that are entries.
func (c *Content) settings() map[string]any {
	return map[string]any{"offers": &c.Offers, "rules": &c.Rules}
}

// IsNote reports whether key is no part of an edition.
func IsNote(key string) bool {
	return !strings.HasPrefix(key, GameKey) && !strings.HasPrefix(key, SwitchKey) && !strings.HasPrefix(key, settingKey)
}

// Switch returns the entry that enables or disables a game.
func Switch(game string, enabled bool, at int64) Entries {
	return Entries{SwitchKey + game: {at, strconv.AppendBool(nil, enabled)}}
}

// Merge takes those of more that are later than what es has.
func (es Entries) Merge(more Entries) {
	maps.Copy(es, more.LaterThan(es))
}

// LaterThan returns the entries that others lacks, or has from an earlier time.
func (es Entries) LaterThan(others Entries) Entries {
	later := Entries{}
	for key, e := range es {
		if e.At > others[key].At {
			later[key] = e
		}
	}
	return later
}

// Check says why Decide could not take es.
func (es Entries) Check() error {
	d := Draft{Catalogue: plays.Catalogue{}}
	return d.Decide(es)
}

// decidedAt returns the time of c's entry, or 0 if it has none.
func (c *Content) decidedAt(key string) int64 {
	if at, timed := c.Decided[key]; timed {
		return at
	}
	if id, isGame := strings.CutPrefix(key, GameKey); isGame {
		if game, listed := c.Catalogue[id]; listed && !game.Unlisted {
			return player.LongAgo
		}
	}
	return 0
}

// Follows reports whether c has each of the edition's entries in es, or a later one.
func (c *Content) Follows(es Entries) bool {
	for key, e := range es {
		if e.At > c.decidedAt(key) && !IsNote(key) {
			return false
		}
	}
	return true
}

var removed = json.RawMessage("null")

// Entries returns the operator's part of c.
func (c *Content) Entries() Entries {
	es := Entries{}
	for key, at := range c.Decided {
		if id, isSwitch := strings.CutPrefix(key, SwitchKey); isSwitch {
			es.Merge(Switch(id, !c.Catalogue[id].Pulled, at))
		} else {
			es[key] = Entry{at, removed}
		}
	}
	add := func(key string, value any) {
		text, _ := json.Marshal(value) // it has been read from JSON or checked, so it marshals
		es[key] = Entry{max(c.Decided[key], player.LongAgo), text}
	}
	for id, game := range c.Catalogue {
		if c.decidedAt(GameKey+id) != 0 {
			add(GameKey+id, game)
		} else { // only a switch has named it
			es.Merge(Switch(id, !game.Pulled, player.LongAgo))
		}
	}
	for name, setting := range c.settings() {
		if key := settingKey + name; c.Decided[key] != 0 || !reflect.ValueOf(setting).Elem().IsZero() {
			add(key, setting)
		}
	}
	return es
}

// Times is Entries without the values.
func (c *Content) Times() Entries {
	es := make(Entries, len(c.Decided))
	for key, at := range c.Decided {
		es[key] = Entry{At: at}
	}
	return es
}

// NextDecision returns now or, if clocks differ, the first time after all of c's entries.
func (c *Content) NextDecision(now int64) int64 {
	for _, at := range c.Decided {
		now = max(now, at+1)
	}
	return now
}

// Stamp gives the time at to each entry that has changed since Entries gave before.
func (d *Draft) Stamp(before Entries, at int64) {
	after := d.Entries()
	for key, e := range after {
		if !bytes.Equal(e.Value, before[key].Value) && !strings.HasPrefix(key, SwitchKey) {
			d.stamp(key, at)
		}
	}
	for key := range before {
		if _, kept := after[key]; !kept && !strings.HasPrefix(key, SwitchKey) {
			d.stamp(key, at)
		}
	}
}

func (d *Draft) stamp(key string, at int64) {
	if d.Decided == nil {
		d.Decided = map[string]int64{}
	}
	d.Decided[key], d.Decides = at, true
}

// Decide takes those of the edition's entries in es that are later than its own.
func (d *Draft) Decide(es Entries) error {
	var keys []string
	for key, e := range es {
		if e.At > d.decidedAt(key) && !IsNote(key) {
			keys = append(keys, key)
		}
	}
	slices.SortFunc(keys, func(a, b string) int { return cmp.Or(cmp.Compare(es[a].At, es[b].At), cmp.Compare(a, b)) })
	for _, key := range keys {
		if err := d.take(key, es[key]); err != nil {
			return fmt.Errorf("the entry %.80q: %w", key, err)
		}
		d.stamp(key, es[key].At)
	}
	return nil
}

func (d *Draft) take(key string, e Entry) error {
	kind, name, _ := strings.Cut(key, ":")
	switch kind + ":" {
	case GameKey:
		return d.takeGame(name, e)
	case SwitchKey:
		var enabled bool
		err := decodeStrictly(e.Value, &enabled)
		// An enable that comes late must not undo a file that has disabled the game since.
		if overtaken := enabled && !d.Catalogue[name].Pulled && d.Decided[GameKey+name] > e.At; err == nil && !overtaken {
			d.switchGame(name, enabled)
		}
		return err
	}
	setting, known := d.settings()[name]
	if !known {
		return laterEntry("it has the setting " + name)
	}
	reflect.ValueOf(setting).Elem().SetZero()
	return decodeStrictly(e.Value, setting)
}

func (d *Draft) takeGame(id string, e Entry) error {
	var game *plays.Game
	if err := decodeStrictly(e.Value, &game); err != nil {
		return err
	}
	old := d.Catalogue[id]
	if delete(d.Catalogue, id); game != nil {
		d.Catalogue[id] = *game
	}
	// No file undoes a command, nor a switch that was thrown after it.
	if old.Pulled || game != nil && d.Decided[SwitchKey+id] > e.At {
		d.switchGame(id, !old.Pulled)
	}
	return nil
}

func laterEntry(detail string) error {
	return &format.LaterError{What: "the control topic", Found: Format, Known: Format, Detail: detail}
}

// decodeStrictly takes an unknown field for the mark of a later release.
func decodeStrictly(data []byte, into any) error {
	unknown, err := unmarshalKnown(data, into)
	if unknown != "" {
		return laterEntry("it has a field " + unknown)
	}
	return err
}
