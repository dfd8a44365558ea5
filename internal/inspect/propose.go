package inspect

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"foldin/internal/events"
)

// A proposal goes by the names that platforms give their fields, and checks each guess
// against the values. Names are matched as words, so game.id, gameId and GAME_ID are one.
// Of each list of patterns, an earlier one is the better sign.
var (
	playerNames = endings(`player ?id`, `(user|customer|member|punter|patron) ?(id|uuid|key|ref)|player (uuid|key|ref)`, `(account|acct|client|cust|customer) ?(id|no|number)`,
		`player|user|customer|uid|pid|user ?name|account`)
	gameNames = endings(`game ?id`, `game ?(code|key|ref|slug|uuid|sku)`, `game`, `(item|product|content|title) ?(id|code)`, `game ?(name|title)|item|product|title`)
	idNames   = endings(`round ?id`, `round ?(ref|reference|uuid|key|code)`, `(spin|hand|play|game ?cycle) ?id`, `round`, `(bet|wager) ?id`)
	lastIDs   = endings(`(transaction|tx|txn|event) ?(id|uuid)`) // a void has another than its round

	secondsNames = endings(`seconds|secs`, `(duration|elapsed|play ?time|time played|time spent|length)( \w+)?`, `(spin|round|hand|play|game)( time)? (ms|millis|s|sec)`, `minutes|mins|hours|hrs|hours played`)
	roundsNames  = endings(`rounds`, `spins|hands|plays|(round|spin|hand|play) ?count`)
	timeNames    = endings(`timestamp`, `(ended|finished|settled|closed|completed|end)( \w+)?`, `(event|occurred|played|placed|created)( \w+){0,2}`, `ts|time|at|date|datetime|when|day|ts ms`, `(started|start)( \w+)?`)
	startNames   = endings(`(started|start|opened|began)( \w+)?`)
	voidedNames  = endings(`voided`, `void|cancell?ed|rolled ?back|rollback|reversed|refunded`)
	marketNames  = endings(`market`, `jurisdiction|(market|jurisdiction) (code|id)`)
	groupNames   = endings(`^category|game category`, `game type|vertical`)

	kindNames = regexp.MustCompile(`(^| )(type|kind|action|event|event name|status|state|operation|direction|topic)$`)
	modeNames = regexp.MustCompile(`(^| )(mode|type|kind|wallet|currency)$`)
	freeNames = regexp.MustCompile(`(^| )(demo|test|fun|practice|bot|free ?(spin|round|play|bet))( (mode|play|user|account|player))?$`)

	voidValues  = regexp.MustCompile(`void|roll(ed)? ?back|cancel|refund|revers`)
	moneyValues = regexp.MustCompile(`(^| )(win|credit|pay ?out|prize|jackpot|deposit|withdraw)`) // taking one back leaves the round played
	stakeWords  = regexp.MustCompile(`bet|debit|wager|stake|round`)
	closeValues = regexp.MustCompile(`(^| )(closed?|end(ed)?|finish(ed)?|complete[d]?|settled?)$`)
	betValues   = regexp.MustCompile(`(^| )(bets?|debit|wagers?|stake|spin|round|play(ed)?)( placed)?$`)
	freeValues  = regexp.MustCompile(`(^| )(demo|fun|practice|test|free( ?(spins?|rounds?|play|bet))?)( |$)`)
	goodValues  = regexp.MustCompile(`^(ok|success(ful)?|accepted|approved|confirmed|done|won|lost|win|loss)$`)

	plainKey = regexp.MustCompile(`^(\$(key|headers|topic)|[A-Za-z_]\w*)$`)
)

func endings(patterns ...string) (all []*regexp.Regexp) {
	for _, p := range patterns {
		all = append(all, regexp.MustCompile(`(^| )(`+p+`)$`))
	}
	return all
}

// maxKinds is the most values that a field may have to count as the kind of a record.
const maxKinds = 20

type proposer struct {
	fields []*Field // those that no flag has taken yet
	isFile bool
	events.Mapping
	notes []string
}

