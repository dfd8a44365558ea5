package files

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// field is a column that Foldin understands.
type field int

const (
	playerID field = iota
	gameID
	rounds
	seconds
	minutes
	hours
	category
	timestamp
	voided
	roundID
	untimedRounds
	timedMillis
	firstUnix
	visitsUnix
	market
	gameName
	speed
	markets
	enabled
	released
	provider
	tags
	blockedMarkets
	sameAs
	family
	until
	reason
	fieldCount
)

// fieldNames gives each field's name, and then others that it answers to.
var fieldNames = [fieldCount][]string{
	playerID: {"player_id"}, gameID: {"game_id"}, rounds: {"rounds"}, seconds: {"seconds"},
	minutes: {"minutes"}, hours: {"hours"}, category: {"game_category", "category"},
	timestamp: {"timestamp"}, voided: {"voided"}, roundID: {"round_id"}, untimedRounds: {"untimed_rounds"}, timedMillis: {"timed_ms"},
	firstUnix: {"first_unix"}, visitsUnix: {"visits_unix"}, market: {"market"},
	gameName: {"name", "game_name"}, speed: {"speed"}, markets: {"markets", "market"},
	enabled: {"enabled"}, released: {"released"}, provider: {"provider"}, tags: {"tags"}, blockedMarkets: {"blocked_markets"},
	sameAs: {"same_as"}, family: {"family"}, until: {"until"}, reason: {"reason"},
}

func (f field) String() string { return fieldNames[f][0] }

var (
	timeFields   = []field{seconds, minutes, hours} // finest first
	amountFields = []field{seconds, minutes, hours, rounds}
	listFields   = []field{markets, blockedMarkets, tags, visitsUnix}
)

// schema is the fields of one kind of file.
type schema struct {
	required [][]field // one of each group
	optional []field
}

var (
	historySchema   = schema{[][]field{{playerID}, {gameID}}, append([]field{rounds, seconds, minutes, hours}, historyDetails...)}
	valuesSchema    = schema{[][]field{{playerID}, {gameID}, {rounds, seconds, minutes, hours}}, historyDetails}
	historyDetails  = []field{roundID, category, timestamp, voided, untimedRounds, timedMillis, firstUnix, visitsUnix, market}
	pairsSchema     = schema{[][]field{{playerID}, {gameID}}, amountFields}
	playersSchema   = schema{[][]field{{playerID}}, []field{untimedRounds, timedMillis}}
	registerSchema  = schema{playersSchema.required, []field{untimedRounds, timedMillis, until, reason}}
	catalogueSchema = schema{[][]field{{gameID}}, []field{gameName, category, speed, markets, enabled, released, provider, tags, blockedMarkets, sameAs, family}}
)

func (s schema) fields() []field { return append(slices.Concat(s.required...), s.optional...) }

// mayBeList reports that one field is enough, and is the player: such a file needs no header.
func (s schema) mayBeList() bool { return len(s.required) == 1 && s.required[0][0] == playerID }

func joinFields(fields []field, sep string) string {
	names := make([]string, len(fields))
	for i, f := range fields {
		names[i] = f.String()
	}
	return strings.Join(names, sep)
}

// headingKey is the form in which column names are compared, so that
// "Player ID" and playerId both mean player_id.
func headingKey(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || r == '\uFEFF' || unicode.IsSpace(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}

// quote shows a user's text in a message: escaped, and cut short.
func quote(text string) string {
	const most = 60
	if len(text) > most {
		return strconv.Quote(strings.ToValidUTF8(text[:most], "?")) + "…"
	}
	return strconv.Quote(text)
}

func quoteAll(texts []string) string {
	const most = 12
	var quoted []string
	for _, text := range texts[:min(len(texts), most)] {
		quoted = append(quoted, quote(text))
	}
	if len(texts) > most {
		quoted = append(quoted, "…")
	}
	return strings.Join(quoted, ", ")
}
