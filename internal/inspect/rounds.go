package inspect

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"foldin/internal/events"
	"foldin/internal/plays"
	"foldin/internal/serde"
)

// Rounds is what the mapping makes of the sample.
type Rounds struct {
	Counted  int `json:"counted"`
	Voids    int `json:"voids"`
	Repeats  int `json:"repeats"` // of a round_id, which count once
	Ignored  int `json:"ignored"`
	Rejected int `json:"rejected"`
	Players  int `json:"players"`
	Games    int `json:"games"`

	Examples []Round   `json:"examples"`
	Rejects  []*Reject `json:"rejects"` // the commonest first
}

// A Round is one of the examples.
type Round struct {
	Player    string    `json:"player_id"`
	Game      string    `json:"game_id"`
	ID        string    `json:"round_id,omitempty"`
	Rounds    int64     `json:"rounds"`
	Seconds   *float64  `json:"seconds,omitempty"`
	Voided    bool      `json:"voided,omitempty"`
	Market    string    `json:"market,omitempty"`
	Category  string    `json:"category,omitempty"`
	Timestamp time.Time `json:"timestamp,omitzero"`
}

// A Reject is the records that fail in one way.
type Reject struct {
	Count   int    `json:"count"`
	Example string `json:"example"`
	kind    string
}

// An outcome is what became of one record.
type outcome struct {
	events.Round
	err   error
	place string // "" if err says it
	stamp int64  // the Unix milliseconds of its Kafka record, or 0
}

const shownRounds, shownRejects = 5, 5

// particulars is what differs between rejects of one kind.
var particulars = regexp.MustCompile(`^.* (line|row) \d+: |"(\\.|[^"])*"|\d+`)

func (r *Rounds) reject(o *outcome) {
	kind := particulars.ReplaceAllString(o.err.Error(), "")
	i := slices.IndexFunc(r.Rejects, func(other *Reject) bool { return other.kind == kind })
	if r.Rejected++; i >= 0 {
		r.Rejects[i].Count++
	} else if o.place == "" {
		r.Rejects = append(r.Rejects, &Reject{1, o.err.Error(), kind})
	} else {
		r.Rejects = append(r.Rejects, &Reject{1, o.place + ": " + o.err.Error(), kind})
	}
}

func (r *Rounds) show(o *outcome) {
	example := Round{Player: o.Player, Game: o.Game, ID: o.ID, Rounds: o.Rounds, Voided: o.Voided, Market: o.Market, Category: o.Category}
	if o.Untimed == 0 {
		example.Seconds = new(float64(o.Millis) / 1000)
	}
	if o.Time != 0 {
		example.Timestamp = time.UnixMilli(o.Time).UTC()
	}
	r.Examples = append(r.Examples, example)
}

type roundKey struct{ player, game, id string }

// judge counts the outcomes, and checks what a miscount would show in.
func (r *Report) judge(outcomes []outcome, isFile bool, now time.Time) {
	sum := &r.Rounds
	players, games, ids := map[string]bool{}, map[string]bool{}, map[roundKey]bool{}
	var rounds, voids []*outcome
	for i := range outcomes {
		o := &outcomes[i]
		key := roundKey{o.Player, o.Game, o.ID}
		switch {
		case errors.Is(o.err, events.ErrIgnored) || o.err == nil && o.OnlyMarket():
			sum.Ignored++
		case o.err != nil:
			sum.reject(o)
		case o.Voided:
			voids = append(voids, o)
		case o.ID != "" && ids[key]:
			sum.Repeats++
		default:
			rounds, players[o.Player], games[o.Game], ids[key] = append(rounds, o), true, true, true
		}
	}
	sum.Counted, sum.Voids, sum.Players, sum.Games = len(rounds), len(voids), len(players), len(games)
	for _, o := range slices.Concat(rounds[:min(len(rounds), shownRounds)], voids[:min(len(voids), 1)]) {
		sum.show(o)
	}
	slices.SortStableFunc(sum.Rejects, func(a, b *Reject) int { return b.Count - a.Count })
	sum.Rejects = sum.Rejects[:min(len(sum.Rejects), shownRejects)]
	switch {
	case sum.Rejected > 0 && isFile:
		r.check(Problem, "sample", "%d of %d rows cannot be read, and an import refuses a file that has one", sum.Rejected, len(outcomes))
	case slices.ContainsFunc(outcomes, needsRegistry):
		r.check(Problem, "sample", "%d of %d records would be rejected, and Avro or Protobuf is among them: give --schema-registry URL", sum.Rejected, len(outcomes))
	case 20*sum.Rejected > len(outcomes):
		r.check(Problem, "sample", "%d of %d records would be rejected: read their fields with --field or --compute, or leave them out with --where", sum.Rejected, len(outcomes))
	case sum.Rejected > 0:
		r.check(Warning, "sample", "%d of %d records would be rejected", sum.Rejected, len(outcomes))
	case len(rounds) == 0:
		r.check(Problem, "sample", "no record would count as a round: check --where")
	}
	if len(rounds) > 0 {
		r.checkIDs(rounds, voids, ids)
		r.checkTimes(rounds, isFile, now)
		r.checkLengths(rounds)
	}
}

