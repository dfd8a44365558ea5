package store

import (
	"strconv"
	"strings"
	"sync"
)

// The number of buckets is part of the stored format. A single Redis has more
// than one so that a large batch becomes many short scripts, which lobbies'
// reads can get between and which several cores can prepare. It has few,
// because a small batch pays for a script in each that it touches.
const (
	slots         = 16384
	singleBuckets = 8
)

type keys struct {
	prefix  string
	buckets int

	// lastBraces is set for a server with Redis Enterprise's standard hashing policy. It
	// differs from a Cluster only for a player whose id has a brace in it.
	lastBraces bool
}

// layout is what the edition records of k, so that a namespace is never read by another.
func (k keys) layout() string {
	if k.lastBraces {
		return strconv.Itoa(k.buckets) + " standard-policy"
	}
	return strconv.Itoa(k.buckets)
}

// Splits reports whether all players of each of s's buckets share one bucket in other.
func (s *Store) Splits(other *Store) bool {
	return s.buckets >= other.buckets && s.lastBraces == other.lastBraces
}

// key names something that the namespace has one of.
func (k keys) key(name string) string { return k.prefix + name }

// keyBeside names something that must be in the slot of the key called other.
func (k keys) keyBeside(other, name string) string {
	return k.prefix + name + ":" + slotTags()[hashSlot(k.key(other))]
}

func (k keys) listKey(player string) string { return k.prefix + "recs:{" + player + "}" }

// defaultKey holds the popular list of a market, or of none.
func (k keys) defaultKey(market string) string {
	if market == "" {
		return k.prefix + "recs:default"
	}
	return k.prefix + "recs:default:" + market
}

// RecordKey is the key of a player's record, which is in the slot of their list.
func (k keys) RecordKey(player string) string {
	if player[0] == '}' && !k.lastBraces {
		return k.prefix + "player:" + slotTags()[k.slot(player)] + ":" + player
	}
	return k.prefix + "player:{" + player + "}"
}

// bucketKey names something that each bucket has one of.
func (k keys) bucketKey(name string, bucket int) string {
	if k.buckets == slots {
		return k.prefix + name + ":" + slotTags()[bucket]
	}
	return k.prefix + name + ":" + strconv.Itoa(bucket)
}

// Buckets returns the number of buckets.
func (k keys) Buckets() int { return k.buckets }

// Bucket returns the bucket of a player.
func (k keys) Bucket(player string) int { return k.slot(player) / (slots / k.buckets) }

// AllBuckets lists the buckets.
func (k keys) AllBuckets() []int { return k.SomeBuckets(0, k.buckets) }

// SomeBuckets returns about size buckets, spread so that they reach every master.
// Successive turns go through all buckets.
func (k keys) SomeBuckets(turn, size int) []int {
	step := max(1, k.buckets/size)
	var buckets []int
	for b := turn % step; b < k.buckets; b += step {
		buckets = append(buckets, b)
	}
	return buckets
}

// slot is the Cluster slot of the player's list. Redis hashes what lies
// between the first braces, or the whole key if that is nothing.
func (k keys) slot(player string) int {
	if k.lastBraces {
		return hashSlot(player[strings.LastIndexByte(player, '{')+1:])
	}
	tag, _, _ := strings.Cut(player, "}")
	if tag == "" {
		tag = k.listKey(player)
	}
	return hashSlot(tag)
}

// hashSlot is the CRC-16/XMODEM of tag, modulo the number of slots.
func hashSlot(tag string) int {
	var crc uint16
	for i := range len(tag) {
		x := crc>>8 ^ uint16(tag[i])
		x ^= x >> 4
		crc = crc<<8 ^ x<<12 ^ x<<5 ^ x
	}
	return int(crc % slots)
}

// slotTags holds, for each slot, the least number that hashes to it, in braces.
var slotTags = sync.OnceValue(func() *[slots]string {
	var tags [slots]string
	for n, missing := 0, slots; missing > 0; n++ {
		tag := strconv.Itoa(n)
		if slot := hashSlot(tag); tags[slot] == "" {
			tags[slot] = "{" + tag + "}"
			missing--
		}
	}
	return &tags
})
