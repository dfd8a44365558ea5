package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/redis/go-redis/v9"

	"foldin/internal/events"
)

const (
	probeEvery = 5 * time.Millisecond
	warmUp     = 2 * time.Second
)

// probes are new players with one round each, so that the first write of a
// probe's list can only be the answer to that round.
type probes struct {
	client  *redis.Client
	lists   *redis.PubSub
	players []string
	sent    []time.Time
	seen    chan sighting
}

type sighting struct {
	probe int
	at    time.Time
}

func watch(ctx context.Context, address, namespace string, seconds float64) (*probes, error) {
	count := int(seconds / probeEvery.Seconds())
	p := &probes{client: redis.NewClient(&redis.Options{Addr: address}), seen: make(chan sighting, count)}
	channels, index, run := make([]string, count), map[string]int{}, rand.Uint32()
	for i := range channels {
		p.players = append(p.players, fmt.Sprintf("probe-%x-%d", run, i))
		channels[i] = "__keyspace@0__:" + namespace + ":recs:{" + p.players[i] + "}"
		index[channels[i]] = i
	}
	p.lists = p.client.Subscribe(ctx, channels...)
	go func() {
		for {
			message, err := p.lists.ReceiveMessage(ctx)
			if err != nil {
				return
			}
			if i, first := index[message.Channel]; first {
				p.seen <- sighting{i, time.Now()}
				delete(index, message.Channel)
			}
		}
	}()
	return p, p.client.ConfigSet(ctx, "notify-keyspace-events", "K$").Err()
}

// sendDue sends the next probe, as a copy of like, if its time has come.
func (p *probes) sendDue(like events.Round, send func(*events.Round)) {
	if n := len(p.sent); n == 0 || n < len(p.players) && time.Since(p.sent[0]) >= time.Duration(n)*probeEvery {
		like.Player, p.sent = p.players[n], append(p.sent, time.Now())
		send(&like)
	}
}

// finish waits for every probe's list, and returns the milliseconds that each took.
func (p *probes) finish(ctx context.Context) ([]float64, error) {
	var waits []float64
	for range p.sent {
		select {
		case s := <-p.seen:
			if sent := p.sent[s.probe]; sent.Sub(p.sent[0]) >= warmUp {
				waits = append(waits, s.at.Sub(sent).Seconds()*1000)
			}
		case <-time.After(time.Minute):
			return nil, fmt.Errorf("some of %d probes never got a list", len(p.sent))
		}
	}
	return waits, p.client.ConfigSet(ctx, "notify-keyspace-events", "").Err()
}
