//go:build faults

package faults

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"foldin/internal/testbed"
)

func TestBrokerRestarts(t *testing.T) {
	kafka := testbed.StartKafka(t, 1)
	broker := kafka.Nodes[0]
	w := trainedWorld(t, setup{brokers: kafka.Brokers})
	c := w.consumer()
	w.traffic(steady)
	for i := range times(1, 4) {
		w.probe()
		w.awaitReadiness(c, http.StatusOK)
		w.upTo(100 * time.Millisecond)
		if i%2 == 0 {
			broker.Kill()
		} else {
			broker.Stop()
		}
		if i == 0 {
			w.awaitVerdict(c, "Kafka at "+kafka.Brokers)
			w.consumer() // it has to wait for its broker
		}
		broker.Start()
		kafka.Await()
		w.recovered("a broker's restart", w.probe())
		w.awaitHealth(c)
	}
	w.verify()
	w.mentions(w.consumers[1].Output(), kafka.Brokers)
}

func TestLeadersMoveAmongThreeBrokers(t *testing.T) {
	kafka := testbed.StartKafka(t, 3)
	w := trainedWorld(t, setup{brokers: kafka.Brokers})
	w.consumer()
	w.consumer()
	w.awaitMembers(2)
	w.traffic(steady)
	for range times(1, 3) {
		w.probe()
		w.moveLeaders()
		w.recovered("a planned leader move", w.probe())
	}
	for i := range times(1, 3) {
		victim := kafka.Nodes[w.layout()[int32(i)].Leader]
		victim.Kill()
		w.recovered("a leader's crash, which Kafka notices after 3 s", w.probe())
		if !testing.Short() {
			victim.Start()
			kafka.Await()
			testbed.Eventually(t, "three replicas in sync", w.eachPartition(func(p kadm.PartitionDetail) bool { return len(p.ISR) == 3 }))
		}
	}
	w.verify()
}

func (w *world) layout() kadm.PartitionDetails {
	w.t.Helper()
	var topics kadm.TopicDetails
	testbed.Eventually(w.t, "the topic's layout", func() (err error) { // a connection may be to a broker that was killed
		topics, err = w.admin.ListTopics(w.t.Context(), w.topic)
		return err
	})
	return topics[w.topic].Partitions
}

func (w *world) eachPartition(ok func(kadm.PartitionDetail) bool) func() error {
	return func() error {
		for _, p := range w.layout() {
			if !ok(p) {
				return fmt.Errorf("%+v", p)
			}
		}
		return nil
	}
}

// moveLeaders makes another broker the leader of every partition.
func (w *world) moveLeaders() {
	w.t.Helper()
	ctx, before := w.t.Context(), w.layout()
	var order kadm.AlterPartitionAssignmentsReq
	var all kadm.TopicsSet
	for _, p := range before {
		order.Assign(w.topic, p.Partition, []int32{(p.Leader + 1) % 3, (p.Leader + 2) % 3, p.Leader})
		all.Add(w.topic, p.Partition)
	}
	altered, err := w.admin.AlterPartitionAssignments(ctx, order)
	w.must(err)
	w.must(altered.Error())
	_, err = w.admin.ElectLeaders(ctx, kadm.ElectPreferredReplica, all)
	w.must(err)
	testbed.Eventually(w.t, "new leaders", w.eachPartition(func(p kadm.PartitionDetail) bool { return p.Leader != before[p.Partition].Leader }))
}

// The broker creates topics on demand, so a careless consumer would make this one itself.
func TestTopicCreatedAfterStart(t *testing.T) {
	w := trainedWorld(t, setup{noTopic: true})
	c := w.consumer()
	w.awaitOutput(c, w.topic)
	w.awaitVerdict(c, "does not exist")
	time.Sleep(2 * session)
	testbed.CreateTopic(t, w.brokers, w.topic, w.partitions) // fails if it exists
	w.recovered("a missing topic", w.probe())
	w.awaitHealth(c)
	w.send(w.keyed, w.plays(2000)...)
	w.verify()
}

func TestRetentionPassesThePosition(t *testing.T) {
	const lost, missing = 2, 137
	w := trainedWorld(t, setup{})
	c := w.consumer()
	w.send(w.keyed, w.plays(2000)...)
	w.verify()
	c.Kill()
	w.sendTo(lost, w.plays(missing)...)
	var start kadm.Offsets
	w.want.next[lost] += missing
	start.AddOffset(w.topic, lost, w.want.next[lost], -1)
	deleted, err := w.admin.DeleteRecords(t.Context(), start)
	w.must(err)
	w.must(deleted.Error())
	w.sendTo(lost, w.plays(500)...)
	c.Start()

	w.mentions(w.awaitStop(c, lost), strconv.Itoa(missing))
	w.probe(0, 1, 3)
	w.countLog(0, 1, 3)
	w.awaitTotals() // nothing beyond the gap has been taken
	c.Kill()
	c.Start()
	w.probe(0, 1, 3)
	w.awaitStop(c, lost)

	w.run("foldin", "resume", strconv.Itoa(lost))
	w.recovered("lost retention, after resume", w.probe())
	w.awaitHealth(c)
	w.verify()
}

