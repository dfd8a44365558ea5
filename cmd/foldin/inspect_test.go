package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"foldin/internal/cli"
	"foldin/internal/inspect"
	"foldin/internal/namespace"
	"foldin/internal/stream"
	"foldin/internal/testbed"
)

// newcomer returns an operator whose namespace is empty, and whose topic has the records.
func newcomer(t *testing.T, records ...string) (o operator, brokers, topic string) {
	t.Helper()
	o, brokers = operator{t, cli.Redis{URL: testbed.Redis(t), Namespace: testbed.Namespace(t)}, t.TempDir()}, testbed.Kafka(t)
	topic = testbed.Topic(t, brokers, 3)
	for name, value := range map[string]string{"REDIS": o.redis.URL, "NAMESPACE": o.redis.Namespace, "BROKERS": brokers, "TOPIC": topic} {
		t.Setenv("FOLDIN_"+name, value)
	}
	produce(t, brokers, topic, records...)
	return o, brokers, topic
}

func produce(t *testing.T, brokers, topic string, values ...string) {
	t.Helper()
	var records []*kgo.Record
	for i, value := range values {
		records = append(records, &kgo.Record{Topic: topic, Key: fmt.Append(nil, i), Value: []byte(value), Timestamp: time.Now().Add(-time.Minute)})
	}
	if err := testbed.Client(t, brokers).ProduceSync(t.Context(), records...).FirstErr(); err != nil {
		t.Fatal(err)
	}
}

func TestInspectProposesFlagsAndStoresNothing(t *testing.T) {
	records := []string{"junk"}
	for i := range 90 {
		records = append(records, fmt.Sprintf(`{"user":{"id":%d},"gameCode":"g%d","round":"r%d","type":%q}`, i/2%5, i/2%4, i/2, []string{"bet", "win"}[i%2]))
	}
	o, brokers, topic := newcomer(t, records...)
	var r inspect.Report
	o.read(&r, "inspect")
	if want := "consumer --topic " + topic + " --field player_id=user.id --field game_id=gameCode --field round_id=round --where 'type!=win'"; r.Command != want {
		t.Errorf("got %s", r.Command)
	}
	if s := r.Rounds; s.Counted != 45 || s.Ignored != 45 || s.Rejected != 1 || s.Players != 5 {
		t.Errorf("got %+v", s)
	}
	if o.read(&r, "inspect", "--sample=30"); r.Records != 30 {
		t.Errorf("a sample of 30 has %d records", r.Records)
	}
	if out, err := foldin(t, "inspect", "--field=player_id=who"); err == nil || !strings.Contains(out, "who is missing") {
		t.Errorf("wrong flags gave %v and %s", err, out)
	}
	admin := testbed.Admin(t, brokers)
	topics, _ := admin.ListTopics(t.Context())
	groups, _ := admin.ListGroups(t.Context())
	if _, joined := groups[o.redis.Namespace]; joined || !topics.Has(topic) || topics.Has(stream.DefaultControlTopic(o.redis.Namespace)) {
		t.Error("Kafka has the namespace's group or control topic")
	}
	if _, err := admin.AlterTopicConfigs(t.Context(), []kadm.AlterConfig{{Name: "cleanup.policy", Value: new("compact")}}, topic); err != nil {
		t.Fatal(err)
	}
	testbed.Eventually(t, "compaction is named", func() error {
		if out, err := foldin(t, "inspect"); err == nil || !strings.Contains(out, "is compacted") {
			return fmt.Errorf("got %s", out)
		}
		return nil
	})
}

func TestInspectNamesWhatRedisRefuses(t *testing.T) {
	testbed.NeedReal(t)
	o, _, _ := newcomer(t, `{"player_id":"p","game_id":"g"}`)
	page, err := os.ReadFile(filepath.Join(testbed.Root(), "docs", "guarantees.md"))
	if err != nil {
		t.Fatal(err)
	}
	rights := regexp.MustCompile(`\+\w+`).FindAllString(regexp.MustCompile("(?s)SETUSER foldin on.*?```").FindString(string(page)), -1)
	server := testbed.StartSecureRedis(t, append(rights, "~"+o.redis.Namespace+":*")...)
	args := []string{"inspect", "--redis", server.URL, "--redis-ca", server.CA}
	if out := o.run(args...); !strings.Contains(out, "may run every command") || server.Client.DBSize(t.Context()).Val() != 0 {
		t.Errorf("the documented rights gave %s", out)
	}
	server.Client.ACLSetUser(t.Context(), testbed.User, "-hset")
	server.Client.ConfigSet(t.Context(), "maxmemory-policy", "allkeys-lru")
	if out, err := foldin(t, args...); err == nil || !strings.Contains(out, "may not run hset") || !strings.Contains(out, "set it to noeviction") {
		t.Errorf("got %v and %s", err, out)
	}
}

