package store

import "hash/maphash"

// A cache holds records as they were last committed, within a number of bytes.
// It may be wrong, because the commit checks every record's head. Different
// buckets may be used concurrently.
//
// Lists wait while the garbage collector runs. So that it runs seldom and has
// little to mark, a record's memory is reused, and its key is a hash of the id.
type cache struct {
	buckets []bucketCache // none if there is no cache
	room    int           // bytes for each
	seed    maphash.Seed
}

type bucketCache struct {
	records map[uint64]cached
	bytes   int
}

type cached struct {
	record     []byte
	listSource uint64 // see Commit.SetList
}

const entryOverhead = 72

func newCache(buckets, bytes int) cache {
	if bytes == 0 {
		return cache{}
	}
	return cache{make([]bucketCache, buckets), bytes / buckets, maphash.MakeSeed()}
}

// take removes a record and gives it to the caller, who may overwrite it. It
// returns the zero value if there is none.
func (c cache) take(bucket int, id string) cached {
	if c.buckets == nil {
		return cached{}
	}
	return c.buckets[bucket].remove(maphash.String(c.seed, id))
}

// put keeps a record that has been committed, and may drop others for it.
func (c cache) put(bucket int, id string, value cached) {
	record := value.record
	if c.buckets == nil || len(record) == 0 || cap(record)+entryOverhead > c.room {
		return
	}
	b, key := &c.buckets[bucket], maphash.String(c.seed, id)
	if b.records == nil {
		b.records = map[uint64]cached{}
	}
	b.remove(key) // another id may have the same hash
	if b.bytes += cap(record) + entryOverhead; b.bytes > c.room {
		for other := range b.records { // in random order
			if b.remove(other); b.bytes <= c.room-c.room/64 { // a little more, as starting this loop is slow
				break
			}
		}
	}
	b.records[key] = value
}

func (b *bucketCache) remove(key uint64) cached {
	held, ok := b.records[key]
	if ok {
		delete(b.records, key)
		b.bytes -= cap(held.record) + entryOverhead
	}
	return held
}
