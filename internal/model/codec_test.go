package model_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"maps"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/cespare/xxhash/v2"

	"foldin/internal/fold"
	"foldin/internal/format"
	"foldin/internal/kernel"
	"foldin/internal/model"
	"foldin/internal/plays"
	"foldin/internal/sim"
)

var kinds = model.KindNames(nil)

func small(tb testing.TB, kind string) *model.Model {
	s := model.Defaults(kind)
	s.Factors = 3
	m, err := model.Fit(tb.Context(), sim.New(sim.Config{Players: 200, Games: 8, Pairs: 600}).Dataset(), s, nil)
	if err != nil {
		tb.Fatal(err)
	}
	return m
}

// signed returns content with the checksum that fits it.
func signed(content []byte) []byte {
	return binary.LittleEndian.AppendUint64(slices.Clone(content), xxhash.Sum64(content))
}

func wantRefusal(t *testing.T, data []byte, reason string) {
	t.Helper()
	if m, err := model.Decode(data); m != nil || err == nil || !strings.Contains(err.Error(), reason) {
		t.Fatalf("got the error %v, want %q", err, reason)
	}
}

func TestDecodeReturnsWhatWasEncoded(t *testing.T) {
	models := []*model.Model{model.Popular(plays.NewBuilder(nil, 0).Dataset())}
	for _, kind := range kinds {
		models = append(models, small(t, kind))
	}
	for _, m := range models {
		got, err := model.Decode(m.Encode())
		if err != nil || got.Version != m.Version || got.Settings != m.Settings || !bytes.Equal(got.Encode(), m.Encode()) {
			t.Errorf("%s changed: %v", m.Kind, err)
		}
	}
}

func TestDecodeRefusesDamageAndNewerFormats(t *testing.T) {
	data := small(t, model.KindBlend).Encode()
	for i := range data {
		changed := slices.Clone(data)
		changed[i] ^= 1 << (i % 8)
		wantRefusal(t, changed, "")
		wantRefusal(t, data[:i], "")
		if i != len(data)-8 {
			wantRefusal(t, signed(data[:i]), "")
		}
	}
	data[len("FOLDINM")] = 3
	wantRefusal(t, signed(data[:len(data)-8]), "format 3")
}

func TestDecodeTellsALaterReleaseFromDamage(t *testing.T) {
	data := small(t, model.KindBlend).Encode()
	content := data[:len(data)-8]
	for _, c := range []struct {
		old, new, reason string
		later            bool
	}{
		{"FOLDINM\x02", "FOLDINM\x03", "format 3", true},
		{`"confidence":{`, `"confidant2":{`, `"confidant2"`, true},
		{`"factors":`, `"vectors":`, `"vectors"`, true},
		{`"model":"blend"`, `"model":"dream"`, `kind "dream"`, true},
		{`[[2,0,1,1,1.2]`, `[[2,0,1,1,1,2]`, "more terms", true},
		{"FOLDINM\x02", "FOLDINM\x00", "not a Foldin model", false},
		{`"factors":`, `"factors";`, "header", false},
	} {
		changed := signed(bytes.Replace(content, []byte(c.old), []byte(c.new), 1))
		wantRefusal(t, changed, c.reason)
		if _, err := model.Decode(changed); errors.As(err, new(*format.LaterError)) != c.later {
			t.Errorf("with %q: %v, want later to be %t", c.new, err, c.later)
		}
	}
}

