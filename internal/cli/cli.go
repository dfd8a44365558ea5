// Package cli holds what the three programs share: start-up, output and flags.
//
// The packages below it know nothing of flags. Where one has a struct of
// settings, its flags are a struct with the same fields and kong's tags. Go
// converts between the two, and stops compiling if only one gains a field.
package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"reflect"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"text/tabwriter"
	"time"
	"unicode"

	"github.com/alecthomas/kong"
	kongcompletion "github.com/jotaen/kong-completion"

	"foldin/internal/progress"
)

// Env is where a command writes. A command's Run method may ask for it, and
// for a context.Context that ends on the first interrupt.
type Env struct {
	Out      io.Writer // results
	Err      io.Writer // everything else
	Log      *slog.Logger
	Progress progress.Func

	path []*kong.Path
}

// Given reports whether the command line has a flag with one of these names, or
// of a group with one of these titles.
func (e *Env) Given(names ...string) bool {
	return slices.ContainsFunc(e.path, func(p *kong.Path) bool {
		f := p.Flag
		return f != nil && (slices.Contains(names, f.Name) || f.Group != nil && slices.Contains(names, f.Group.Title))
	})
}

// Program is a command line: a kong grammar with Run methods.
type Program struct {
	Name, About string
	Grammar     any
	Options     []kong.Option
}

// Main runs p with the process's arguments and exits. The first interrupt asks
// for a graceful stop, and a second one ends the process at once.
func (p Program) Main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	if err := p.Run(ctx, os.Args[1:], os.Stdout, os.Stderr); err != nil {
		message := err.Error()
		if ctx.Err() != nil {
			message = strings.ReplaceAll(message, context.Canceled.Error(), "interrupted")
		}
		fmt.Fprintf(os.Stderr, "%s: %s\n", p.Name, message)
		os.Exit(1)
	}
}

// Run parses args and runs the command that they name. Every flag can also be
// set as FOLDIN_<FLAG> in the environment.
func (p Program) Run(ctx context.Context, args []string, stdout, stderr io.Writer) error {
	var common struct {
		kong.Plugins
		LogLevel slog.Level       `help:"Least severe log level: debug, info, warn or error." default:"info"`
		Version  kong.VersionFlag `help:"Print the version." env:"-"`
	}
	var shell struct {
		Completion *string `help:"Print the code that sets up tab completion in bash, zsh or fish." enum:"bash,zsh,fish" placeholder:"SHELL" env:"-"`
	}
	common.Plugins = kong.Plugins{p.Grammar}
	single, isSingle := p.Grammar.(interface {
		Run(context.Context, *Env) error
	})
	if isSingle { // it can have no subcommand for this
		common.Plugins = append(common.Plugins, &shell)
	}
	if len(args) > 0 && args[0] == "help" {
		args = slices.Concat(args[1:], []string{"--help"})
	}
	options := append([]kong.Option{
		kong.Name(p.Name), kong.Description(p.About), kong.Writers(stdout, stderr),
		kong.DefaultEnvars("FOLDIN"), kong.Vars{"version": p.Name + " " + Version()},
		kong.TypeMapper(reflect.TypeFor[time.Duration](), kong.MapperFunc(readDuration)),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
	}, p.Options...)
	parser, err := kong.New(&common, options...)
	if err != nil {
		return err
	}
	kongcompletion.Register(parser) // when a shell asks, it answers and exits
	parsed, err := parser.Parse(args)
	if err != nil {
		return fmt.Errorf("%w (see --help)", err)
	}
	if shell.Completion != nil {
		return p.completion(*shell.Completion, stdout)
	}
	levels := &slog.HandlerOptions{Level: common.LogLevel}
	log := slog.New(slog.NewJSONHandler(stderr, levels))
	if progress.IsTerminal(stderr) {
		log = slog.New(slog.NewTextHandler(stderr, levels))
	}
	env := &Env{Out: stdout, Err: stderr, Log: log, Progress: progress.New(stderr, log), path: parsed.Path}
	if isSingle {
		return single.Run(ctx, env)
	}
	parsed.BindTo(ctx, (*context.Context)(nil))
	return parsed.Run(env)
}

// completion prints the code that has a shell ask p for completions.
func (p Program) completion(shell string, stdout io.Writer) error {
	var grammar struct {
		Completion kongcompletion.Completion `cmd:""`
	}
	parser, err := kong.New(&grammar, kong.Name(p.Name), kong.Writers(stdout, stdout), kong.Exit(func(int) {}))
	if err != nil {
		return err
	}
	parsed, err := parser.Parse([]string{"completion", "--code", shell})
	if err != nil {
		return err
	}
	return parsed.Run()
}

// Version names this build.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return info.Main.Version
	}
	return "unknown"
}

// Output is the flag of every command that reports.
type Output struct {
	JSON bool `help:"Print JSON instead of a table."`
}

// Print writes value as JSON under --json, and otherwise the table that fill makes.
func (o Output) Print(w io.Writer, value any, fill func(*Table)) error {
	if o.JSON {
		enc := json.NewEncoder(w)
		enc.SetIndent("", "  ")
		return enc.Encode(value)
	}
	var t Table
	fill(&t)
	tw := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	if _, err := io.WriteString(tw, t.text.String()); err != nil {
		return err
	}
	return tw.Flush()
}

// Table is text in aligned columns.
type Table struct{ text strings.Builder }

// Row adds a line. A line of one cell or none starts new columns.
func (t *Table) Row(cells ...any) {
	for i, cell := range cells {
		if i > 0 {
			t.text.WriteByte('\t')
		}
		t.text.WriteString(Printable(fmt.Sprint(cell)))
	}
	t.text.WriteByte('\n')
}

// Count writes a number with a regular noun, as in "1 game" and "2 games".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// Printable replaces control characters, so that users' text cannot drive the terminal.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}
