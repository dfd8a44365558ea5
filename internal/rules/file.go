package rules

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"

	"go.yaml.in/yaml/v4"
)

// MaxFileBytes keeps a Set within one record of the control topic.
const MaxFileBytes = 256 << 10

// jargon matches where YAML's errors speak of the library or of Go's types, and has plain words for each.
var jargon = []struct {
	*regexp.Regexp
	plain string
}{
	{regexp.MustCompile(`yaml: construct errors:\s*`), ""},
	{regexp.MustCompile(`go-yaml load error in \w+`), "this is not YAML"},
	{regexp.MustCompile(`(line \d+: )line \d+: `), "$1"},
	{regexp.MustCompile(`field (\S+) not found in type rules\.\w+`), `there is no key "$1" here`},
	{regexp.MustCompile(`cannot construct \S+ (.+?) into int\w*`), "$1 is not a whole number"},
	{regexp.MustCompile(`cannot construct \S+ (.+?) into float64`), "$1 is not a number"},
	{regexp.MustCompile(`cannot construct \S+ (.+?) into bool`), "$1 is not true or false"},
	{regexp.MustCompile(`cannot construct .+? into \S+`), "that does not belong here"},
}

func inPlainWords(err error) error {
	text := err.Error()
	for _, j := range jargon {
		text = j.ReplaceAllString(text, j.plain)
	}
	return errors.New(text)
}

// Parse reads a rules file, which is YAML or JSON, and checks it. It refuses a key that it
// does not know, as a mistyped "markets" must not pass for every market.
func Parse(data []byte) (Set, error) {
	var s Set
	if len(data) > MaxFileBytes {
		return s, fmt.Errorf("the file is longer than %d KiB", MaxFileBytes>>10)
	}
	var documents []yaml.Node
	if err := yaml.Load(data, &documents, yaml.WithAllDocuments()); err != nil {
		return s, inPlainWords(err)
	}
	if len(documents) != 1 {
		return s, fmt.Errorf("the file has %d YAML documents: want one, which begins with version: %d", len(documents), Version)
	}
	var head struct{ Version int }
	if yaml.Load(data, &head) == nil && head.Version > Version {
		return s, fmt.Errorf("the file has version %d, and this release reads version %d", head.Version, Version)
	}
	if err := checkFilled(&documents[0]); err != nil {
		return s, err
	}
	if err := yaml.Load(data, &s, yaml.WithKnownFields()); err != nil {
		return s, inPlainWords(err)
	}
	return s, s.Check()
}

// checkFilled refuses a key with no value. A template that has lost its markets or its
// end would otherwise hold everywhere, and for ever.
func checkFilled(node *yaml.Node) error {
	for i, child := range node.Content {
		if node.Kind == yaml.MappingNode && i%2 == 1 && child.Kind == yaml.ScalarNode && child.ShortTag() == "!!null" {
			return fmt.Errorf("line %d: %s has no value: give it one, or leave it out", node.Content[i-1].Line, node.Content[i-1].Value)
		}
		if err := checkFilled(child); err != nil {
			return err
		}
	}
	return nil
}

// YAML returns a file that Parse reads as s.
func (s Set) YAML() ([]byte, error) {
	text, err := yaml.Dump(s, yaml.WithIndent(2), yaml.WithCompactSeqIndent(false))
	return bytes.TrimPrefix(text, []byte("---\n")), err
}
