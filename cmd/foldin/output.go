package main

import (
	"bytes"
	"fmt"
	"os"

	"github.com/moby/sys/atomicwriter"

	"foldin/internal/cli"
	"foldin/internal/report"
)

// checkOutput finds, before a long run, what would lose its result or one of
// its inputs. An empty path is no output.
func checkOutput(path string, inputs ...string) error {
	if path == "" || path == os.DevNull {
		return nil
	}
	if output, err := os.Stat(path); err == nil {
		for _, name := range inputs {
			if input, err := os.Stat(name); err == nil && os.SameFile(input, output) {
				return fmt.Errorf("%s is an input, and would be written over", path)
			}
		}
	}
	trial, err := atomicwriter.New(path, 0o600)
	if err == nil {
		err = trial.Close() // with nothing written, this leaves the path as it was
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// refreshed ends the report of a change. A running consumer may have refreshed every list first.
func refreshed(lists int) string {
	if lists == 0 {
		return "every list is up to date"
	}
	return "refreshed " + cli.Count(lists, "list")
}

// replaceFile leaves either all of data at path, or what was there before.
func replaceFile(path string, data []byte, mode os.FileMode) error {
	if path == os.DevNull {
		return nil
	}
	if err := atomicwriter.WriteFile(path, data, mode); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func saveReport(path string, page report.Page) error {
	var html bytes.Buffer
	if err := page.Write(&html); err != nil {
		return fmt.Errorf("writing the report: %w", err)
	}
	return replaceFile(path, html.Bytes(), 0o644)
}
