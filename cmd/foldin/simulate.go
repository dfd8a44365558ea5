package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"strings"

	"github.com/klauspost/compress/gzip"

	"foldin/internal/cli"
	"foldin/internal/events"
	"foldin/internal/files"
	"foldin/internal/plays"
	"foldin/internal/sim"
)

func init() {
	register[simulateCmd]("simulate", groupTry, "Invent realistic players, as Kafka events or as files.")
}

// The variables are named apart, because FOLDIN_HISTORY and FOLDIN_GAMES name
// files that other commands read.
type simulateCmd struct {
	Players int    `help:"Known players." default:"10000" env:"FOLDIN_SIMULATE_PLAYERS" group:"Platform"`
	Games   int    `help:"Games in the catalogue." default:"333" env:"FOLDIN_SIMULATE_GAMES" group:"Platform"`
	Pairs   int    `help:"Player-game pairs in all histories. By default a tenth of the games, up to 34, for each player." placeholder:"N" env:"FOLDIN_SIMULATE_PAIRS" group:"Platform"`
	Seed    uint64 `help:"The same sizes and seed give the same games and players." default:"1" env:"FOLDIN_SIMULATE_SEED" group:"Platform"`

	History   string `help:"Write the players' past as a history file." placeholder:"FILE" env:"FOLDIN_SIMULATE_HISTORY" group:"Files"`
	Log       string `help:"Write the same past with a row for each visit to a game, as evaluate --replay needs it." placeholder:"FILE" env:"FOLDIN_SIMULATE_LOG" group:"Files"`
	Catalogue string `help:"Write the games as a catalogue file." placeholder:"FILE" env:"FOLDIN_SIMULATE_CATALOGUE" group:"Files"`
	JSONL     string `help:"Write round events, one JSON object a line." name:"jsonl" placeholder:"FILE" env:"FOLDIN_SIMULATE_JSONL" group:"Files"`
	Force     bool   `help:"Overwrite files that exist." env:"FOLDIN_SIMULATE_FORCE" group:"Files"`

	Events      int      `help:"Stop after this many events. By default, go on until interrupted." placeholder:"N" env:"FOLDIN_SIMULATE_EVENTS" group:"Events"`
	Rate        *float64 `help:"Events a second, or 0 for as fast as possible. By default 0 with --events, and otherwise a round every 2.5 seconds from each player online." placeholder:"N" env:"FOLDIN_SIMULATE_RATE" group:"Events"`
	Online      int      `help:"Players online at a time. By default a tenth of the players." placeholder:"N" env:"FOLDIN_SIMULATE_ONLINE" group:"Events"`
	TrafficSeed *uint64  `help:"Repeat the same rounds, with the same ids. By default --seed for a file, and a new one for each run against Kafka." placeholder:"N" env:"FOLDIN_SIMULATE_TRAFFIC_SEED" group:"Events"`

	Kafka cli.Kafka `embed:""`
}

func (*simulateCmd) Help() string {
	return `Without a file to write, it sends round events to Kafka. For a file, - is standard output, and a name that ends in .gz is gzipped.

Examples:

  foldin simulate --history history.csv --catalogue games.csv
  foldin simulate --rate 1000
  foldin simulate --jsonl - --events 10`
}

func (c *simulateCmd) Validate() error {
	const maxPlayers = 100_000_000
	for _, flag := range []struct {
		name            string
		value, from, to int
	}{
		{"--players", c.Players, 1, maxPlayers},
		{"--games", c.Games, 1, plays.MaxGames},
		{"--pairs", cmp.Or(c.Pairs, c.Players), c.Players, c.Players * min(c.Games, plays.MaxGamesPerPlayer)},
		{"--online", c.Online, 0, maxPlayers / 10},
		{"--events", c.Events, 0, math.MaxInt},
	} {
		if flag.value < flag.from || flag.value > flag.to {
			return fmt.Errorf("%s is %d, and must be from %d to %d", flag.name, flag.value, flag.from, flag.to)
		}
	}
	if c.Rate != nil && (math.IsNaN(*c.Rate) || *c.Rate < 0) {
		return errors.New("--rate must be 0 or more")
	}
	if c.Events > 0 && c.JSONL == "" && c.History+c.Log+c.Catalogue != "" {
		return errors.New("--events does not apply to a history, a log or a catalogue; size them with --players, --games and --pairs")
	}
	named := map[string]bool{}
	for _, path := range []string{c.History, c.Log, c.Catalogue, c.JSONL} {
		if named[path] {
			return fmt.Errorf("%s is named for two outputs", path)
		}
		named[path] = path != ""
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() > 0 && !c.Force {
			return fmt.Errorf("%s exists, and simulate would write over it; add --force if that is what you want", path)
		}
	}
	return nil
}

