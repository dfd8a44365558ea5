package namespace

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"foldin/internal/edition"
	"foldin/internal/player"
)

// ImportKey and a file's digest are the key of its ImportNote.
const ImportKey = "import:"

// ImportNote is what the control topic keeps of an import: enough to tell that Redis
// has lost it. The JSON names are a stored format, and public.
type ImportNote struct {
	Name    string    `json:"name"`
	Mode    string    `json:"mode,omitempty"`
	Started time.Time `json:"started"`

	// It reached Buckets of the Layout buckets that the namespace had.
	Buckets int `json:"buckets"`
	Layout  int `json:"layout"`

	Key string `json:"-"`
}

// Command returns the command that makes the import again.
func (i ImportNote) Command() string {
	files := fmt.Sprintf("%q", i.Name)
	if parts := severalFiles.FindStringSubmatch(i.Name); parts != nil {
		files = fmt.Sprintf("%q (and the %s more that it was imported with)", parts[1], parts[2])
	}
	if i.Mode == Refuse {
		return "foldin import history " + files
	}
	return fmt.Sprintf("foldin import history --%s %s", i.Mode, files)
}

// IsCalled reports whether name is the import's, or that of the first of its files.
func (i ImportNote) IsCalled(name string) bool {
	return name == i.Name || name == severalFiles.ReplaceAllString(i.Name, "$1")
}

// severalFiles matches the name of an import of several files, of which only the first is kept.
var severalFiles = regexp.MustCompile(`^(.+) and (\d+) more$`)

func importSource(digest string) string { return fileSource + digest[:min(len(digest), 32)] }

// finishedImports returns the note that each finished import deserves now, by digest.
func (n *Namespace) finishedImports(ctx context.Context) (map[string]ImportNote, error) {
	entries, _, err := n.imports(ctx)
	if err != nil {
		return nil, err
	}
	var digests, sources []string
	for digest, e := range entries {
		if e.Finished {
			digests, sources = append(digests, digest), append(sources, importSource(digest))
		}
	}
	buckets, err := n.BucketsDone(ctx, sources)
	if err != nil {
		return nil, err
	}
	notes := map[string]ImportNote{}
	for i, digest := range digests {
		e := entries[digest]
		notes[digest] = ImportNote{e.Name, e.Mode, time.UnixMilli(e.Started).UTC(), buckets[i], n.Buckets(), ImportKey + digest}
	}
	return notes, nil
}

// ImportNotes returns the note that each finished import deserves now, with the time of its start.
func (n *Namespace) ImportNotes(ctx context.Context) (edition.Entries, error) {
	finished, err := n.finishedImports(ctx)
	notes := edition.Entries{}
	for _, note := range finished {
		text, _ := json.Marshal(note) // it always marshals
		notes[note.Key] = edition.Entry{At: max(note.Started.UnixMilli(), player.LongAgo), Value: text}
	}
	return notes, err
}

// LostImports returns the imports among notes that Redis does not hold in full, oldest first.
func (n *Namespace) LostImports(ctx context.Context, notes edition.Entries) ([]ImportNote, error) {
	lost := []ImportNote{}
	for key, e := range notes {
		if note := (ImportNote{Key: key}); strings.HasPrefix(key, ImportKey) && json.Unmarshal(e.Value, &note) == nil && note.Name != "" {
			lost = append(lost, note)
		}
	}
	if len(lost) == 0 {
		return lost, nil
	}
	finished, err := n.finishedImports(ctx)
	lost = slices.DeleteFunc(lost, func(wanted ImportNote) bool {
		held, found := finished[strings.TrimPrefix(wanted.Key, ImportKey)]
		// One master of a Cluster can lose its part alone.
		return found && (held.Layout != wanted.Layout || held.Buckets >= wanted.Buckets)
	})
	slices.SortFunc(lost, func(a, b ImportNote) int { return cmp.Or(a.Started.Compare(b.Started), cmp.Compare(a.Key, b.Key)) })
	return lost, err
}
