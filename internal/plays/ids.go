package plays

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Limits on input. Each is far above real use, and input past one is refused.
const (
	MaxIDBytes        = 256           // a player, game or round id, a category, provider, tag or market
	MaxGamesPerPlayer = 20_000        // different games in one history
	MaxGames          = 200_000       // games in a catalogue or a history file
	MaxTags           = 100           // tags of one game
	MaxSeconds        = 80_000 * 3600 // active time of one event or row
	MaxRounds         = 1_000_000_000 // rounds of one event or row
)

var (
	errEmpty   = errors.New("is empty")
	errTooLong = fmt.Errorf("is longer than %d bytes", MaxIDBytes)
	errNotText = errors.New("is not UTF-8 text")
)

// CheckID says why id cannot name a player, game or round. The message reads
// on from the field's name. A player's id is otherwise kept byte for byte,
// because lobbies build its Redis key themselves.
func CheckID(id string) error {
	switch {
	case id == "":
		return errEmpty
	case len(id) > MaxIDBytes:
		return errTooLong
	case !utf8.ValidString(id):
		return errNotText
	}
	return nil
}

// TrimPadding takes off what cannot be seen: white space, the NULs of
// fixed-width exports, and the marks that come with pasted or joined text.
func TrimPadding(text string) string {
	return strings.TrimFunc(text, func(r rune) bool { return unicode.IsSpace(r) || r == 0 || r == '\u200B' || r == '\uFEFF' })
}

// GameID is the one spelling of a game's id: trimmed, accents composed, case kept.
func GameID(id string) string { return norm.NFC.String(TrimPadding(id)) }

// Category is the one spelling of a category: trimmed and in lower case.
func Category(name string) string { return strings.ToLower(norm.NFKC.String(TrimPadding(name))) }

// Provider is the one spelling of a provider, which is that of a category.
func Provider(name string) string { return Category(name) }

// Tag is the one spelling of a tag, which is that of a category.
func Tag(name string) string { return Category(name) }

// Market is the one spelling of a market: trimmed and in upper case.
func Market(name string) string { return strings.ToUpper(norm.NFKC.String(TrimPadding(name))) }
