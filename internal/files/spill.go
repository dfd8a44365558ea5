package files

import (
	"encoding/binary"
	"fmt"
	"iter"
	"os"
	"slices"
	"sync"
)

// A spill keeps blocks of bytes: in memory up to a limit, and then in a temporary
// file. It is safe for concurrent use.
type spill struct {
	mutex   sync.RWMutex
	room    int      // bytes that tail may hold
	tail    []byte   // the latest blocks
	file    *os.File // the earlier ones; closed at the latest when the spill is collected
	written int64
}

// A chain is some blocks of a spill. Each block begins with the place of the one
// before it, so a chain takes the same memory however long it is.
type chain struct {
	offset int64 // of the last block
	size   int32 // of the last block, with its link; 0 if there is none
}

const linkBytes = 12

// put adds a copy of block to c.
func (s *spill) put(c *chain, block []byte) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if len(s.tail) > 0 && len(s.tail)+linkBytes+len(block) > s.room {
		if err := s.flush(); err != nil {
			return fmt.Errorf("keeping a long file's rows on disk: %w; set TMPDIR to a folder with room for them", err)
		}
	}
	last := chain{s.written + int64(len(s.tail)), int32(linkBytes + len(block))}
	s.tail = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint64(s.tail, uint64(c.offset)), uint32(c.size))
	s.tail, *c = append(s.tail, block...), last
	return nil
}

func (s *spill) flush() error {
	if s.file == nil {
		file, err := os.CreateTemp("", "foldin-rows-")
		if err != nil {
			return err
		}
		s.file = file
		_ = os.Remove(file.Name()) // with no name, it is gone however the process ends
	}
	_, err := s.file.WriteAt(s.tail, s.written)
	s.written, s.tail = s.written+int64(len(s.tail)), s.tail[:0]
	return err
}

// blocks yields c's blocks, the last one first. Each is valid until the next.
func (s *spill) blocks(c chain) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		var buf []byte
		for at := c; at.size > 0; {
			buf = slices.Grow(buf[:0], int(at.size))[:at.size]
			if err := s.read(buf, at.offset); err != nil {
				yield(nil, fmt.Errorf("reading a long file's rows back from disk: %w", err))
				return
			}
			at = chain{int64(binary.LittleEndian.Uint64(buf)), int32(binary.LittleEndian.Uint32(buf[8:]))}
			if !yield(buf[linkBytes:], nil) {
				return
			}
		}
	}
}

func (s *spill) read(buf []byte, offset int64) (err error) {
	s.mutex.RLock()
	defer s.mutex.RUnlock()
	if offset >= s.written {
		copy(buf, s.tail[offset-s.written:])
	} else {
		_, err = s.file.ReadAt(buf, offset)
	}
	return err
}

// clear forgets every block, and gives the disk back.
func (s *spill) clear() {
	if s.file != nil {
		_ = s.file.Close() // nothing in it is wanted
	}
	s.file, s.written, s.tail = nil, 0, s.tail[:0]
}
