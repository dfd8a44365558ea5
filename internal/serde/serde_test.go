package serde

import (
	"errors"
	"math/big"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/avro"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sr"
	"github.com/twmb/franz-go/pkg/sr/srfake"

	"foldin/internal/events"
	"foldin/internal/plays"
	"foldin/internal/secret"
	"foldin/internal/testbed"
)

// A rig is a fake registry, and a client of it.
type rig struct {
	testing.TB
	fake     *srfake.Registry
	registry *Registry
}

func newRig(t testing.TB) *rig {
	r := &rig{TB: t, fake: srfake.New()}
	t.Cleanup(r.fake.Close)
	r.registry = must(NewRegistry(RegistryConfig{URLs: []string{r.fake.URL()}}))
	return r
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// register returns the header of the schema's records.
func (r *rig) register(subject string, kind sr.SchemaType, text string, references ...sr.SchemaReference) []byte {
	r.Helper()
	id, _, err := r.fake.RegisterSchema(subject, sr.Schema{Type: kind, Schema: text, References: references})
	if err != nil {
		r.Fatal(err)
	}
	return frame(id)
}

func frame(id int) []byte { return must(new(sr.ConfluentHeader).AppendEncode(nil, id, nil)) }

func (r *rig) avro(text string, value any) []byte {
	r.Helper()
	return append(r.register("avro", sr.TypeAvro, text), must(avro.MustParse(text).Encode(value))...)
}

func (r *rig) decoder(m events.Mapping) *Decoder { return must(NewDecoder(m, r.registry)) }

// expect requires a round, both from the wanted fields alone and from the whole record.
func (r *rig) expect(m events.Mapping, record *kgo.Record, want events.Round) {
	r.Helper()
	d := r.decoder(m)
	if got, err := d.Decode(r.Context(), record); err != nil || got != want {
		r.Errorf("%v gave %+v, %v\nwant %+v", m, got, err, want)
	}
	view, err := d.View(r.Context(), record)
	if got, mapErr := d.events.Map(view.Fields); err != nil || mapErr != nil || got != want {
		r.Errorf("%v gave %+v, %v, %v from %+v\nwant %+v", m, got, err, mapErr, view, want)
	}
}

// outcome is a reject's reason, or "counted", "ignored" or "waits".
func outcome(_ events.Round, err error) string {
	switch bad, rejected := errors.AsType[*events.Error](err); {
	case rejected:
		return bad.Reason
	case errors.Is(err, events.ErrIgnored):
		return "ignored"
	case err != nil:
		return "waits"
	}
	return "counted"
}

const (
	plainAvro = `{"type":"record","name":"Round","fields":[{"name":"player_id","type":"string"},{"name":"game_id","type":"string"}]}`
	plainJSON = `{"player_id":"p42","game_id":"keno"}`
	richAvro  = `{"type":"record","name":"Round","fields":[
		{"name":"note","type":{"type":"array","items":"string"}},
		{"name":"user","type":["null",{"type":"record","name":"User","fields":[{"name":"id","type":"long"},{"name":"next","type":["null","User"]}]}]},
		{"name":"bets","type":{"type":"array","items":{"type":"record","name":"Bet","fields":[{"name":"game","type":["null","int","string"]}]}}},
		{"name":"round_id","type":{"type":"fixed","name":"Id","size":16,"logicalType":"uuid"}},
		{"name":"seconds","type":{"type":"bytes","logicalType":"decimal","precision":9,"scale":3}},
		{"name":"took","type":{"type":"int","logicalType":"time-millis"}},
		{"name":"kind","type":{"type":"enum","name":"Kind","symbols":["BET","ROLLBACK"]}},
		{"name":"tags","type":{"type":"map","values":"string"}},
		{"name":"timestamp","type":{"type":"long","logicalType":"timestamp-micros"}}]}`
)

var (
	plainValue = map[string]any{"player_id": "p42", "game_id": "keno"}
	plainRound = events.Round{Player: "p42", Game: "keno", Rounds: 1, Untimed: 1}
	when       = time.UnixMilli(1798920904007)
	richValue  = map[string]any{
		"note": []string{"a"}, "user": map[string]any{"id": 9007199254740993, "next": map[string]any{"id": 7, "next": nil}},
		"bets": []any{map[string]any{"game": int32(5)}, map[string]any{"game": "keno"}}, "round_id": [16]byte{15: 1}, "seconds": big.NewRat(7, 2),
		"took": 1500 * time.Millisecond, "kind": "ROLLBACK", "tags": map[string]string{"market": "us-pa"}, "timestamp": when,
	}
	richMapping = events.Mapping{Field: []string{"player_id=user.id", "game_id=bets[-1].game", "market=tags.market"}, Compute: []string{`voided=kind == "ROLLBACK"`}}
)

func TestAvroTypes(t *testing.T) {
	r := newRig(t)
	record := &kgo.Record{Value: r.avro(richAvro, richValue)}
	want := events.Round{
		Player: "9007199254740993", Game: "keno", ID: "00000000-0000-0000-0000-000000000001", Market: "US-PA",
		Rounds: 1, Millis: 3500, Voided: true, Time: when.UnixMilli(),
	}
	r.expect(richMapping, record, want)
	want.Player, want.Game, want.Market, want.Voided, want.Millis, want.Rounds = "7", "5", "", false, 1500, 7
	r.expect(events.Mapping{Field: []string{"player_id=user.next.id", "game_id=bets[0].game", "seconds=took"}, Compute: []string{"rounds=seconds * 2"}}, record, want)
}

func TestSchemasChangeAndReferToOthers(t *testing.T) {
	r := newRig(t)
	const user = `{"type":"record","name":"my-shop.User","fields":[{"name":"id","type":"string"}]}`
	r.register("user", sr.TypeAvro, user)
	later := r.register("later", sr.TypeAvro, `{"type":"record","name":"Round","fields":[{"name":"game_id","type":"string"},{"name":"user","type":"my-shop.User"}]}`,
		sr.SchemaReference{Name: "my-shop.User", Subject: "user", Version: 1})
	d := r.decoder(events.Mapping{Compute: []string{"player_id=user.id ?? player_id"}})
	values := [][]byte{[]byte(plainJSON), r.avro(plainAvro, plainValue), append(later, "\x08keno\x06p42"...), append(r.register("json", sr.TypeJSON, `{}`), plainJSON...)}
	for _, value := range slices.Concat(values, values) {
		if got, err := d.Decode(t.Context(), &kgo.Record{Value: value}); err != nil || got != plainRound {
			t.Errorf("%q gave %+v, %v", value, got, err)
		}
	}
}

func TestKeysHeadersAndTopics(t *testing.T) {
	r := newRig(t)
	headers := []kgo.RecordHeader{{Key: "ce.game", Value: []byte("old")}, {Key: "ce.game", Value: []byte("keno")}}
	for path, key := range map[string][]byte{"$key": []byte("p42"), "$key.id": []byte(`{"id":"p42"}`), "$key.player_id": r.avro(plainAvro, plainValue)} {
		record := &kgo.Record{Key: key, Value: []byte(`{}`), Headers: headers}
		r.expect(events.Mapping{Field: []string{"player_id=" + path, "game_id=$headers.ce.game"}}, record, plainRound)
		r.expect(events.Mapping{Compute: []string{"player_id=" + path, `game_id=$headers["ce.game"]`}}, record, plainRound)
	}
	d := r.decoder(events.Mapping{Field: []string{"player_id=$key"}, Where: []string{"$topic=bets"}})
	for want, record := range map[string]*kgo.Record{
		"counted": {Topic: "bets", Key: append(r.register("key", sr.TypeAvro, `"long"`), 84)}, "ignored": {Topic: "wins", Key: []byte("p")},
		"bad_key": {Topic: "bets", Key: []byte{0, 0, 0, 0, 0, 0, 0, 42}}, "bad_player_id": {Topic: "bets"},
	} {
		if record.Value = []byte(plainJSON); outcome(d.Decode(t.Context(), record)) != want {
			t.Errorf("%+v is not %s", record, want)
		}
	}
}

func TestWhatBecomesOfEachRecord(t *testing.T) {
	r := newRig(t)
	sound := r.avro(plainAvro, plainValue)
	const chain = `{"type":"record","name":"N","fields":[{"name":"player_id","type":["null","N"]}]}`
	for _, c := range []struct {
		value         []byte
		with, without string // a registry
	}{
		{nil, "ignored", "ignored"},
		{[]byte{}, "not_json", "not_json"},
		{sound, "counted", NeedsRegistry},
		{append(r.register("json", sr.TypeJSON, `{}`), plainJSON...), "counted", "counted"},
		{sound[:len(sound)-1], "not_avro", NeedsRegistry},
		{append(slices.Clone(sound), 0), "not_avro", NeedsRegistry},
		{append(frame(999), 1), unknownSchema, NeedsRegistry},
		{append(r.register("bad", sr.TypeProtobuf, "message {"), 0), "bad_schema", NeedsRegistry},
		{append(r.register("lacking", sr.TypeProtobuf, `syntax = "proto3"; import "go.mod";`), 0), "bad_schema", NeedsRegistry},
		{append(r.register("proto", sr.TypeProtobuf, `syntax = "proto3"; message M { string player_id = 1; }`), 0, 8, 1), "not_protobuf", NeedsRegistry},
		{append(r.register("chain", sr.TypeAvro, chain), strings.Repeat("\x02", events.MaxDepth+1)+"\x00"...), "too_deep", NeedsRegistry},
		{append(slices.Clone(sound), make([]byte, events.MaxBytes)...), "too_large", "too_large"},
	} {
		record := &kgo.Record{Value: c.value}
		with, without := outcome(r.decoder(events.Mapping{}).Decode(t.Context(), record)), outcome(must(NewDecoder(events.Mapping{}, nil)).Decode(t.Context(), record))
		if with != c.with || without != c.without {
			t.Errorf("%.30q is %s with a registry and %s without, want %s and %s", c.value, with, without, c.with, c.without)
		}
	}
}

func TestOnlyAClearAnswerRejects(t *testing.T) {
	for _, status := range []int{0, http.StatusOK, http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound, http.StatusTooManyRequests, http.StatusInternalServerError} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(status)
			_, _ = w.Write([]byte(`{}`))
		}))
		if status == 0 {
			server.Close()
		}
		registry := must(NewRegistry(RegistryConfig{URLs: []string{strings.Replace(server.URL, "//", "//user:hunter2@", 1)}}))
		round, err := must(NewDecoder(events.Mapping{}, registry)).Decode(t.Context(), &kgo.Record{Value: append(frame(1), 0)})
		if outcome(round, err) != "waits" || !strings.Contains(err.Error(), server.URL) || strings.Contains(err.Error(), "hunter2") || status != http.StatusOK && registry.Check(t.Context()) == nil {
			t.Errorf("status %d gave %v", status, err)
		}
		server.Close()
	}
}

