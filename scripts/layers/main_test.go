package main

import "testing"

func TestOnlyImportsFromLowerRowsPass(t *testing.T) {
	rows := rowsOf("\n## Packages\n| `web`, `api` | Uses `plays`. |\n| `plays` | The base. |\n")
	for imports, faults := range map[string]int{
		prefix + "web fmt " + prefix + "plays": 0,
		prefix + "web " + prefix + "api":       1,
		prefix + "plays " + prefix + "web":     1,
		prefix + "unlisted fmt":                1,
	} {
		if got := check(rows, imports); len(got) != faults {
			t.Errorf("%s gives %q", imports, got)
		}
	}
}
