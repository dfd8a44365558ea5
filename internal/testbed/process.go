package testbed

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// Process is a program that a test runs. It is killed when the test ends, and
// the end of its output is shown if the test failed.
type Process struct {
	t       testing.TB
	command []string
	env     []string
	log     string
	cmd     *exec.Cmd
	exited  chan struct{}
}

// StartProcess runs command in the background, with env added to its environment.
func StartProcess(t testing.TB, env []string, command ...string) *Process {
	t.Helper()
	p := &Process{t: t, command: command, env: env, log: filepath.Join(t.TempDir(), "log")}
	p.Start()
	t.Cleanup(func() {
		p.Kill()
		if t.Failed() {
			lines := strings.SplitAfter(p.Output(), "\n")
			t.Logf("%s:\n%s", strings.Join(command, " "), strings.Join(lines[max(0, len(lines)-20):], ""))
		}
	})
	return p
}

// Start runs the program again after it has ended.
func (p *Process) Start() {
	p.t.Helper()
	log, err := os.OpenFile(p.log, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	must(p.t, err)
	defer log.Close()
	cmd, exited := exec.Command(p.command[0], p.command[1:]...), make(chan struct{})
	cmd.Env = append(os.Environ(), p.env...)
	cmd.Stdout, cmd.Stderr = log, log
	cmd.SysProcAttr = endWithParent()
	must(p.t, cmd.Start())
	p.cmd, p.exited = cmd, exited
	go func() {
		_ = cmd.Wait() // Wait reads the outcome from cmd.ProcessState
		close(exited)
	}()
}

// Signal sends a signal, unless the program has ended.
func (p *Process) Signal(signal os.Signal) {
	p.t.Helper()
	if err := p.cmd.Process.Signal(signal); !errors.Is(err, os.ErrProcessDone) {
		must(p.t, err)
	}
}

// Kill ends the program as kill -9 does.
func (p *Process) Kill() {
	p.t.Helper()
	p.Signal(os.Kill)
	p.Wait()
}

// Stop asks the program to end, and returns its exit code.
func (p *Process) Stop() int {
	p.t.Helper()
	p.Signal(syscall.SIGTERM)
	return p.Wait()
}

// Wait returns the program's exit code, which is -1 if a signal ended it.
func (p *Process) Wait() int {
	p.t.Helper()
	select {
	case <-p.exited:
	case <-time.After(patience):
		p.t.Fatalf("%s still runs after %v", p.command[0], patience)
	}
	return p.cmd.ProcessState.ExitCode()
}

// Running reports whether the program has not ended.
func (p *Process) Running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

// Output is everything that the program has written, over all its starts.
func (p *Process) Output() string {
	p.t.Helper()
	text, err := os.ReadFile(p.log)
	must(p.t, err)
	return string(text)
}

// await waits until ready returns nil, and fails at once if the program ends.
func (p *Process) await(what string, ready func() error) {
	p.t.Helper()
	Eventually(p.t, what, func() error {
		if !p.Running() {
			p.t.Fatalf("the program ended while waiting for %s", what)
		}
		return ready()
	})
}

// dial tells at once whether a server listens, where its client would retry and log.
func dial(ctx context.Context, addr string) error {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", addr)
	if err != nil {
		return err
	}
	return conn.Close()
}

// services is the path of scripts/services, which knows how to get and run the servers.
func services() string { return filepath.Join(Root(), "scripts", "services") }

// Root returns the project's folder, or "." if the go command cannot tell.
var Root = sync.OnceValue(func() string {
	goMod, _ := exec.Command("go", "env", "GOMOD").Output()
	return filepath.Dir(strings.TrimSpace(string(goMod)))
})

var usedPorts sync.Map

// FreeAddr returns a loopback address that nothing listens on. Its port is
// below those of outgoing connections, so it stays free while a server restarts.
func FreeAddr(t testing.TB) string {
	t.Helper()
	for range 1000 {
		addr := fmt.Sprintf("127.0.0.1:%d", 20_000+rand.N(12_000))
		if _, used := usedPorts.LoadOrStore(addr, true); used {
			continue
		}
		if listener, err := net.Listen("tcp", addr); err == nil {
			must(t, listener.Close())
			return addr
		}
	}
	t.Fatal("found no free port")
	return ""
}

// Port returns the port of an address from FreeAddr.
func Port(addr string) string { return addr[strings.LastIndexByte(addr, ':')+1:] }

func writeFile(t testing.TB, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}
