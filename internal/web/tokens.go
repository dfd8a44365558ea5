package web

import (
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"log/slog"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"foldin/internal/secret"
)

// rereadAfter is how long a token that has left its file still works.
const rereadAfter = time.Second

var tokenPattern = regexp.MustCompile(`^[!-~]{16,512}$`)

// tokens are the secrets that callers show. Those of a file that can no longer be
// read, or has become wrong, give no right at all.
type tokens struct {
	reader, admin secret.Value
	log           *slog.Logger

	reading sync.Mutex
	last    atomic.Pointer[tokenDigests]
}

type digest = [sha256.Size]byte

// tokenDigests are the tokens at one moment.
type tokenDigests struct {
	reader, admin []digest
	err           error // why some are missing
	at            time.Time
}

func newTokens(f Flags, log *slog.Logger) (*tokens, error) {
	reader, readerErr := secret.ListFromFlags("--token", f.Token, f.TokenFile)
	admin, adminErr := secret.ListFromFlags("--admin-token", f.AdminToken, f.AdminTokenFile)
	if err := errors.Join(readerErr, adminErr); err != nil {
		return nil, err
	}
	t := &tokens{reader: reader, admin: admin, log: log}
	t.last.Store(t.read())
	return t, t.last.Load().err
}

func (t *tokens) read() *tokenDigests {
	reader, readerErr := digestsOf("--token", t.reader)
	admin, adminErr := digestsOf("--admin-token", t.admin)
	if slices.ContainsFunc(admin, func(d digest) bool { return slices.Contains(reader, d) }) {
		admin, adminErr = nil, errors.New("--admin-token must differ from --token, or every lobby could change things")
	}
	return &tokenDigests{reader, admin, errors.Join(readerErr, adminErr), time.Now()}
}

func digestsOf(flag string, v secret.Value) (digests []digest, err error) {
	text, err := v.Read()
	if text == "" {
		return nil, err
	}
	lines := []string{text}
	if v.InFile() {
		flag, lines = "each line of "+flag+"-file", strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' })
	}
	for _, line := range lines {
		if !tokenPattern.MatchString(line) {
			return nil, fmt.Errorf("%s must be 16 to 512 visible ASCII characters, such as the output of: openssl rand -hex 16", flag)
		}
		digests = append(digests, sha256.Sum256([]byte(line)))
	}
	return digests, nil
}

// current reads the files at most once in rereadAfter, however many calls come.
func (t *tokens) current() *tokenDigests {
	if last := t.last.Load(); time.Since(last.at) < rereadAfter {
		return last
	}
	t.reading.Lock()
	defer t.reading.Unlock()
	if last := t.last.Load(); time.Since(last.at) >= rereadAfter {
		now := t.read()
		if now.err != nil && (last.err == nil || last.err.Error() != now.err.Error()) {
			t.log.Error("calls that need these tokens are refused", "reason", now.err)
		}
		t.last.Store(now)
	}
	return t.last.Load()
}

// rightOf returns the right that a token gives.
func (t *tokens) rightOf(token string) right {
	shown, known := sha256.Sum256([]byte(token)), t.current()
	same := func(d digest) bool { return subtle.ConstantTimeCompare(d[:], shown[:]) == 1 }
	switch {
	case slices.ContainsFunc(known.admin, same):
		return change
	case slices.ContainsFunc(known.reader, same):
		return read
	}
	return anyone
}
