package recommend_test

import (
	"strings"
	"testing"

	"foldin/internal/edition"
	"foldin/internal/player"
	"foldin/internal/plays"
	"foldin/internal/recommend"
)

func TestWhereAGameMayBeOffered(t *testing.T) {
	content := edition.Content{
		Catalogue: plays.Catalogue{
			"open": {}, "nj": {Markets: []string{"US-NJ"}}, "not-us": {BlockedMarkets: []string{"US"}}, "not-on": {BlockedMarkets: []string{"CA-ON"}},
			"both": {Markets: []string{"DE", "SE"}, BlockedMarkets: []string{"DE"}}, "off": {Disabled: true},
		},
		Seen: edition.SeenGames{"NJ": {}, "off\u200b": {}},
	}
	content.Offers.PartialCatalogue = true
	for _, c := range []struct{ market, byDefault, want string }{
		{"", "", "open"},
		{"", "US-NJ", "open nj not-on NJ"},
		{"US-PA", "US-NJ", "open not-on"},
		{"US", "", "open not-on"},
		{"CA-ON", "", "open not-us"},
		{"CA", "", "open not-us"},
		{"CA-QC", "", "open not-us not-on"},
		{"DE", "", "open not-us not-on"},
		{"SE", "", "open not-us not-on both"},
		{"FR", "", "open not-us not-on"},
	} {
		content.Offers.DefaultMarket = c.byDefault
		stored, err := edition.New(1, content, nil)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, id := range []string{"open", "nj", "not-us", "not-on", "both", "off", "NJ", "off\u200b"} {
			if recommend.MayOffer(recommend.Prepare(stored), &player.Record{Market: c.market}, recommend.Query{}, id, 1) {
				got = append(got, id)
			}
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("in %q, with the default %q: got %q, want %s", c.market, c.byDefault, got, c.want)
		}
	}
}
