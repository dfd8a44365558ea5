//go:build faults

package faults

import (
	"os"
	"strings"
	"testing"

	"foldin/internal/testbed"
)

// The page's first block names the servers, which here are the test's own.
func TestTutorial(t *testing.T) {
	w := newWorld(t, setup{})
	commands := strings.Join(found(t, "docs/tutorial.md", "(?s)```sh\n(.*?)```")[1:], "")
	env := append([]string{"PATH=" + w.programs + ":" + os.Getenv("PATH"), "FOLDIN_LISTEN=" + testbed.FreeAddr(t), "FOLDIN_BUDGET=1s"}, w.env...)
	p := testbed.StartProcess(t, env, "bash", "-ec", `trap 'kill $(jobs -p) 2>/dev/null || true' EXIT; cd "$0"; `+commands+"wait; foldin export history", t.TempDir())
	if p.Wait() != 0 {
		t.Fatalf("the tutorial failed:\n%s", p.Output())
	}
	w.mentions(p.Output(),
		"--field player_id=user", `"source":"personal"`, `"name":"continue_playing","games":["amber-comet-roulette"]`,
		`"amber-mammoth-jackpot"`, `"source":"suppressed"`, "ada,amber-comet-roulette,5,")
}
