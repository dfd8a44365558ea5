package serde

import (
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sr"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"

	"foldin/internal/events"
)

const richProtobuf = `syntax = "proto3"; package casino;
	import "user.proto"; import "confluent/meta.proto"; import "confluent/type/decimal.proto"; import "google/type/money.proto";
	import "google/protobuf/timestamp.proto"; import "google/protobuf/duration.proto"; import "google/protobuf/wrappers.proto"; import "google/protobuf/struct.proto";
	message Other {}
	message Outer { message Round {
		enum Kind { BET = 0; ROLLBACK = 1; }
		message Bet { string game = 1; }
		User user = 1 [(confluent.field_meta) = { tags: "PII", not_yet_invented: 1 }];
		repeated Bet bets = 2;
		Kind kind = 3;
		google.protobuf.Timestamp timestamp = 4;
		google.protobuf.Duration seconds = 5;
		optional int32 rounds = 6;
		map<string, string> tags = 7;
		oneof id { string round_id = 8; sint64 serial = 9; }
		confluent.type.Decimal stake = 10;
		google.type.Money win = 11;
		google.protobuf.StringValue category = 12;
		google.protobuf.Struct extra = 13;
		repeated fixed32 reels = 14;
		float f = 15; double d = 16; sint32 s = 17; sfixed64 x = 18; uint32 u = 19; bool voided = 20; bytes raw = 21;
	} }`

const richMessage = `user {id: 18446744073709551615} bets {game: "a"} bets {game: "keno"} timestamp {seconds: 1798920904 nanos: 7000000}
	seconds {seconds: 3 nanos: 500000000} tags {key: "market" value: "us-pa"} serial: -5 stake {value: "\001\000" scale: 2} win {units: 1 nanos: 440000000}
	category {value: "slots"} extra {fields {key: "a" value {list_value {values {number_value: 2}}}}} reels: [4, 6] f: 0.1 d: 0.5 s: -3 x: -4 u: 5 raw: "r"`

// richRecord returns the header of a record, and its message.
func (r *rig) richRecord() (header, message []byte) {
	const user = `syntax = "proto2"; package casino; message User { optional uint64 id = 1; optional User friend = 2; optional string tier = 3 [default = "gold"]; }`
	r.register("user", sr.TypeProtobuf, user)
	header = r.register("round", sr.TypeProtobuf, richProtobuf, sr.SchemaReference{Name: "user.proto", Subject: "user", Version: 1})
	var file protoreflect.FileDescriptor
	if s, ok := must(compileProtobuf(richProtobuf, []reference{{"user.proto", user}})).(*protobufSchema); ok {
		file = s.file
	}
	m := dynamicpb.NewMessage(file.Messages().Get(1).Messages().Get(0))
	if err := prototext.Unmarshal([]byte(richMessage), m); err != nil {
		r.Fatal(err)
	}
	return append(header, 4, 2, 0), must(proto.Marshal(m)) // two indexes: 1 and 0
}

var protobufMappings = []events.Mapping{
	{Field: []string{"player_id=user.id", "game_id=bets[-1].game", "market=tags.market"}, Where: []string{"kind=BET"}},
	{
		Field:   []string{"player_id=serial", "game_id=raw", "market=user.tier", "rounds=reels[1]"},
		Compute: []string{"seconds=stake + win + extra.a[0]", `round_id=join([string(f), string(d), string(s), string(x), string(u), string(user.friend == nil)], " ")`},
	},
}

func TestProtobufTypes(t *testing.T) {
	r := newRig(t)
	record := &kgo.Record{Value: slices.Concat(r.richRecord())}
	want := events.Round{Player: "18446744073709551615", Game: "keno", Market: "US-PA", Category: "slots", Rounds: 1, Millis: 3500, Time: when.UnixMilli()}
	r.expect(protobufMappings[0], record, want)
	want.Player, want.Game, want.Market, want.Rounds, want.Millis, want.ID = "-5", "r", "GOLD", 6, 6000, "0.1 0.5 -3 -4 5 true"
	r.expect(protobufMappings[1], record, want)
}

func FuzzProtobuf(f *testing.F) {
	r := newRig(f)
	header, message := r.richRecord()
	f.Add(message)
	f.Add(slices.Concat(message, []byte("\x42\x01r\x0a\x02\x12\x00"), message[:len(message)/2])) // fields that come again, and the other of a oneof
	f.Add(slices.Concat(message, []byte("\x42\x01r\x0a\x02\x12\x00\x70\x01")))
	decoders := []*Decoder{r.decoder(protobufMappings[0]), r.decoder(protobufMappings[1])}
	f.Fuzz(func(t *testing.T, body []byte) {
		for _, d := range decoders {
			agree(t, d, &kgo.Record{Value: slices.Concat(header, body)})
		}
	})
}
