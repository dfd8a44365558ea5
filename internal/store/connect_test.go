package store

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"foldin/internal/testbed"
)

func TestURLs(t *testing.T) {
	o := must(Config{URL: "rediss+sentinel://me:p%40ss@a,b:1/main/2?sentinel_password=s"}.options())(t)
	if !slices.Equal(o.Addrs, []string{"a:26379", "b:1"}) || o.Username != "me" || o.Password != "p@ss" ||
		o.MasterName != "main" || o.DB != 2 || o.SentinelPassword != "s" || o.Dialer == nil {
		t.Errorf("got %+v", o)
	}
	for _, url := range []string{"", "host:6379", "redis://:hunter2/x@host", "redis://:hunter2", "redis://:hunter2@host/x", "redis+sentinel://:hunter2@host"} {
		_, err := Open(t.Context(), Config{URL: url, Namespace: "n"})
		if _, setup := errors.AsType[SetupError](err); !setup || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q gave %v, want a setup error without the password", url, err)
		}
	}
}

func TestEveryKeyOfACommitIsInOneSlot(t *testing.T) {
	testbed.NeedReal(t)
	node := testbed.StartRedis(t, "--cluster-enabled", "yes", "--cluster-port", testbed.Port(testbed.FreeAddr(t)))
	k := keys{prefix: "n:", buckets: slots}
	for _, id := range []string{"p42", "a}b", "}", "}{x}", "{x}", "{", "玩家 1"} {
		for _, key := range []string{k.listKey(id), k.RecordKey(id), k.bucketKey("bucket", k.Bucket(id))} {
			if slot := must(node.Client.ClusterKeySlot(t.Context(), key).Result())(t); int(slot) != k.slot(id) {
				t.Errorf("%s is in slot %d, want %d", key, slot, k.slot(id))
			}
		}
	}
}
