//go:build faults

package faults

import (
	"bytes"
	"errors"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"foldin/internal/model"
	"foldin/internal/testbed"
)

// firstRelease is the commit that wrote format 1 of everything that is stored.
const firstRelease = "9d60635"

// buildRelease builds a release's programs from the project's history, and returns their folder.
func buildRelease(t *testing.T, commit string) string {
	testbed.NeedReal(t)
	source, err := exec.Command("git", "-C", testbed.Root(), "archive", commit).Output()
	if err != nil {
		t.Fatalf("this test needs the commit %s, which a shallow clone lacks: %v", commit, err)
	}
	dir := t.TempDir()
	unpack, build := exec.Command("tar", "-x"), exec.Command("go", "build", "-trimpath", "-o", "bin/", "./cmd/...")
	unpack.Stdin = bytes.NewReader(source)
	for _, step := range []*exec.Cmd{unpack, build} {
		step.Dir = dir
		if out, err := step.CombinedOutput(); err != nil {
			t.Fatalf("building %s: %v\n%s", commit, err, out)
		}
	}
	return filepath.Join(dir, "bin")
}

// with runs steps with the programs of another folder.
func (w *world) with(programs string, steps func()) {
	defer func(before string) { w.programs = before }(w.programs)
	w.programs = programs
	steps()
}

func TestUpgradeFromTheFirstRelease(t *testing.T) {
	old := buildRelease(t, firstRelease)
	t.Run("single", func(t *testing.T) { upgradeNamespace(newWorld(t, setup{}), old) })
	t.Run("cluster", func(t *testing.T) { upgradeNamespace(newWorld(t, setup{cluster: testbed.StartRedisCluster(t)}), old) })
	t.Run("page", func(t *testing.T) { followUpgradePage(t, newWorld(t, setup{}), old) })
	t.Run("files", func(t *testing.T) { upgradeModelFiles(newWorld(t, setup{noTopic: true}), old) })
}

func upgradeNamespace(w *world, old string) {
	suppressed, erased, disabled := playerID(20), playerID(21), gameID(0)
	history := w.historyFile(8 * players)
	withID := event{Player: playerID(22), Game: gameID(5), ID: "before the upgrade", Rounds: 1}
	var oldConsumer *consumer
	w.with(old, func() {
		w.run("foldin", "import", "history", history)
		w.retrain()
		w.run("retrain", "--budget", "1s")
		w.run("foldin", "player", "suppress", suppressed)
		w.run("foldin", "game", "disable", disabled)
		w.erase(erased)
		w.run("foldin", "experiment", "start", "trial", "current", "popular")
		oldConsumer = w.consumer()
		w.send(w.keyed, append(w.plays(2*players), withID)...)
		w.countLog()
		w.awaitTotals()
	})

	// Reading changes nothing, so the old consumer goes on. The new code makes the very lists that the old one stored.
	w.must(w.want.differs(w.exported()))
	testbed.Eventually(w.t, "the old lists", func() error { return w.checkListsWithin(0.000051) }) // its scores have six decimals
	w.traffic(steady/2, unkeyed())
	w.probe()

	w.consumer()
	if code := oldConsumer.Wait(); code == 0 {
		w.t.Fatalf("the old consumer ends without an error:\n%s", oldConsumer.Output())
	}
	w.dismiss(oldConsumer)
	w.mentions(oldConsumer.Output(), "format")
	w.with(old, func() {
		for _, command := range [][]string{{"consumer", "--listen", testbed.FreeAddr(w.t)}, {"retrain"}, {"foldin", "player", "restore", suppressed}} {
			w.refuses(command, "format")
		}
	})

	w.send(w.keyed, withID)                       // a repeat, which must be known
	w.run("foldin", "import", "history", history) // and so must the file
	w.probe()
	w.verify()
	w.mentions(w.run("foldin", "experiment", "report"), "trial")
	w.run("foldin", "model", "rollback")
	w.retrain()
	w.verify()
	w.must(w.showsNothing(suppressed))
	if lists, err := w.listed(disabled); lists > 0 || err != nil {
		w.t.Errorf("%s is disabled, and in %d lists (%v)", disabled, lists, err)
	}
}

