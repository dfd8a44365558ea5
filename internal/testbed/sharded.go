package testbed

import (
	"bufio"
	"io"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/redis/go-redis/v9"
)

// A HashingPolicy is a pattern whose group is the part of a key that decides its
// slot. A key that does not match is hashed whole.
type HashingPolicy struct{ *regexp.Regexp }

// Redis Enterprise's policies. The first is also that of Redis Cluster.
var (
	RedisPolicy    = HashingPolicy{regexp.MustCompile(`^[^{]*\{([^}]+)\}`)}
	StandardPolicy = HashingPolicy{regexp.MustCompile(`^.*\{(.*)\}.*$`)}
)

func (p HashingPolicy) slot(key string) int {
	if match := p.FindStringSubmatch(key); match != nil {
		key = match[1]
	}
	var crc uint16 // CRC-16/XMODEM, bit by bit, which is not how the product has it
	for _, b := range []byte(key) {
		crc ^= uint16(b) << 8
		for range 8 {
			crc = crc<<1 ^ crc>>15*0x1021
		}
	}
	return int(crc % 16384)
}

// ShardedRedis is real servers behind one endpoint, as Redis Enterprise has them. It
// calls itself a single Redis, and refuses a command whose keys are in several slots.
type ShardedRedis struct {
	*RedisServer // the endpoint, which has no Process
	Shards       []*RedisServer
	policy       HashingPolicy
}

// StartShardedRedis starts three servers and their proxy.
func StartShardedRedis(t testing.TB, policy HashingPolicy) *ShardedRedis {
	t.Helper()
	s := &ShardedRedis{Shards: []*RedisServer{StartRedis(t), StartRedis(t), StartRedis(t)}, policy: policy}
	addr := FreeAddr(t)
	listener, err := net.Listen("tcp", addr)
	must(t, err)
	serve(t, listener, s.relay)
	s.RedisServer = &RedisServer{Addr: addr, URL: "redis://" + addr, Client: redis.NewClient(&redis.Options{Addr: addr, Protocol: 2})}
	t.Cleanup(func() { must(t, s.Client.Close()) })
	return s
}

// route returns a command's shard, or -1 if its keys are in several slots.
func (s *ShardedRedis) route(command []string) int {
	var keys []string
	switch strings.ToLower(command[0]) {
	case "hello", "ping", "info", "client", "time":
		return 0
	case "eval", "evalsha":
		n, _ := strconv.Atoi(command[2])
		keys = command[3 : 3+n]
	case "del", "unlink", "exists", "mget":
		keys = command[1:]
	default:
		keys = command[1:2]
	}
	if len(keys) == 0 {
		return 0
	}
	slot := s.policy.slot(keys[0])
	if slices.ContainsFunc(keys[1:], func(key string) bool { return s.policy.slot(key) != slot }) {
		return -1
	}
	return slot % len(s.Shards)
}

// relay sends a pipeline's commands on without waiting, and returns the replies in order.
func (s *ShardedRedis) relay(client net.Conn) {
	var toShard []*bufio.Writer
	var fromShard []*bufio.Reader
	var replying sync.WaitGroup
	defer replying.Wait()
	for _, shard := range s.Shards {
		conn, err := net.Dial("tcp", shard.Addr)
		if err != nil {
			return
		}
		defer conn.Close()
		toShard, fromShard = append(toShard, bufio.NewWriter(conn)), append(fromShard, bufio.NewReader(conn))
	}
	order := make(chan int, 1<<17)
	defer close(order)
	replying.Go(func() { reply(client, order, fromShard) })
	for commands := bufio.NewReader(client); ; {
		var command []string
		raw, err := readRESP(commands, nil, &command)
		if err != nil {
			return
		}
		shard := s.route(command)
		if shard >= 0 {
			_, _ = toShard[shard].Write(raw) // a lost shard shows in its replies
		}
		if order <- shard; commands.Buffered() == 0 {
			for _, w := range toShard {
				_ = w.Flush()
			}
		}
	}
}

func reply(client net.Conn, order <-chan int, fromShard []*bufio.Reader) {
	out := bufio.NewWriter(client)
	for shard := range order {
		raw, err := []byte("-CROSSSLOT Keys in request don't hash to the same slot\r\n"), error(nil)
		if shard >= 0 {
			raw, err = readRESP(fromShard[shard], nil, new([]string))
		}
		if err == nil {
			if _, err = out.Write(raw); len(order) == 0 {
				err = out.Flush()
			}
		}
		if err != nil {
			_ = client.Close()
		}
	}
}

// readRESP appends one value of RESP2 to raw, and its bulk strings to texts.
func readRESP(r *bufio.Reader, raw []byte, texts *[]string) ([]byte, error) {
	line, err := r.ReadString('\n')
	if err != nil {
		return nil, err
	}
	raw = append(raw, line...)
	n, _ := strconv.Atoi(strings.TrimSpace(line[1:])) // only the two kinds below have a length
	switch {
	case line[0] == '$' && n >= 0:
		text := make([]byte, n+2)
		_, err = io.ReadFull(r, text)
		raw, *texts = append(raw, text...), append(*texts, string(text[:n]))
	case line[0] == '*':
		for i := 0; i < n && err == nil; i++ {
			raw, err = readRESP(r, raw, texts)
		}
	}
	return raw, err
}
