package demo

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"

	"foldin/internal/cli"
	"foldin/internal/clock"
	"foldin/internal/events"
	"foldin/internal/namespace"
	"foldin/internal/player"
	"foldin/internal/recommend"
)

// A story shows a newcomer's list changing, as a lobby would read it.
type story struct {
	out       io.Writer
	namespace *namespace.Namespace
	send      func(context.Context, ...events.Round) error
}

const (
	shownGames = 4
	beat       = 600 * time.Millisecond // time for a person to read a step
)

func (t story) tell(ctx context.Context, rounds []events.Round) error {
	newcomer, e := rounds[0].Player, t.namespace.Serving()
	name := func(game string) string { return cli.Printable(cmp.Or(e.Games[game].Name, game)) }
	show := func(label string, games []string) {
		var names []string
		for _, game := range games[:min(len(games), shownGames)] {
			names = append(names, name(game))
		}
		fmt.Fprintf(t.out, "  %-22s %s\n", label, strings.Join(names, " · "))
	}
	fmt.Fprintln(t.out, "A newcomer, whom the model has never seen, opens the lobby")
	show("popular", recommend.List(e, new(player.Record), recommend.Query{}, time.Now().UnixMilli()).Games())

	var stored string
	for _, round := range rounds {
		if err := clock.Sleep(ctx, beat); err != nil {
			return err
		}
		fmt.Fprintln(t.out, "plays "+name(round.Game))
		sent := time.Now()
		err := t.send(ctx, round)
		if err == nil {
			stored, err = t.nextList(ctx, newcomer, stored)
		}
		var list struct {
			Games  []string `json:"games"`
			Source string   `json:"source"`
		}
		if err = cmp.Or(err, json.Unmarshal([]byte(stored), &list)); err != nil {
			return err
		}
		show(fmt.Sprintf("%s, %d ms later", list.Source, time.Since(sent).Milliseconds()), list.Games)
	}
	return nil
}

// nextList waits for the player's stored list to differ from old.
func (t story) nextList(ctx context.Context, id, old string) (string, error) {
	for {
		lists, err := t.namespace.Lists(ctx, id)
		if err != nil {
			return "", err
		}
		if lists[0] != old {
			return lists[0], nil
		}
		if err := clock.Sleep(ctx, time.Millisecond); err != nil {
			return "", err
		}
	}
}
