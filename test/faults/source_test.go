//go:build faults

package faults

import (
	"errors"
	"net/http"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"foldin/internal/namespace"
	"foldin/internal/testbed"
)

func TestNamespaceRemembersItsTopicAndMapping(t *testing.T) {
	w := newWorld(t, setup{})
	wanted := func(n int) {
		for _, e := range w.plays(n) {
			if w.send(w.keyed, e); e.Rounds != 2 {
				w.want.add(e)
			}
		}
		w.awaitTotals()
	}
	w.consumer("--where", "rounds!=2")
	wanted(50)
	testbed.Eventually(t, "the note", func() error { return w.redis.HGet(t.Context(), w.namespace+":notes", namespace.SourceKey).Err() })
	w.stopConsumers()

	w.env = append(w.env, "FOLDIN_TOPIC=")
	copied, listen := testbed.Topic(t, w.brokers, w.partitions), testbed.FreeAddr(t)
	w.refuses([]string{"consumer", "--listen", listen, "--where", "rounds!=3"}, "rounds!=2", "foldin source set", "foldin rebuild")
	w.refuses([]string{"consumer", "--listen", listen, "--topic", copied}, w.topic, "foldin source set --topic "+copied)
	w.mentions(w.run("foldin", "source", "show"), "--topic "+w.topic+" --where 'rounds!=2'")

	// The control topic has them too, so they outlive Redis.
	w.must(w.redis.FlushAll(t.Context()).Err())
	c := w.consumer()
	wanted(50)

	// The new topic begins with a copy of what has been counted.
	w.topic = copied
	w.keyed, w.manual = w.producer(), w.producer(kgo.RecordPartitioner(kgo.ManualPartitioner()))
	w.sendTo(0, w.plays(20)...)
	w.refuses([]string{"foldin", "source", "set", "--topic", copied}, "--start-at")
	w.run("foldin", "source", "set", "--topic", copied, "--start-at", "0=20,1=0,2=0,3=0")
	w.awaitOutput(c, copied)
	wanted(50)
}

func TestConsumerOfAnotherRedisIsRefused(t *testing.T) {
	w := newWorld(t, setup{})
	c := w.consumer()
	w.awaitMembers(1)
	w.traffic(steady / 4)
	w.run("foldin", "player", "suppress", "p50")

	// Nor do its decisions reach this installation, from a command or through its consumer.
	other := w.server.URL + "/1"
	w.mentions(w.said("foldin", "player", "restore", "--all", "p50", "--redis", other), "unsent", "another Redis")
	w.refuses([]string{"consumer", "--listen", testbed.FreeAddr(t), "--redis", other}, "another Redis", "--namespace")
	w.verify()
	w.must(w.showsNothing("p50"))
	w.awaitPage(c, "/metrics", http.StatusOK, "foldin_restarts_total 0\n")
}

func TestCompactedTopicIsRefused(t *testing.T) {
	w := newWorld(t, setup{})
	altered, err := w.admin.AlterTopicConfigs(t.Context(), []kadm.AlterConfig{{Name: "cleanup.policy", Value: new("compact,delete")}}, w.topic)
	w.must(errors.Join(err, altered[0].Err))
	testbed.Eventually(t, "the setting", func() error {
		if _, err := w.try("foldin", "rebuild"); err == nil {
			return errors.New("a rebuild is not refused")
		}
		return nil
	})
	w.refuses([]string{"foldin", "rebuild"}, "cleanup.policy=compact")
	w.refuses([]string{"consumer", "--listen", testbed.FreeAddr(t)}, "cleanup.policy=compact", "--allow-compaction")
	w.consumer("--allow-compaction")
	w.probe()
}
