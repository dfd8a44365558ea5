package daemon

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/sync/errgroup"

	"foldin/internal/embedded"
	"foldin/internal/store"
	"foldin/internal/stream"
	"foldin/internal/testbed"
	"foldin/internal/web"
)

func TestDaemonWaitsForItsServersAndServesPopularWithNoModel(t *testing.T) {
	brokers, redisAddr, topic := testbed.Kafka(t), testbed.FreeAddr(t), testbed.UniqueName()
	log := slog.New(slog.NewTextHandler(t.Output(), nil))
	server, err := web.Flags{Listen: "127.0.0.1:0"}.Open(log)
	if err != nil {
		t.Fatal(err)
	}
	config := Config{
		Kafka: stream.Config{Brokers: []string{brokers}, Topic: topic}, SessionTimeout: 6 * time.Second, Consume: true,
		Redis: store.Config{URL: "redis://" + redisAddr, Namespace: testbed.Namespace(t)},
	}
	ctx, stop := context.WithCancel(t.Context())
	var running errgroup.Group
	running.Go(func() error { return config.Run(ctx, log, server) })
	var redis *embedded.Redis
	defer func() {
		if stop(); running.Wait() != nil {
			t.Errorf("the stop gave %v", running.Wait())
		}
		if redis != nil {
			redis.Close()
		}
	}()
	await := func(path string, status int, text string) {
		testbed.Eventually(t, path+" to say "+text, func() error {
			response, err := http.Get("http://" + server.Addr() + path)
			if err != nil {
				return err
			}
			defer response.Body.Close()
			body, err := io.ReadAll(response.Body)
			if response.StatusCode != status || !strings.Contains(string(body), text) {
				return fmt.Errorf("%s: %s", response.Status, body)
			}
			return err
		})
	}

	await("/healthz", http.StatusOK, "")
	await("/readyz", http.StatusServiceUnavailable, redisAddr)
	port, _ := strconv.Atoi(testbed.Port(redisAddr))
	if redis, err = embedded.StartRedis(port); err != nil {
		t.Fatal(err)
	}
	await("/readyz", http.StatusServiceUnavailable, topic)
	testbed.CreateTopic(t, brokers, topic, 2)
	sent := testbed.Client(t, brokers, kgo.DefaultProduceTopic(topic)).ProduceSync(t.Context(),
		kgo.StringRecord(`{"player_id":1,"game_id":"chess"}`), kgo.StringRecord(`{"player_id":2,"game_id":"go"}`))
	if err := sent.FirstErr(); err != nil {
		t.Fatal(err)
	}
	await("/readyz", http.StatusOK, "")
	await("/v1/list?player_id=1", http.StatusOK, `{"games":["go"],"scores":[0.5000],"source":"popular"`)
}