// propose returns the flags that seem to read the fields, and what the user should know of them.
func propose(fields []*Field, isFile bool) (events.Mapping, []string) {
	p := &proposer{fields: slices.DeleteFunc(slices.Clone(fields), func(f *Field) bool { return f.Filled == 0 }), isFile: isFile, notes: []string{}}
	p.unwrapDebezium()
	isID := func(f *Field) bool { return !f.is(aBoolean) && !f.is(aTime) }
	player := p.take(playerNames, isID)
	if player == nil {
		if player = p.take(endings(`^key`), func(f *Field) bool { return f.Path == events.KeyPath }); player != nil {
			p.note("No field looks like a player's id, so the record's key is taken for it.")
		}
	}
	p.require("player_id", player)
	p.require("game_id", p.take(gameNames, isID))
	// A round's number within its session, or a ladder's, would make all later rounds repeats.
	isRoundID := func(f *Field) bool { return isID(f) && 8*f.Distinct > f.Filled }
	id := p.take(idNames, isRoundID)
	p.field("market", p.take(marketNames, isID))
	p.field("category", p.take(groupNames, isID))
	p.field("rounds", p.take(roundsNames, (*Field).isNumeric))
	p.proposeTimes()
	hasVoids := p.proposeKinds()
	if id == nil && !hasVoids {
		id = p.take(lastIDs, isRoundID)
	}
	p.field("round_id", id)
	p.leaveOutFreePlay()
	return p.Mapping, p.notes
}

func (p *proposer) note(format string, args ...any) {
	p.notes = append(p.notes, fmt.Sprintf(format, args...))
}

// take returns the field that fits and has the best name, or nil. Of equals it prefers one
// that the value itself has, one that more records have, and the shorter path.
func (p *proposer) take(names []*regexp.Regexp, fits func(*Field) bool) *Field {
	for _, name := range names {
		matches := slices.DeleteFunc(slices.Clone(p.fields), func(f *Field) bool { return !name.MatchString(words(f.Path)) || !fits(f) })
		if len(matches) == 0 {
			continue
		}
		best := slices.MinFunc(matches, func(a, b *Field) int {
			return cmp.Or(strings.Count(a.Path, "$")-strings.Count(b.Path, "$"), b.Filled-a.Filled, len(a.Path)-len(b.Path))
		})
		p.fields = slices.DeleteFunc(p.fields, func(f *Field) bool { return f == best })
		return best
	}
	return nil
}

// field says where a field is, unless it is read from there anyway.
func (p *proposer) field(name string, f *Field) {
	if f != nil && f.Path != name && (!p.isFile || len(f.steps) != 1 || strings.Contains(f.Path, ".") || words(f.Path) != words(name)) {
		p.Field = append(p.Field, name+"="+f.Path)
	}
}

func (p *proposer) require(name string, f *Field) {
	if p.field(name, f); f == nil {
		p.note("No field looks like %s: name it with --field %[1]s=PATH.", name)
	}
}

// unwrapDebezium keeps the rows that a table has gained, and only the fields of those.
func (p *proposer) unwrapDebezium() {
	for _, envelope := range []string{"", "payload."} {
		isRow := func(f *Field) bool { return strings.HasPrefix(f.Path, envelope+"after.") }
		if slices.ContainsFunc(p.fields, isRow) && slices.ContainsFunc(p.fields, func(f *Field) bool { return f.Path == envelope+"op" }) {
			p.fields = slices.DeleteFunc(p.fields, func(f *Field) bool { return !isRow(f) })
			p.Where = append(p.Where, envelope+"op!=d")
			p.note("These are Debezium's envelopes. Each insert or update of a row is read, and the round's id makes them count once.")
		}
	}
}

// proposeTimes finds when a round was played, and for how long.
func (p *proposer) proposeTimes() {
	at := p.take(timeNames, func(f *Field) bool { return f.isTime() || p.isFile && !f.is(aBoolean) && f.spellsDates() })
	p.field("timestamp", at)
	length := p.take(secondsNames, func(f *Field) bool {
		return f.is(aDuration) || !f.isTime() && (f.isNumeric() || p.isFile && !f.is(aBoolean))
	})
	if length != nil {
		p.proposeSeconds(length)
	} else if start := p.take(startNames, (*Field).isTime); start != nil && at != nil && timeNames[1].MatchString(words(at.Path)) {
		p.Compute = append(p.Compute, fmt.Sprintf("seconds=%s != nil && %s != nil ? date(%[1]s) - date(%[2]s) : nil", at.variable(), start.variable()))
	}
}

var localDate = regexp.MustCompile(`^(\d{8}|\d{1,4}[-/. ]\w{1,9}[-/. ]\d{2,4}.*)$`)

func (f *Field) spellsDates() bool { return localDate.MatchString(f.Examples[0]) }

var units = []struct {
	name    *regexp.Regexp
	formula string
	column  string // that a file can give it in
}{
	{regexp.MustCompile(`\b(s|secs?|seconds)\b`), "", ""},
	{regexp.MustCompile(`\b(ms|msec|millis|milliseconds)\b`), " / 1000", ""},
	{regexp.MustCompile(`\b(us|micros|microseconds)\b`), " / 1000000", ""},
	{regexp.MustCompile(`\b(ns|nanos|nanoseconds)\b`), " / 1000000000", ""},
	{regexp.MustCompile(`\b(mins?|minutes)\b`), " * 60", "minutes"},
	{regexp.MustCompile(`\b(h|hrs?|hours)\b`), " * 3600", "hours"},
}