// Offsets alone cannot reveal a new topic that has grown past the old position.
func TestTopicRecreated(t *testing.T) {
	for name, c := range map[string]struct {
		records int
		running bool
	}{
		"shorter":                  {records: 100},
		"as long":                  {records: 300},
		"longer":                   {records: 900},
		"under a running consumer": {records: 900, running: true},
	} {
		t.Run(name, func(t *testing.T) {
			w := trainedWorld(t, setup{})
			daemon := w.consumer()
			fill := func(records int) {
				for p := range w.partitions {
					w.sendTo(p, w.plays(records)...)
				}
			}
			fill(300)
			w.verify()
			if !c.running {
				daemon.Kill()
			}
			_, err := w.admin.DeleteTopic(t.Context(), w.topic)
			w.must(err)
			testbed.CreateTopic(t, w.brokers, w.topic, w.partitions)
			w.manual = w.producer(kgo.RecordPartitioner(kgo.ManualPartitioner()))
			fill(c.records)
			if !c.running {
				daemon.Start()
			}
			for p := range w.partitions {
				w.awaitStop(daemon, p)
			}
			w.awaitTotals() // nothing of the new topic has been taken
			w.run("foldin", "resume")
			clear(w.want.next)
			w.recovered("a recreated topic, after resume", w.probe())
			w.awaitHealth(daemon)
			w.verify()
		})
	}
}

// The broker comes back from an old copy of its disk, as after an unclean
// election, with less of the rounds and of the decisions. Its log then grows past
// our position, which must not hide the cut.
func TestLogCutShort(t *testing.T) {
	kafka := testbed.StartKafka(t, 1)
	broker, disk, backup := kafka.Nodes[0], filepath.Join(kafka.Dirs[0], "data"), filepath.Join(t.TempDir(), "data")
	restart := func(meanwhile func() error) {
		broker.Stop()
		if err := meanwhile(); err != nil {
			t.Fatal(err)
		}
		broker.Start()
		kafka.Await()
	}
	w := trainedWorld(t, setup{brokers: kafka.Brokers})
	c := w.consumer()
	w.sendTo(1, w.plays(300)...)
	w.verify()
	restart(func() error { return os.CopyFS(backup, os.DirFS(disk)) })
	w.sendTo(1, w.plays(200)...)
	w.verify()
	w.feed(w.keyed, `{"action":"suppress","player_id":"barred"}`)
	testbed.Eventually(t, "the decision", func() error {
		_, err := w.lists("barred")
		return err
	})
	restart(func() error { return errors.Join(os.RemoveAll(disk), os.Rename(backup, disk)) })
	const lostDecisions = "has lost its records"
	w.awaitVerdict(c, lostDecisions)
	w.mentions(w.awaitStop(c, 1), "200 short")

	w.manual = w.producer(kgo.RecordPartitioner(kgo.ManualPartitioner()))
	w.sendTo(1, w.plays(900)...)
	c.Kill()
	c.Start()
	w.awaitVerdict(c, lostDecisions)
	w.refuses([]string{"foldin", "export", "lists"}, lostDecisions)
	_, err := testbed.Admin(t, w.brokers).DeleteTopic(t.Context(), w.controlTopic())
	w.must(err)
	w.awaitStop(c, 1)
	w.awaitTotals()
	w.run("foldin", "resume", "1")
	w.awaitHealth(c)
	w.want.next[1] = 300
	w.verify()
}

// A --start-at that stays in the settings must not hide what a Redis that came back empty cannot read again.
func TestRetentionPassesAStartTimeThatIsNeededAgain(t *testing.T) {
	const lost = 2
	w := newWorld(t, setup{})
	c := w.consumer("--start-at", "2020-01-01")
	w.send(w.keyed, w.plays(2000)...)
	w.verify()
	testbed.Eventually(t, "the group's offsets", func() error {
		offsets, err := w.admin.FetchOffsets(t.Context(), w.access.Namespace)
		if at, _ := offsets.Lookup(w.topic, lost); err == nil && at.At <= 0 {
			err = errors.New("there are none")
		}
		return err
	})
	c.Kill()
	var start kadm.Offsets
	start.AddOffset(w.topic, lost, 100, -1)
	deleted, err := w.admin.DeleteRecords(t.Context(), start)
	w.must(cmp.Or(err, deleted.Error()))
	w.restart()
	c.Start()
	w.mentions(w.awaitStop(c, lost), "100 records")
}
