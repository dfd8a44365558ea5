package namespace_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"foldin/internal/events"
	"foldin/internal/files"
	"foldin/internal/invalid"
	"foldin/internal/namespace"
)

// minutes returns p's rounds of one minute each, from one minute up to another.
func minutes(from, to int, withIDs bool) (rounds []events.Round) {
	for i := from; i < to; i++ {
		r := dated(fmt.Sprint("m", i), 60*i, time.Minute)
		if r.Time += 250; !withIDs {
			r.ID = ""
		}
		rounds = append(rounds, r)
	}
	return rounds
}

// logOf returns rounds as a file, with times in whole seconds.
func logOf(t *testing.T, rounds []events.Round) *files.Totals {
	t.Helper()
	var text strings.Builder
	for _, r := range rounds {
		fmt.Fprintf(&text, "p,g,%s,%d,%d,%t,%d\n", r.ID, r.Rounds, r.Millis/1000, r.Voided, r.Time/1000)
	}
	return must(files.ReadHistory(tempFile(t, "player_id,game_id,round_id,rounds,seconds,voided,timestamp\n"+text.String()), files.Options{}))(t)
}

func tryImport(t *testing.T, s *rig, file *files.Totals) error {
	t.Helper()
	_, err := s.Import(t.Context(), "file", file, namespace.Refuse, nil)
	return err
}

func TestPlayInAFileAndTheTopicCountsOnce(t *testing.T) {
	for _, c := range []struct{ fileFrom, fileTo, topicFrom, topicTo, want int }{{0, 10, 0, 10, 10}, {0, 10, 6, 15, 15}, {0, 5, 5, 9, 9}, {0, 12, 3, 8, 12}} {
		for variant := range 8 {
			fileFirst, idsInFile, idsInTopic := variant&1 != 0, variant&2 != 0, variant&4 != 0
			t.Run(fmt.Sprint(c, fileFirst, idsInFile, idsInTopic), func(t *testing.T) {
				s, file := open(t), logOf(t, minutes(c.fileFrom, c.fileTo, idsInFile))
				if fileFirst {
					check(t, tryImport(t, s, file))
				}
				newFeed(t, s, 1).send(t, minutes(c.topicFrom, c.topicTo, idsInTopic)...)
				check(t, tryImport(t, s, file))
				wantTotal(t, s, int64(c.want), time.Duration(c.want)*time.Minute)
			})
		}
	}
}

func TestARowOfTotalsHoldsTheRoundsUpToItsTime(t *testing.T) {
	text := fmt.Sprintf("player_id,game_id,minutes,timestamp\np,g,500,%d\n", minutes(9, 10, false)[0].Time/1000)
	for _, before := range []int{0, 10, 12} { // rounds that are streamed before the import
		s, file := open(t), must(files.ReadHistory(tempFile(t, text), files.Options{}))(t)
		f := newFeed(t, s, 1)
		f.send(t, minutes(0, before, false)...)
		if err := tryImport(t, s, file); before == 12 {
			if !errors.Is(err, invalid.Err) || !strings.Contains(err.Error(), "sums up a pair") {
				t.Errorf("totals that end within the stream's span gave %v", err)
			}
			wantMinutes(t, s, "p", "g", 12)
			continue
		}
		f.send(t, minutes(before, 12, false)...)
		wantMinutes(t, s, "p", "g", 502)
	}
}

func TestOverlappingFilesCountEachRoundOnce(t *testing.T) {
	for variant := range 4 {
		s, withIDs := open(t), variant&1 != 0
		days := [...]*files.Totals{logOf(t, minutes(0, 10, withIDs)), logOf(t, minutes(7, 20, withIDs))}
		check(t, errors.Join(tryImport(t, s, days[variant/2]), tryImport(t, s, days[1-variant/2]), tryImport(t, s, logOf(t, minutes(20, 22, withIDs)))))
		wantTotal(t, s, 22, 22*time.Minute)
	}
}

func TestRowsThatMayFillAGapAreRefused(t *testing.T) {
	s := open(t)
	newFeed(t, s, 1).send(t, append(minutes(0, 5, false), minutes(8, 12, false)...)...)
	for _, rows := range [][]events.Round{minutes(5, 8, false), minutes(0, 12, false)} {
		if err := tryImport(t, s, logOf(t, rows)); !errors.Is(err, invalid.Err) || !strings.Contains(err.Error(), "--add") {
			t.Errorf("%d rows gave %v", len(rows), err)
		}
	}
	must(s.Import(t.Context(), "gap", logOf(t, minutes(5, 8, false)), namespace.Add, nil))(t)
	wantTotal(t, s, 12, 12*time.Minute)
}

func TestVoidsCrossBetweenFilesAndTheTopic(t *testing.T) {
	s := open(t)
	f := newFeed(t, s, 1)
	f.send(t, dated("streamed", 1, time.Hour), voidOf("early", 2))
	check(t, tryImport(t, s, logOf(t, append(spins(10, 200), voidOf("streamed", 5), dated("early", 1, time.Hour), dated("late", 3, time.Hour)))))
	f.send(t, voidOf("late", 900))
	wantTotal(t, s, 200, 600*time.Second)
}

func TestFilesWithIDsAndNoTimes(t *testing.T) {
	s := open(t)
	for _, rows := range []string{"p,g,a,1\np,g,a,1\n", "p,g,b,1\n", "p,g,b,1\np,g,c,1\n"} {
		check(t, tryImport(t, s, must(files.ReadHistory(tempFile(t, "player_id,game_id,round_id,minutes\n"+rows), files.Options{}))(t)))
	}
	wantTotal(t, s, 3, 3*time.Minute)
	corrected := must(files.ReadHistory(tempFile(t, "player_id,game_id,round_id,minutes\np,g,a,7\np,g,b,1\n"), files.Options{}))(t)
	must(s.Import(t.Context(), "file", corrected, namespace.Replace, nil))(t)
	wantTotal(t, s, 2, 8*time.Minute)
}
