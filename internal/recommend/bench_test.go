package recommend_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"testing"

	"foldin/internal/model"
	"foldin/internal/player"
	"foldin/internal/recommend"
	"foldin/internal/rules"
	"foldin/internal/sim"
)

// BenchmarkStages times lists and lobbies at 5,000 games, with no rules and under bench/lobby.yaml.
func BenchmarkStages(b *testing.B) {
	platform := sim.New(sim.Config{Players: 5000, Games: 5000, End: now / 1000})
	settings := model.Defaults(model.KindBlend)
	settings.Factors, settings.Iterations = 32, 3
	m, err := model.Fit(b.Context(), platform.Dataset(), settings, nil)
	if err != nil {
		b.Fatal(err)
	}
	file, err := os.ReadFile("../../bench/lobby.yaml")
	if err != nil {
		b.Fatal(err)
	}
	set, err := rules.Parse(bytes.Replace(file, []byte("PINNED"), []byte(m.Games[0]), 1))
	if err != nil {
		b.Fatal(err)
	}
	families := platform.Catalogue()
	for i, id := range m.Games {
		game := families[id]
		game.Family = fmt.Sprint(i / 3)
		families[id] = game
	}
	var records []*player.Record
	for past := range platform.Pasts() {
		records = append(records, &player.Record{Streamed: past.History, Visits: past.Tail(), Market: "US-PA"})
	}
	var given []string
	for _, g := range rand.New(rand.NewPCG(1, 1)).Perm(len(m.Games))[:200] {
		given = append(given, m.Games[g])
	}
	plain, withFamilies, ruled := prepare(b, m, platform.Catalogue(), rules.Set{}), prepare(b, m, families, rules.Set{}), prepare(b, m, families, set)
	run := func(name string, call func(r *player.Record)) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				call(records[i%len(records)])
			}
		})
	}
	q := recommend.Query{Player: "p"}
	run("list", func(r *player.Record) { recommend.List(plain, r, q, now) })
	run("list with families", func(r *player.Record) { recommend.List(withFamilies, r, q, now) })
	run("list with rules", func(r *player.Record) { recommend.List(ruled, r, q, now) })
	run("200 given", func(r *player.Record) { recommend.List(plain, r, recommend.Query{Games: given}, now) })
	run("200 given with rules", func(r *player.Record) { recommend.List(ruled, r, recommend.Query{Games: given}, now) })
	run("lobby", func(r *player.Record) { recommend.Lobby(plain, r, q, m.Games, now) })
	run("lobby with rules", func(r *player.Record) { recommend.Lobby(ruled, r, q, m.Games, now) })
	for _, r := range records {
		for range 3 {
			player.Apply(r, &player.Impression{Shown: recommend.List(plain, r, q, now).Games()}, now)
		}
	}
	run("list with impressions", func(r *player.Record) { recommend.List(plain, r, q, now) })
}
