package store

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/redis/go-redis/v9"
)

// Server is what a master says of itself. What it keeps to itself is empty.
type Server struct {
	Address, Version string
	Policy           string // of eviction
	AppendOnly       string // "1" or "0"

	RightsKnown bool
	Refused     []string // the commands that Foldin needs and the user may not run
}

// neededCommands has a call of each command that the programs use, with K for a key. The
// rights of a call are checked only if it has enough arguments.
const neededCommands = `ping,info,time,eval 0 1 K,evalsha 0 1 K,get K,getrange K 0 0,set K 0,mset K 0,exists K,expire K 0,` +
	`hget K 0,hmget K 0,hgetall K,hlen K,hset K 0 0,hincrby K 0 0,hdel K 0,sadd K 0,srem K 0,spop K,scard K,smembers K,sscan K 0,` +
	`lpush K 0,ltrim K 0 0,lrange K 0 0,lrem K 0 0,zadd K 0 0,zrange K 0 0,zremrangebyscore K 0 0`

// rightsScript runs none of the commands. It returns nothing before Redis 7.
const rightsScript = `
if not redis.acl_check_cmd then return false end
local refused = {}
for _, call in ipairs(ARGV) do
  local words = {}
  for word in call:gmatch('%S+') do words[#words + 1] = word == 'K' and KEYS[1] or word end
  if not redis.acl_check_cmd(unpack(words)) then refused[#refused + 1] = words[1] end
end
return refused`

// Servers asks each master about itself and the user's rights. It writes nothing.
func (s *Store) Servers(ctx context.Context) ([]Server, error) {
	masters, err := s.masters(ctx)
	if err != nil {
		return nil, s.fail("listing the masters", err)
	}
	var servers []Server
	for node := range masters {
		server, err := s.describe(ctx, node, len(masters) > 1)
		if err != nil {
			return nil, s.fail("asking about the server", err)
		}
		servers = append(servers, server)
	}
	slices.SortFunc(servers, func(a, b Server) int { return strings.Compare(a.Address, b.Address) })
	return servers, nil
}

func (s *Store) describe(ctx context.Context, node *redis.Client, oneOfMany bool) (Server, error) {
	server, said := Server{Address: s.address}, map[string]string{}
	if oneOfMany {
		server.Address = node.Options().Addr
	}
	text, err := node.Info(ctx).Result()
	if _, answered := errors.AsType[redis.Error](err); err != nil && !answered {
		return server, err
	}
	for line := range strings.Lines(text) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), ":")
		said[name] = value
	}
	server.Policy, server.AppendOnly = said["maxmemory_policy"], said["aof_enabled"]
	if version := cmp.Or(said["valkey_version"], said["redis_version"]); said["valkey_version"] != "" {
		server.Version = "Valkey " + version
	} else if version != "" {
		server.Version = "Redis " + version
	}
	var calls []any
	for call := range strings.SplitSeq(neededCommands, ",") {
		calls = append(calls, call)
	}
	server.Refused, err = node.Eval(ctx, rightsScript, []string{s.keyOn(ctx, node)}, calls...).StringSlice()
	if server.RightsKnown = err == nil; redis.HasErrorPrefix(err, "NOPERM") {
		server.RightsKnown, server.Refused = true, []string{"eval on " + s.prefix + "*"}
	} else if _, answered := errors.AsType[redis.Error](err); err != nil && !answered {
		return server, err
	}
	return server, nil
}

// keyOn returns a key of the namespace that a master holds.
func (s *Store) keyOn(ctx context.Context, node *redis.Client) string {
	cluster, isCluster := s.redis.(*redis.ClusterClient)
	for b := 0; isCluster && b < s.buckets; b++ {
		if master, _ := cluster.MasterForKey(ctx, s.bucketKey("bucket", b)); master == node { // masters has reported any failure
			return s.bucketKey("bucket", b)
		}
	}
	return s.bucketKey("bucket", 0)
}