func TestANewSchemaIsWaitedFor(t *testing.T) {
	r := newRig(t)
	d, record := r.decoder(events.Mapping{}), &kgo.Record{Value: append(frame(1), "\x06p42\x08keno"...), Timestamp: time.Now().Add(replicaLag / 2)}
	if got := outcome(d.Decode(t.Context(), record)); got != "waits" || r.registry.Check(t.Context()) != nil {
		t.Fatalf("a record whose schema has not reached the replica is %s", got)
	}
	r.register("late", sr.TypeAvro, plainAvro)
	testbed.Eventually(t, "the schema", func() error { _, err := d.Decode(t.Context(), record); return err })
}

func TestSecretsAreReadAgainWhenTheyRotate(t *testing.T) {
	for name, header := range map[string]string{"user": "Basic dXNlcjpuZXc=", "token": "Bearer new"} {
		fake := srfake.New(srfake.WithAuth(header))
		path := testbed.SecretFile(t, "old")
		c := RegistryConfig{URLs: []string{"http://127.0.0.1:1", fake.URL()}, Token: must(secret.FromFlags("--x", "", path))}
		if name == "user" {
			c.User, c.Password, c.Token = name, c.Token, secret.Value{}
		}
		registry := must(NewRegistry(c))
		if err := registry.Check(t.Context()); err == nil || !strings.Contains(err.Error(), "--schema-registry-user") {
			t.Errorf("%s: the old secret gave %v", name, err)
		}
		if err := errors.Join(os.WriteFile(path, []byte("new\n"), 0o600), registry.Check(t.Context())); err != nil {
			t.Errorf("%s: %v", name, err)
		}
		fake.Close()
	}
}

