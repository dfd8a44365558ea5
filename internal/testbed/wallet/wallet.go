// Package wallet is a seeded model of a casino's wallet, for tests. It settles bets, and
// reports them as badly as real systems do. It shares no code with the product, and
// takes its totals from its own books, never from what it has sent.
package wallet

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Pair is a player and a game.
type Pair struct{ Player, Game string }

// Total is the play that stands.
type Total struct{ Rounds, Untimed, Millis int64 }

// Message is one event.
type Message struct {
	Player    string `json:"player_id"`
	Game      string `json:"game_id"`
	ID        string `json:"round_id"`
	Rounds    int64  `json:"rounds,omitempty"`
	Seconds   int64  `json:"seconds,omitempty"`
	Voided    bool   `json:"voided,omitempty"`
	Timestamp any    `json:"timestamp"`

	placed, happened time.Time // its bet, and itself
	dated            time.Time // by the clock of its server
	sent             time.Time
}

// JSON returns the message as it is sent.
func (m *Message) JSON() []byte {
	text, _ := json.Marshal(m) // it always marshals
	return text
}

// Wallet is some days of bets, and all that was reported of them.
type Wallet struct {
	Totals  map[Pair]Total
	Topic   []Message // in the order sent
	Exports []string  // CSV files, which overlap each other and the topic

	random *rand.Rand
	books  []Message
}

// The wallet is busy twice. The first spell is longer than the ledger's window, so only
// times can show what its exports share. The topic begins within it.
const (
	firstSpell, firstSpellEnd = 100 * time.Hour, 48 * time.Hour // before now
	topicBegins               = 85 * time.Hour
	secondSpell               = 6 * time.Hour
	longestDelay              = 40 * time.Minute // of a void
)

// New returns a wallet whose last bets were an hour before now.
func New(seed uint64, players, bets int, now time.Time) *Wallet {
	w := &Wallet{Totals: map[Pair]Total{}, random: rand.New(rand.NewPCG(seed, 16))}
	for i := range bets {
		ago, recent := w.between(firstSpellEnd, firstSpell), i%3 > 0
		if recent {
			ago = w.between(time.Hour, secondSpell)
		}
		player := min(w.random.IntN(players), w.random.IntN(players)) // some play far more than others
		w.bet(Pair{fmt.Sprint("bettor", player), fmt.Sprint("g", w.random.IntN(4))}, strconv.Itoa(i), now.Add(-ago), recent)
	}
	slices.SortStableFunc(w.books, func(a, b Message) int { return a.happened.Compare(b.happened) })
	w.send(now.Add(-topicBegins))
	w.export(now.Add(-firstSpell), now.Add(-56*time.Hour), time.RFC3339)
	w.export(now.Add(-90*time.Hour), now.Add(-3*time.Hour), "2006-01-02 15:04:05.000")
	w.export(now.Add(-5*time.Hour), now.Add(-2*time.Hour), time.RFC3339)
	return w
}

func (w *Wallet) between(least, most time.Duration) time.Duration {
	return (least + time.Duration(w.random.Int64N(int64(most-least)))).Truncate(time.Millisecond)
}

func (w *Wallet) oneIn(n int) bool { return w.random.IntN(n) == 0 }