func needsRegistry(o outcome) bool {
	bad, ok := errors.AsType[*events.Error](o.err)
	return ok && bad.Reason == serde.NeedsRegistry
}

func count(rounds []*outcome, holds func(*outcome) bool) (n int) {
	for _, o := range rounds {
		if holds(o) {
			n++
		}
	}
	return n
}

func (r *Report) warnIf(holds bool, format string, args ...any) {
	if holds {
		r.check(Warning, "sample", format, args...)
	}
}

// enough is how many rounds it takes for a pattern to be no chance.
const enough = 50

func (r *Report) checkIDs(rounds, voids []*outcome, ids map[roundKey]bool) {
	sum, n := r.Rounds, len(rounds)
	noID := count(rounds, func(o *outcome) bool { return o.ID == "" })
	r.warnIf(noID > 0, "%d of %d rounds have no round_id, so one that is sent twice counts twice", noID, n)
	r.warnIf(4*sum.Repeats > n, "%d records repeat the round_id of one of %d rounds, and count once: check that the id names one round, and that the first record of each is the one to count", sum.Repeats, n)
	matched := count(voids, func(o *outcome) bool { return o.ID == "" || ids[roundKey{o.Player, o.Game, o.ID}] })
	r.warnIf(len(voids) >= 3 && matched == 0, "none of %d voids has the player, game and round_id of a round in the sample: a void with an id of its own takes nothing back", len(voids))
	r.warnIf(n+len(voids) >= enough && 3*len(voids) > n, "there are %d voids to %d rounds: check voided", len(voids), n)
	r.warnIf(n >= enough && sum.Players == 1, "all rounds are of one player: check player_id")
	r.warnIf(n >= enough && sum.Games == 1, "all rounds are of one game: check game_id")
	r.warnIf(n >= 4*enough && sum.Games == n, "no two rounds are of the same game: check game_id")
	same := count(rounds, func(o *outcome) bool { return o.Player == o.Game || o.Player == o.ID })
	r.warnIf(n >= enough && 2*same > n, "player_id equals game_id or round_id in %d of %d rounds", same, n)
}

func (r *Report) checkTimes(rounds []*outcome, isFile bool, now time.Time) {
	n := len(rounds)
	bad := count(rounds, func(o *outcome) bool { return o.BadTime })
	none := count(rounds, func(o *outcome) bool { return o.Time == 0 }) - bad
	future := count(rounds, func(o *outcome) bool { return events.InFuture(o.Time, now.UnixMilli()) })
	ancient := count(rounds, func(o *outcome) bool { return o.Time != 0 && time.UnixMilli(o.Time).Year() < 2000 })
	r.warnIf(bad > 0, "%d of %d timestamps cannot be read: convert them with --compute 'timestamp=date(FIELD, LAYOUT)'", bad, n)
	r.warnIf(none > 0 && isFile, "%d of %d rows have no timestamp, which ranking in time needs, and which shows what the topic has too", none, n)
	r.warnIf(none > 0 && !isFile, "%d of %d rounds have no timestamp, and take their Kafka record's: a late repeat may count again", none, n)
	r.warnIf(future > 0, "%d of %d rounds are dated in the future: check the unit and the time zone", future, n)
	r.warnIf(ancient > 0, "%d of %d rounds are dated before 2000: check the unit", ancient, n)
	var delays []time.Duration
	for _, o := range rounds {
		if o.Time != 0 && o.stamp != 0 {
			delays = append(delays, time.Duration(o.stamp-o.Time)*time.Millisecond)
		}
	}
	if len(delays) > 0 && future+ancient == 0 {
		delay := median(delays).Round(time.Minute)
		r.warnIf(delay.Abs() >= 30*time.Minute, "a round's timestamp is typically %s its Kafka record's: check the time zone, unless the topic was filled later", describeDelay(delay))
	}
}

func describeDelay(delay time.Duration) string {
	if delay < 0 {
		return fmt.Sprint(-delay, " after")
	}
	return fmt.Sprint(delay, " before")
}

func (r *Report) checkLengths(rounds []*outcome) {
	var each []float64
	for _, o := range rounds {
		if o.Untimed == 0 && o.Rounds > 0 {
			each = append(each, float64(o.Millis)/1000/float64(o.Rounds))
		}
	}
	untimed := count(rounds, func(o *outcome) bool { return o.Untimed != 0 })
	r.warnIf(2*untimed > len(rounds), "%d of %d rounds give no seconds, and take their game's speed from the catalogue, or else %v s", untimed, len(rounds), plays.DefaultSpeed)
	if len(each) > 0 {
		long, typical := count(rounds, func(o *outcome) bool { return o.Rounds > 0 && o.HasLongRounds() }), median(each)
		r.warnIf(typical > 300 || 20*long > len(each), "a round typically takes %.0f s, and %d take over %.0f minutes: check the unit of seconds, unless a record sums up many rounds", typical, long, plays.LongRound.Minutes())
		r.warnIf(typical < 0.1, "a round typically takes %g s: check the unit of seconds", typical)
	}
}
