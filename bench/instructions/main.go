// Instructions runs the work whose instructions scripts/arm counts under qemu.
//
//	instructions train DIR   writes the models and their lists, natively
//	instructions run DIR     runs each piece of work between two marks
//
// For each piece, the plugin and this program together print three lines: the count
// before it, its own count, and how often it ran with its name.
package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"log"
	"math"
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

const factors, lists = 60, 100

var catalogues = []int{333, 5000}

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: instructions train|run DIR")
	}
	for _, games := range catalogues {
		file := filepath.Join(os.Args[2], fmt.Sprint(games, ".gob"))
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

// A sample is a model, some players, and the scores of their lists on the native CPU.
type sample struct {
	Model     []byte
	Histories []plays.History
	Visits    []plays.Visits
	Scores    [][]float32
}

// rank returns the scores of each player's list. The second pass, whose scratch space
// has grown to its size, is between two marks.
func (s *sample) rank() (scores [][]float32, err error) {
	m, err := model.Decode(s.Model)
	if err != nil {
		return nil, err
	}
	ranker := fold.New(m).Ranker()
	for i, history := range s.Histories {
		scores = append(scores, slices.Clone(ranker.Rank(history, fold.Query{}, s.Visits[i]...).Scores))
	}
	mark()
	for i, history := range s.Histories {
		ranker.Rank(history, fold.Query{}, s.Visits[i]...)
	}
	mark()
	return scores, nil
}

func train(file string, games int) error {
	platform := sim.New(sim.Config{Players: 10_000, Games: games})
	m, err := learn.Retrain(context.Background(), platform.Dataset(), nil, learn.Options{Budget: time.Nanosecond, Factors: new(factors)}, nil)
	if err != nil {
		return err
	}
	s := sample{Model: m.Encode()}
	for _, history := range platform.Histories() {
		if s.Histories = append(s.Histories, slices.Clone(history)); len(s.Histories) == lists {
			break
		}
	}
	for past := range platform.Pasts() {
		if s.Visits = append(s.Visits, slices.Clone(past.Tail())); len(s.Visits) == lists {
			break
		}
	}
	var data bytes.Buffer
	if s.Scores, err = s.rank(); err != nil {
		return err
	}
	return errors.Join(gob.NewEncoder(&data).Encode(s), os.WriteFile(file, data.Bytes(), 0o600))
}

// countLists also fails unless the lists score as the native ones do, place by place.
func countLists(file string, games int) error {
	runtime.GOMAXPROCS(1) // no idle thread spins
	debug.SetGCPercent(-1)
	var s sample
	data, err := os.ReadFile(file)
	if err = cmp.Or(err, gob.NewDecoder(bytes.NewReader(data)).Decode(&s)); err != nil {
		return err
	}
	scores, err := s.rank()
	if err != nil {
		return err
	}
	fmt.Println(lists, "list,", games, "games")
	near := func(a, b float32) bool { return math.Abs(float64(a-b)) <= 1e-3*(1+math.Abs(float64(b))) }
	for i, want := range s.Scores {
		if len(want) == 0 || !slices.EqualFunc(scores[i], want, near) {
			return fmt.Errorf("among %d games, player %d has the scores %v, and natively %v", games, i, scores[i], want)
		}
	}
	return nil
}

// countIteration counts the third iteration, which like most does not balance the factors.
func countIteration() error {
	data := sim.New(sim.Config{Players: 1000, Games: catalogues[0]}).Dataset()
	config := als.Config{Factors: factors, Iterations: 3, Regularization: 30, Confidence: plays.Confidence{Log: true, Alpha: 3, Unit: 600, Cap: 1e5}}
	_, err := als.Train(context.Background(), data, config, func(_ string, done, _ int) {
		if done >= 2 {
			mark()
		}
	})
	fmt.Println(1, "ALS iteration,", len(data.Players), "players")
	return err
}
