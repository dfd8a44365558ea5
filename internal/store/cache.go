package store

import "hash/maphash"

// A cache holds records as they were last committed, within a number of bytes.
// It may be wrong, because the commit checks every revision. Different buckets
// may be used concurrently.
//
// Lists wait while the collector runs. So that it runs seldom and has little to
// mark, a record is overwritten in place, and is known by its id's hash.
type cache struct {
	shelves []shelf // by bucket; none if there is no cache
	room    int     // bytes for each
	seed    maphash.Seed
}

type shelf struct {
	records map[uint64][]byte
	bytes   int
}

const entryOverhead = 64

func newCache(buckets, bytes int) cache {
	if bytes == 0 {
		return cache{}
	}
	return cache{make([]shelf, buckets), bytes / buckets, maphash.MakeSeed()}
}

// take removes a record and gives it to the caller, who may overwrite it. It
// returns nil if there is none.
func (c cache) take(bucket int, id string) []byte {
	if c.shelves == nil {
		return nil
	}
	return c.shelves[bucket].remove(maphash.String(c.seed, id))
}

// put keeps the records of a change that was committed.
func (c cache) put(done *change) {
	if c.shelves == nil || len(done.damaged) > 0 { // a repair must be seen, and no revision would reveal it
		return
	}
	s := &c.shelves[done.bucket]
	if s.records == nil {
		s.records = map[uint64][]byte{}
	}
	for i, id := range done.players {
		key, stored := maphash.String(c.seed, id), &done.stored[i]
		if stored.fetched {
			stored.replace(stored.value)
		}
		value := stored.value
		if s.remove(key); len(value) > 0 && cap(value)+entryOverhead <= c.room {
			s.records[key], s.bytes = value, s.bytes+cap(value)+entryOverhead
		}
	}
	if s.bytes > c.room {
		for key := range s.records { // in random order
			if s.remove(key); s.bytes <= c.room {
				break
			}
		}
	}
}

func (s *shelf) remove(key uint64) []byte {
	held, ok := s.records[key]
	if ok {
		delete(s.records, key)
		s.bytes -= cap(held) + entryOverhead
	}
	return held
}
