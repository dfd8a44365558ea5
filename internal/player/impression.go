package player

import (
	"cmp"
	"fmt"
	"slices"

	"foldin/internal/plays"
)

// MaxShown is the most games that one Impression may name.
const MaxShown = 200

// The names of rows that no lobby gave.
const (
	PlainList = "list"  // an impression with no row
	OtherRows = "other" // all rows past a limit on their number
)

// Impression says that a player was shown some games.
type Impression struct {
	Player string
	Shown  []string
	Row    string // of a lobby; "" is PlainList
	Market string // where the player is; "" is not known
	At     int64  // Unix milliseconds; 0 is now

	// Whoever applies it takes these from the edition.
	Aliases    plays.Aliases
	Experiment int64 // the start of the running one, or 0
}

// Normalise checks an impression that has come from outside, and gives its names their one spelling.
func (e *Impression) Normalise() error {
	if err := plays.CheckID(e.Player); err != nil {
		return fmt.Errorf("player_id %w", err)
	}
	if len(e.Shown) == 0 || len(e.Shown) > MaxShown {
		return fmt.Errorf("shown has %d games: want 1 to %d", len(e.Shown), MaxShown)
	}
	for i, game := range e.Shown {
		e.Shown[i] = plays.GameID(game)
		if err := plays.CheckID(e.Shown[i]); err != nil {
			return fmt.Errorf("shown[%d] %w", i, err)
		}
	}
	e.Row, e.Market = plays.TrimPadding(e.Row), plays.Market(e.Market)
	if err := plays.CheckID(e.Row); err != nil && e.Row != "" {
		return fmt.Errorf("row %w", err)
	}
	if err := plays.CheckID(e.Market); err != nil && e.Market != "" {
		return fmt.Errorf("market %w", err)
	}
	return nil
}

// When returns the impression's time, which is never after now.
func (e *Impression) When(now int64) int64 { return min(cmp.Or(e.At, now), now) }

// RowName returns the name that the impression is counted under.
func (e *Impression) RowName() string { return cmp.Or(e.Row, PlainList) }

// Games returns the main ids of the games that were shown, each once.
func (e *Impression) Games() []string {
	games := make([]string, len(e.Shown))
	for i, game := range e.Shown {
		games[i] = e.Aliases.Main(game)
	}
	slices.Sort(games)
	return slices.Compact(games)
}

func (e *Impression) apply(r *Record, now int64) Facts {
	at := e.When(now)
	if r.ErasedAt != 0 && at <= r.ErasedAt {
		return Facts{Outcome: Erased}
	}
	var facts Facts
	if e.Market != "" {
		facts = SetMarket{e.Market, at}.apply(r, now)
	}
	if r.Suppressed(now) { // Foldin offered nothing, so whatever was shown says nothing of its lists
		return facts
	}
	m, history := &r.Impressions, e.Aliases.Join(r.History(nil))
	row := m.placeOfRow(e.RowName())
	if e.Experiment != 0 && at >= e.Experiment {
		m.rowIn(e.Experiment, row).Impressions++
	}
	for _, game := range e.Games() {
		var lastPlayed int64
		if i, played := history.Find(game); played {
			lastPlayed = history[i].Last
		}
		m.note(HashOf(game), at/1000, lastPlayed, row)
	}
	m.trim(at / 1000)
	return Facts{Outcome: Applied, At: at}
}
