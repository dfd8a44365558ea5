package main

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"syscall"

	"foldin/internal/cli"
	"foldin/internal/demo"
	"foldin/internal/web"
)

func init() {
	register[demoCmd]("demo", groupTry, "Run everything in one process, with nothing installed.")
}

type demoCmd struct {
	Listen    string `placeholder:"HOST:PORT" help:"Address of the dashboard and the API. By default 127.0.0.1:8080, or a free port if that is taken."`
	Token     string `placeholder:"SECRET" help:"Bearer token that the API and the dashboard then need, as with consumer."`
	TokenFile string `placeholder:"FILE" help:"File that holds it."`
	cli.Source
	cli.OtherColumns
}

func (*demoCmd) Help() string {
	return `It starts a Kafka-protocol broker and a Redis of its own, in memory, and touches no other server.

Examples:

  foldin demo
  foldin demo --history history.csv --games games.csv`
}

func (c *demoCmd) Run(ctx context.Context, env *cli.Env) error {
	quiet := *env
	quiet.Log = slog.New(slog.NewTextHandler(env.Err, &slog.HandlerOptions{Level: slog.LevelWarn}))
	server, err := web.Flags{Listen: cmp.Or(c.Listen, "127.0.0.1:8080"), Token: c.Token, TokenFile: c.TokenFile}.Open(quiet.Log)
	if c.Listen == "" && errors.Is(err, syscall.EADDRINUSE) {
		server, err = web.Flags{Listen: "127.0.0.1:0", Token: c.Token, TokenFile: c.TokenFile}.Open(quiet.Log)
	}
	if err != nil {
		return err
	}
	source := c.Files()
	source.IgnoreOtherColumns = c.IgnoreOtherColumns
	return demo.Run(ctx, &quiet, source, server)
}
