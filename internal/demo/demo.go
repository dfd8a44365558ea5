// Package demo runs all of Foldin in one process, on an embedded Kafka and
// Redis, through the code that production runs.
package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"golang.org/x/sync/errgroup"

	"foldin/internal/cli"
	"foldin/internal/control"
	"foldin/internal/daemon"
	"foldin/internal/embedded"
	"foldin/internal/events"
	"foldin/internal/files"
	"foldin/internal/learn"
	"foldin/internal/namespace"
	"foldin/internal/shell"
	"foldin/internal/store"
	"foldin/internal/stream"
	"foldin/internal/train"
	"foldin/internal/web"
)

const (
	topic         = "rounds"
	namespaceName = "foldin"

	// Not the servers' usual ports, so that no production program finds them by default.
	kafkaPort = 19092
	redisPort = 16379
)

// Run runs the demo until ctx ends: on source's files or, if it names no
// history, on a simulated platform.
func Run(ctx context.Context, env *cli.Env, source files.Source, server *web.Server) error {
	w, err := newWorld(ctx, source)
	if err != nil {
		return err
	}
	broker, err := onPort(kafkaPort, func(port int) (*embedded.Kafka, error) { return embedded.StartKafka(port, 4, topic) })
	if err != nil {
		return err
	}
	defer broker.Close()
	redis, err := onPort(redisPort, embedded.StartRedis)
	if err != nil {
		return err
	}
	defer redis.Close()
	fmt.Fprintf(env.Out, "Kafka      %s, topic %s\nRedis      %s\nDashboard  http://%s\n\n", broker.Addr, topic, redis.URL, server.Addr())

	config := daemon.Config{
		Kafka: stream.Config{Brokers: []string{broker.Addr}, Topic: topic}, SessionTimeout: 10 * time.Second, Consume: true,
		Redis: store.Config{URL: redis.URL, Namespace: namespaceName},
	}
	err = cli.Redis{URL: redis.URL, Namespace: namespaceName}.With(ctx, func(s *namespace.Namespace) error {
		if err := load(ctx, env, s, w); err != nil {
			return err
		}
		return play(ctx, env, config, server, s, w)
	})
	if ctx.Err() != nil && errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}

// onPort starts a server on the given port or, if that is taken, on a free one.
func onPort[S any](port int, start func(port int) (S, error)) (S, error) {
	if server, err := start(port); err == nil {
		return server, nil
	}
	return start(0)
}

// load imports the world's past, and learns from it.
func load(ctx context.Context, env *cli.Env, s *namespace.Namespace, w *world) error {
	started := time.Now()
	if w.catalogue != nil {
		if _, err := (control.Operator{Namespace: s}).ImportGames(ctx, w.catalogue); err != nil {
			return err
		}
	}
	if w.rules != nil {
		if _, err := (control.Operator{Namespace: s}).ApplyRules(ctx, *w.rules); err != nil {
			return err
		}
	}
	if _, err := s.Import(ctx, "history", w.totals, namespace.Refuse, env.Progress); err != nil {
		return err
	}
	result, err := train.Job{Namespace: s, Options: learn.Options{Budget: 2 * time.Second}, Log: env.Log, Progress: env.Progress}.Run(ctx)
	if err != nil {
		return err
	}
	fmt.Fprintf(env.Out, "Learned from %d players and %d games in %.1f s. Held-out NDCG@10: %s.\n\n",
		result.Info.Players, result.Info.Games, time.Since(started).Seconds(), cli.DescribeScores(result.Info))
	return nil
}

// play runs the daemon, the crowd, the visitors of its lobby and one newcomer.
func play(ctx context.Context, env *cli.Env, config daemon.Config, server *web.Server, s *namespace.Namespace, w *world) error {
	k, err := stream.Dial(config.Kafka)
	if err != nil {
		return err
	}
	defer k.Close()
	producer, err := k.Producer(ctx)
	if err != nil {
		return err
	}
	defer producer.Close()
	config.Play = producer.Send

	running, ctx := errgroup.WithContext(ctx)
	running.Go(func() error { return config.Run(ctx, env.Log, server) })
	running.Go(func() error {
		return w.crowd(ctx, func(rounds []events.Round) error { return producer.Send(ctx, rounds...) })
	})
	running.Go(func() error { return browse(ctx, s, w.totals.Players(), producer.Send) })
	running.Go(func() error {
		if err := (story{env.Out, s, producer.Send}).tell(ctx, w.newcomer); err != nil {
			return err
		}
		invite(env.Out, config, server.Addr(), w.newcomer[0].Game)
		return nil
	})
	return running.Wait()
}

func invite(out io.Writer, config daemon.Config, listen, game string) {
	fmt.Fprintf(out, `
Other players keep playing until you press Ctrl-C. Open http://%[1]s and click a game, or try:

  echo %[2]s | kcat -P -b %[3]s -t %[4]s
  redis-cli -u %[5]s GET 'foldin:recs:{you}'
  curl 'http://%[1]s/v1/recommendations?player_id=you&explain=true&k=3'
  curl 'http://%[1]s/v1/lobby?player_id=you'
`, listen, shell.Word(cli.Printable(string((&events.Round{Player: "you", Game: game, Total: oneRound}).AppendJSON(nil)))), config.Kafka.Brokers[0], topic, config.Redis.URL)
}
