package files

import (
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"foldin/internal/plays"
	"foldin/internal/sim"
)

func readGames(t *testing.T, text string) (*CatalogueFile, error) {
	t.Helper()
	return ReadCatalogue(save(t, "games.csv", text), Options{})
}

func TestCatalogueAsPeopleSaveIt(t *testing.T) {
	const head = "game_id,name,game_category,speed,markets,enabled,released\n"
	want := plays.Catalogue{
		"007": {Name: "Dice, Deluxe", Category: "dice", Speed: 4.5, Markets: []string{"US-NJ", "US-PA"}, Disabled: true, Released: 1710460800},
		"7":   {Name: "Café"},
	}
	for name, text := range map[string]string{
		"clean":       head + "007,\"Dice, Deluxe\",dice,4.5,US-NJ|US-PA,false,2024-03-15\n7,Café,,,,true,\n",
		"typed":       head + "007, \"Dice, Deluxe\", Dice, 4.5, us-pa us-nj, No, 15 March 2024\n7, Café\n7,Café,,,\n",
		"spreadsheet": "Games\r\nGame ID;Name;Category;Speed;Market;Enabled;Released\r\n007;Dice, Deluxe;DICE;4,5;US-NJ, US-PA;FALSE;15.03.2024\r\n7;Café;;;;;\r\n;;;;;;",
		"PostgreSQL":  head + "007,\"Dice, Deluxe\",dice,4.50,\"{US-PA,US-NJ,US-PA}\",f,2024-03-15 00:00:00+00\n7,Café,NULL,NULL,{},t,NULL\n",
		"pandas":      "," + head + "0,007,\"Dice, Deluxe\",dice,4.5,\"['US-NJ', 'US-PA']\",0.0,1710460800\n1,7,Café,,,[],1.0,\n",
		"JSON Lines": `{"game_id":"007","name":"Dice, Deluxe","category":"dice","speed":4.5,"markets":["US-PA","us-nj"],"enabled":false,"released":"2024-03-15"}
			{"game_id":7,"name":"Café","markets":[],"speed":null}`,
	} {
		t.Run(name, func(t *testing.T) {
			f, err := readGames(t, text)
			must(t, err)
			if got := f.Apply(nil); !reflect.DeepEqual(got, want) || f.Len() != 2 {
				t.Errorf("got %v, want %v", got, want)
			}
		})
	}
}

func TestMarketsWithSpaces(t *testing.T) {
	for cell, want := range map[string][]string{
		"NA":                    {"NA"},
		"NJ PA":                 {"NJ", "PA"},
		"New Jersey|Ontario":    {"NEW JERSEY", "ONTARIO"},
		"New Jersey|":           {"NEW JERSEY"},
		"US-NJ US-PA | CA-ON":   {"CA-ON", "US-NJ", "US-PA"},
		"US-NJ / US-PA / CA-ON": {"CA-ON", "US-NJ", "US-PA"},
	} {
		f, err := readGames(t, "game_id,markets\ng,"+cell)
		must(t, err)
		if got := f.Apply(nil)["g"].Markets; !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", cell, got, want)
		}
	}
}

func TestProviderAndTagsHaveOneSpelling(t *testing.T) {
	want := plays.Game{Provider: "red owl", Tags: []string{"egypt", "free spins"}}
	for _, text := range []string{
		"game_id,Provider,Tags\ng, Red Owl ,Free Spins|EGYPT|egypt\n",
		"game_id,provider,tags\ng,RED OWL,\"['free spins', 'Egypt']\"\n",
		`{"game_id":"g","provider":"Red Owl","tags":["Free Spins","egypt"]}`,
	} {
		f, err := readGames(t, text)
		must(t, err)
		if got := f.Apply(nil)["g"]; !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %v, want %v", text, got, want)
		}
	}
	for text, want := range map[string]plays.Game{"game_id,tags\ng,\n": {Provider: want.Provider}, "game_id,provider\ng,\n": {Tags: want.Tags}} {
		f, err := readGames(t, text)
		must(t, err)
		if got := f.Apply(plays.Catalogue{"g": {Provider: "red owl", Tags: []string{"egypt", "free spins"}}})["g"]; !reflect.DeepEqual(got, want) {
			t.Errorf("%q left %v, want %v", text, got, want)
		}
	}
}

func TestProviderAndTagsHaveLimits(t *testing.T) {
	long, many := strings.Repeat("x", plays.MaxIDBytes+1), ""
	for i := range plays.MaxTags {
		many += strconv.Itoa(i) + "|"
	}
	_, err := readGames(t, "game_id,tags\ng,"+many)
	must(t, err)
	for row, want := range map[string]string{
		long + ",": "provider|longer than 256", "," + long: "has a tag that is longer", "," + many + "x": "more than 100 tags", ",\xe9": "UTF-8",
	} {
		_, err := readGames(t, "game_id,provider,tags\ng,"+row)
		wantError(t, err, strings.Split(want, "|")...)
	}
}

