package learn_test

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"foldin/internal/edition"
	"foldin/internal/eval"
	"foldin/internal/files"
	"foldin/internal/learn"
	"foldin/internal/model"
	"foldin/internal/plays"
	"foldin/internal/recommend"
	"foldin/internal/replay"
	"foldin/internal/sim"
)

var validate = flag.Bool("validate", false, "drop the test rows and predict those before them, for tuning")

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func testdata(b *testing.B, path string) string {
	folder := os.Getenv("FOLDIN_TESTDATA")
	if folder == "" {
		b.Skip("FOLDIN_TESTDATA names no folder of data sets")
	}
	return filepath.Join(folder, path)
}

func readLog(path string) *eval.Log {
	l := new(eval.Log)
	must(0, files.ScanHistory(path, files.Options{}, func(player string, p plays.Play) error {
		p.Game = strings.Clone(p.Game)
		l.Add(strings.Clone(player), p)
		return nil
	}))
	return l
}

// A protocol is rows to train on, and rows to predict one by one.
type protocol struct {
	catalogue     plays.Catalogue
	before, after []eval.Row
	live          bool // whether each predicted row is then counted
	returns       bool // whether played games may be listed, and returns are predicted too
}

// protocolOf splits a data set as docs/ranking.md describes.
func protocolOf(b *testing.B, name string) protocol {
	var l *eval.Log
	if name == "simulated" {
		l = simulatedLog(sim.New(sim.Config{Players: 5000}))
	} else {
		l = readLog(testdata(b, name+"/log.csv.gz"))
	}
	slices.SortStableFunc(l.Rows, func(a, b eval.Row) int { return cmp.Compare(a.Last, b.Last) })
	p := protocol{catalogue: l.Catalogue, before: l.Rows, live: name != "beauty" && name != "toys", returns: name == "checkins"}
	if name == "tweets" {
		p.catalogue = must(files.Source{Games: testdata(b, "tweets/games.csv")}.Catalogue())
	}
	if p.holdBack(); *validate {
		p.holdBack()
	}
	return p
}

// holdBack makes the last of the rows to train on the rows to predict.
func (p *protocol) holdBack() {
	rows := p.before
	cut := len(rows) * 9 / 10
	if !p.live { // every player's last row has the log's last time
		cut = slices.IndexFunc(rows, func(r eval.Row) bool { return r.Last == rows[len(rows)-1].Last })
	}
	p.before, p.after = rows[:cut], rows[cut:]
}

// platform returns the protocol's platform before any row is predicted.
func (p protocol) platform() *replay.Platform {
	platform := must(replay.NewPlatform(p.catalogue, 0))
	must(0, platform.Amend(0, func(d *edition.Draft) error {
		d.IncludePlayed = p.returns
		return nil
	}))
	for _, row := range p.before {
		platform.Count(row.Round(), row.Last*1000)
	}
	return platform
}

// ndcg scores the lists that would be stored: each as of the player's last row, or
// of the last refresh. New games are placed, and all lists refreshed, once a day.
func (p protocol) ndcg(b *testing.B, m *model.Model) float64 {
	platform, looked := p.platform(), p.before[len(p.before)-1].Last
	must(0, platform.Publish(b.Context(), m, looked*1000))
	refreshed, written, last := platform.Edition(), map[string]*recommend.Edition{}, map[string]eval.Row{}
	for _, row := range p.before {
		last[row.Player] = row
	}
	var gain, lists float64
	for _, row := range p.after {
		now, record := row.Last*1000, platform.Record(row.Player)
		_, played := record.Streamed.Find(row.Game)
		if previous, known := last[row.Player]; known && previous.Last < row.Last && previous.Game != row.Game && (p.returns || !played) {
			list := recommend.List(cmp.Or(written[row.Player], refreshed), record, recommend.Query{Size: 10}, now)
			if lists++; list.Place(row.Game) >= 0 {
				gain += eval.Discount(list.Place(row.Game))
			}
		}
		if !p.live {
			continue
		}
		platform.Count(row.Round(), now)
		if row.Last >= looked+24*60*60 {
			looked = row.Last
			if must(0, platform.PlaceNewGames(b.Context(), now)); platform.Edition().Number != refreshed.Number {
				refreshed, written = platform.Edition(), map[string]*recommend.Edition{}
			}
		}
		last[row.Player], written[row.Player] = row, platform.Edition()
	}
	return gain / lists
}

