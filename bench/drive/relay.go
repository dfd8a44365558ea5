package main

import (
	"context"

	"github.com/redis/go-redis/v9"
	"github.com/twmb/franz-go/pkg/kgo"
)

// relay writes an empty list for each record's key, and does nothing else. It
// shows how much of the time from event to list belongs to the servers.
func (c *command) relay(ctx context.Context) error {
	client, err := kgo.NewClient(kgo.SeedBrokers(c.Brokers...), kgo.ConsumeTopics(c.Topic), kgo.DisableFetchSessions())
	if err != nil {
		return err
	}
	defer client.Close()
	lists := redis.NewClient(&redis.Options{Addr: c.Watch})
	defer lists.Close()
	for {
		fetches := client.PollFetches(ctx)
		if err := fetches.Err(); err != nil {
			return err
		}
		var pairs []any
		fetches.EachRecord(func(r *kgo.Record) { pairs = append(pairs, c.Prefix+":recs:{"+string(r.Key)+"}", "{}") })
		if err := lists.MSet(ctx, pairs...).Err(); err != nil {
			return err
		}
	}
}
