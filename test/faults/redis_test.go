//go:build faults

package faults

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"foldin/internal/testbed"
)

// Redis runs a write, and the client never hears so. It then sends it again.
func TestLostReplies(t *testing.T) {
	w := trainedWorld(t, setup{})
	var ahead atomic.Int64 // writes until the next loss
	lossy := w.proxy(func([]byte) fate {
		if ahead.Add(-1) == -1 {
			return loseReply
		}
		return deliver
	})
	for _, job := range []func(){
		func() { w.run("foldin", "import", "history", "--add", "--redis", lossy, w.historyFile(players)) },
		func() { w.run("retrain", append([]string{"--redis", lossy}, quickTraining...)...) },
	} {
		for step := 0; step == 0 || ahead.Load() < 0; step = w.nextStep(step) {
			ahead.Store(int64(step))
			job()
		}
	}
	w.consumer("--redis", lossy)
	w.traffic(steady, unkeyed())
	for range times(20, 300) {
		for ahead.Store(w.random.Int64N(50)); ahead.Load() >= 0; {
			w.probe()
		}
		w.recovered("a lost reply", w.probe())
	}
	w.verify()
}

func TestScriptCacheFlushed(t *testing.T) {
	w := trainedWorld(t, setup{})
	w.consumer()
	w.probe()
	w.traffic(steady)
	for range times(20, 200) {
		w.upTo(10 * time.Millisecond)
		w.must(w.redis.ScriptFlush(t.Context()).Err())
		w.recovered("a flushed script cache", w.probe())
	}
	w.verify()
}

// restart crashes Redis. It comes back with what it last saved.
func (w *world) restart() {
	w.t.Helper()
	w.server.Kill()
	w.server.Start()
	w.server.Await()
}

func TestOldSnapshotUnderARunningConsumer(t *testing.T) {
	w := trainedWorld(t, setup{})
	w.consumer()
	w.consumer()
	w.traffic(steady, unkeyed())
	for i := range times(2, 10) {
		w.probe()
		w.must(w.redis.Save(t.Context()).Err())
		if i%2 == 1 {
			w.retrain() // the model goes back in time too
		}
		w.probe()
		w.upTo(300 * time.Millisecond)
		w.restart()
		w.recovered("an old snapshot, under traffic", w.probe())
	}
	w.verify()
}

// No record arrives to make the consumer look at Redis again.
func TestOldSnapshotUnderAnIdleConsumer(t *testing.T) {
	w := trainedWorld(t, setup{})
	w.consumer()
	for range times(2, 5) { // the first snapshot holds no position at all
		w.must(w.redis.Save(t.Context()).Err())
		w.send(w.keyed, w.plays(5000)...)
		w.verify()
		w.restart()
		w.recovered("an old snapshot, while idle", w.awaitTotals())
		w.verify()
	}
}

func TestRedisRestartsEmpty(t *testing.T) {
	w := newWorld(t, setup{})
	w.consumer()
	w.send(w.keyed, w.plays(8*players)...)
	w.verify()
	w.retrain()
	w.verify()
	w.restart()
	w.recovered("an empty Redis", w.awaitTotals())
	w.verify()
}

// This is the procedure of docs/guarantees.md: a snapshot taken under traffic
// starts a new server, which then turns its append-only file on.
func TestBackUpAndRestore(t *testing.T) {
	w := trainedWorld(t, setup{server: testbed.StartRedis(t, "--appendonly", "yes")})
	c := w.consumer()
	w.traffic(steady)
	w.probe()
	backup := filepath.Join(t.TempDir(), "dump.rdb")
	w.redisCLI("-u", w.access.URL, "--rdb", backup)
	w.probe()
	w.server.Kill()

	w.server = testbed.StartRedis(t)
	w.server.Kill()
	w.must(os.Rename(backup, filepath.Join(w.server.Dir, "dump.rdb")))
	w.server.Start()
	w.server.Await()
	w.access.URL, w.redis = w.server.URL, w.server.Client
	w.redisCLI("-u", w.access.URL, "config", "set", "appendonly", "yes")
	w.env = append(w.env, "FOLDIN_REDIS="+w.access.URL)
	c.Stop()
	w.dismiss(c)
	w.consumer()
	w.recovered("a restore", w.probe())
	w.verify()
}