// BenchmarkSample gives the NDCG@10 of all players, under models that were fitted to a share of them.
func BenchmarkSample(b *testing.B) {
	p := protocolOf(b, "simulated")
	platform := p.platform()
	all := platform.Dataset()
	for _, percent := range []int{100, 40, 10} {
		b.Run(fmt.Sprint(percent, "%"), func(b *testing.B) {
			sample := plays.NewBuilder(all.Catalogue, 0)
			sample.Sample(float64(percent) / 100)
			for _, id := range all.Players {
				sample.Add(id, platform.Record(id).History(nil), platform.Record(id).Visits...)
			}
			d := sample.Dataset()
			b.ReportMetric(p.ndcg(b, must(learn.Retrain(b.Context(), d, nil, learn.Options{}, nil))), "ndcg@10")
			b.ReportMetric(float64(len(d.Game))/float64(len(d.Games)), "pairs/game")
		})
	}
}

func features(first, last model.Feature) (all []model.Feature) {
	for f := first; f <= last; f++ {
		all = append(all, f)
	}
	return all
}

// BenchmarkFamiliesInTime gives the NDCG@10 of a retrain with no flags, and of the same
// model with its weights learned again without each family of features.
func BenchmarkFamiliesInTime(b *testing.B) {
	for _, name := range []string{"beauty", "toys", "tweets", "checkins", "simulated"} {
		b.Run(name, func(b *testing.B) {
			p := protocolOf(b, name)
			d, began := p.platform().Dataset(), time.Now()
			m := must(learn.Retrain(b.Context(), d, nil, learn.Options{}, nil))
			took, relearn := time.Since(began), learn.Relearner(b.Context(), d, m)
			b.Run("all", func(b *testing.B) {
				b.ReportMetric(p.ndcg(b, m), "ndcg@10")
				b.ReportMetric(took.Seconds(), "s/retrain")
				b.Log(m.Settings.Describe(), m.Info.Scores)
			})
			b.Run("no-network", func(b *testing.B) { b.ReportMetric(p.ndcg(b, must(relearn(nil, true))), "ndcg@10") })
			for _, family := range []struct {
				name     string
				features []model.Feature
			}{
				{"als", []model.Feature{model.FeatureTaste, model.FeatureRecentTaste, model.FeatureLastTaste}},
				{"co-play", features(model.FeatureNeighbors, model.FeatureCoPlay)},
				{"next", features(model.FeatureRecentAfter, model.FeatureRecentOnward)},
				{"recent-and-next", append(features(model.FeatureRecentTaste, model.FeatureRecentOnward), model.FeatureLikeRecent, model.FeatureLikeLast)},
				{"trends", append(features(model.FeatureTrendDay, model.FeatureTrendMonth), model.FeatureFashion)},
				{"likeness", features(model.FeatureLikeAll, model.FeatureLikeLast)},
				{"habit", features(model.FeatureTimeShare, model.FeatureOwnWeekday)},
			} {
				if family.name == "likeness" && p.catalogue == nil || family.name == "habit" && !p.returns {
					continue
				}
				b.Run("no-"+family.name, func(b *testing.B) { b.ReportMetric(p.ndcg(b, must(relearn(family.features, false))), "ndcg@10") })
			}
		})
	}
}

// BenchmarkFamiliesForNewcomers is the same for the data sets that have no times.
func BenchmarkFamiliesForNewcomers(b *testing.B) {
	for _, name := range []string{"steam", "retail"} {
		b.Run(name, func(b *testing.B) {
			d := readLog(testdata(b, name+"/train.csv")).Dataset()
			split := must(eval.GivenNewcomers(d, d, readLog(testdata(b, name+"/newcomers.csv"))))
			m := must(learn.Retrain(b.Context(), d, nil, learn.Options{}, nil))
			report := func(b *testing.B, m *model.Model) { b.ReportMetric(eval.Mean(ndcg(split, m)).Mean, "ndcg@10") }
			reweigh := learn.Reweigher(b.Context(), d, m)
			b.Run("all", func(b *testing.B) { report(b, m) })
			b.Run("no-als", func(b *testing.B) { report(b, must(reweigh([]model.Term{model.Taste}))) })
			b.Run("no-co-play", func(b *testing.B) {
				report(b, must(reweigh([]model.Term{model.Neighbors, model.Closest, model.CoPlay})))
			})
		})
	}
}

// simulatedLog has a row for each of the platform's visits.
func simulatedLog(p *sim.Platform) *eval.Log {
	l := &eval.Log{Catalogue: p.Catalogue()}
	for past := range p.Pasts() {
		for _, visit := range past.Visits {
			l.Add(past.Player, visit)
		}
	}
	return l
}