func TestOnlyGivenColumnsOverwrite(t *testing.T) {
	old := func() plays.Catalogue {
		return plays.Catalogue{"g": {Name: "G", Speed: 5, Markets: []string{"US-PA"}, Disabled: true}, "other": {Name: "Other"}}
	}
	want := plays.Catalogue{"g": {Name: "G", Speed: 6, Disabled: true}, "other": {Name: "Other"}}
	for _, text := range []string{"game_id,speed,markets,enabled\ng,6,,\n", `{"game_id":"g","name":null,"speed":6,"markets":[]}`} {
		f, err := readGames(t, text)
		must(t, err)
		before := old()
		if got := f.Apply(before); !reflect.DeepEqual(got, want) || !reflect.DeepEqual(before, old()) {
			t.Errorf("%q: got %v and left %v", text, got, before)
		}
	}
}

func TestIgnoredColumnsAreListed(t *testing.T) {
	for _, text := range []string{"game_id,marktes,name\ng,US-PA,G\n", `{"game_id":"g","marktes":"US-PA","name":"G"}`} {
		f, err := readGames(t, text)
		must(t, err)
		if want := []string{"marktes"}; !slices.Equal(f.Ignored(), want) {
			t.Errorf("%q: got %q, want %q", text, f.Ignored(), want)
		}
	}
}

func TestCatalogueRefusals(t *testing.T) {
	for text, want := range map[string]string{
		"id,name\ng,G":                    "line 1|--column game_id=NAME",
		"game_id,speed\ng,5\ng,6":         `line 3|"g" is listed above`,
		"game_id,speed\ng,fast":           `speed "fast" is not a number`,
		"game_id,speed\ng,-5":             "negative",
		"game_id,speed\ng,5\nTotal,5":     "line 3|sum of the rows",
		"game_id,speed\ng,5\nh;6":         "line 3|only 1 of 2 cells",
		"game_id,markets\ng,US-NJ,US-PA":  "3 cells where 2",
		"game_id,markets\ng,New Jersey":   `"New Jersey"|one market or several`,
		"game_id,markets\ng,all":          `"all"|leave the cell empty`,
		"game_id,markets\ng,None":         `"None"|every market or none`,
		"game_id,enabled\ng,maybe":        `"maybe" is not true or false`,
		"game_id,released\ng,2019":        `"2019" is not a date`,
		"game_id,released\ng,01/02/2024":  "--date-order",
		"game_id,name\ng,Caf\xe9":         "save the file as UTF-8",
		"game_id,category\ng,M\xe1quinas": "save the file as UTF-8",
	} {
		t.Run(want, func(t *testing.T) {
			_, err := readGames(t, text)
			wantError(t, err, strings.Split(want, "|")...)
		})
	}
}

func TestWrittenCatalogueReadsBack(t *testing.T) {
	want := sim.New(sim.Config{Players: 1}).Catalogue()
	var text strings.Builder
	must(t, WriteCatalogue(&text, want))
	f, err := readGames(t, text.String())
	must(t, err)
	if !reflect.DeepEqual(f.Apply(nil), want) {
		t.Error("the catalogue has changed")
	}
}

func TestACatalogueThatHidesItsMarketsIsNotServed(t *testing.T) {
	s := Source{Games: save(t, "games.csv", "game_id,countries\ng,GB\n")}
	_, err := s.ServedCatalogue()
	wantError(t, err, `"countries"`, "--ignore-other-columns")
	_, err = s.Catalogue() // a study reads no markets
	must(t, err)
	s.IgnoreOtherColumns = true
	_, err = s.ServedCatalogue()
	must(t, err)
}

func TestMarketsUnderAnotherHeadingAreNoticed(t *testing.T) {
	like := []string{"Allowed Countries", "Market IDs", "availability", "blocked", "geo", "jurisdictions", "licences", "market_iso", "provinces", "us_state"}
	others := []string{"age_restriction", "geometry", "marketing_text", "page_order", "rtp"}
	f, err := readGames(t, strings.Join(slices.Concat([]string{"game_id"}, others, like), ",")+"\ng"+strings.Repeat(",x", len(others)+len(like))+"\n")
	must(t, err)
	if got := f.LikeMarkets(); !slices.Equal(got, like) || f.HasMarkets() {
		t.Errorf("got %q, want %q", got, like)
	}
}

func TestBlockedMarketsUnderAnotherHeadingAreRefused(t *testing.T) {
	check := func(headings string) error {
		f, err := readGames(t, "game_id,markets,"+headings+"\ng,US"+strings.Repeat(",FR", strings.Count(headings, ",")+1)+"\n")
		must(t, err)
		return f.CheckMarkets()
	}
	for _, heading := range []string{"restricted_countries", "Country Restrictions", "blocked", "banned_in", "excluded_regions", "geo_block", "blacklist"} {
		wantError(t, check(heading), strconv.Quote(heading), "--column blocked_markets=NAME", "--ignore-other-columns")
		must(t, check(heading+",blocked_markets"))
	}
	must(t, check("age_restriction,exclusive,banner,studio_country"))
}
