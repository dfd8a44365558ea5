package inspect

import "testing"

func TestRedisBeforeSevenIsOld(t *testing.T) {
	for version, want := range map[string]bool{"Redis 5.0.14": true, "Redis 6.2.1": true, "Redis 7.0.15": false, "Redis 10.0.0": false, "Valkey 8.1.0": false} {
		if got := isOldRedis(version); got != want {
			t.Errorf("%s: got %v", version, got)
		}
	}
}
