package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
)

// The file is a pipe that never ends, so a command that waits for its end hangs.
func TestAnInterruptEndsTheReadingOfAFile(t *testing.T) {
	if _, err := os.Stat("/dev/fd"); err != nil {
		t.Skip("a pipe has no path here")
	}
	newOperator(t)
	for _, command := range []string{
		"import history", "import games", "player suppress --file", "player erase --file",
		"train --out unwritten --history", "evaluate --history", "evaluate --replay --history", "tune --history",
		"playtime evaluate --history", "demo --listen 127.0.0.1:0 --history",
	} {
		t.Run(command, func(t *testing.T) {
			r, w, err := os.Pipe()
			if err != nil {
				t.Fatal(err)
			}
			defer r.Close()
			defer w.Close()
			ctx, interrupt := context.WithCancel(t.Context())
			go func() { // more than a pipe holds, so the write returns only once the command reads
				_, _ = io.WriteString(w, "player_id,game_id,minutes\n"+strings.Repeat("p,g,1\n", 30_000))
				interrupt()
			}()
			args := append(strings.Fields(command), fmt.Sprint("/dev/fd/", r.Fd()))
			if err := program(args...).Run(ctx, args, io.Discard, io.Discard); !errors.Is(err, context.Canceled) {
				t.Errorf("got %v", err)
			}
		})
	}
}
