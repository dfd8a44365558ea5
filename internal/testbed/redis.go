package testbed

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
)

// RedisServer is a Redis that one test owns.
type RedisServer struct {
	*Process
	Addr   string        // host:port, with no TLS
	URL    string        // for FOLDIN_REDIS
	CA     string        // from StartSecureRedis: the certificate to trust
	Dir    string        // where it keeps dump.rdb
	Client *redis.Client // with every right; it does not repeat a command
}

// StartRedis starts a Redis that saves nothing by itself. Settings are
// arguments of redis-server, such as "--appendonly", "yes".
func StartRedis(t testing.TB, settings ...string) *RedisServer {
	t.Helper()
	return startRedis(t, nil, append([]string{"--save", "", "--loglevel", "warning", "--repl-diskless-sync-delay", "0"}, settings...))
}

// StartSecureRedis starts a Redis whose URL needs TLS, and logs in as User
// with the given ACL rules. The default user is off.
func StartSecureRedis(t testing.TB, rules ...string) *RedisServer {
	t.Helper()
	addr := FreeAddr(t)
	ca, keystore := Certificate(t)
	s := startRedis(t, url.UserPassword("admin", "admin"), []string{
		"--save", "", "--user", "default", "off", "--user", "admin", "on", ">admin", "~*", "&*", "+@all",
		"--tls-port", Port(addr), "--tls-cert-file", keystore, "--tls-key-file", keystore, "--tls-auth-clients", "no",
	})
	must(t, s.Client.ACLSetUser(t.Context(), User, append([]string{"on", ">" + Password}, rules...)...).Err())
	s.URL, s.CA = "rediss://"+url.UserPassword(User, Password).String()+"@"+addr, ca
	return s
}

func startRedis(t testing.TB, admin *url.Userinfo, arguments []string) *RedisServer {
	t.Helper()
	NeedReal(t)
	addr, dir := FreeAddr(t), t.TempDir()
	password, _ := admin.Password()
	s := &RedisServer{Addr: addr, URL: "redis://" + addr, Dir: dir, Client: redis.NewClient(&redis.Options{
		Addr: addr, Username: admin.Username(), Password: password, MaxRetries: -1,
	})}
	t.Cleanup(func() { must(t, s.Client.Close()) })
	command := append([]string{services(), "redis"}, arguments...)
	s.Process = StartProcess(t, nil, append(command, "--bind", "127.0.0.1", "--port", Port(addr), "--dir", dir)...)
	s.Await()
	return s
}

// Await waits until the server answers.
func (s *RedisServer) Await() {
	s.t.Helper()
	s.await("Redis at "+s.Addr, func() error {
		if err := dial(s.t.Context(), s.Addr); err != nil {
			return err
		}
		return s.Client.Ping(s.t.Context()).Err()
	})
}

// awaitReply waits until the reply to a command holds the wanted text.
func (s *RedisServer) awaitReply(want string, command ...any) {
	s.t.Helper()
	s.await(fmt.Sprintf("%q from %s", want, s.Addr), func() error {
		reply := s.Client.Do(s.t.Context(), command...).String()
		if !strings.Contains(reply, want) {
			return errors.New(reply)
		}
		return nil
	})
}

// AwaitReplication waits until the server, a replica, follows its master.
func (s *RedisServer) AwaitReplication() {
	s.t.Helper()
	s.awaitReply("master_link_status:up", "info", "replication")
}

// Sentinel is a master and its replica, watched by three Sentinels that
// replace the master a second after it stops answering.
type Sentinel struct {
	Master, Replica *RedisServer
	Sentinels       []*RedisServer
	URL             string // for FOLDIN_REDIS
}

// SentinelMaster is the name by which the Sentinels know the master.
const SentinelMaster = "main"

