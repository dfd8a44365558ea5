package player

import (
	"math"
	"math/bits"
	"slices"

	"github.com/cespare/xxhash/v2"

	"foldin/internal/events"
	"foldin/internal/kernel"
)

// A seenRound remembers that a round was counted.
type seenRound struct {
	hash  uint64 // hashBits bits of its game, id and kind
	stamp uint32 // Unix seconds of its Kafka record, or erasedStamp
}

// erasedStamp tells that a round was counted before its player was erased.
const erasedStamp = 0

// A retry with a key lands close behind its first attempt. One without may land
// in a partition that is read much later, so more is remembered for it.
const (
	hashBits    = 48
	leastKept   = 32
	mostKeyed   = 2048
	mostUnkeyed = 1 << 18
)

// hashOf returns what a round is remembered by. It is a stored format.
func hashOf(e *events.Round) uint64 {
	hash := xxhash.Sum64String(e.Game)*0x9e3779b97f4a7c15 + xxhash.Sum64String(e.ID)
	if e.Voided {
		hash = ^hash
	}
	return hash >> (64 - hashBits)
}

// seenRounds finds repeats among a player's rounds.
type seenRounds struct {
	rounds []seenRound // in the order counted

	// The rest is about the time since the record was decoded.
	loaded   int     // the length of rounds then
	unkeyed  bool    // a round has come without a key
	searched int     // entries that have been compared one by one
	index    hashSet // of rounds; empty until searching has cost more than building it would
}

func (s *seenRounds) emptied() seenRounds {
	return seenRounds{rounds: s.rounds[:0], index: s.index[:0]}
}

// add remembers a round, and reports false if it was known already.
func (s *seenRounds) add(e *Round) bool {
	e.Hash()
	if s.searched > 8*len(s.rounds)+512 && 2*len(s.rounds) >= len(s.index) {
		s.reindex()
	}
	if len(s.index) > 0 {
		if !s.index.add(e.hash) {
			return false
		}
		s.searched = math.MaxInt // so that the index grows when it is half full
	} else if s.searched += len(s.rounds); slices.ContainsFunc(s.rounds, func(r seenRound) bool { return r.hash == e.hash }) {
		return false
	}
	s.unkeyed = s.unkeyed || e.Unkeyed
	s.rounds = append(s.rounds, seenRound{e.hash, uint32(min(max(e.Stamp/1000, erasedStamp+1), math.MaxUint32))})
	return true
}

func (s *seenRounds) reindex() {
	s.index = kernel.Resize(s.index, 4<<bits.Len(uint(len(s.rounds))))
	clear(s.index)
	for _, r := range s.rounds {
		s.index.add(r.hash)
	}
}

// A hashSet is a hash table whose length is a power of two, and that never fills.
// Its entries are hashes already, so it is several times as quick to build as a map.
type hashSet []uint64

// add reports whether hash is new.
func (s hashSet) add(hash uint64) bool {
	entry, last := hash|1<<hashBits, uint64(len(s)-1) // never zero
	i := hash & last
	for s[i] != 0 && s[i] != entry {
		i = (i + 1) & last
	}
	fresh := s[i] == 0
	s[i] = entry
	return fresh
}

// ForgetRounds drops the round ids that no repeat can need any more. Every
// partition has been read up to the time Settled, but one that lags may yet repeat
// any round since then, or any of the 32 before.
type ForgetRounds struct{ Settled int64 }

func (e ForgetRounds) apply(r *Record, _ int64) Facts {
	s, most := &r.seen, max(r.seen.loaded, mostKeyed)
	if s.unkeyed {
		most = mostUnkeyed
	}
	had, kept := len(s.rounds), neededAfter(s.rounds[max(0, len(s.rounds)-most):], e.Settled)
	*s = seenRounds{rounds: append(s.rounds[:0], kept...), loaded: len(kept), index: s.index[:0]}
	if len(kept) == had {
		return Facts{}
	}
	return Facts{Outcome: Applied}
}

func neededAfter(rounds []seenRound, settled int64) []seenRound {
	older := len(rounds) - leastKept
	if older <= 0 {
		return rounds
	}
	stamps := make([]uint32, 0, 128)
	for _, r := range rounds {
		if int64(r.stamp) < settled/1000 {
			stamps = append(stamps, r.stamp)
		}
	}
	if len(stamps) <= leastKept {
		return rounds
	}
	slices.Sort(stamps)
	oldest := stamps[len(stamps)-leastKept]
	return append(slices.DeleteFunc(rounds[:older], func(r seenRound) bool { return r.stamp < oldest }), rounds[older:]...)
}
