//go:build faults

// Package faults breaks the real programs, Apache Kafka and Redis in every way
// that docs/guarantees.md names, and checks that each round still counts once.
// Run it with `make faults`.
package faults

import (
	"flag"
	"fmt"
	"hash/crc32"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"foldin/internal/cli"
	"foldin/internal/testbed"
)

var (
	seed = flag.Uint64("seed", 1, "seed of the traffic and of the moments of the faults")
	bin  = flag.String("bin", "", "folder of the programs to test, instead of building them")
)

func TestMain(m *testing.M) {
	logging.Disable() // the suite's own clients meet the faults too
	if err := buildAndRun(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func buildAndRun(m *testing.M) (err error) {
	if flag.Parse(); *bin != "" || !testbed.Real() {
		m.Run()
		return nil
	}
	if *bin, err = os.MkdirTemp("", "foldin-faults-"); err != nil {
		return err
	}
	defer os.RemoveAll(*bin)
	if out, err := exec.Command("go", "build", "-o", *bin, "foldin/cmd/...").CombinedOutput(); err != nil {
		return fmt.Errorf("building the programs: %w\n%s", err, out)
	}
	m.Run()
	return nil
}

// times says how often to repeat a fault, in the short form and the full one.
func times(short, full int) int {
	if testing.Short() {
		return short
	}
	return full
}

// session is the consumers' session timeout. A group waits that long for a
// killed member, so it is part of the recovery from any crash.
const session = time.Second

// world is one installation of Foldin, with the means to feed and check it.
type world struct {
	t              testing.TB
	random         *rand.Rand
	brokers, topic string
	partitions     int
	namespace      string
	access         cli.Redis
	server         *testbed.RedisServer // nil with Sentinel or Cluster
	redis          redis.UniversalClient
	admin          *kadm.Client
	keyed, manual  *kgo.Client
	programs       string   // their folder
	env            []string // for the programs
	want           tally
	probes         int
	stopTraffic    func()
	consumers      []*consumer
	recoveries     map[string][]time.Duration
}

// setup names the servers of a world. By default it has the shared Kafka and a
// Redis of its own.
type setup struct {
	brokers  string
	server   *testbed.RedisServer
	sentinel *testbed.Sentinel
	cluster  *testbed.RedisCluster
	noTopic  bool
}

// newWorld returns a world with a topic of four partitions, and nothing else.
func newWorld(t testing.TB, s setup) *world {
	testbed.NeedReal(t)
	w := &world{
		t: t, brokers: s.brokers, topic: testbed.UniqueName(), partitions: 4, namespace: testbed.Namespace(t),
		random:      rand.New(rand.NewPCG(*seed, uint64(crc32.ChecksumIEEE([]byte(t.Name()))))),
		want:        newTally(),
		programs:    *bin,
		stopTraffic: func() {},
		recoveries:  map[string][]time.Duration{},
	}
	w.access.Namespace = w.namespace
	w.connectRedis(s)
	if w.brokers == "" {
		w.brokers = testbed.Kafka(t)
	}
	if !s.noTopic {
		testbed.CreateTopic(t, w.brokers, w.topic, w.partitions)
	}
	w.admin = testbed.Admin(t, w.brokers)
	w.keyed, w.manual = w.producer(), w.producer(kgo.RecordPartitioner(kgo.ManualPartitioner()))
	w.env = []string{
		// Live trends would make a list depend on its moment, and checkLists compares each exactly.
		"FOLDIN_LIVE_TRENDS=false",
		"FOLDIN_BROKERS=" + w.brokers, "FOLDIN_TOPIC=" + w.topic, "FOLDIN_REDIS=" + w.access.URL,
		"FOLDIN_REDIS_CA=" + w.access.RedisCA, "FOLDIN_NAMESPACE=" + w.namespace, "FOLDIN_SESSION_TIMEOUT=" + session.String(),
	}
	t.Cleanup(w.logRecoveries)
	return w
}

func (w *world) connectRedis(s setup) {
	switch {
	case s.cluster != nil:
		var addrs []string
		for _, node := range slices.Concat(s.cluster.Masters, s.cluster.Replicas) {
			addrs = append(addrs, node.Addr)
		}
		w.access.URL = s.cluster.URL
		w.redis = redis.NewClusterClient(&redis.ClusterOptions{Addrs: addrs, ClusterStateReloadInterval: 200 * time.Millisecond})
	case s.sentinel != nil:
		w.access.URL = s.sentinel.URL
		w.redis = redis.NewFailoverClient(&redis.FailoverOptions{
			MasterName: testbed.SentinelMaster, SentinelAddrs: []string{s.sentinel.Sentinels[0].Addr},
		})
	default:
		if w.server = s.server; w.server == nil {
			w.server = testbed.StartRedis(w.t)
		}
		w.access.URL, w.access.RedisCA, w.redis = w.server.URL, w.server.CA, w.server.Client
		return
	}
	client := w.redis // a test may go on to another
	w.t.Cleanup(func() { w.must(client.Close()) })
}

// trainedWorld returns a world with imported history and a published model.
func trainedWorld(t testing.TB, s setup) *world {
	w := newWorld(t, s)
	w.importHistory()
	w.retrain()
	return w
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

// recovered records how long the recovery from a fault took.
func (w *world) recovered(fault string, took time.Duration) {
	w.recoveries[fault] = append(w.recoveries[fault], took)
}

func (w *world) logRecoveries() {
	for _, fault := range slices.Sorted(maps.Keys(w.recoveries)) {
		took := slices.Sorted(slices.Values(w.recoveries[fault]))
		w.t.Logf("recovery from %s: median %.2f s, longest %.2f s, of %d",
			fault, took[len(took)/2].Seconds(), took[len(took)-1].Seconds(), len(took))
	}
}

// mentions fails the test unless text holds each of the parts.
func (w *world) mentions(text string, parts ...string) {
	w.t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			w.t.Fatalf("%q is missing from:\n%s", part, text)
		}
	}
}