func TestDecodeRefusesWhatCannotBeServed(t *testing.T) {
	nan := float32(math.NaN())
	for _, c := range []struct {
		kind, reason string
		spoil        func(*model.Model)
	}{
		{model.KindALS, "factors are not finite", func(m *model.Model) { m.Factors.Data[1] = nan }},
		{model.KindALS, "factors do not fit", func(m *model.Model) { m.Factors = m.Factors.Slice(0, 3) }},
		{model.KindALS, "speeds or shares", func(m *model.Model) { m.Speeds[0] = math.Inf(1) }},
		{model.KindALS, "header", func(m *model.Model) { m.Confidence.Cap = math.NaN() }},
		{model.KindALS, "confidence rule", func(m *model.Model) { m.Confidence.Unit = 0 }},
		{model.KindALS, "repeated", func(m *model.Model) { m.Games[1] = m.Games[0] }},
		{model.KindALS, "launch", func(m *model.Model) { m.Launches = []model.Launch{{Peers: []int32{99}, Mix: []float32{1}}} }},
		{model.KindBPR, "biases", func(m *model.Model) { m.BPR.Biases[0] = nan }},
		{model.KindBlend, "table is not finite", func(m *model.Model) { m.CoPlay.Pairs[0] = kernel.Pack(0, nan) }},
		{model.KindBlend, "table does not fit", func(m *model.Model) { m.CoPlay.Pairs = m.CoPlay.Pairs[1:] }},
		{model.KindBlend, "network is not finite", func(m *model.Model) { m.Sequence.Stages.Any.Shortlist[0] = 1e9 }},
		{model.KindBlend, "network does not fit", func(m *model.Model) { m.Sequence.Stages.New.Network.Bias = []float32{1} }},
		{model.KindBlend, "sequence does not fit", func(m *model.Model) { m.Sequence.Labels = m.Sequence.Labels[1:] }},
		{model.KindBlend, "table does not fit", func(m *model.Model) { m.Sequence.Steps.Pairs = nil }},
		{model.KindBlend, "weights", func(m *model.Model) { m.Settings.Weights = model.Weights{} }},
	} {
		m := small(t, c.kind)
		c.spoil(m)
		wantRefusal(t, m.Encode(), c.reason)
	}
}

func TestOneSeedGivesOneModelOnAnyNumberOfCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	d := sim.New(sim.Config{Players: 1000, Games: 1200}).Dataset()
	var first *model.Model
	for _, cores := range []int{1, 5} {
		runtime.GOMAXPROCS(cores)
		m, err := model.Fit(t.Context(), d, model.Defaults(model.KindBlend), nil)
		if err != nil {
			t.Fatal(err)
		}
		if first == nil {
			first = m
		}
		if m.Info.TrainedAt = first.Info.TrainedAt; m.Sealed().Version != first.Version {
			t.Errorf("%d cores give another model", cores)
		}
	}
}

func TestStoredSamplesStillOpen(t *testing.T) {
	for _, c := range []struct {
		file, version, first string
		score                float32
	}{
		{"blend.v1", "20270102T030000Z-4ca6fb48", "hidden-falcon-dice", 7.43585},
		{"sparse-blend.v1", "20270102T030000Z-0611d94a", "hidden-falcon-dice", 7.43585},
		{"als.v1", "20270102T030000Z-1359b1c7", "hidden-falcon-dice", 0.86854},
		{"bpr.v1", "20270102T030000Z-78e6e019", "jolly-lagoon-spins", 1.07656},
		{"popular.v1", "20270102T030000Z-bed63d70", "hidden-falcon-dice", 0.52000},
	} {
		data, err := os.ReadFile("testdata/" + c.file)
		if err != nil {
			t.Fatal(err)
		}
		m, err := model.Decode(data)
		if err != nil {
			t.Fatal(err)
		}
		list := fold.New(m).Ranker().RankRow([]int32{1, 8}, []float32{600, 60}, fold.Query{})
		if m.Version != c.version || m.Games[list.Games[0]] != c.first || math.Abs(float64(list.Scores[0]-c.score)) > 1e-4 {
			t.Errorf("%s is %s and ranks %s first at %g, want %+v", c.file, m.Version, m.Games[list.Games[0]], list.Scores[0], c)
		}
		if m.Learned(m.Games[8]) || !m.Learned(m.Games[1]) {
			t.Errorf("%s mistakes which games it learned", c.file)
		}
	}
}

// The checksum is made to fit, so that the fuzzer reaches what lies behind it.
func FuzzDecode(f *testing.F) {
	samples, _ := filepath.Glob("testdata/*.v1")
	for _, path := range samples {
		data, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(data[:len(data)-8])
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		m, err := model.Decode(signed(content))
		if err != nil {
			return
		}
		if _, err := model.Decode(m.Encode()); err != nil {
			t.Fatal(err)
		}
		ranker := fold.New(m).Ranker()
		var h plays.History
		for _, id := range m.Games {
			h = h.Add(plays.Play{Game: id, Millis: 60_000, Last: int64(len(h))})
			list := ranker.Rank(h, fold.Query{IncludePlayed: true})
			if explained := maps.Collect(ranker.Explain(h, list)); len(explained) != len(list.Games) {
				t.Errorf("%d of %d games are explained", len(explained), len(list.Games))
			}
			ranker.Similar(id, fold.Query{})
		}
	})
}