// StartSentinel starts the five servers and waits until they know each other.
func StartSentinel(t testing.TB) *Sentinel {
	t.Helper()
	s := &Sentinel{Master: StartRedis(t)}
	s.Replica = StartRedis(t, "--replicaof", "127.0.0.1", Port(s.Master.Addr))
	s.Replica.AwaitReplication()
	var addrs []string
	for range 3 {
		settings := writeFile(t, t.TempDir(), "sentinel.conf", fmt.Sprintf(`
sentinel monitor %s 127.0.0.1 %s 2
sentinel down-after-milliseconds %[1]s 1000
sentinel failover-timeout %[1]s 3000
`, SentinelMaster, Port(s.Master.Addr)))
		sentinel := startRedis(t, nil, []string{settings, "--sentinel"})
		s.Sentinels, addrs = append(s.Sentinels, sentinel), append(addrs, sentinel.Addr)
	}
	for _, sentinel := range s.Sentinels {
		sentinel.awaitReply("slaves=1,sentinels=3", "info", "sentinel")
	}
	s.URL = "redis+sentinel://" + strings.Join(addrs, ",") + "/" + SentinelMaster
	return s
}

// RedisCluster is a Redis Cluster that replaces a master two seconds after it
// stops answering. Masters[i] starts with the i-th third of the slots, and is
// followed by Replicas[i].
type RedisCluster struct {
	Masters, Replicas []*RedisServer
	URL               string // of the three masters, for FOLDIN_REDIS
}

// StartRedisCluster starts three masters and three replicas, and waits until they agree.
func StartRedisCluster(t testing.TB) *RedisCluster {
	t.Helper()
	return startRedisCluster(t, func() []string { return nil })
}

// StartSecureRedisCluster starts a Cluster whose URL needs TLS and a client certificate
// of a's. The nodes give out their IP addresses, and their certificate has only a name.
func StartSecureRedisCluster(t testing.TB, a *Authority) *RedisCluster {
	t.Helper()
	keystore, port := a.Issue("redis", "localhost"), ""
	c := startRedisCluster(t, func() []string {
		port = Port(FreeAddr(t))
		return []string{
			"--tls-port", port, "--tls-cert-file", keystore, "--tls-key-file", keystore, "--tls-ca-cert-file", a.CA,
			"--tls-cluster", "yes", "--tls-replication", "yes",
		}
	})
	c.URL = "rediss://localhost:" + port
	return c
}

func startRedisCluster(t testing.TB, moreSettings func() []string) *RedisCluster {
	t.Helper()
	const masters, slots = 3, 16384
	ctx := t.Context()
	var nodes []*RedisServer
	for i := range 2 * masters {
		bus := Port(FreeAddr(t))
		node := StartRedis(t, append(moreSettings(), "--cluster-enabled", "yes", "--cluster-port", bus, "--cluster-node-timeout", "2000",
			"--cluster-replica-validity-factor", "0", "--repl-ping-replica-period", "1")...)
		must(t, node.Client.Do(ctx, "cluster", "set-config-epoch", i+1).Err())
		if i < masters {
			must(t, node.Client.Do(ctx, "cluster", "addslotsrange", i*slots/masters, (i+1)*slots/masters-1).Err())
		}
		for _, earlier := range nodes {
			must(t, earlier.Client.Do(ctx, "cluster", "meet", "127.0.0.1", Port(node.Addr), bus).Err())
		}
		nodes = append(nodes, node)
	}
	c := &RedisCluster{Masters: nodes[:masters], Replicas: nodes[masters:], URL: nodes[0].URL + "," + nodes[1].Addr + "," + nodes[2].Addr}
	for i, replica := range c.Replicas {
		replica.awaitReply("OK", "cluster", "replicate", c.Masters[i].ID())
	}
	for _, node := range nodes {
		node.awaitReply("cluster_state:ok", "cluster", "info")
		for i, replica := range c.Replicas {
			node.awaitReply(replica.ID(), "cluster", "replicas", c.Masters[i].ID())
		}
	}
	for _, replica := range c.Replicas {
		replica.AwaitReplication()
	}
	return c
}

// ID is the server's name in its cluster.
func (s *RedisServer) ID() string {
	s.t.Helper()
	id, err := s.Client.ClusterMyID(s.t.Context()).Result()
	must(s.t, err)
	return id
}
