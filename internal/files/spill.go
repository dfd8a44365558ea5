package files

import (
	"fmt"
	"os"
	"slices"
	"sync"
)

// A spill keeps blocks of bytes: in memory up to a limit, and then in a temporary
// file. It is safe for concurrent use.
type spill struct {
	mutex sync.Mutex
	room  int      // bytes of memory left
	file  *os.File // closed when the spill is collected
	size  int64
}

// spilled is one block in a spill.
type spilled struct {
	bytes  []byte // nil if they are in the file
	offset int64
	size   int
}

// put keeps a copy of block.
func (s *spill) put(block []byte) (spilled, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.room >= len(block) {
		s.room -= len(block)
		return spilled{bytes: slices.Clone(block)}, nil
	}
	if s.file == nil {
		file, err := os.CreateTemp("", "foldin-rows-")
		if err != nil {
			return spilled{}, spillError(err)
		}
		s.file = file
		_ = os.Remove(file.Name()) // with no name, it is gone however the process ends
	}
	at := spilled{offset: s.size, size: len(block)}
	s.size += int64(len(block))
	_, err := s.file.Write(block)
	return at, spillError(err)
}

// appendBlock appends a block's bytes to dst. It must not run beside put.
func (s *spill) appendBlock(dst []byte, b spilled) ([]byte, error) {
	if b.size == 0 {
		return append(dst, b.bytes...), nil
	}
	start := len(dst)
	dst = slices.Grow(dst, b.size)[:start+b.size]
	_, err := s.file.ReadAt(dst[start:], b.offset)
	return dst, spillError(err)
}

func spillError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("keeping a long file's rows on disk: %w; set TMPDIR to a folder with room for them", err)
}
