package web

import (
	"encoding/json/jsontext"
	jsonv2 "encoding/json/v2"
	"slices"

	"foldin/internal/plays"
	"foldin/internal/recommend"
	"foldin/internal/rules"
)

// narrowing is what a caller may ask of a list, in a query string or a body.
type narrowing struct {
	K             *int   `json:"k"`
	Offset        int    `json:"offset"`
	Market        string `json:"market"`
	Category      labels `json:"category"`
	Provider      labels `json:"provider"`
	Tag           labels `json:"tag"`
	Exclude       []id   `json:"exclude"`
	Games         []id   `json:"games"`
	IncludePlayed bool   `json:"include_played"`
}

// labels is a JSON string, or an array of them.
type labels []string

func (l *labels) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if dec.PeekKind() == jsontext.KindBeginArray {
		return jsonv2.UnmarshalDecode(dec, (*[]string)(l))
	}
	*l = labels{""}
	return jsonv2.UnmarshalDecode(dec, &(*l)[0])
}

// The parameters that only some calls take.
type takes uint8

const (
	takesOffset takes = 1 << iota
	takesPlayed
	takesGames
)

// query reads the parameters that narrow a list.
func (p *params) query(also takes, explain bool) recommend.Query {
	n := narrowing{K: p.number("k"), Category: p.all("category"), Provider: p.all("provider"), Tag: p.all("tag"), Exclude: ids(p.all("exclude"))}
	n.Market, _ = p.one("market")
	if also&takesOffset != 0 {
		if offset := p.number("offset"); offset != nil {
			n.Offset = *offset
		}
	}
	if also&takesPlayed != 0 {
		n.IncludePlayed = p.flag("include_played")
	}
	if also&takesGames != 0 {
		n.Games = ids(p.all("games"))
	}
	q, err := n.query(explain)
	if p.err == nil {
		p.err = err
	}
	return q
}

func (n *narrowing) query(explain bool) (q recommend.Query, err error) {
	q = recommend.Query{Offset: n.Offset, Market: plays.Market(n.Market), IncludePlayed: n.IncludePlayed}
	if n.K != nil {
		q.Size = *n.K
	}
	switch {
	case n.K != nil && (q.Size < 1 || q.Size > recommend.MaxListSize):
		return q, badRequest("k is %d: want 1 to %d", q.Size, recommend.MaxListSize)
	case explain && q.Size > maxExplained:
		return q, badRequest("k is %d: want at most %d with explain", q.Size, maxExplained)
	case explain && n.K == nil && len(n.Games) > maxExplained:
		return q, badRequest("games has %d games: want at most %d with explain, or give k", len(n.Games), maxExplained)
	case n.Offset < 0 || n.Offset > recommend.MaxOffset:
		return q, badRequest("offset is %d: want 0 to %d", n.Offset, recommend.MaxOffset)
	case len(n.Market) > plays.MaxIDBytes:
		return q, badRequest("market may have at most %d bytes", plays.MaxIDBytes)
	case max(len(n.Category), len(n.Provider), len(n.Tag)) > maxLabels:
		return q, badRequest("category, provider and tag may each have at most %d names", maxLabels)
	case len(n.Exclude) > maxExcluded:
		return q, badRequest("exclude has %d games: want at most %d", len(n.Exclude), maxExcluded)
	case len(n.Games) > recommend.MaxListSize || n.Games != nil && len(n.Games) == 0:
		return q, badRequest("games has %d games: want 1 to %d", len(n.Games), recommend.MaxListSize)
	}
	q.Filter = rules.Filter{Categories: n.Category.names(), Providers: n.Provider.names(), Tags: n.Tag.names()}
	if err := q.Filter.Spell(); err != nil {
		return q, badRequest("%v", err)
	}
	if q.Exclude, err = gameIDs("exclude", n.Exclude); err == nil {
		q.Games, err = gameIDs("games", n.Games)
	}
	return q, err
}

// names leaves out the empty ones, which a form sends for no choice.
func (l labels) names() rules.Names {
	return rules.Names(slices.DeleteFunc(l, func(name string) bool { return plays.TrimPadding(name) == "" }))
}

func gameIDs(key string, given []id) ([]string, error) {
	games := texts(given)
	for i, game := range games {
		if err := plays.CheckID(game); err != nil {
			return nil, badRequest("%s[%d] %v", key, i, err)
		}
		games[i] = plays.GameID(game)
	}
	return games, nil
}

func ids(texts []string) []id { return convert[id](texts) }

func texts(ids []id) []string { return convert[string](ids) }

func convert[To, From ~string](from []From) []To {
	if from == nil {
		return nil
	}
	to := make([]To, len(from))
	for i := range from {
		to[i] = To(from[i])
	}
	return to
}