func (p *proposer) proposeSeconds(f *Field) {
	formula, known := "", f.is(aDuration)
	for _, unit := range units {
		if !known && unit.name.MatchString(words(f.Path)) {
			if formula, known = unit.formula, true; p.isFile && unit.column != "" {
				p.field(unit.column, f)
				return
			}
		}
	}
	if !known {
		unit := "seconds"
		if len(f.numbers) > 0 && median(f.numbers) > 300 && !p.isFile { // a file's row may sum up many rounds
			unit, formula = "milliseconds", " / 1000"
		}
		p.note("The name of %s gives no unit. It is taken to be in %s: check that.", f.Path, unit)
	}
	value := f.variable()
	if formula == "" {
		p.field("seconds", f)
		return
	} else if !f.is(aNumber) {
		value = "float(" + value + ")"
	}
	// Wins and voids often lack it, and a round with no time takes its game's usual one.
	p.Compute = append(p.Compute, fmt.Sprintf("seconds=%s != nil ? %s%s : nil", f.variable(), value, formula))
}

// proposeKinds tells rounds from voids and from other records, and reports whether it found voids.
// It leaves out the kinds that it has seen, rather than keep only those: a void may be missing from the sample.
func (p *proposer) proposeKinds() (hasVoids bool) {
	var tests []string
	flag := p.take(voidedNames, (*Field).isFlag)
	for _, f := range p.fields {
		if !kindNames.MatchString(words(f.Path)) || f.Distinct > maxKinds || !f.is(aText) {
			continue
		}
		voids, rounds, others := f.sortKinds()
		for _, value := range voids {
			tests = append(tests, f.variable()+" == "+strconv.Quote(value))
		}
		if len(rounds) == 0 && len(others) > 1 {
			p.note("%s may say what kind of record it is (%s): leave out those that are not rounds with --where.", f.Path, strings.Join(others, ", "))
		}
		for i := 0; len(rounds) > 0 && i < len(others); i++ {
			p.Where = append(p.Where, f.Path+"!="+others[i])
		}
	}
	switch {
	case flag != nil && len(tests) > 0:
		p.note("%s may mark voids too.", flag.Path)
		fallthrough
	case len(tests) > 0:
		p.Compute = append(p.Compute, "voided="+strings.Join(tests, " || "))
	case flag != nil:
		p.field("voided", flag)
	case len(p.Where) > 0:
		p.note("The sample has no void. If rounds can be rolled back, say how with --compute voided=EXPRESSION, or each rollback counts as play.")
	}
	return flag != nil || len(tests) > 0
}

// sortKinds sorts a field's values. Where rounds are closed, their bets are not rounds too.
func (f *Field) sortKinds() (voids, rounds, others []string) {
	values := commonest(f.counts)
	isRound := betValues
	if slices.ContainsFunc(values, func(v string) bool {
		return closeValues.MatchString(words(v)) && !strings.Contains(words(v), "session")
	}) {
		isRound = closeValues
	}
	for _, value := range values {
		switch spelled := words(value); {
		case voidValues.MatchString(spelled) && moneyValues.MatchString(spelled) && !stakeWords.MatchString(spelled):
			others = append(others, value)
		case voidValues.MatchString(spelled):
			voids = append(voids, value)
		case isRound.MatchString(spelled) && !freeValues.MatchString(spelled) && !strings.Contains(spelled, "session"),
			strings.Contains(words(f.Path), "stat") && goodValues.MatchString(spelled):
			rounds = append(rounds, value)
		default:
			others = append(others, value)
		}
	}
	return voids, rounds, others
}

func (f *Field) isFlag() bool {
	return !slices.ContainsFunc(commonest(f.counts), func(value string) bool { _, err := strconv.ParseBool(value); return err != nil })
}

// leaveOutFreePlay leaves out demo play and free spins, which say little of what a player would choose.
func (p *proposer) leaveOutFreePlay() {
	before := len(p.Where)
	for _, f := range p.fields {
		name := words(f.Path)
		for _, value := range commonest(f.counts) {
			isSet, _ := strconv.ParseBool(value)
			isFree := freeNames.MatchString(name) && f.isFlag() && isSet || modeNames.MatchString(name) && f.Distinct <= maxKinds && freeValues.MatchString(words(value))
			if test := f.Path + "!=" + value; isFree && !slices.Contains(p.Where, test) {
				p.Where = append(p.Where, test)
			}
		}
	}
	if len(p.Where) > before {
		p.note("Demo play and free spins are left out by %s. Drop that to count them.", strings.Join(p.Where[before:], " and "))
	}
}
