package playtime

import (
	"bytes"
	"hash/crc32"
	"os"
	"slices"
	"strings"
	"testing"
)

var visitor = History{"g00": 9, "g01": 1, "g02": 25}

// small returns a model of a few kilobytes.
func small(tb testing.TB, kind, scale string) *Model {
	tb.Helper()
	return must(planted(8).Fit(tb.Context(), kind, quick(scale), nil))
}

func TestALoadedModelPredictsTheSame(t *testing.T) {
	for _, kind := range Kinds {
		for _, scale := range scales {
			m := small(t, kind, scale)
			loaded := must(Decode(must(m.Encode())))
			top := func(m *Model, h History) []Prediction { return m.Predictor().Top(h, 30, everyGame) }
			if !slices.Equal(top(m, visitor), top(loaded, visitor)) || !slices.Equal(top(m, nil), top(loaded, nil)) ||
				!slices.Equal(top(m, m.Data.History("p0003")), top(loaded, loaded.Data.History("p0003"))) {
				t.Errorf("%s on %s differs after loading", kind, scale)
			}
			if bare, err := m.WithoutHistories(); (err != nil) != strings.HasPrefix(kind, "knn") {
				t.Errorf("%s without histories: %v", kind, err)
			} else if err == nil {
				saved := must(bare.Encode())
				loaded = must(Decode(saved))
				if bytes.Contains(saved, []byte("p0003")) || len(loaded.Data.Game) > 0 || !slices.Equal(top(m, visitor), top(loaded, visitor)) || !slices.Equal(top(m, nil), top(loaded, nil)) {
					t.Errorf("%s on %s keeps a history, or differs without them", kind, scale)
				}
			}
		}
	}
}

func TestDamageIsRefused(t *testing.T) {
	saved := must(small(t, SVD, Log).Encode())
	for i := range saved {
		flipped := bytes.Clone(saved)
		flipped[i] ^= 0x10
		if second(Decode(flipped)) == nil || second(Decode(saved[:i])) == nil {
			t.Fatalf("damage at byte %d went unnoticed", i)
		}
	}
	saved[len(magic)] = 3
	if _, err := Decode(saved); err == nil || !strings.Contains(err.Error(), "format 3") {
		t.Errorf("got %v, want an error that names format 3", err)
	}
}

// The samples are small(kind, ZScore) as format 1 wrote it, and what they predicted then.
func TestFormat1StaysReadable(t *testing.T) {
	for kind, want := range map[string]float64{BoostedSVD: 10.4801, NeighborSVD: 10.0748} {
		m := must(Decode(must(os.ReadFile("testdata/" + kind + ".v1"))))
		if got := m.Predictor().Predict(visitor, []string{"g04"})[0]; m.Kind != kind || !near(got.Amount, want, 1e-3) {
			t.Errorf("%s predicts %+v, want %v hours", m.Kind, got, want)
		}
	}
}

// The checksum is made right for each input, so that the decoder behind it is reached.
func FuzzDecode(f *testing.F) {
	for i, kind := range Kinds {
		saved := must(small(f, kind, scales[i%len(scales)]).Encode())
		f.Add(saved[:len(saved)-crc32.Size])
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		m, err := Decode(seal(bytes.Clone(data)))
		if err != nil {
			return
		}
		for _, got := range m.Predictor().Top(visitor, 30, everyGame) {
			if !finite(got.Value) || !finite(got.Amount) {
				t.Fatalf("got %+v", got)
			}
		}
	})
}
