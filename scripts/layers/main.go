// Command layers checks that each package imports only from the rows below its own
// in the table of docs/architecture.md. Run it from the project's folder.
package main

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
)

func main() {
	page, err := os.ReadFile("docs/architecture.md")
	if err != nil {
		exit(err.Error())
	}
	list := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./internal/...")
	list.Stderr = os.Stderr
	imports, err := list.Output()
	if err != nil {
		exit(err.Error())
	}
	if faults := check(rowsOf(string(page)), string(imports)); len(faults) > 0 {
		exit(strings.Join(faults, "\n"))
	}
}

func exit(message string) {
	fmt.Fprintln(os.Stderr, message)
	os.Exit(1)
}

const prefix = "foldin/internal/"

var packageName = regexp.MustCompile("`([a-z/]+)`")

// rowsOf returns each package's row in the table, counted from the top.
func rowsOf(page string) map[string]int {
	_, table, _ := strings.Cut(page, "\n## Packages\n")
	rows := map[string]int{}
	for row, line := range strings.Split(table, "\n") {
		if cells := strings.Split(line, "|"); len(cells) > 2 {
			for _, name := range packageName.FindAllStringSubmatch(cells[1], -1) {
				rows[prefix+name[1]] = row
			}
		}
	}
	return rows
}

// check takes a line for each package: its path, and then those of its imports.
func check(rows map[string]int, imports string) (faults []string) {
	for line := range strings.Lines(imports) {
		paths := strings.Fields(line)
		row, listed := rows[paths[0]]
		if !listed {
			faults = append(faults, paths[0]+" is missing from the table in docs/architecture.md")
			continue
		}
		for _, imported := range paths[1:] {
			if other, listed := rows[imported]; listed && other <= row {
				faults = append(faults, fmt.Sprintf("%s imports %s, which is not below it in docs/architecture.md", paths[0], imported))
			}
		}
	}
	return faults
}
