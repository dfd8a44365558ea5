package web

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"foldin/internal/testbed"
)

func TestTokensFollowTheirFiles(t *testing.T) {
	const old, next, admin = "old-0123456789abcdef", "next-0123456789abcdef", "admin-0123456789abcdef"
	synctest.Test(t, func(t *testing.T) {
		readers := testbed.SecretFile(t, old)
		tokens, err := newTokens(Flags{TokenFile: readers, AdminTokenFile: testbed.SecretFile(t, admin)}, slog.New(slog.DiscardHandler))
		if err != nil {
			t.Fatal(err)
		}
		g := &guard{tokens: tokens, loopback: true}
		want := func(when string, need right, allowed map[string]bool) {
			t.Helper()
			time.Sleep(rereadAfter)
			for _, token := range []string{"", old, next, admin} {
				r := httptest.NewRequest(http.MethodGet, "http://localhost/", nil)
				r.Header.Set("Authorization", "Bearer "+token)
				if err := g.check(r, need); (err == nil) != allowed[token] {
					t.Errorf("%s, the token %q gets %v", when, token, err)
				}
			}
		}
		want("at first", read, map[string]bool{old: true, admin: true})
		testbed.Rotate(t, readers, testbed.SecretFile(t, old+"\r\n"+next))
		want("with both", read, map[string]bool{old: true, next: true, admin: true})
		testbed.Rotate(t, readers, testbed.SecretFile(t, next))
		want("with the next", read, map[string]bool{next: true, admin: true})
		want("for a change", change, map[string]bool{admin: true})
		testbed.Rotate(t, readers, testbed.SecretFile(t, admin))
		want("when lobbies are given the admin token", change, nil)
		testbed.Rotate(t, readers, testbed.SecretFile(t, next+"\nshort"))
		want("with a bad line", read, map[string]bool{admin: true})
		if err := os.Remove(readers); err != nil {
			t.Fatal(err)
		}
		want("without the file", read, map[string]bool{admin: true})
	})
}
