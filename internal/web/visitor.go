package web

import (
	"slices"
	"strconv"

	"foldin/internal/events"
	"foldin/internal/fold"
	"foldin/internal/player"
	"foldin/internal/plays"
)

// A postedPlay is a game in a visitor's history. Its fields mean what they do in an event.
type postedPlay struct {
	Game      id       `json:"game_id"`
	Rounds    *float64 `json:"rounds"`
	Seconds   *float64 `json:"seconds"`
	Timestamp moment   `json:"timestamp"`
}

// moment is a time as it was written, in a JSON string or a number.
type moment string

func (m *moment) UnmarshalJSON(data []byte) error {
	if text, err := strconv.Unquote(string(data)); err == nil {
		*m = moment(text)
	} else if string(data) != "null" {
		*m = moment(data)
	}
	return nil
}

// postedPlays checks a visitor's history. An entry with no timestamp gets no time.
func postedPlays(history []postedPlay) ([]plays.Play, error) {
	if len(history) > maxHistory {
		return nil, badRequest("history has %d entries: want at most %d", len(history), maxHistory)
	}
	all := make([]plays.Play, len(history))
	for i, posted := range history {
		var err error
		if all[i], err = posted.play("history[" + strconv.Itoa(i) + "]."); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// play names the field at fault first in its errors.
func (p postedPlay) play(place string) (plays.Play, error) {
	if err := plays.CheckID(string(p.Game)); err != nil {
		return plays.Play{}, badRequest("%sgame_id %v", place, err)
	}
	total, err := plays.TotalOf(p.Rounds, p.Seconds)
	if err != nil {
		return plays.Play{}, badRequest("%s%v", place, err)
	} else if total.Rounds == 0 {
		return plays.Play{}, badRequest("%srounds is 0: want 1 or more", place)
	}
	var millis int64
	if p.Timestamp != "" {
		if millis, err = events.ParseTime(string(p.Timestamp)); err != nil {
			return plays.Play{}, badRequest("%stimestamp %v", place, err)
		}
	}
	return plays.Play{Game: plays.GameID(string(p.Game)), Total: total, Last: millis / 1000}, nil
}

// visitorsHistory adds up a visitor's entries at the time now, in Unix seconds.
//
// An entry with no time was played just now, as an event with none was. But so many
// games that they cannot all be recent ones are the totals of a longer past, and
// keep no time: nothing says which of them came last.
func visitorsHistory(posted []plays.Play, now int64) *player.Import {
	var undated []string
	for _, p := range posted {
		if p.Last == 0 && len(undated) <= fold.RecentGames && !slices.Contains(undated, p.Game) {
			undated = append(undated, p.Game)
		}
	}
	h := new(player.Import)
	for _, p := range posted {
		if p.Last > now || p.Last == 0 && len(undated) <= fold.RecentGames {
			p.Last = now
		}
		p.First = p.Last
		h.History, h.Visits = h.History.Add(p), h.Visits.Add(plays.Visit{Game: p.Game, At: p.Last})
	}
	return h
}
