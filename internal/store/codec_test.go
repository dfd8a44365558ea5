package store

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"math"
	"reflect"
	"testing"

	"foldin/internal/plays"
)

var fullRecord = Record{
	Streamed: plays.History{
		{Game: "a", Total: plays.Total{Rounds: 3, Untimed: 1, Millis: 41_500}, Last: 1_798_920_904},
		{Game: "b, é", Total: plays.Total{Rounds: -1, Untimed: -1}},
	},
	Imported: plays.History{{Game: "a", Total: plays.Total{Rounds: math.MaxInt64, Millis: math.MaxInt64}, Last: 5}},
	Market:   "US-PA", MarketAt: 1_798_920_904_007, SuppressedUntil: Forever, ErasedAt: 7,
	Trial:  Trial{Experiment: 1, FirstPlays: 2, Hits: 3, Millis: 4, First: 5, Last: 6},
	recent: []roundMark{{1<<markBits - 1, 1_798_920_904}, {9, 3}},
}

func TestRecordSurvivesStoring(t *testing.T) {
	var got Record
	if err := got.decode(fullRecord.encode(nil)); err != nil || !reflect.DeepEqual(got, fullRecord) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestEveryChangedOrMissingByteIsNoticed(t *testing.T) {
	stored := fullRecord.encode(nil)
	for i := range stored {
		stored[i] ^= 4
		changed := new(Record).decode(stored)
		stored[i] ^= 4
		if cut := new(Record).decode(stored[:i]); !errors.Is(changed, ErrDamaged) || !errors.Is(cut, ErrDamaged) {
			t.Fatalf("at byte %d, a change gave %v and a cut %v", i, changed, cut)
		}
	}
}

func sealed(body []byte) []byte {
	return binary.LittleEndian.AppendUint32(body[:len(body):len(body)], crc32.Checksum(body, castagnoli))
}

func TestLaterFormatIsRefusedAndNotCalledDamage(t *testing.T) {
	body := fullRecord.encode(nil)
	body[0]++
	if _, ok := errors.AsType[SetupError](new(Record).decode(sealed(body[:len(body)-crc32.Size]))); !ok {
		t.Error("a later format is not a setup error")
	}
}

// The checksum is made right, so that the fuzzer gets past it.
func FuzzRecord(f *testing.F) {
	stored := fullRecord.encode(nil)
	f.Add(stored[:len(stored)-crc32.Size])
	f.Fuzz(func(t *testing.T, body []byte) {
		var first, second Record
		if first.decode(sealed(body)) != nil {
			return
		}
		if err := second.decode(first.encode(nil)); err != nil || !reflect.DeepEqual(first, second) {
			t.Errorf("%+v came back as %+v, %v", first, second, err)
		}
	})
}
