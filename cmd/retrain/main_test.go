package main

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"foldin/internal/cli"
	"foldin/internal/files"
	"foldin/internal/namespace"
	"foldin/internal/testbed"
	"foldin/internal/train"
)

func TestRetrainFailsUnlessItPublishes(t *testing.T) {
	redis := cli.Redis{URL: testbed.Redis(t), Namespace: testbed.Namespace(t)}
	retrain := func(args ...string) (result train.Result, err error) {
		var out bytes.Buffer
		args = append(args, "--json", "--redis", redis.URL, "--namespace", redis.Namespace)
		if err := program().Run(t.Context(), args, &out, t.Output()); err != nil {
			return result, err
		}
		return result, json.Unmarshal(out.Bytes(), &result)
	}
	for flag, want := range map[string]string{
		"--stage": "no play", "--factors=0": "factors", "--list-size=0": "--list-size", "--model=svd": "svd",
		"--budget=0s": "--budget", "--budget=-1s --every=1h": "--budget", "--learning-rate=0.1": "not of blend",
	} {
		if _, err := retrain(strings.Fields(flag)...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want an error about %s", flag, err, want)
		}
	}

	path := filepath.Join(t.TempDir(), "history.csv")
	if err := os.WriteFile(path, []byte("player_id,game_id,hours\na,chess,2\na,go,1\nb,shogi,3\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	err := redis.With(t.Context(), func(s *namespace.Namespace) error {
		totals, err := files.ReadHistory(path, files.Options{})
		if err == nil {
			_, err = s.Import(t.Context(), path, totals, namespace.Refuse, nil)
		}
		if err != nil {
			return err
		}
		served, err := retrain("--list-size=3", "--include-played")
		if err != nil {
			return err
		}
		staged, err := retrain("--model=bpr", "--stage")
		if err != nil {
			return err
		}
		lists, err := s.Lists(t.Context(), "a")
		if err == nil && (!strings.Contains(lists[0], served.Version) || !strings.Contains(lists[0], "chess") || !staged.Staged || staged.Settings.Kind != "bpr") {
			t.Errorf("after %+v and %+v, the list is %s", served, staged, lists[0])
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestCompletionNeedsNoServer(t *testing.T) {
	var out bytes.Buffer
	if err := program().Run(t.Context(), []string{"--completion=bash"}, &out, t.Output()); err != nil || !strings.HasSuffix(out.String(), " retrain\n") {
		t.Errorf("got %q and %v", &out, err)
	}
}
