package recommend

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"foldin/internal/player"
	"foldin/internal/plays"
)

// Verdict says why a player's list has a game, or lacks it. Its JSON is public.
type Verdict struct {
	Game    string `json:"game_id"` // its main id
	Listed  bool   `json:"listed"`
	Place   int    `json:"place,omitempty"` // in the list, from 1
	Row     string `json:"row,omitempty"`   // of the player's lobby, if one has the game
	Reason  string `json:"reason"`
	Rule    string `json:"rule,omitempty"`
	Message string `json:"message"`
}

// Why answers for the list that List gives, and for the lobby that Lobby gives.
func Why(e *Edition, r *player.Record, game string, q Query, trending []string, now int64) Verdict {
	v := Verdict{Game: e.Aliases.Main(game)}
	if r.Suppressed(now) {
		v.Reason, v.Message = Suppressed, "The player is suppressed, and is offered nothing."
		return v
	}
	ofLobby := q
	ofLobby.Size = 0
	for _, row := range Lobby(e, r, ofLobby, trending, now).Rows {
		if slices.Contains(row.Games, v.Game) {
			v.Row = row.Name
		}
	}
	s := e.begin(r, &q, now)
	defer s.end()
	if v.Reason, v.Message = s.whyBarred(v.Game); v.Reason == "" {
		s.whyPlaced(&v)
	}
	return v
}

// whyBarred says why a list cannot have a game whatever its score, or returns "".
func (s *scratch) whyBarred(id string) (reason, message string) {
	game := s.e.Game(id)
	g, numbered := s.numbers[id]
	for _, c := range conditions {
		if numbered && !c.passes(&game, s.scope) {
			return c.name, s.describe(c.name, id, &game)
		}
	}
	switch {
	case !numbered:
		return "unknown_game", "No such game is in the catalogue or the model."
	case !s.e.reaches(id, &game, s.q.Player):
		return "on_trial", "The catalogue lacks it, so it reaches only a share of the players until more have played it."
	case !s.q.Filter.Allows(&game):
		return "filtered", "It lacks the category, provider or tag that the list was asked for."
	case s.excludes(id):
		return "excluded", "The list was asked for without it."
	case s.hasPlayed(id) && !s.e.IncludePlayed && !s.q.IncludePlayed:
		return "played", "The player has played it, and the list is of games that they have not."
	case g >= s.inModel:
		return "not_in_model", "The model lacks it so far. A running consumer adds it within seconds."
	}
	return "", ""
}

// describe says in words that a game fails a condition.
func (s *scratch) describe(condition, id string, game *plays.Game) string {
	where := "the player's market is not known."
	if s.market != "" {
		where = "the player is in " + s.market + "."
	}
	switch condition {
	case "disabled":
		for _, name := range s.e.Aliases.Names(id) {
			if !s.e.Catalogue[id].Disabled && s.e.Catalogue[name].Disabled {
				return fmt.Sprintf("Its other name, %s, is disabled.", name)
			}
		}
		return "It is disabled."
	case "not_in_catalogue":
		return "The catalogue lacks it."
	case "not_released":
		return "It is not released until " + time.Unix(game.Released, 0).UTC().Format("2 January 2006, 15:04 UTC.")
	case "not_in_market":
		if slices.Contains(game.Markets, plays.Nowhere) {
			return fmt.Sprintf("Its names, %s, have no market in common.", strings.Join(s.e.Aliases.Names(id), " and "))
		}
		return fmt.Sprintf("It is offered only in %s, and %s", strings.Join(game.Markets, ", "), where)
	case "blocked_in_market":
		return fmt.Sprintf("It is blocked in %s, and %s", strings.Join(game.BlockedMarkets, ", "), where)
	}
	return "The catalogue lacks it, so it is offered only where it has been played, and " + where
}

// whyPlaced says where the model has a game that the list may have, and what has moved it.
func (s *scratch) whyPlaced(v *Verdict) {
	list, from := s.list()
	g, size := s.numbers[v.Game], len(list.games)
	var by *mover
	if i := slices.Index(list.games, g); i >= 0 {
		v.Listed, v.Place = true, i+1
		if j := slices.IndexFunc(list.moves, func(m move) bool { return m.place == i }); j >= 0 {
			by = list.moves[j].by
		}
	} else if len(s.limits) > 0 && s.tierOf(g) > s.floor {
		by = s.limitOn(g, -1)
	}
	ranked, _ := from.first(MaxListSize)
	c := candidate{game: g, place: float32(slices.Index(ranked, g) + 1)}
	byModel := fmt.Sprintf("The model ranks it number %v for this player", c.place)
	if c.place == 0 {
		byModel = fmt.Sprintf("The model ranks it below the best %d for this player", MaxListSize)
	}
	inReach := c.place > 0 && int(c.place) <= size
	if s.replace(&c); !v.Listed && !c.lifted && int(c.place) > size {
		by = cmp.Or(c.by, by)
	}
	later := slices.IndexFunc(list.pinnedLater, func(p *pin) bool { return p.game == g })
	switch {
	case later >= 0:
		p := list.pinnedLater[later]
		v.Reason, v.Rule, v.Message = TermPin, p.rule, fmt.Sprintf("%s, and %s to place %d, past the list's end.", byModel, p.describe(), p.place)
	case by != nil && (v.Listed || inReach):
		v.Reason, v.Rule, v.Message = by.term, by.rule, byModel+", and "+by.describe()+"."
	case v.Listed:
		v.Reason, v.Message = "ranked", byModel+"."
	case inReach:
		v.Reason, v.Message = "displaced", byModel+", and games that were pinned, boosted or tried have taken the places."
	default:
		v.Reason, v.Message = "outranked", fmt.Sprintf("%s, and the list has %d places.", byModel, size)
	}
}

func (m *mover) describe() string {
	switch m.term {
	case TermPin:
		return fmt.Sprintf("the rule %q pins it", m.rule)
	case TermBoost:
		return fmt.Sprintf("the boost %q moves it", m.rule)
	case TermCap:
		return fmt.Sprintf("the cap %q lets other games go first", m.rule)
	case TermFamily:
		return "it waits behind another game of its family"
	case TermTry:
		return "it is being tried, as few have played it"
	}
	return "it has sunk for some days, as the player has been shown it and has not played it"
}
