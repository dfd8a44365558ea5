package files

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// An input is one file to read.
type input struct {
	path    string // - is standard input
	number  int    // its place among the inputs
	size    int64
	written int64 // the Unix milliseconds after which it has not changed
}

const maxInputs = 100_000

// listInputs returns the files that paths name, each once. A folder stands for the
// files below it in order of name, less what Spark and Hive write beside their data.
func listInputs(paths []string) ([]input, error) {
	if slices.Contains(paths, "-") {
		if len(paths) > 1 {
			return nil, errors.New("standard input cannot be read together with files")
		}
		return []input{{path: "-", written: math.MaxInt64}}, nil
	}
	l := lister{seen: map[string]bool{}}
	for _, path := range paths {
		info, err := os.Stat(path)
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
			pathErr.Op = "open"
		}
		switch {
		case err != nil:
			return nil, err
		case len(paths) > 1 && !info.IsDir() && isMarker(filepath.Base(path)): // as the shell's * gives them
		default:
			if err := l.add(path, info); err != nil {
				return nil, err
			}
		}
	}
	if len(l.inputs) == 0 {
		return nil, fmt.Errorf("%s has no file with data", describePaths(paths))
	}
	return l.inputs, nil
}

type lister struct {
	inputs []input
	seen   map[string]bool // files and folders, with links resolved
}

func (l *lister) add(path string, info fs.FileInfo) error {
	if resolved, err := filepath.EvalSymlinks(path); err == nil { // that fails for a pipe
		if resolved, _ = filepath.Abs(resolved); l.seen[resolved] {
			return nil
		}
		l.seen[resolved] = true
	}
	if !info.IsDir() {
		in := input{path, len(l.inputs), info.Size(), math.MaxInt64}
		if info.Mode().IsRegular() && info.ModTime().Year() > 2000 { // images and archives may carry 1970 or 1980
			in.written = info.ModTime().UnixMilli()
		}
		if l.inputs = append(l.inputs, in); len(l.inputs) > maxInputs {
			return fmt.Errorf("there are more than %d files; import some folders at a time", maxInputs)
		}
		return nil
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		name := entry.Name()
		if why := refusedFolder(name); why != "" {
			return fmt.Errorf("%s holds %s, so %s", path, name, why)
		}
		if isMarker(name) || strings.ContainsAny(name[:1], "._") && (name[0] != '_' || !strings.Contains(name, "=")) {
			continue
		}
		below := filepath.Join(path, name)
		if info, err = os.Stat(below); err == nil && (info.IsDir() || info.Mode().IsRegular() && info.Size() > 0) {
			err = l.add(below, info)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// isMarker reports whether a file is a writer's note about the data.
func isMarker(name string) bool {
	has := func(prefix string) bool { return strings.HasPrefix(name, prefix) }
	return slices.ContainsFunc([]string{"_SUCCESS", "_metadata", "_common_metadata", "_started_", "_committed_"}, has) ||
		strings.HasSuffix(name, ".crc") || strings.HasSuffix(name, "_$folder$")
}

// refusedFolder says why the files beside one of that name are not simply a table's rows.
func refusedFolder(name string) string {
	switch {
	case name == "_temporary":
		return "the job that writes it has not finished"
	case name == "_delta_log" || name == ".hoodie" || strings.HasSuffix(name, ".metadata.json"):
		return "it is a Delta, Hudi or Iceberg table, whose files may hold rows that were replaced or deleted; export the table as plain Parquet"
	}
	return ""
}

// describePaths names some files in a message.
func describePaths(paths []string) string {
	if len(paths) == 1 {
		return displayName(paths[0])
	}
	return fmt.Sprintf("%s and %d more", paths[0], len(paths)-1)
}

// folderColumns returns the columns that Hive keeps in the names of a file's folders, as in market=US-NJ.
func folderColumns(path string) (names, values []string) {
	for folder := range strings.SplitSeq(filepath.ToSlash(filepath.Dir(path)), "/") {
		name, value, isColumn := strings.Cut(folder, "=")
		if !isColumn || name == "" {
			continue
		}
		if plain, err := url.PathUnescape(value); err == nil {
			value = plain
		}
		if value == "__HIVE_DEFAULT_PARTITION__" {
			value = ""
		}
		if i := slices.Index(names, name); i >= 0 {
			values[i] = value
		} else {
			names, values = append(names, name), append(values, value)
		}
	}
	return names, values
}

// eachTable opens the inputs one after another. read returns how many rows it met,
// and how many of them --where left out.
func eachTable(inputs []input, s schema, o Options, read func(*table) (rows, unselected int, err error)) error {
	var all, left int
	for _, in := range inputs {
		t, err := openInput(in, s, o)
		if len(inputs) > 1 && errors.Is(err, errEmpty) {
			continue
		} else if err != nil {
			return err
		}
		rows, unselected, err := read(t)
		if t.close(); err != nil {
			return err
		}
		all, left = all+rows, left+unselected
	}
	return checkSelection(describeInputs(inputs), all, left)
}

func describeInputs(inputs []input) string {
	paths := make([]string, len(inputs))
	for i, in := range inputs {
		paths[i] = in.path
	}
	return describePaths(paths)
}
