package main

import (
	"bytes"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
)

// foldin runs the program with args, and returns its standard output.
func foldin(t *testing.T, args ...string) (string, error) {
	t.Helper()
	var out bytes.Buffer
	err := program(args...).Run(t.Context(), args, &out, t.Output())
	return out.String(), err
}

func TestUnknownFlagIsNamed(t *testing.T) {
	if _, err := foldin(t, "--colour"); err == nil || !strings.Contains(err.Error(), "--colour") {
		t.Fatalf("got %v, want an error that names --colour", err)
	}
}

func TestEveryCommandHasExamples(t *testing.T) {
	p := program()
	parser, err := kong.New(p.Grammar, p.Options...)
	if err != nil {
		t.Fatal(err)
	}
	for _, command := range parser.Model.Leaves(false) {
		if !strings.Contains(command.Detail, "foldin "+command.Path()) {
			t.Errorf("the help of %s has no example", command.Path())
		}
	}
}

func TestHelpIsACommand(t *testing.T) {
	var out bytes.Buffer
	p, status := program(), -1
	p.Options = append(p.Options, kong.Exit(func(code int) { status = code }))
	_ = p.Run(t.Context(), []string{"help", "train"}, &out, t.Output()) // it goes on, as it cannot exit
	if status != 0 || !strings.Contains(out.String(), "Usage: foldin train") {
		t.Errorf("got the status %d and %q", status, &out)
	}
}
