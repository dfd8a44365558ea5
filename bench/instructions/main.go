// Instructions runs the work whose instructions scripts/arm counts under qemu.
//
//	instructions train DIR   writes the models, natively, as that is slow under qemu
//	instructions run DIR     runs each piece of work between two marks
//
// For each piece, the plugin and this program together print three lines: the count
// before it, its own count, and how often it ran with its name.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"time"

	"foldin/internal/als"
	"foldin/internal/fold"
	"foldin/internal/learn"
	"foldin/internal/model"
	"foldin/internal/plays"
	"foldin/internal/sim"
)

const factors, lists = 60, 200

var catalogues = []int{333, 5000}

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: instructions train|run DIR")
	}
	for _, games := range catalogues {
		file := filepath.Join(os.Args[2], fmt.Sprint(games, ".model"))
		step := countLists
		if os.Args[1] == "train" {
			step = train
		}
		if err := step(file, games); err != nil {
			log.Fatal(err)
		}
	}
	if os.Args[1] != "train" {
		if err := countIteration(); err != nil {
			log.Fatal(err)
		}
	}
}

// mark makes the system call at which the plugin prints its count.
func mark() { os.Getppid() }

func train(file string, games int) error {
	data := sim.New(sim.Config{Players: 10_000, Games: games}).Dataset()
	m, err := learn.Retrain(context.Background(), data, nil, learn.Options{Budget: time.Nanosecond, Factors: new(factors)}, nil)
	if err != nil {
		return err
	}
	return os.WriteFile(file, m.Encode(), 0o600)
}

func countLists(file string, games int) error {
	runtime.GOMAXPROCS(1) // no idle thread spins
	debug.SetGCPercent(-1)
	data, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	m, err := model.Decode(data)
	if err != nil {
		return err
	}
	var histories []plays.History
	var visits []plays.Visits
	platform := sim.New(sim.Config{Players: 10_000, Games: games})
	for _, history := range platform.Histories() {
		if histories = append(histories, slices.Clone(history)); len(histories) == lists {
			break
		}
	}
	for past := range platform.Pasts() {
		if visits = append(visits, past.Tail()); len(visits) == lists {
			break
		}
	}
	ranker := fold.New(m).Ranker()
	mark()
	for i, history := range histories {
		ranker.Rank(history, fold.Query{}, visits[i]...)
	}
	mark()
	fmt.Println(lists, "list,", games, "games")
	return nil
}

// countIteration counts the third iteration, which like most does not balance the factors.
func countIteration() error {
	data := sim.New(sim.Config{Players: 2000, Games: catalogues[0]}).Dataset()
	config := als.Config{Factors: factors, Iterations: 3, Regularization: 30, Confidence: plays.Confidence{Log: true, Alpha: 3, Unit: 600, Cap: 1e5}}
	_, err := als.Train(context.Background(), data, config, func(_ string, done, _ int) {
		if done >= 2 {
			mark()
		}
	})
	fmt.Println(1, "ALS iteration,", len(data.Players), "players")
	return err
}
