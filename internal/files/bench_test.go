package files

import (
	"bytes"
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"foldin/internal/sim"
)

// BenchmarkDataset goes from a file to the matrix that training starts from,
// for 105,680 players, 333 games and 3.6 M rows. FOLDIN_BENCH_SCALE multiplies
// the players and rows.
func BenchmarkDataset(b *testing.B) {
	scale, err := strconv.ParseFloat(cmp.Or(os.Getenv("FOLDIN_BENCH_SCALE"), "1"), 64)
	if err != nil {
		b.Fatal(err)
	}
	size := sim.Config{Players: int(105_680 * scale), Games: 333, Pairs: int(3_600_000 * scale), Seed: 1}
	paths := writeBenchFiles(b, sim.New(size))
	for _, path := range paths {
		b.Run(filepath.Base(path), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if d, err := (Source{History: path}).Dataset(); err != nil || len(d.Game) != size.Pairs {
					b.Fatalf("not all pairs were read: %v", err)
				}
			}
		})
	}
}

func writeBenchFiles(b *testing.B, p *sim.Platform) (paths []string) {
	var export, narrow bytes.Buffer
	w := NewHistoryWriter(&export, nil)
	narrow.WriteString("player_id,game_id,rounds\n")
	for player, h := range p.Histories() {
		must(b, w.Write(player, h, nil))
		for _, play := range h {
			fmt.Fprintf(&narrow, "%s,%s,%d\n", player, play.Game, play.Rounds)
		}
	}
	must(b, w.Flush())
	lines := slices.Collect(bytes.Lines(export.Bytes()))
	rows := lines[1:]
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	return []string{
		save(b, "three-columns.csv", narrow.String()),
		save(b, "export.csv", export.String()),
		save(b, "shuffled.csv", string(bytes.Join(lines, nil))),
		save(b, "export.csv.gz", gzipped(b, export.String())),
	}
}
