package files

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"foldin/internal/events"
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
)

// schema is the fields of one kind of file.
type schema struct {
	required [][]field // one of each group
	optional []field
}

var (
	historySchema   = schema{[][]field{{playerID}, {gameID}, {rounds, seconds, minutes, hours, roundID}}, []field{category, timestamp, voided, untimedRounds, timedMillis, firstUnix, visitsUnix, market}}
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

// request is what to look for in a header: a schema and the user's flags.
type request struct {
	schema
	mapped [fieldCount]string // the column that --column gives a field
	tests  []test
}

// test is the --where flags of one column.
type test struct {
	events.Condition
	column int
}

func newRequest(s schema, o Options) (request, error) {
	q, fields := request{schema: s}, s.fields()
	for _, flag := range o.Column {
		name, column, _ := strings.Cut(flag, "=")
		i := slices.IndexFunc(fields, func(f field) bool {
			return slices.ContainsFunc(fieldNames[f], func(n string) bool { return headingKey(n) == headingKey(name) })
		})
		if column = strings.TrimSpace(column); i < 0 || column == "" {
			return q, fmt.Errorf("--column %q: write FIELD=COLUMN, where FIELD is one of %s", flag, joinFields(fields, ", "))
		}
		if q.mapped[fields[i]] != "" {
			return q, fmt.Errorf("--column names %s twice", fields[i])
		}
		q.mapped[fields[i]] = column
	}
	conditions, err := events.ParseWhere(o.Where, "COLUMN", func(a, b string) bool { return headingKey(a) == headingKey(b) })
	for _, c := range conditions {
		q.tests = append(q.tests, test{Condition: c})
	}
	return q, err
}

// binding is where a file keeps what a request asks for.
type binding struct {
	column [fieldCount]int // -1 for a field that the file lacks
	tests  []test
	found  int // how many fields it has
}

// bind looks for q among headings. Even with an error, the binding tells how
// many fields were found.
func (q request) bind(headings []string) (b binding, err error) {
	keys := make([]string, len(headings))
	for i, h := range headings {
		keys[i] = headingKey(h)
	}
	fail := func(format string, args ...any) {
		if err == nil {
			err = fmt.Errorf(format, args...)
		}
	}
	find := func(heading string) int {
		i := slices.Index(keys, headingKey(heading))
		if i >= 0 && slices.Contains(keys[i+1:], keys[i]) {
			fail("two columns are called %s; rename one, or give its number to --column", quote(headings[i]))
		}
		return i
	}
	named := func(flag, heading string) int {
		if n, notNumber := strconv.Atoi(heading); notNumber == nil && n >= 1 && n <= len(keys) {
			return n - 1
		}
		i := find(heading)
		if i < 0 {
			fail("%s names the column %s, which is not among the %d here: %s", flag, quote(heading), len(keys), quoteAll(headings))
		}
		return i
	}
	for f := range fieldCount {
		if b.column[f] = -1; q.mapped[f] != "" {
			b.column[f] = named("--column", q.mapped[f])
			if other := slices.Index(b.column[:f], b.column[f]); other >= 0 && b.column[f] >= 0 && !sharesColumn(field(other), f) {
				fail("--column takes both %s and %s from the column %s", field(other), f, quote(headings[b.column[f]]))
			}
		}
	}
	timeMapped := slices.ContainsFunc(timeFields, func(f field) bool { return q.mapped[f] != "" })
	for _, f := range q.fields() {
		for _, name := range fieldNames[f] {
			if q.mapped[f] != "" || b.column[f] >= 0 || timeMapped && slices.Contains(timeFields, f) {
				break
			}
			if i := find(name); !slices.Contains(b.column[:], i) {
				b.column[f] = i
			}
		}
		if b.column[f] >= 0 {
			b.found++
		}
	}
	for _, group := range q.required {
		if !slices.ContainsFunc(group, func(f field) bool { return b.column[f] >= 0 }) {
			fail("no column is called %s among %s; name it with --column %s=NAME, or for a file with no header use --no-header --column %[3]s=NUMBER",
				joinFields(group, " or "), quoteAll(headings), group[0])
		}
	}
	for _, t := range q.tests {
		t.column = named("--where", t.Name)
		b.tests = append(b.tests, t)
	}
	return b, err
}

// sharesColumn reports whether two fields may come from one column: a game's id may
// serve as its name, and so on, but no id is an amount, a time or another id.
func sharesColumn(a, b field) bool {
	isLabel := func(f field) bool { return f == gameName || f == category || f == provider || f == tags || f == family }
	return (a == gameID || isLabel(a)) && isLabel(b) || a == timestamp && (b == firstUnix || b == visitsUnix || b == roundID)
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
