package player

// marketLeadMillis is how far ahead of this machine's clock a market's time may be and still be believed.
const marketLeadMillis = 60_000

// SetMarket says where a player was at a time. The latest time wins, whether a
// round, a file or an operator gave it, so applying one again changes nothing.
type SetMarket struct {
	Market string // as plays.Market spells it; "" is not known
	At     int64  // Unix milliseconds; 0 is before every known time
}

func (e SetMarket) apply(r *Record, now int64) Facts {
	if r.ErasedAt != 0 && e.At <= r.ErasedAt {
		return Facts{Outcome: Erased}
	}
	// A time in the future would keep the player in this market until it had come.
	// All that is known of such an event is that it arrived last.
	if r.MarketAt > now+marketLeadMillis {
		r.MarketAt = 0
	}
	if e.At > now+marketLeadMillis {
		e.At = r.MarketAt
	}
	if e.At = min(e.At, now); e.At < min(r.MarketAt, now) || e.At == r.MarketAt && e.Market == r.Market {
		return Facts{}
	}
	r.Market, r.MarketAt = e.Market, e.At
	return Facts{Outcome: Applied}
}

// moveMarket takes the market of a round at the given time. A void names the market
// of its round, which the player may have left. No round is later than its Kafka record.
func (e *Round) moveMarket(r *Record, at, now int64) {
	if e.Market == "" || e.Voided {
		return
	}
	if e.Stamp > 0 {
		at = min(at, e.Stamp)
	}
	SetMarket{e.Market, at}.apply(r, now)
}