// consume runs a consumer until it has read the whole topic, or stops by itself.
func (o operator) consume(brokers, topic, start string) error {
	return o.redis.With(o.Context(), func(n *namespace.Namespace) error {
		k, err := stream.Dial(stream.Config{Brokers: strings.Split(brokers, ","), Topic: topic})
		if err != nil {
			return err
		}
		defer k.Close()
		options := stream.Options{Group: o.redis.Namespace, SessionTimeout: 10 * time.Second}
		if err := options.Start.UnmarshalText([]byte(start)); err != nil {
			return err
		}
		ctx, stop := context.WithTimeout(o.Context(), time.Minute)
		defer stop()
		go func() {
			for lag := int64(1); lag > 0 && ctx.Err() == nil; time.Sleep(50 * time.Millisecond) {
				if positions, err := k.Positions(ctx, n); err == nil {
					lag = positions[0].Lag + positions[1].Lag + positions[2].Lag
				}
			}
			stop()
		}()
		return stream.NewConsumer(k, n, options, slog.New(slog.DiscardHandler)).Run(ctx)
	})
}

func TestUndatedHistoryIsNeverAddedToRoundsThatItMayHold(t *testing.T) {
	const round, totals = `{"player_id":"p","game_id":"g"}`, "player_id,game_id,rounds\np,g,5\n"
	wantRounds := func(o operator, want int) {
		t.Helper()
		if out := o.run("export", "history"); !strings.Contains(out, fmt.Sprintf("\np,g,%d,", want)) {
			t.Errorf("got %s, want %d rounds", out, want)
		}
	}
	o, brokers, topic := newcomer(t, round)
	o.run("import", "history", o.write(totals))
	if err := o.consume(brokers, topic, ""); err == nil || !strings.Contains(err.Error(), "--start-at oldest") {
		t.Errorf("a topic with older records gave %v", err)
	}
	_ = o.consume(brokers, topic, "oldest") // the totals show whether it worked
	wantRounds(o, 6)

	produce(t, brokers, topic, `{"player_id":"q","game_id":"g"}`)
	if _, err := foldin(t, "import", "history", o.write("player_id,game_id,rounds\nq,g,1\n")); err == nil || !strings.Contains(err.Error(), "still unread") {
		t.Errorf("an import ahead of the consumers gave %v", err)
	}

	o, brokers, topic = newcomer(t, round)
	yesterday := time.Now().Add(-24 * time.Hour)
	if err := os.Chtimes(o.write(totals), yesterday, yesterday); err != nil {
		t.Fatal(err)
	}
	o.run("import", "history", filepath.Join(o.dir, "typed.csv"))
	_ = o.consume(brokers, topic, "")
	wantRounds(o, 6)

	// Ids are enough, however many rounds lie between a row and its event.
	rows, records := "player_id,game_id,round_id\n", []string(nil)
	for i := range 1500 {
		rows += fmt.Sprintf("p,g,r%d\n", i)
		records = append(records, fmt.Sprintf(`{"player_id":"p","game_id":"g","round_id":"r%d","timestamp":%d}`, i, time.Now().Unix()-2000+int64(i)))
	}
	o, brokers, topic = newcomer(t, records...)
	o.run("import", "history", o.write(rows))
	_ = o.consume(brokers, topic, "")
	wantRounds(o, 1500)
}

func TestParquetFolderImportsAndExports(t *testing.T) {
	o, _, _ := newcomer(t)
	data := filepath.Join(testbed.Root(), "internal", "files", "testdata")
	o.run("import", "history", filepath.Join(data, "spark.parquet"), filepath.Join(data, "log.jsonl"))
	want, parquet := o.run("export", "history"), o.run("export", "history", "--format=parquet")
	o, _, _ = newcomer(t)
	o.run("import", "history", filepath.Dir(o.write(parquet)))
	if got := o.run("export", "history"); got != want || !strings.Contains(got, "\n7,keno,4,") {
		t.Errorf("got %s, want %s", got, want)
	}
}
