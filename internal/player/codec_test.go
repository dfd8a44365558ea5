package player

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"hash/crc32"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"foldin/internal/format"
	"foldin/internal/ledger"
	"foldin/internal/plays"
)

var fullRecord = Record{
	Streamed: plays.History{
		{Game: "a", Rounds: 3, Untimed: 1, Millis: 41_500, First: 1_700_000_000, Last: 1_798_920_904},
		{Game: "b, é", Rounds: -1, Untimed: -1},
	},
	Imported: plays.History{{Game: "c", Rounds: math.MaxInt64, Millis: math.MaxInt64, Last: 5}},
	Visits:   plays.Visits{{Game: "c", At: 5}, {Game: "voided in a file", At: 9}, {Game: "a", At: 1_700_000_000}},
	Market:   "US-PA", MarketAt: 1_798_920_904_007, suppressions: []Suppression{{Exclusion, Forever, LongAgo}}, ErasedAt: 7,
	Experiment: ExperimentPlay{Started: 1, FirstPlays: 2, Hits: 3, Millis: 4, First: 5, Last: 6},
	firstPlays: []FirstPlay{{Game: "a", Listed: true}, {Game: "b, é", InPopular: true, InExperiment: true, hitRow: mostRows + 1}},
	Ledger:     ledgerOfFormat1(),
}

func ledgerOfFormat1() (l ledger.Ledger) {
	l.Remember(1<<48-1, 1_798_920_904_000)
	l.Remember(9, 3000)
	l.NoteUnlisted(1_798_920_904_999)
	l.Read(l.Append(nil))
	return l
}

func TestRecordSurvivesStoringAndTheReuseOfItsBytes(t *testing.T) {
	var got Record
	stored := fullRecord.Append(nil, 1, nil)
	err := got.Decode(stored, nil)
	got.hints = placeHints{}
	if clear(stored); err != nil || !reflect.DeepEqual(got, fullRecord) {
		t.Errorf("got %+v, %v", got, err)
	}
}

// The bytes are what the first release wrote for this record.
func TestRecordOfFormat1Opens(t *testing.T) {
	want := Record{
		Streamed: plays.History{
			{Game: "a", Rounds: 3, Untimed: 1, Millis: 41_500, Last: 1_798_920_904},
			{Game: "b, é", Rounds: -1, Untimed: -1},
		},
		Imported: plays.History{{Game: "a", Rounds: math.MaxInt64, Millis: math.MaxInt64, Last: 5}},
		Market:   "US-PA", MarketAt: 1_798_920_904_007, suppressions: []Suppression{{Exclusion, Forever, LongAgo}}, ErasedAt: 7,
		Experiment: fullRecord.Experiment, Ledger: fullRecord.Ledger,
	}
	stored, _ := hex.DecodeString("0119588ffdbefaa9750a55532d50418ef5d480db68feffffffffffffffff010e020406080a0c0402610604b8880590ebcab30d0a622c20c3a9010000" +
		"8febcab30d020261feffffffffffffffff01feffffffffffffffff01feffffffffffffffff010a04ffffffffffff90ebcab30d09000000000089ebcab30d58b44060")
	var got Record
	if err := got.Decode(stored, nil); err != nil || !bytes.Equal(got.Append(nil, 1, nil), want.Append(nil, 1, nil)) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestEveryChangedOrMissingByteIsNoticed(t *testing.T) {
	stored := fullRecord.Append(nil, 1, nil)
	for i := range stored {
		stored[i] ^= 4
		changed := new(Record).Decode(stored, nil)
		stored[i] ^= 4
		if cut := new(Record).Decode(stored[:i], nil); !errors.Is(changed, format.ErrDamaged) || !errors.Is(cut, format.ErrDamaged) {
			t.Fatalf("at byte %d, a change gave %v and a cut %v", i, changed, cut)
		}
	}
}

func sealed(body []byte) []byte {
	return binary.LittleEndian.AppendUint32(slices.Clip(body), crc32.Checksum(body, castagnoli))
}

func TestLaterFormatIsRefusedAndNotCalledDamage(t *testing.T) {
	stored := fullRecord.Append(nil, 1, nil)
	body := stored[:len(stored)-crc32.Size]
	for want, later := range map[string][]byte{
		"format 3":   slices.Concat([]byte{Format + 1}, body[1:]),
		"section 99": slices.Concat(body, []byte{99, 0}),
	} {
		err := new(Record).Decode(sealed(later), nil)
		if _, ok := errors.AsType[*format.LaterError](err); !ok || errors.Is(err, format.ErrDamaged) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a refusal that names %s", err, want)
		}
	}
}

// The checksum is made right, so that the fuzzer gets past it.
func FuzzRecord(f *testing.F) {
	stored := fullRecord.Append(nil, 1, nil)
	f.Add(stored[:len(stored)-crc32.Size])
	inVisit := fullRecord.Clone()
	Apply(inVisit, &Round{Game: "c", Rounds: 1, Time: 1_799_000_000_000, Stamp: 1_799_000_000_000}, 1_799_000_000_000)
	stored = inVisit.Append(nil, 1, nil)
	f.Add(stored[:len(stored)-crc32.Size])
	f.Fuzz(func(t *testing.T, body []byte) {
		var first, second Record
		if first.Decode(sealed(body), nil) != nil {
			return
		}
		if err := second.Decode(first.Append(nil, 1, nil), nil); err != nil || !bytes.Equal(first.Append(nil, 1, nil), second.Append(nil, 1, nil)) {
			t.Errorf("%+v came back as %+v, %v", first, second, err)
		}
	})
}
