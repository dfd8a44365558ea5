package store

import (
	"fmt"
	"hash/maphash"
	"testing"
)

func TestCacheStaysWithinItsBytes(t *testing.T) {
	const room = 4096
	c := newCache(1, room)
	for i := range 500 {
		id, value := fmt.Sprint(i%40), make([]byte, 1+i*37%600)
		c.put(0, id, cached{record: value})
		held := 0
		for _, kept := range c.buckets[0].records {
			held += cap(kept.record) + entryOverhead
		}
		if got := c.buckets[0].records[maphash.String(c.seed, id)].record; held > room || held != c.buckets[0].bytes || len(got) != len(value) {
			t.Fatalf("after %d records it holds %d bytes and counts %d, and gives %d bytes for %d", i, held, c.buckets[0].bytes, len(got), len(value))
		}
	}
}
