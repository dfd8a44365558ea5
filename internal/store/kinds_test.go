package store

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// A key is named by key, keyBeside or bucketKey, or by adding to the prefix.
var keyMaking = regexp.MustCompile(`(?:\.key\(|\.bucketKey\(|\.keyBeside\("?([^,"]+)"?, |\.prefix \+ )("?)([\w-]+)`)

func TestACopyKnowsEveryKindOfKey(t *testing.T) {
	files, err := filepath.Glob("*.go")
	if err != nil {
		t.Fatal(err)
	}
	named := map[string]bool{}
	for _, file := range files {
		source, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range keyMaking.FindAllStringSubmatch(string(source), -1) {
			name, k := match[3], keys{prefix: "n:"}
			kind, known := kinds[name]
			switch literal := match[2] != ""; {
			case strings.HasSuffix(file, "_test.go"):
			case literal && !known:
				t.Errorf("%s names keys %q, which a move would leave behind: add them to kinds", file, name)
			case literal && match[1] != "" && !slices.Contains(kind.shared(k, name), k.keyBeside(match[1], name)):
				t.Errorf("%s puts %q beside %q, and kinds does not", file, name, match[1])
			case literal:
				named[name] = true
			case file != "keys.go" && file != "kinds.go" && file != "copy.go":
				t.Errorf("%s has %s: spell the key's name out there, so that this test can see it", file, match[0])
			}
		}
	}
	for name := range kinds {
		if !named[name] {
			t.Errorf("no key is of the kind %q", name)
		}
	}
}