// followUpgradePage runs the commands of docs/upgrading.md, and does what its text says between them.
func followUpgradePage(t *testing.T, w *world, old string) {
	blocks := found(t, "docs/upgrading.md", "(?s)```sh\n(.*?)```")
	if len(blocks) != 5 {
		t.Fatalf("the page has %d blocks of commands, and this test knows 5", len(blocks))
	}
	backUp, try, start, check, listDecisions := blocks[0], blocks[1], blocks[2], blocks[3], blocks[4]
	dir, addr := t.TempDir(), testbed.FreeAddr(t)
	shell := func(commands string) *testbed.Process {
		env := append([]string{"PATH=" + w.programs + ":" + os.Getenv("PATH"), "FOLDIN_LISTEN=" + addr, "FOLDIN_BUDGET=1s"}, w.env...)
		return testbed.StartProcess(t, env, "bash", "-ec", `cd "$0"; `+commands, dir)
	}
	follow := func(commands string) {
		if p := shell(commands); p.Wait() != 0 {
			t.Fatalf("%sfailed:\n%s", commands, p.Output())
		}
	}
	before, after := playerID(20), playerID(21)
	var c *consumer
	w.with(old, func() {
		w.importHistory()
		w.retrain()
		w.run("foldin", "player", "suppress", before)
		c = w.consumer()
	})
	w.traffic(steady / 10)
	w.probe()
	follow(backUp + try)
	w.probe() // the old consumer still counts
	c.Stop()
	w.dismiss(c)
	c = &consumer{Process: shell("exec " + start), addr: addr}
	w.consumers = append(w.consumers, c)
	w.awaitReadiness(c, http.StatusOK)
	follow(check)
	w.run("foldin", "player", "suppress", after)
	w.verify()
	w.must(w.showsNothing(before))

	follow(listDecisions + "grep -w " + after + " decisions.txt")
	c.Stop()
	w.dismiss(c)
	w.server.Kill()
	w.must(os.Rename(filepath.Join(dir, "before-upgrade.rdb"), filepath.Join(w.server.Dir, "dump.rdb")))
	w.server.Start()
	w.server.Await()
	w.with(old, func() {
		w.run("foldin", "player", "suppress", after)
		w.consumer()
		w.probe()
		w.countLog()
		w.awaitTotals()
	})
	w.must(errors.Join(w.showsNothing(before), w.showsNothing(after)))
}

// upgradeModelFiles opens each kind of file that the old release wrote.
func upgradeModelFiles(w *world, old string) {
	history, file := w.historyFile(8*players), filepath.Join(w.t.TempDir(), "model")
	sameAnswer := func(args ...string) {
		var before string
		w.with(old, func() { before = w.run("foldin", args...) })
		if after := w.run("foldin", args...); after != before || before == "" {
			w.t.Errorf("%v gave\n%s\nand now gives\n%s", args, before, after)
		}
	}
	for _, kind := range []string{"gaussian", "biases", "knn-pearson", "knn-cosine", "svd", "boosted-svd", "neighbor-svd"} {
		w.with(old, func() { w.run("foldin", "playtime", "predict", "--history", history, "--model", kind, "--save", file) })
		sameAnswer("playtime", "predict", "--load", file, "--player", playerID(30), "--json")
	}
	for _, kind := range []string{"blend", "als", "bpr", "popular"} {
		w.with(old, func() { w.run("foldin", "train", "--history", history, "--model", kind, "--out", file) })
		data, err := os.ReadFile(file)
		w.must(err)
		if m, err := model.Decode(data); err != nil || m.Kind != kind || len(m.Games) != games || m.Info.Players != w.want.players() {
			w.t.Errorf("a %s model does not open whole: %v", kind, err)
		}
	}
}
