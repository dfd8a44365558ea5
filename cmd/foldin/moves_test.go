package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"foldin/internal/embedded"
	"foldin/internal/testbed"
)

// The fault suite has these commands under traffic, killed, and on a Cluster.
func TestRebuildAndMigrateKeepDecisions(t *testing.T) {
	brokers := testbed.Kafka(t)
	topic := testbed.Topic(t, brokers, 2)
	t.Setenv("FOLDIN_BROKERS", brokers)
	t.Setenv("FOLDIN_REDIS", testbed.Redis(t))
	t.Setenv("FOLDIN_NAMESPACE", testbed.Namespace(t))
	says := func(command string, want ...string) string {
		t.Helper()
		out, err := foldin(t, strings.Fields(command)...)
		if err != nil {
			out += "refused: " + err.Error()
		}
		for _, text := range want {
			if !strings.Contains(out, text) {
				t.Fatalf("foldin %s lacks %q:\n%s", command, text, out)
			}
		}
		return out
	}
	producer := testbed.Client(t, brokers, kgo.DefaultProduceTopic(topic))
	for i, id := range []string{"ada", "ada", "bo", "cy"} {
		value := fmt.Sprintf(`{"user":%q,"table":"t1","code":"keno","round_id":"r%d","market":"US-NJ"}`, id, i)
		if err := producer.ProduceSync(t.Context(), &kgo.Record{Value: []byte(value)}).FirstErr(); err != nil {
			t.Fatal(err)
		}
	}
	says("source set --topic mistyped", "refused", "does not exist")
	says("rebuild --topic "+topic+" --field player_id=user --field game_id=table", "Counted 4 events")
	says("player suppress bo")
	says("player erase cy")
	says("rebuild --field player_id=user --field game_id=code", "Counted 3 events")
	export := says("export history", "ada,keno,2,", "bo,keno,1,", "US-NJ")
	if strings.Contains(export, "t1") || strings.Contains(export, "cy") {
		t.Errorf("the misread game or the erased player is in\n%s", export)
	}

	other, err := embedded.StartRedis(0)
	if err != nil {
		t.Fatal(err)
	}
	defer other.Close()
	says("migrate", "refused", "--to")
	says("migrate --to "+other.URL, "Moved 3 players")
	says("migrate --to "+other.URL, "Moved 3 players")
	says("rebuild", "refused", "has moved")
	t.Setenv("FOLDIN_REDIS", other.URL)
	says("export history", export)
	says("source show", "--topic "+topic+" --field player_id=user --field game_id=code")
	says("recommend bo --json", "suppressed")
	says("rebuild", "Counted 3 events")
}

func TestMigrateCancelsWhileTheEnvironmentNamesATarget(t *testing.T) {
	o := newRegistrar(t)
	o.refuses("either --to or --cancel", "migrate")
	o.refuses("either --to or --cancel", "migrate", "--cancel", "--to", "redis://127.0.0.1:1")
	t.Setenv("FOLDIN_TO", "redis://127.0.0.1:1")
	o.run("migrate", "--cancel")
}