// bet enters a bet in the books, with all that becomes of it.
func (w *Wallet) bet(pair Pair, id string, at time.Time, recent bool) {
	placed := at
	enter := func(m Message, clockError time.Duration) {
		m.Player, m.Game, m.ID, m.placed, m.happened, m.dated = pair.Player, pair.Game, id, placed, at, at.Add(clockError)
		if m.Timestamp == nil {
			m.Timestamp = []any{m.dated.UTC().Format("2006-01-02T15:04:05.000Z"), m.dated.UnixMilli(), m.dated.UnixMilli() * 1e3, m.dated.UnixMilli() * 1e6}[w.random.IntN(4)]
		}
		w.books, at = append(w.books, m), at.Add(w.between(2*time.Second, longestDelay/4))
	}
	if recent && w.oneIn(60) {
		enter(Message{Voided: true, Seconds: 3000}, 0)
		return
	}
	settled, clockError := w.amounts(), time.Duration(0)
	rightClock := !recent || !w.oneIn(15)
	if !rightClock && w.oneIn(3) {
		settled.Timestamp = "yesterday-ish"
	} else if !rightClock {
		clockError = []time.Duration{-2 * time.Hour, 9 * time.Hour, 70 * 365 * 24 * time.Hour}[w.random.IntN(3)]
	}
	enter(settled, clockError)
	for voids := 0; voids < 2 && w.oneIn([]int{8, 3}[voids]); voids++ {
		if enter(Message{Voided: true}, 0); !rightClock || w.oneIn(2) {
			return
		}
		settled = w.amounts()
		enter(settled, 0)
	}
	sum := w.Totals[pair]
	if sum.Rounds, sum.Millis = sum.Rounds+settled.Rounds, sum.Millis+1000*settled.Seconds; settled.Seconds == 0 {
		sum.Untimed += settled.Rounds
	}
	w.Totals[pair] = sum
}

func (w *Wallet) amounts() Message {
	m := Message{Rounds: 1, Seconds: 1 + w.random.Int64N(90)}
	if w.oneIn(10) {
		m.Rounds = 50
	}
	if w.oneIn(10) {
		m.Seconds = 0
	}
	return m
}

// send fills the topic. Some messages are held up, so that voids overtake their rounds;
// some are retried; and now and then a long stretch of the outbox is sent again.
func (w *Wallet) send(from time.Time) {
	for _, m := range w.books {
		for attempt := 0; !m.happened.Before(from) && (attempt == 0 || w.oneIn(8)); attempt++ {
			if m.sent = m.happened; w.oneIn(5) {
				m.sent = m.sent.Add(w.between(0, longestDelay))
			}
			w.Topic = append(w.Topic, m)
		}
	}
	slices.SortStableFunc(w.Topic, func(a, b Message) int { return a.sent.Compare(b.sent) })
	for range 3 {
		to := 1 + w.random.IntN(len(w.Topic))
		w.Topic = slices.Insert(w.Topic, to, slices.Clone(w.Topic[to/2:to])...)
	}
}

// export writes the bets that were placed from one time on, as the books had them at another.
func (w *Wallet) export(from, to time.Time, layout string) {
	var text strings.Builder
	text.WriteString("player_id,game_id,round_id,rounds,seconds,voided,timestamp\n")
	blank := func(n int64) string { return strings.TrimPrefix(strconv.FormatInt(n, 10), "0") }
	for _, m := range w.books {
		for copies := 0; !m.placed.Before(from) && m.happened.Before(to) && (copies == 0 || w.oneIn(20)); copies++ {
			fmt.Fprintf(&text, "%s,%s,%s,%s,%s,%t,%s\n", m.Player, m.Game, m.ID, blank(m.Rounds), blank(m.Seconds), m.Voided, m.dated.UTC().Format(layout))
		}
	}
	w.Exports = append(w.Exports, text.String())
}

// Differs describes how got departs from the wallet's totals, or returns nil.
func (w *Wallet) Differs(got map[Pair]Total) error {
	var wrong []string
	for _, side := range []map[Pair]Total{w.Totals, got} {
		for pair := range side {
			if got[pair] != w.Totals[pair] {
				wrong = append(wrong, fmt.Sprintf("%v has %+v, want %+v", pair, got[pair], w.Totals[pair]))
			}
		}
	}
	if slices.SortFunc(wrong, cmp.Compare); len(wrong) == 0 {
		return nil
	}
	return fmt.Errorf("%d of %d totals are wrong: %s", len(slices.Compact(wrong)), len(w.Totals), wrong[0])
}
