package events

import (
	"strings"
	"testing"
)

func TestAMistypedMappingRaisesDoubtsOnce(t *testing.T) {
	for want, m := range map[string]Mapping{
		"":                 {Field: []string{"market=user.country"}, Where: []string{"type=closed"}},
		"has user.contry":  {Field: []string{"market=user.contry"}},
		"has spin_sm":      {Compute: []string{"seconds=spin_sm ?? 0"}},
		"rounds is 0":      {Compute: []string{"rounds=0"}},
		"has tset":         {Where: []string{"tset!=true"}},
		`such as "closed"`: {Where: []string{"type=close"}},
	} {
		d, err := NewDecoder(m)
		if err != nil {
			t.Fatal(err)
		}
		var doubts []string
		for range 3 * surveyed {
			_, _ = d.Decode([]byte(`{"type":"closed","player_id":1,"game_id":2,"user":{"country":"DE"}}`))
			doubts = append(doubts, d.Doubts()...)
		}
		if len(doubts) != min(len(want), 1) || !strings.Contains(strings.Join(doubts, ""), want) {
			t.Errorf("%+v raises %q, want %q", m, doubts, want)
		}
	}
}
