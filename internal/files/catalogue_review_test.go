package files

import (
	"slices"
	"testing"

	"foldin/internal/plays"
)

func TestALiftedBlockIsReported(t *testing.T) {
	old := plays.Catalogue{"g": {BlockedMarkets: []string{"FR", "US-NJ"}}}
	for text, lifts := range map[string]bool{
		"game_id,blocked_markets\ng,\n":          true,
		"game_id,blocked_markets\ng,NULL\n":      true,
		"game_id,blocked_markets\ng,none\n":      true,
		"game_id,name,blocked_markets\ng,Keno\n": true,
		`{"game_id":"g","blocked_markets":null}`: false, // as good as no key, so the block stays
		"game_id,blocked_markets\ng,FR\n":        true,
		"game_id,blocked_markets\ng,FR|US\n":     false,
		"game_id,name\ng,Keno\n":                 false,
		`{"game_id":"new","blocked_markets":[]}`: false,
	} {
		f, err := readGames(t, text)
		must(t, err)
		review, err := f.Review(old)
		if err != nil || slices.Equal(review.Unblocked, []string{"g"}) != lifts || len(review.Opened) > 0 {
			t.Errorf("%q: got %+v and %v", text, review, err)
		}
	}
}

func TestAnEmptyListLiftsNoRestriction(t *testing.T) {
	old := plays.Catalogue{"g": {Markets: []string{"US"}, BlockedMarkets: []string{"US-NJ"}}}
	for _, column := range []string{"markets", "blocked_markets"} {
		f, err := readGames(t, `{"game_id":"g","`+column+`":[]}`)
		must(t, err)
		_, err = f.Review(old)
		wantError(t, err, "an empty list as its "+column)
	}
}

func TestRestrictionsLostWithAnotherNameAreReported(t *testing.T) {
	f, err := readGames(t, "game_id,same_as\nmobile,\n")
	must(t, err)
	review, err := f.Review(plays.Catalogue{"g": {}, "mobile": {SameAs: "g", Markets: []string{"US"}, BlockedMarkets: []string{"US-NJ"}}})
	if want := []string{"g"}; err != nil || !slices.Equal(review.Opened, want) || !slices.Equal(review.Unblocked, want) || !slices.Equal(review.Absent, want) {
		t.Errorf("got %+v and %v", review, err)
	}
}
