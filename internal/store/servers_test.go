package store

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/alicebob/miniredis/v2"
	"github.com/alicebob/miniredis/v2/server"

	"foldin/internal/secret"
	"foldin/internal/testbed"
)

func wantSetupError(t *testing.T, c Config, says string) {
	t.Helper()
	c.Namespace = "n"
	_, err := Open(t.Context(), c)
	if _, setup := errors.AsType[SetupError](err); !setup || !strings.Contains(err.Error(), says) {
		t.Errorf("got %v, want a setup error with %q", err, says)
	}
}

func TestNewConnectionsReadThePasswordAgain(t *testing.T) {
	for _, file := range []string{"URL", "password"} {
		redis := miniredis.RunT(t)
		fileFor := func(password string) string {
			redis.RequireUserAuth("me", password)
			if file == "URL" {
				return testbed.SecretFile(t, "redis://"+url.UserPassword("me", password).String()+"@"+redis.Addr())
			}
			return testbed.SecretFile(t, password)
		}
		path := fileFor("first@/")
		value := must(secret.FromFlags("--x", "", path))(t)
		c := Config{URL: "redis://me@" + redis.Addr(), Namespace: "n", Password: value}
		if file == "URL" {
			c = Config{Namespace: "n", URLFile: value}
		}
		s := must(Open(t.Context(), c))(t)
		defer s.Close()
		testbed.Rotate(t, path, fileFor("second@/"))
		redis.Close()
		if err := redis.Restart(); err != nil {
			t.Fatal(err)
		}
		if _, err := s.EditionNumber(t.Context()); err != nil {
			t.Errorf("after a new %s: %v", file, err)
		}
	}
}

func TestSettingsThatDisagreeAreRefused(t *testing.T) {
	wantSetupError(t, Config{URL: "redis://:a@127.0.0.1:1", Password: secret.Text("b")}, "only one")
	wantSetupError(t, Config{URL: "redis://127.0.0.1:1", TLS: must(secret.NewTLS("--x", "", "", ""))(t)}, "rediss://")
}

// withoutHello is a server of that version behind a proxy that does not know HELLO.
func withoutHello(t *testing.T, version string) string {
	redis := miniredis.RunT(t)
	redis.Server().SetPreHook(func(peer *server.Peer, command string, _ ...string) bool {
		switch command {
		case "HELLO":
			peer.WriteError("ERR unknown command 'HELLO'")
		case "INFO":
			peer.WriteBulk(fmt.Sprintf("# Server\r\nredis_version:%s\r\nredis_mode:standalone\r\n", version))
		default:
			return false
		}
		return true
	})
	return "redis://" + redis.Addr()
}

func TestVersionIsAskedForWithoutHello(t *testing.T) {
	wantSetupError(t, Config{URL: withoutHello(t, "6.0.14")}, "it is Redis 6.0.14")
	must(Open(t.Context(), Config{URL: withoutHello(t, "7.2.4"), Namespace: "n"}))(t).Close()
}

func TestShardsThatIgnoreHashTagsAreRefused(t *testing.T) {
	sharded := testbed.StartShardedRedis(t, testbed.HashingPolicy{Regexp: regexp.MustCompile(`(.*)`)})
	wantSetupError(t, Config{URL: sharded.URL}, "hashing policy")
	for _, shard := range sharded.Shards {
		if keys := shard.Client.DBSize(t.Context()).Val(); keys > 0 {
			t.Errorf("%d keys were written", keys)
		}
	}
}
