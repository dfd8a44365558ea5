// Package rules holds what an operator says about lists beyond the catalogue: the rows
// of the lobby, and pins, boosts and caps. It reads and checks the file, and package
// recommend applies it. The JSON names are a stored format, and are those of the file.
package rules

import (
	"cmp"
	"slices"
	"strings"

	"foldin/internal/plays"
)

// Version is that of the file's format.
const Version = 1

// Set is one rules file. The zero value is the defaults.
type Set struct {
	Version  int    `json:"version"            yaml:"version"`
	Revision string `json:"revision,omitempty" yaml:"revision,omitempty"` // the operator's own name for it

	Rows   []Row   `json:"rows,omitempty"   yaml:"rows,omitempty"` // none is DefaultRows
	Pins   []Pin   `json:"pins,omitempty"   yaml:"pins,omitempty"`
	Boosts []Boost `json:"boosts,omitempty" yaml:"boosts,omitempty"`
	Caps   []Cap   `json:"caps,omitempty"   yaml:"caps,omitempty"`

	OnePerFamily *bool `json:"one_per_family,omitempty" yaml:"one_per_family,omitempty"`
	SinkAfter    *int  `json:"sink_after,omitempty"     yaml:"sink_after,omitempty"` // impressions with no play; 0 is never
	TryEvery     *int  `json:"try_every,omitempty"      yaml:"try_every,omitempty"`  // places; 0 is never
}

// The sources of a row's games.
const (
	Recommended      = "recommended"
	ContinuePlaying  = "continue_playing"
	BecauseYouPlayed = "because_you_played"
	Trending         = "trending"
	New              = "new"
	Fixed            = "fixed" // the row's Games, in their order
)

// List stands in a rule's Rows for every list outside a lobby.
const List = "list"

// Row is one row of the lobby.
type Row struct {
	Name          string `json:"name"                     yaml:"name"`
	Title         string `json:"title,omitempty"          yaml:"title,omitempty"`
	Source        string `json:"source"                   yaml:"source"`
	Size          int    `json:"size,omitempty"           yaml:"size,omitempty"`
	IncludePlayed bool   `json:"include_played,omitempty" yaml:"include_played,omitempty"`
	Match         `yaml:",inline"`
	When          `yaml:",inline"`
}

// Rule is what pins, boosts and caps have in common.
type Rule struct {
	Name string `json:"name"           yaml:"name"`
	Rows Names  `json:"rows,omitempty" yaml:"rows,omitempty"` // where it holds; none is the usual places
	When `yaml:",inline"`
}

// Pin puts a game in a place, counted from 1.
type Pin struct {
	Rule  `yaml:",inline"`
	Game  string `json:"game"  yaml:"game"`
	Place int    `json:"place" yaml:"place"`
}

// Boost divides the places of some games by a factor. That means the same under every
// model, which adding to their scores would not.
type Boost struct {
	Rule   `yaml:",inline"`
	Match  `yaml:",inline"`
	Factor float64 `json:"factor" yaml:"factor"`
}

// Cap lets a list have at most so many of some games, for as long as others are left.
type Cap struct {
	Rule  `yaml:",inline"`
	Match `yaml:",inline"`
	Per   string `json:"per,omitempty" yaml:"per,omitempty"` // provider or category: each has its own count
	Most  int    `json:"most"          yaml:"most"`
}

// GroupOf returns the name of the count that a game adds to, if it adds to one.
func (c *Cap) GroupOf(g *plays.Game) (name string, counts bool) {
	switch c.Per {
	case "provider":
		return g.Provider, g.Provider != ""
	case "category":
		return g.Category, g.Category != ""
	}
	return "", true
}

// Filter picks games by their labels. A game must have one of the names in each list that has any.
type Filter struct {
	Categories Names `json:"category,omitempty" yaml:"category,omitempty"`
	Providers  Names `json:"provider,omitempty" yaml:"provider,omitempty"`
	Tags       Names `json:"tag,omitempty"      yaml:"tag,omitempty"`
}

// IsEmpty reports whether f lets every game through.
func (f *Filter) IsEmpty() bool { return len(f.Categories)+len(f.Providers)+len(f.Tags) == 0 }

// Allows reports whether a game passes f.
func (f *Filter) Allows(g *plays.Game) bool {
	return f.Categories.allow(g.Category) && f.Providers.allow(g.Provider) &&
		(len(f.Tags) == 0 || slices.ContainsFunc(g.Tags, f.Tags.allow))
}

// Match picks games by their labels and their ids.
type Match struct {
	Filter `yaml:",inline"`
	Games  Names `json:"games,omitempty" yaml:"games,omitempty"`
}

// MatchesAll reports whether m lets every game through.
func (m *Match) MatchesAll() bool { return m.IsEmpty() && len(m.Games) == 0 }

// When says in which markets and at which times something holds.
type When struct {
	Markets Names `json:"markets,omitempty" yaml:"markets,omitempty"` // none is all; US covers US-NJ
	From    Time  `json:"from,omitzero"     yaml:"from,omitempty"`
	Until   Time  `json:"until,omitzero"    yaml:"until,omitempty"` // the first moment at which it no longer holds
}

// Holds reports whether w covers a market at the time now, in Unix seconds.
func (w *When) Holds(market string, now int64) bool {
	if now < int64(w.From) || w.Until != 0 && now >= int64(w.Until) {
		return false
	}
	return w.Markets.allow(market) || w.Markets.allow(CountryOf(market))
}

// CountryOf returns US for US-NJ, and for US.
func CountryOf(market string) string {
	country, _, _ := strings.Cut(market, "-")
	return country
}

// DefaultRowSize is the length of a row that gives none.
const DefaultRowSize = 10

// DefaultRows is the lobby of a file that has no rows.
var DefaultRows = []Row{
	{Name: ContinuePlaying, Source: ContinuePlaying},
	{Name: "for_you", Source: Recommended},
	{Name: BecauseYouPlayed, Source: BecauseYouPlayed},
	{Name: Trending, Source: Trending},
	{Name: New, Source: New},
}

// WithDefaults returns s with every default spelt out.
func (s Set) WithDefaults() Set {
	if len(s.Rows) == 0 {
		s.Rows = DefaultRows
	}
	s.Version, s.OnePerFamily = Version, cmp.Or(s.OnePerFamily, new(true))
	s.SinkAfter, s.TryEvery = cmp.Or(s.SinkAfter, new(2)), cmp.Or(s.TryEvery, new(10))
	return s
}

// Rules returns the common part of each pin, boost and cap.
func (s *Set) Rules() []*Rule {
	var all []*Rule
	for i := range s.Pins {
		all = append(all, &s.Pins[i].Rule)
	}
	for i := range s.Boosts {
		all = append(all, &s.Boosts[i].Rule)
	}
	for i := range s.Caps {
		all = append(all, &s.Caps[i].Rule)
	}
	return all
}

// Dates returns, in rising order, the Unix seconds at which a stored list may change
// because a rule begins or ends.
func (s *Set) Dates() (dates []int64) {
	for _, r := range s.Rules() {
		for _, date := range [...]Time{r.From, r.Until} {
			if date != 0 && r.Rows.allow(List) {
				dates = append(dates, int64(date))
			}
		}
	}
	slices.Sort(dates)
	return dates
}
