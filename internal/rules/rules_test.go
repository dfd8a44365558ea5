package rules_test

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"foldin/internal/plays"
	"foldin/internal/rules"
)

const example = `
version: 1
revision: 12
rows:
  - name: trending
  - {name: nordic, title: "Hits: Norway", provider: " Red Owl", markets: [no, se], games: [007, 1e3, true], size: 5}
pins:
  - {name: launch, game: 007, place: 2, from: 2027-06-01, until: 2027-06-02T18:00:00+02:00, rows: [list, nordic]}
boosts:
  - {name: promo, tag: [Calm], factor: 0.5}
caps:
  - {name: variety, per: provider, most: 2}
one_per_family: false
try_every: 0
`

func TestAFileIsReadAsItIsWritten(t *testing.T) {
	want := rules.Set{
		Version: 1, Revision: "12",
		Rows: []rules.Row{
			{Name: "trending", Source: rules.Trending},
			{
				Name: "nordic", Title: "Hits: Norway", Source: rules.Recommended, Size: 5,
				Providers: rules.Names{"red owl"}, Games: rules.Names{"007", "1e3", "true"}, Markets: rules.Names{"NO", "SE"},
			},
		},
		Pins:         []rules.Pin{{Name: "launch", Game: "007", Place: 2, From: 1811808000, Until: 1811952000, Rows: rules.Names{"list", "nordic"}}},
		Boosts:       []rules.Boost{{Name: "promo", Tags: rules.Names{"calm"}, Factor: 0.5}},
		Caps:         []rules.Cap{{Name: "variety", Per: "provider", Most: 2}},
		OnePerFamily: new(false), TryEvery: new(0),
	}
	asYAML, err := want.YAML()
	if err != nil {
		t.Fatal(err)
	}
	asJSON, err := json.Marshal(want)
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range []string{example, string(asYAML), string(asJSON), "\ufeff" + strings.ReplaceAll(example, "\n", "\r\n")} {
		if got, err := rules.Parse([]byte(file)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s\ngave %+v, %v", file, got, err)
		}
	}
	var stored rules.Set
	if err := json.Unmarshal(asJSON, &stored); err != nil || !reflect.DeepEqual(stored, want) {
		t.Errorf("it is stored as %+v, %v", stored, err)
	}
}

func TestAMistakeIsNamed(t *testing.T) {
	const head = "version: 1\n"
	for file, want := range map[string]string{
		"":                        "version: 1",
		"rows: [{name: a}]":       "version: 1",
		"version: 2\nshelves: []": "version 2",
		head + "---\n" + head:     "2 YAML documents",
		head + "pin: []":          `no key "pin"`,
		head + "boosts: [{name: b, tag: t, factor: 20%}]":    "line 2: `20%` is not a number",
		head + "caps: [{name: c, per: provider, most: 2.5}]": "line 2: `2.5` is not a whole number",
		head + "rows: [{name: r, markets: US-NJ/US-PA}]":     "write markets as a list",
		head + "rows:\n\t- {name: r}":                        "this is not YAML",
		head + "rows: 7":                                     "line 2",
		head + "try_every: 2":                                "try_every is 2",
		head + "sink_after: -1":                              "sink_after is -1",
		head + "rows: [{title: a}]":                          "row 1 needs a name",

		head + "rows: [{name: a, market: SE}]":                          `no key "market"`,
		head + "rows: [{name: a, markets: []}]":                         "all or none",
		head + "rows: [{name: a, markets: }]":                           "markets has no value",
		head + "rows: [{name: a, markets: US|SE}]":                      "as a list",
		head + "rows: [{name: a, markets: SE, markets: DE}]":            "markets",
		head + "rows: [{name: a}, {name: a}]":                           "another has that name",
		head + "rows: [{name: list}]":                                   "outside a lobby",
		head + "rows: [{name: a, source: hot}]":                         "want one of recommended",
		head + "rows: [{name: a, source: fixed}]":                       "needs games",
		head + "rows: [{name: a, until: 1/6/2027}]":                     "is not a time",
		head + "rows: [{name: a, from: 2027-06-01, until: 2027-06-01}]": "not after from",
		head + "pins: [{name: a, game: keno}]":                          "place is 0",
		head + "pins: [{name: a, place: 1}]":                            "game is empty",
		head + "pins: [{name: a, game: keno, place: 1, rows: foryou}]":  `no row "foryou"`,
		head + "boosts: [{name: a, factor: 2}]":                         "which games",
		head + "boosts: [{name: a, tag: b, factor: .nan}]":              "factor is NaN",
		head + "caps: [{name: a, per: studio, most: 2}]":                "want provider or category",
		head + "caps: [{name: a, per: provider}]":                       "disable it",
	} {
		if _, err := rules.Parse([]byte(file)); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "rules.") {
			t.Errorf("%q gave %v, want %q", file, err, want)
		}
	}
}

func TestNamesMustBeInTheCatalogue(t *testing.T) {
	set, err := rules.Parse([]byte(example))
	if err != nil {
		t.Fatal(err)
	}
	games := plays.Catalogue{"007": {Provider: "red owl", Tags: []string{"calm"}}, "1e3": {}, "true": {}}
	if err := set.CheckGames(games); err != nil {
		t.Error(err)
	}
	games["007"] = plays.Game{Provider: "blue kiln", Tags: []string{"calm"}}
	if err := set.CheckGames(games); err == nil || !strings.Contains(err.Error(), `row "nordic": no game has the provider "red owl": want one of blue kiln`) {
		t.Errorf("got %v", err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(example))
	f.Fuzz(func(t *testing.T, file []byte) {
		set, err := rules.Parse(file)
		if err != nil {
			return
		}
		stored, err := json.Marshal(set)
		if err != nil {
			t.Fatal(err)
		}
		var again rules.Set
		if err := json.Unmarshal(stored, &again); err != nil || again.Check() != nil {
			t.Errorf("%s is not read back: %v", stored, err)
		}
	})
}