func (c *simulateCmd) Run(ctx context.Context, env *cli.Env) error {
	p := sim.New(sim.Config{Players: c.Players, Games: c.Games, Pairs: c.Pairs, Seed: c.Seed})
	if c.History+c.Log+c.Catalogue+c.JSONL == "" {
		return c.sendEvents(ctx, env, p)
	}
	for _, output := range []struct {
		path  string
		write func(io.Writer) error
	}{
		{c.Catalogue, func(w io.Writer) error { return files.WriteCatalogue(w, p.Catalogue()) }},
		{c.History, func(w io.Writer) error { return c.writePasts(ctx, env, p, files.NewPlainWriter(w), writeTotals) }},
		{c.Log, func(w io.Writer) error { return c.writePasts(ctx, env, p, files.NewLogWriter(w), writeVisits) }},
		{c.JSONL, func(w io.Writer) error { return c.writeEvents(ctx, p, w) }},
	} {
		if output.path == "" {
			continue
		}
		if err := writeOutput(output.path, env.Out, output.write); err != nil {
			return err
		}
	}
	return nil
}

func writeTotals(out *files.HistoryWriter, past sim.Past) error {
	return out.Write(past.Player, past.History, past.Tail())
}

func writeVisits(out *files.HistoryWriter, past sim.Past) error {
	for i := range past.Visits {
		if err := out.Write(past.Player, past.Visits[i:i+1], nil); err != nil {
			return err
		}
	}
	return nil
}

func (c *simulateCmd) writePasts(ctx context.Context, env *cli.Env, p *sim.Platform, out *files.HistoryWriter, write func(*files.HistoryWriter, sim.Past) error) error {
	done := 0
	for past := range p.Pasts() {
		if err := cmp.Or(ctx.Err(), write(out, past)); err != nil {
			return fmt.Errorf("the history is incomplete: %w", err)
		}
		if done++; c.History != "-" && c.Log != "-" && (done%1000 == 0 || done == c.Players) {
			env.Progress.Report("writing players", done, c.Players)
		}
	}
	return out.Flush()
}

// writeEvents leaves the time out, so that the same flags give the same file.
func (c *simulateCmd) writeEvents(ctx context.Context, p *sim.Platform, w io.Writer) error {
	var lines []byte
	_, err := c.runTraffic(ctx, p, c.Seed, func(rounds []events.Round) error {
		lines = lines[:0]
		for i := range rounds {
			rounds[i].Time = 0
			lines = append(rounds[i].AppendJSON(lines), '\n')
		}
		_, err := w.Write(lines)
		return err
	})
	return err
}

func (c *simulateCmd) sendEvents(ctx context.Context, env *cli.Env, p *sim.Platform) error {
	k, err := c.Kafka.Dial()
	if err != nil {
		return err
	}
	defer k.Close()
	producer, err := k.Producer(ctx)
	if err != nil {
		return err
	}
	env.Log.Info("sending simulated rounds", "topic", k.Topic(), "brokers", k.Address())
	sent, err := c.runTraffic(ctx, p, rand.Uint64(), func(rounds []events.Round) error {
		return producer.Send(context.WithoutCancel(ctx), rounds...)
	})
	if err = cmp.Or(err, producer.Close()); err != nil {
		return fmt.Errorf("after %d events: %w", sent, err)
	}
	_, err = fmt.Fprintf(env.Out, "Sent %d events to topic %s.\n", sent, k.Topic())
	return err
}

func (c *simulateCmd) runTraffic(ctx context.Context, p *sim.Platform, seed uint64, send func([]events.Round) error) (int, error) {
	const secondsPerRound = 2.5
	online := cmp.Or(c.Online, c.Players/10, 1)
	var rate float64
	if c.Rate != nil {
		rate = *c.Rate
	} else if c.Events == 0 {
		rate = float64(online) / secondsPerRound
	}
	if c.TrafficSeed != nil {
		seed = *c.TrafficSeed
	}
	return p.Traffic(online, seed).Run(ctx, rate, c.Events, send)
}

// writeOutput gives write the file at path, or stdout for "-".
func writeOutput(path string, stdout io.Writer, write func(io.Writer) error) error {
	if path == "-" {
		return write(stdout)
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	if !strings.HasSuffix(path, ".gz") {
		return cmp.Or(write(file), file.Close())
	}
	zipped := gzip.NewWriter(file)
	return cmp.Or(write(zipped), zipped.Close(), file.Close())
}