func (w *world) redisCLI(args ...string) {
	w.t.Helper()
	if out, err := exec.CommandContext(w.t.Context(), "redis-cli", args...).CombinedOutput(); err != nil {
		w.t.Fatalf("redis-cli %v: %v\n%s", args, err, out)
	}
}

// Memory runs out in the middle of traffic, as new players fill it.
func TestFullMemory(t *testing.T) {
	w := trainedWorld(t, setup{})
	c := w.consumer()
	w.traffic(steady)
	for round := range times(1, 3) {
		w.probe()
		w.must(w.redis.ConfigSet(t.Context(), "maxmemory", strconv.Itoa(w.redisBytes()+mb)).Err())
		newcomers := w.plays(10_000)
		for i := range newcomers {
			newcomers[i].Player = fmt.Sprint("filler", round, "-", i)
		}
		w.send(w.keyed, newcomers...)
		w.awaitVerdict(c, "raise maxmemory")
		w.must(w.redis.ConfigSet(t.Context(), "maxmemory", "0").Err())
		w.recovered("a full memory", w.probe())
		w.awaitHealth(c)
	}
	w.verify()
}

// makeStale cuts a replica off from its master, and lets writes pass it by.
func (w *world) makeStale(master, replica *testbed.RedisServer) {
	w.t.Helper()
	ctx := w.t.Context()
	offset := func(s *testbed.RedisServer) int {
		n, err := strconv.Atoi(s.Client.InfoMap(ctx, "replication").Item("Replication", "master_repl_offset"))
		w.must(err)
		return n
	}
	w.must(master.Client.Do(ctx, "wait", 1, 10_000).Err())
	w.must(replica.Client.ConfigSet(ctx, "masterauth", "wrong").Err())
	w.must(replica.Client.ClientKillByFilter(ctx, "type", "master").Err())
	testbed.Eventually(w.t, "the replica to fall behind", func() error {
		if offset(master)-offset(replica) < 200_000 {
			return errors.New("the master takes no writes")
		}
		return nil
	})
}

// awaitPromotion waits until a replica has become a master.
func (w *world) awaitPromotion(replica *testbed.RedisServer) {
	w.t.Helper()
	testbed.Eventually(w.t, "the failover", func() error {
		if role := replica.Client.InfoMap(w.t.Context(), "replication").Item("Replication", "role"); role != "master" {
			return fmt.Errorf("its role is %q", role)
		}
		return nil
	})
}

func TestSentinelFailoverToAStaleReplica(t *testing.T) {
	sentinel := testbed.StartSentinel(t)
	w := trainedWorld(t, setup{sentinel: sentinel})
	w.consumer()
	w.consumer()
	w.traffic(steady, unkeyed())
	w.probe()
	w.makeStale(sentinel.Master, sentinel.Replica)
	sentinel.Master.Kill()
	w.awaitPromotion(sentinel.Replica)
	w.recovered("a Sentinel failover, after the promotion", w.probe())
	w.verify()
	w.retrain()
	w.verify()
}

func TestEvictionPolicyIsRefused(t *testing.T) {
	w := newWorld(t, setup{})
	file := w.writeFile("history.csv", "player_id,game_id,rounds\np,g,1\n")
	for _, policy := range []string{"allkeys-lru", "allkeys-lfu", "allkeys-random"} {
		w.must(w.redis.ConfigSet(t.Context(), "maxmemory", "1gb").Err())
		w.must(w.redis.ConfigSet(t.Context(), "maxmemory-policy", policy).Err())
		w.refuses([]string{"consumer", "--listen", testbed.FreeAddr(t)}, policy, "noeviction")
		w.refuses([]string{"foldin", "import", "history", file}, policy, "noeviction")
		w.refuses([]string{"retrain"}, policy, "noeviction")
	}
	if keys := w.redis.Keys(t.Context(), "*").Val(); len(keys) > 0 {
		t.Errorf("refused programs wrote %v", keys)
	}

	// This policy drops only keys that expire, and totals never do.
	w.must(w.redis.ConfigSet(t.Context(), "maxmemory-policy", "volatile-lru").Err())
	w.consumer()
	w.send(w.keyed, w.plays(100)...)
	w.verify()
}
