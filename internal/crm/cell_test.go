package crm

import (
	"encoding/csv"
	"strings"
	"testing"
)

func TestOnlyIdsThatASpreadsheetWouldChangeAreMarked(t *testing.T) {
	changed := []string{
		"=1+1", "+44", "-5", "@cmd", " =1", "\t1", "'quoted", `=HYPERLINK("a","b")`, "007", "76561198000000000", "123456789012",
		"1e5", "12E3", "7.0", "1,000", "5%", "$5", "(12)", "1-2", "3/4", "2027-01-08", "12:30", "3pm", "MARCH1", "sept-2", "1-Mar", "true", "#N/A",
	}
	kept := []string{"0", "7", "12345678901", "p42", "keno", "mary1", "a,b", "a;=1", `say "hi"`, "7up", "550e8400-e29b-41d4-a716-446655440000", "ann@example.com", "ゲーム"}
	for mark, ids := range map[string][]string{"'": changed, "": kept} {
		for _, id := range ids {
			for exact, want := range map[bool]string{false: mark + id, true: id} {
				job := Job{ExactIDs: exact}
				row, err := csv.NewReader(strings.NewReader(string(job.appendID(nil, id, new(Summary))))).Read()
				if err != nil || len(row) != 1 || row[0] != want {
					t.Errorf("%q is read back as %q, not %q: %v", id, row, want, err)
				}
			}
		}
	}
}