func TestRejectsAreReadable(t *testing.T) {
	r := newRig(t)
	d, sound := r.decoder(events.Mapping{}), r.avro(plainAvro, plainValue)
	for value, want := range map[string]string{
		string(sound): `{"game_id":"keno","player_id":"p42"}`, string(sound[:len(sound)-1]): ".p42.ken", string(frame(999)) + plainJSON: plainJSON, "junk\xff": "junk\uFFFD",
		string(r.avro(richAvro, richValue)): `{"bets":[{"game":5},{"game":"keno"}],"kind":"ROLLBACK","note":["a"],"round_id":"00000000-0000-0000-0000-000000000001","seconds":3.5,"tags":{"market":"us-pa"},"timestamp":"2027-01-02T20:15:04.007Z","to`,
	} {
		if got := d.Text(t.Context(), &kgo.Record{Value: []byte(value)}, 200); got != want {
			t.Errorf("%q reads as\n%s, want\n%s", value, got, want)
		}
	}
}

// agree requires that reading only the wanted fields gives what the whole record does, if that is sound.
func agree(t *testing.T, d *Decoder, record *kgo.Record) {
	got, err := d.Decode(t.Context(), record)
	_ = d.Text(t.Context(), record, 100)
	view, viewErr := d.View(t.Context(), record)
	if viewErr != nil || outcome(got, err) == "not_protobuf" { // dynamicpb passes over a field of another wire type
		return
	}
	if want, wantErr := d.events.Map(view.Fields); got != want || outcome(got, err) != outcome(want, wantErr) {
		t.Fatalf("got %+v, %v, and %+v gives %+v, %v", got, err, view.Fields, want, wantErr)
	}
}

func FuzzAvro(f *testing.F) {
	r := newRig(f)
	seed := r.avro(richAvro, richValue)
	f.Add(seed[5:])
	d := r.decoder(richMapping)
	f.Fuzz(func(t *testing.T, body []byte) { agree(t, d, &kgo.Record{Value: slices.Concat(seed[:5], body)}) })
}

func FuzzFraming(f *testing.F) {
	r := newRig(f)
	f.Add(r.avro(plainAvro, plainValue), []byte(`{"id":1}`), frame(1))
	f.Add([]byte(plainJSON), append(r.register("proto", sr.TypeProtobuf, `syntax = "proto3"; message M { int64 id = 1; }`), 0, 8, 1), []byte{})
	d := r.decoder(events.Mapping{Field: []string{"round_id=$key.id"}})
	f.Fuzz(func(t *testing.T, value, key, header []byte) {
		record := &kgo.Record{Value: value, Key: key, Headers: []kgo.RecordHeader{{Key: valueSchemaHeader, Value: header}}}
		if round, err := d.Decode(t.Context(), record); err == nil && plays.CheckID(round.Player) != nil {
			t.Fatalf("got %+v", round)
		}
		_ = d.Text(t.Context(), record, 100)
	})
}
