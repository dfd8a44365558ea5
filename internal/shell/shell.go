// Package shell writes the words of commands that Foldin suggests.
package shell

import (
	"regexp"
	"strings"
)

var plain = regexp.MustCompile(`^[\w.=:/-]+$`)

// Word makes text one word of a POSIX shell, in quotes only if it needs them.
func Word(text string) string {
	if plain.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
