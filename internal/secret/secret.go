// Package secret holds passwords, tokens and certificates that may come from
// files. A file is read again whenever its secret is used, so a secret that is
// rotated takes effect without a restart.
package secret

import (
	"fmt"
	"io"
	"os"
	"strings"
)

// maxFileBytes is well above the largest bundle of certificates in common use.
const maxFileBytes = 4 << 20

// A Value is a secret that was given outright, or the file that holds it. The
// zero Value is not set. Printing one never shows the secret.
type Value struct {
	text       *string // a pointer, so that printing a struct around the Value shows only an address
	flag, path string
	list       bool // the file may have several lines
}

// Text returns a secret that never changes. It is not set if text is empty.
func Text(text string) Value {
	if text == "" {
		return Value{}
	}
	return Value{text: &text}
}

// FromFlags returns the secret of a pair of flags, such as --token and
// --token-file. At most one may be set, and the file must be readable now.
func FromFlags(flag, text, path string) (Value, error) { return fromFlags(flag, text, path, false) }

// ListFromFlags is FromFlags for a file that may hold several secrets, one a line.
func ListFromFlags(flag, text, path string) (Value, error) { return fromFlags(flag, text, path, true) }

func fromFlags(flag, text, path string, list bool) (Value, error) {
	switch {
	case path == "":
		return Text(text), nil
	case text != "":
		return Value{}, fmt.Errorf("give %s or %[1]s-file, not both", flag)
	}
	v := Value{flag: flag + "-file", path: path, list: list}
	_, err := v.Read()
	return v, err
}

// IsSet reports whether there is a secret.
func (v Value) IsSet() bool { return v.text != nil || v.InFile() }

// InFile reports whether the secret comes from a file, and so may change.
func (v Value) InFile() bool { return v.path != "" }

// Read returns the secret as it is now, or "" if it is not set. The line ends
// that close a file are no part of it. An error names the flag and the file.
func (v Value) Read() (string, error) {
	switch {
	case v.text != nil:
		return *v.text, nil
	case v.path == "":
		return "", nil
	}
	content, err := readFile(v.flag, v.path)
	if err != nil {
		return "", err
	}
	text := strings.TrimRight(content, "\r\n")
	switch {
	case text == "":
		return "", fmt.Errorf("%s: %s is empty", v.flag, v.path)
	case !v.list && strings.ContainsAny(text, "\r\n"):
		return "", fmt.Errorf("%s: %s has several lines, and must hold only the secret", v.flag, v.path)
	}
	return text, nil
}

func (Value) String() string { return "(secret)" }

func readFile(flag, path string) (string, error) {
	// A pipe could not be read a second time, and opening one may wait for ever.
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return "", fmt.Errorf("%s: %s is not a regular file, so it could not be read again", flag, path)
	}
	file, err := os.Open(path)
	if err != nil {
		return "", fmt.Errorf("%s: %w", flag, err)
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	switch {
	case err != nil:
		return "", fmt.Errorf("%s: %w", flag, err)
	case len(content) > maxFileBytes:
		return "", fmt.Errorf("%s: %s is larger than %d MiB", flag, path, maxFileBytes>>20)
	}
	return string(content), nil
}
