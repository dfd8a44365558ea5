package events

import "testing"

func TestMappingsAreComparedByMeaning(t *testing.T) {
	m := Mapping{Field: []string{"player_id=user.id", "game_id=code"}, Where: []string{"type=closed", "mode!=demo"}}
	same := Mapping{Field: []string{"rounds=rounds", "game_id=x", "GAME_ID = code", "player_id=user.id"}, Where: []string{"mode!=Demo", "type=closed", "type=closed"}}
	if !m.Same(same) {
		t.Errorf("%v differs from %v", m, same)
	}
	for _, other := range []Mapping{
		{},
		{Field: m.Field},
		{Field: []string{"player_id=code", "game_id=user.id"}, Where: m.Where},
		{Field: m.Field, Where: []string{"type=closed", "mode=demo"}},
		{Field: m.Field, Where: []string{"Type=closed", "mode!=demo"}},
	} {
		if m.Same(other) {
			t.Errorf("%v is the same as %v", m, other)
		}
	}
}

func TestMappingIsPrintedForAShell(t *testing.T) {
	m := Mapping{Field: []string{"player_id=user.id"}, Where: []string{"name!=it's $5, or so"}}
	if got, want := m.String(), `--field player_id=user.id --where 'name!=it'\''s $5\, or so'`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestTwoPathsForAFieldAreRefusedUnlessStored(t *testing.T) {
	m := Mapping{Field: []string{"game_id=x", "GAME_ID = code"}}
	if _, err := NewDecoder(m); err != nil || m.Validate() == nil {
		t.Errorf("opening it gave %v, and Validate %v", err, m.Validate())
	}
	if err := (Mapping{Field: []string{"game_id=code", "GAME_ID = code"}}).Validate(); err != nil {
		t.Error(err)
	}
}
