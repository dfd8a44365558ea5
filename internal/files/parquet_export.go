package files

import (
	"io"
	"strings"

	"github.com/parquet-go/parquet-go"

	"foldin/internal/plays"
)

// exportRow has the columns of exportHeader. A zero in an optional one is written as null.
type exportRow struct {
	Player  string  `parquet:"player_id,dict"`
	Game    string  `parquet:"game_id,dict,optional"`
	Rounds  int64   `parquet:"rounds"`
	Minutes float64 `parquet:"minutes"`
	Last    int64   `parquet:"timestamp,timestamp(millisecond),optional"`
	Untimed *int64  `parquet:"untimed_rounds,optional"`
	Millis  *int64  `parquet:"timed_ms,optional"`
	First   int64   `parquet:"first_unix,optional"`
	Visits  []int64 `parquet:"visits_unix,list"`
	Market  string  `parquet:"market,dict,optional"`
}

type parquetExport struct {
	out  *parquet.GenericWriter[exportRow]
	rows []exportRow
}

// NewParquetWriter is NewHistoryWriter for Parquet, in which ids are written as they are.
func NewParquetWriter(w io.Writer, c plays.Catalogue) *HistoryWriter {
	// Snappy and the first version of data pages are what every reader knows.
	out := parquet.NewGenericWriter[exportRow](w, parquet.Compression(&parquet.Snappy), parquet.DataPageVersion(1),
		parquet.DefaultEncodingFor(parquet.ByteArray, &parquet.Plain), parquet.MaxRowsPerRowGroup(1<<20))
	return &HistoryWriter{speed: c.Speeds(), parquet: &parquetExport{out: out}}
}

func (w *HistoryWriter) writeParquet(player string, p plays.Play, visits plays.Visits, market string) error {
	row := exportRow{
		Player: strings.Clone(player), Game: strings.Clone(p.Game), Market: strings.Clone(market),
		Rounds: p.Rounds, Minutes: float64(p.Millis) / 60e3, Last: p.Last * 1000, First: p.First,
	}
	if !isPlain(p.Total) {
		row.Minutes, row.Untimed, row.Millis = p.Seconds(w.speed(p.Game))/60, new(p.Untimed), new(p.Millis)
	}
	for _, v := range visits {
		row.Visits = append(row.Visits, v.At)
	}
	if w.parquet.rows = append(w.parquet.rows, row); len(w.parquet.rows) < batchRows {
		return nil
	}
	return w.parquet.flush()
}

func (e *parquetExport) flush() error {
	_, err := e.out.Write(e.rows)
	e.rows = e.rows[:0]
	return err
}

func (e *parquetExport) close() error {
	if err := e.flush(); err != nil {
		return err
	}
	return e.out.Close()
}
