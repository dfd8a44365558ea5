package player

import (
	"testing"
)

func TestMarketIsWhereThePlayerWasLast(t *testing.T) {
	const now, hour = 1_800_000_000_000, 3_600_000
	round := func(market string, at, stamp int64) *Round {
		return &Round{Game: "keno", Market: market, Time: at, Rounds: 1, Stamp: stamp}
	}
	void, login := round("NJ", 0, now), &Round{Market: "PA", Stamp: now}
	void.Voided = true
	for name, c := range map[string]struct {
		before Record
		events []Event
		want   string
	}{
		"a late round":                {events: []Event{round("PA", now-hour, now), round("NJ", now-2*hour, now)}, want: "PA"},
		"an event's clock is ahead":   {events: []Event{round("NJ", now+8*hour, now-2000), round("PA", now-1000, now-1000)}, want: "PA"},
		"the record's is ahead too":   {events: []Event{round("NJ", now+8*hour, now+8*hour), round("PA", now-1000, now-1000)}, want: "PA"},
		"the wrong clock comes last":  {events: []Event{round("PA", now-1000, now), round("NJ", now+8*hour, now+8*hour)}, want: "NJ"},
		"a time stored in the future": {Record{Market: "NJ", MarketAt: now + hour}, []Event{round("PA", now-1000, now)}, "PA"},
		"a late void":                 {events: []Event{round("NJ", now-2*hour, now), round("PA", now-hour, now), void}, want: "PA"},
		"an event with no rounds":     {events: []Event{round("NJ", now-hour, now), login}, want: "PA"},
		"an action, then older play":  {events: []Event{SetMarket{"PA", now - hour}, round("NJ", now-2*hour, now)}, want: "PA"},
		"an action that is replayed":  {events: []Event{round("PA", now, now), SetMarket{"NJ", now - hour}}, want: "PA"},
		"an action that clears it":    {events: []Event{SetMarket{"", now}, round("NJ", now-hour, now)}},
		"a file with no times":        {events: []Event{round("PA", now-hour, now), &Import{Market: SetMarket{Market: "NJ"}}}, want: "PA"},
		"a second file with no times": {events: []Event{&Import{Market: SetMarket{Market: "NJ"}}, &Import{Market: SetMarket{Market: "PA"}}}, want: "PA"},
		"from before an erasure":      {events: []Event{Erase{}, SetMarket{"NJ", now - hour}}},
	} {
		r := c.before
		for _, e := range c.events {
			Apply(&r, e, now)
			if err := r.Decode(r.Append(nil, 1, nil), nil); err != nil {
				t.Fatal(err)
			}
		}
		if _, noGame := r.Streamed.Find(""); r.Market != c.want || noGame {
			t.Errorf("%s: the market is %q and the history %v, want %q", name, r.Market, r.Streamed, c.want)
		}
	}
}
