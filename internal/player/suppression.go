package player

import (
	"cmp"
	"slices"
)

// The reasons of suppressions that were given none.
const (
	CoolOff   = "cool-off"       // it has an end
	Exclusion = "exclusion"      // it has none
	Damaged   = "damaged-record" // nobody can tell whether the player was suppressed
)

// EveryReason has a Restore lift all suppressions.
const EveryReason = "*"

// LongAgo is the time of a decision that was made before decisions had times.
const LongAgo = 1

// Suppress has the player shown nothing until a time, which may be Forever. It
// never shortens a suppression. Every list is made from the record, so no round,
// import or retrain can bring the list back.
type Suppress struct {
	Suppression

	// InOrder says that every Restore applied so far was decided before this, so
	// that a clock which runs behind cannot make it look lifted already.
	InOrder bool
}

// Suppression is one decision to show a player nothing. Times are Unix milliseconds.
type Suppression struct {
	Reason string // by default CoolOff or Exclusion
	Until  int64
	At     int64 // when it was decided
}

// Restore lifts the suppressions of one reason that were decided up to the time At.
// With no reason it lifts the only one in force, and is Ambiguous if there are several.
type Restore struct {
	Reason string
	At     int64
}

// Protection is the decisions about what a player may be shown. Each keeps its time,
// so one that is applied again, or late, leaves later ones standing.
type Protection struct {
	// Those that have ended stay, as a Restore from before their end may yet be applied.
	suppressions []Suppression
	restores     []Restore // the latest of each reason
}

// Suppressed reports whether the player must be shown nothing at time now.
func (p *Protection) Suppressed(now int64) bool { return now < p.SuppressedUntil() }

// SuppressedUntil returns the end of the longest suppression, or 0.
func (p *Protection) SuppressedUntil() (until int64) {
	for i := range p.suppressions {
		until = max(until, p.suppressions[i].Until)
	}
	return until
}

// Suppressions returns the longest suppression of each reason that is in force at
// time now, in order of reason.
func (p *Protection) Suppressions(now int64) []Suppression {
	inForce := slices.DeleteFunc(slices.Clone(p.suppressions), func(s Suppression) bool { return s.Until <= now })
	slices.SortFunc(inForce, func(a, b Suppression) int {
		return cmp.Or(cmp.Compare(a.Reason, b.Reason), cmp.Compare(b.Until, a.Until))
	})
	return slices.CompactFunc(inForce, func(a, b Suppression) bool { return a.Reason == b.Reason })
}

// LastDecided returns the time of the latest suppression or restoring, or 0.
func (p *Protection) LastDecided() (at int64) {
	for _, s := range p.suppressions {
		at = max(at, s.At)
	}
	for _, r := range p.restores {
		at = max(at, r.At)
	}
	return at
}

// DefaultReason names a suppression with that end, if nobody has.
func DefaultReason(until int64) string {
	if until == Forever {
		return Exclusion
	}
	return CoolOff
}

// covers reports whether s makes other needless: no Restore can lift s and leave other.
func (s Suppression) covers(other Suppression) bool {
	return s.Reason == other.Reason && s.Until >= other.Until && s.At >= other.At
}

func (e Restore) lifts(s Suppression) bool {
	return (e.Reason == s.Reason || e.Reason == EveryReason) && s.At <= e.At
}

func (e Suppress) apply(r *Record, _ int64) Facts {
	s := e.Suppression
	s.Reason = cmp.Or(s.Reason, DefaultReason(s.Until))
	if !e.InOrder && slices.ContainsFunc(r.restores, func(later Restore) bool { return later.lifts(s) }) ||
		slices.ContainsFunc(r.suppressions, func(held Suppression) bool { return held.covers(s) }) {
		return Facts{}
	}
	r.suppressions = append(slices.DeleteFunc(r.suppressions, s.covers), s)
	return Facts{Outcome: Applied}
}

func (e Restore) apply(r *Record, _ int64) Facts {
	if e.Reason == "" {
		inForce := r.Suppressions(e.At)
		if !slices.ContainsFunc(inForce, func(s Suppression) bool { return s.At <= e.At }) {
			return Facts{}
		}
		// After a later decision, the one reason that is left may have been one of several.
		if len(inForce) > 1 || r.LastDecided() > e.At {
			return Facts{Outcome: Ambiguous}
		}
		e.Reason = inForce[0].Reason
	}
	held := len(r.suppressions)
	r.suppressions = slices.DeleteFunc(r.suppressions, e.lifts)
	switch i := slices.IndexFunc(r.restores, func(earlier Restore) bool { return earlier.Reason == e.Reason }); {
	case i < 0:
		r.restores = append(r.restores, e)
	case r.restores[i].At < e.At:
		r.restores[i] = e
	case len(r.suppressions) == held:
		return Facts{}
	}
	return Facts{Outcome: Applied}
}

func (p *Protection) emptied() Protection { return Protection{p.suppressions[:0], p.restores[:0]} }

func (p *Protection) clone() Protection {
	return Protection{slices.Clone(p.suppressions), slices.Clone(p.restores)}
}

// appendProtection writes the time of the erasure, then a count and each
// suppression, then a count and each restoring.
func (r *Record) appendProtection(dst []byte) []byte {
	dst = appendNumbers(dst, r.ErasedAt, int64(len(r.suppressions)))
	for _, s := range r.suppressions {
		dst = appendNumbers(appendText(dst, s.Reason), s.Until, s.At)
	}
	dst = appendNumbers(dst, int64(len(r.restores)))
	for _, e := range r.restores {
		dst = appendNumbers(appendText(dst, e.Reason), e.At)
	}
	return dst
}

func (r *Record) readProtection(in *reader) {
	r.ErasedAt = in.number()
	for n := in.length(); n > 0 && !in.broken; n-- {
		r.suppressions = append(r.suppressions, Suppression{in.name(), in.number(), in.number()})
	}
	for n := in.length(); n > 0 && !in.broken; n-- {
		r.restores = append(r.restores, Restore{in.name(), in.number()})
	}
}

// readProtection1 reads format 1, whose one suppression has neither reason nor time.
func (r *Record) readProtection1(in *reader) {
	if until := in.number(); until != 0 {
		r.suppressions = append(r.suppressions, Suppression{DefaultReason(until), until, LongAgo})
	}
	r.ErasedAt = in.number()
}
