// Package testbed gives tests a Kafka and a Redis.
//
// Kafka and Redis return embedded servers, or under `make test-real` the real
// ones of scripts/services, which all tests share: keep apart with Topic and
// Namespace. A test that breaks a server takes a private one from a Start
// function, and is skipped except under `make test-real` and `make faults`.
package testbed

import (
	"context"
	"crypto/rand"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"foldin/internal/embedded"
)

// Where scripts/services puts its servers.
const (
	sharedKafka = "127.0.0.1:9092"
	sharedRedis = "127.0.0.1:6379"
)

// patience bounds every wait. It is long because a passing test never uses it up.
const patience = 90 * time.Second

// Real reports whether this run uses real servers (FOLDIN_TEST_REAL=1).
func Real() bool { return os.Getenv("FOLDIN_TEST_REAL") == "1" }

// NeedReal skips a test that only real servers can answer, unless this run uses them.
func NeedReal(t testing.TB) {
	t.Helper()
	if !Real() {
		t.Skip("needs real servers: run make test-real")
	}
}

// Kafka returns the address of a broker. An embedded one is new for each call
// and ends with the test.
func Kafka(t testing.TB) string {
	t.Helper()
	if Real() {
		return sharedKafka
	}
	server, err := embedded.StartKafka(0, 0)
	must(t, err)
	t.Cleanup(server.Close)
	return server.Addr
}

// Redis returns the URL of a Redis. An embedded one is new for each call and
// ends with the test. So is a real one of the kind that FOLDIN_TEST_REDIS names.
func Redis(t testing.TB) string {
	t.Helper()
	if Real() && os.Getenv("FOLDIN_TEST_REDIS") != "" {
		return StartRedis(t).URL
	}
	if Real() {
		return "redis://" + sharedRedis
	}
	server, err := embedded.StartRedis(0)
	must(t, err)
	t.Cleanup(server.Close)
	return server.URL
}

// UniqueName returns a name that suits a topic or a namespace and is not in use.
func UniqueName() string { return "test-" + strings.ToLower(rand.Text()[:12]) }

// Topic creates a topic with a unique name, and deletes it after the test.
func Topic(t testing.TB, brokers string, partitions int) string {
	t.Helper()
	topic := UniqueName()
	CreateTopic(t, brokers, topic, partitions)
	return topic
}

// CreateTopic creates a topic with a replica on each broker, waits until every
// partition answers, and deletes it after the test.
func CreateTopic(t testing.TB, brokers, topic string, partitions int) {
	t.Helper()
	admin := Admin(t, brokers)
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	_, err := admin.CreateTopic(ctx, int32(partitions), int16(strings.Count(brokers, ",")+1), nil, topic)
	must(t, err)
	t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
		defer cancel()
		if _, err := admin.DeleteTopics(ctx, topic); err != nil {
			t.Logf("topic %s stays: %v", topic, err) // the test may have stopped the broker
		}
	})
	Eventually(t, "leaders for "+topic, func() error {
		ends, err := admin.ListEndOffsets(ctx, topic)
		if err != nil {
			return err
		}
		return ends.Error()
	})
}

// Admin returns an administrative client that ends with the test.
func Admin(t testing.TB, brokers string) *kadm.Client {
	t.Helper()
	return kadm.NewClient(Client(t, brokers))
}

// Client returns a franz-go client that ends with the test. It shares no code
// with the client of the product, and is quick to notice changes.
func Client(t testing.TB, brokers string, options ...kgo.Opt) *kgo.Client {
	t.Helper()
	client, err := kgo.NewClient(append([]kgo.Opt{
		kgo.SeedBrokers(strings.Split(brokers, ",")...),
		kgo.MetadataMinAge(20 * time.Millisecond),
		kgo.RetryBackoffFn(func(int) time.Duration { return 50 * time.Millisecond }),
	}, options...)...)
	must(t, err)
	t.Cleanup(client.Close)
	return client
}

// Namespace returns a unique namespace. After the test its keys, its control
// topic and its consumer group leave the shared servers.
func Namespace(t testing.TB) string {
	t.Helper()
	namespace := UniqueName()
	if !Real() {
		return namespace
	}
	admin := Admin(t, sharedKafka)
	t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.Background(), patience)
		defer cancel()
		_, err := admin.DeleteGroups(ctx, namespace)
		must(t, err)
		_, err = admin.DeleteTopics(ctx, namespace+".control")
		must(t, err)
		client := redis.NewClient(&redis.Options{Addr: sharedRedis})
		defer client.Close()
		deletes := client.Pipeline()
		keys := client.Scan(ctx, 0, "*"+namespace+"*", 10_000).Iterator()
		for key := range keys.Vals(ctx) {
			deletes.Unlink(ctx, key)
		}
		must(t, keys.Err())
		_, err = deletes.Exec(ctx)
		must(t, err)
	})
	return namespace
}

// Eventually calls check until it returns nil, and returns how long that took.
// After a minute and a half it fails the test with the last error.
func Eventually(t testing.TB, what string, check func() error) time.Duration {
	t.Helper()
	start := time.Now()
	for {
		err := check()
		waited := time.Since(start)
		if err == nil {
			return waited
		}
		if waited > patience {
			t.Fatalf("waited %v for %s: %v", patience, what, err)
		}
		time.Sleep(min(5*time.Millisecond+waited/20, 500*time.Millisecond))
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
