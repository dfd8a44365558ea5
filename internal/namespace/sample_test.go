package namespace_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"foldin/internal/edition"
	"foldin/internal/events"
	"foldin/internal/model"
	"foldin/internal/namespace"
	"foldin/internal/player"
	"foldin/internal/recommend"
	"foldin/internal/store"
)

var newSample = flag.Bool("sample", false, "write the sample of the current layout, if there is none")

const sampleHistory = "ada,chess,30\nada,go,5\nbo,chess,2\nbo,shogi,9\n"

// A sample is the commands that make a namespace, with the namespace left out of each key.
type sample []struct {
	Command, Key string
	Args         [][]byte
}

func samplePath(format int) string { return fmt.Sprintf("testdata/namespace.v%d.json", format) }

// The files stand for what users have stored: never write a released one again.
func TestNamespacesOfEveryFormatOpen(t *testing.T) {
	for format := 1; format <= edition.Format; format++ {
		t.Run(fmt.Sprint(format), func(t *testing.T) { checkSample(t, format) })
	}
}

func checkSample(t *testing.T, format int) {
	var commands sample
	check(t, json.Unmarshal(must(os.ReadFile(samplePath(format)))(t), &commands))
	s := connectUnprepared(t, newConfig(t))
	for _, c := range commands {
		args := []any{c.Command, s.key(c.Key)}
		for _, arg := range c.Args {
			args = append(args, arg)
		}
		check(t, s.redis.Do(t.Context(), args...).Err())
	}
	stored := func() string { return must(s.redis.HGet(t.Context(), s.key("edition"), "format").Result())(t) }
	if e := must(s.Edition(t.Context()))(t); stored() != fmt.Sprint(format) || !e.Games["chess"].Unlisted {
		t.Errorf("reading has left format %s, and gave the games %+v", stored(), e.Games)
	}
	if check(t, s.Prepare(t.Context())); stored() != fmt.Sprint(edition.Format) {
		t.Errorf("writing has left format %s", stored())
	}

	e := s.Serving()
	if e.Trained == nil || len(e.Damage) > 0 || e.Games["go"].Speed != 90 || !e.Games["shogi"].Disabled || e.Experiment.Name != "first" {
		t.Errorf("the edition is %+v", e)
	}
	if again := must(s.Import(t.Context(), "", history(t, sampleHistory), namespace.Refuse, nil))(t); !again.Repeat {
		t.Error("the imported file is not known again")
	}
	f := newFeed(t, s, 1)
	f.next[0] = f.tally.Next(0)
	if counts := f.send(t, round("ada", "chess", "r1")); f.next[0] != 3 || counts.Duplicates != 1 {
		t.Errorf("reading went on at %d with %+v, want 2 and a repeat", f.next[0]-1, counts)
	}
	wantMinutes(t, s, "ada", "chess", 31)
	must(s.Refresh(t.Context(), nil))(t)
	ada, _, err := s.Player(t.Context(), "ada")
	if err != nil || ada.Market != "US-PA" || ada.Experiment.Millis != 60_000 || listOf(t, s, "cy").Source != recommend.Suppressed || !slices.Equal(listOf(t, s, "bo").Games, []string{"go"}) {
		t.Errorf("ada is %+v (%v); cy has %+v, and bo %+v", ada, err, listOf(t, s, "cy"), listOf(t, s, "bo"))
	}
	rejects, binding := must(s.Rejects(t.Context(), 5))(t), must(s.Binding(t.Context(), "rounds"))(t)
	if len(rejects) != 1 || rejects[0].Record != "junk" || binding.ID != "id" {
		t.Errorf("the rejects are %+v, and the topic %+v", rejects, binding)
	}
}

func TestCurrentLayoutHasASample(t *testing.T) {
	_, err := os.Stat(samplePath(edition.Format))
	if err != nil && *newSample {
		text := must(json.Marshal(dump(t, sampleNamespace(t))))(t)
		err = os.WriteFile(samplePath(edition.Format), []byte(strings.ReplaceAll(string(text), "},", "},\n")+"\n"), 0o600)
	}
	check(t, err)
}

func sampleNamespace(t *testing.T) *rig {
	t.Helper()
	s, file := open(t), history(t, sampleHistory)
	importGames(t, s, "game_id,speed,enabled\ngo,90,true\nshogi,,false\n")
	must(s.Import(t.Context(), "history.csv", file, namespace.Refuse, nil))(t)
	settings := model.Defaults(model.KindALS)
	settings.Factors = 2
	publish(t, s, must(model.Fit(t.Context(), file.Dataset(nil), settings, nil))(t))
	arms := []edition.Arm{{Name: "a", Model: edition.ArmCurrent, Weight: 1}, {Name: "b", Model: edition.ArmPopular, Weight: 1}}
	must(s.operator.StartExperiment(t.Context(), "first", arms))(t)
	check(t, s.operator.Suppress(t.Context(), []string{"cy"}, player.Forever, ""))
	must(s.Bind(t.Context(), "rounds", func(b *store.Binding) { b.ID = "id" }))(t)
	f := newFeed(t, s, 1)
	stretch := f.stretch(0, events.Round{Player: "ada", Game: "chess", ID: "r1", Market: "US-PA", Total: round("", "", "").Total})
	stretch.Rejects, stretch.End = []namespace.Reject{{Topic: "rounds", Offset: 1, Reason: "not_json", Record: "junk"}}, 2
	must(f.tally.Count(t.Context(), []namespace.PartitionBatch{stretch}, 0))(t)
	check(t, f.tally.Finish(t.Context()))
	return s
}

func dump(t *testing.T, s *rig) sample {
	t.Helper()
	keys := must(s.redis.Keys(t.Context(), s.key("*")).Result())(t)
	keys = slices.DeleteFunc(keys, func(key string) bool { return strings.HasPrefix(key, s.key("lead:")) })
	slices.Sort(keys)
	commands := make(sample, len(keys))
	for i, key := range keys {
		var values []string
		c := &commands[i]
		switch c.Key = strings.TrimPrefix(key, s.key("")); must(s.redis.Type(t.Context(), key).Result())(t) {
		case "string":
			c.Command, values = "SET", []string{must(s.redis.Get(t.Context(), key).Result())(t)}
		case "set":
			c.Command, values = "SADD", must(s.redis.SMembers(t.Context(), key).Result())(t)
		case "list":
			c.Command, values = "RPUSH", must(s.redis.LRange(t.Context(), key, 0, -1).Result())(t)
		default:
			fields := must(s.redis.HGetAll(t.Context(), key).Result())(t)
			for _, name := range slices.Sorted(maps.Keys(fields)) {
				values = append(values, name, fields[name])
			}
			c.Command = "HSET"
		}
		for _, value := range values {
			c.Args = append(c.Args, []byte(value))
		}
	}
	return commands
}
