// Foldin is the operator's tool: it loads and exports data, inspects a running
// system, trains and evaluates models offline, and runs the demo.
package main

import (
	"fmt"
	"os"
	"slices"

	"github.com/alecthomas/kong"

	"foldin/internal/cli"
)

// The headings that --help sorts commands under.
const (
	groupTry     = "Try it"
	groupData    = "Data"
	groupOperate = "Operation"
	groupStudy   = "Models, without servers"
)

type command struct {
	name, group string
	option      kong.Option
}

var commands []command

// register adds the subcommand whose flags are T. Each has a file of its own.
func register[T any](name, group, help string) {
	fresh := func(k *kong.Kong) error { return kong.DynamicCommand(name, help, group, new(T)).Apply(k) }
	commands = append(commands, command{name, group, kong.OptionFunc(fresh)})
}

const about = `A real-time game recommender. The programs consumer and retrain run it; this one loads data, shows what is going on, and studies models. Flags go after the command.

Examples:

  foldin demo
  foldin import history history.csv
  foldin status`

// program returns the grammar that args need. Building that of every command
// would take as long as a small job.
func program(args ...string) cli.Program {
	p := cli.Program{Name: "foldin", About: about, Grammar: &struct{}{}}
	if i := slices.IndexFunc(commands, func(c command) bool { return len(args) > 0 && args[0] == c.name }); i >= 0 {
		p.Options = []kong.Option{commands[i].option}
		return p
	}
	for _, group := range []string{groupTry, groupData, groupOperate, groupStudy} {
		for _, c := range commands {
			if c.group == group {
				p.Options = append(p.Options, c.option)
			}
		}
	}
	return p
}

func main() {
	if len(os.Args) == 1 {
		os.Args = append(os.Args, "--help")
	}
	if name := os.Args[1]; name == "retrain" || name == "consumer" {
		fmt.Fprintf(os.Stderr, "foldin: %s is a program of its own: run it without foldin\n", name)
		os.Exit(1)
	}
	program(os.Args[1:]...).Main()
}
