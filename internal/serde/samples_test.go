package serde

import (
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sr"

	"foldin/internal/events"
)

// samples is one log as confluent-kafka's serializers write it. bench/formats.py --samples makes the file.
type samples struct {
	Totals  map[string][2]int64 // rounds and milliseconds, by player and game
	Schemas []sr.SubjectSchema
	Ways    map[string]struct {
		Flags   []string
		Recipe  bool
		Records []*kgo.Record
	}
}

func readSamples(t testing.TB) (s samples, r *rig) {
	if err := json.Unmarshal(must(os.ReadFile("testdata/samples.json")), &s); err != nil || len(s.Ways) == 0 || len(s.Totals) == 0 {
		t.Fatalf("the samples cannot be read: %v", err)
	}
	r = newRig(t)
	for _, schema := range s.Schemas {
		r.fake.SeedSchema(schema.Subject, schema.Version, schema.ID, schema.Schema)
	}
	return s, r
}

func mappingOf(flags []string) (m events.Mapping) {
	for pair := range slices.Chunk(flags, 2) {
		values := map[string]*[]string{"--field": &m.Field, "--where": &m.Where, "--compute": &m.Compute}[pair[0]]
		*values = append(*values, pair[1])
	}
	return m
}

func TestEveryWriterGivesTheSameTotals(t *testing.T) {
	s, r := readSamples(t)
	for name, way := range s.Ways {
		d, standing := r.decoder(mappingOf(way.Flags)), map[string]events.Round{}
		for _, record := range way.Records {
			agree(t, d, record)
			switch round, err := d.Decode(t.Context(), record); {
			case outcome(round, err) == "ignored":
			case err != nil || round.Time/1000 != when.Unix():
				t.Errorf("%s: %q gave %+v, %v", name, record.Value, round, err)
			case round.Voided:
				delete(standing, round.ID)
			default:
				standing[round.ID] = round
			}
		}
		got := map[string][2]int64{}
		for _, round := range standing {
			pair := round.Player + " " + round.Game
			got[pair] = [2]int64{got[pair][0] + round.Rounds, got[pair][1] + round.Millis}
		}
		if !maps.Equal(got, s.Totals) {
			t.Errorf("%s gives %v, want %v", name, got, s.Totals)
		}
	}
}

func TestTheDocsGiveTheRecipesThatAreTested(t *testing.T) {
	s, _ := readSamples(t)
	page := strings.ReplaceAll(string(must(os.ReadFile("../../docs/mapping.md"))), "'", "")
	for name, way := range s.Ways {
		for pair := range slices.Chunk(way.Flags, 2) {
			if flag := strings.Join(pair, " "); way.Recipe && !strings.Contains(page, flag+" ") && !strings.Contains(page, flag+"\n") {
				t.Errorf("the recipe for %s lacks %s", name, flag)
			}
		}
	}
}

func BenchmarkDecode(b *testing.B) {
	s, r := readSamples(b)
	for _, name := range slices.Sorted(maps.Keys(s.Ways)) {
		b.Run(name, func(b *testing.B) {
			d, records := r.decoder(mappingOf(s.Ways[name].Flags)), s.Ways[name].Records
			for i := 0; b.Loop(); i++ {
				_, _ = d.Decode(b.Context(), records[i%len(records)])
			}
		})
	}
}
