package signin

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"foldin/internal/secret"
	"foldin/internal/testbed"
)

func TestIncompleteOptionsAreNamed(t *testing.T) {
	password := secret.Text("hunter2")
	client := func(o OAuth) Options { return Options{Name: OAuthBearer, User: "u", Password: password, OAuth: o} }
	for says, o := range map[string]Options{
		"go together":             {User: "u", Password: password},
		"--kafka-password-file":   {Name: Plain, User: "u"},
		`"gssapi" is not`:         {Name: "gssapi"},
		"need --kafka-sasl":       {Name: Plain, User: "u", Password: password, OAuth: OAuth{Scopes: []string{"s"}}},
		"takes no user":           {Name: "AWS_MSK_IAM", User: "u"},
		"needs --kafka-oauth-url": client(OAuth{}),
		"finished token":          client(OAuth{Token: password}),
		"no password in it":       client(OAuth{URL: "https://u:hunter2@localhost"}),
		"must look like":          client(OAuth{URL: "localhost/token"}),
		"needs an https":          client(OAuth{URL: "http://localhost", CA: "ca.pem"}),
		"flag of its own":         client(OAuth{URL: "https://localhost", Params: map[string]string{"client_secret": "hunter2"}}),
		"not auth":                client(OAuth{URL: "https://localhost", Extensions: map[string]string{"auth": "hunter2"}}),
	} {
		if _, err := o.Mechanism(); !strings.Contains(fmt.Sprint(err), says) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want %q", err, says)
		}
	}
}

func TestEachSignInReadsItsFile(t *testing.T) {
	path := testbed.SecretFile(t, "first")
	file, err := secret.FromFlags("--x", "", path)
	if err != nil {
		t.Fatal(err)
	}
	for _, o := range []Options{{Name: Plain, User: "u", Password: file}, {Name: OAuthBearer, OAuth: OAuth{Token: file}}} {
		mechanism, err := o.Mechanism()
		if err != nil {
			t.Fatal(err)
		}
		for _, text := range []string{"first", "second"} {
			testbed.Rotate(t, path, testbed.SecretFile(t, text))
			if _, sent, err := mechanism.Authenticate(t.Context(), "localhost:1"); !strings.Contains(string(sent), text) {
				t.Errorf("%s sent %q (%v), want %q", o.Name, sent, err, text)
			}
		}
	}
}

func TestOnlyAVerdictOnTheClientIsFinal(t *testing.T) {
	for _, c := range []struct {
		status int
		body   string
		final  bool
	}{
		{http.StatusUnauthorized, `{"error":"invalid_client","error_description":"not hunter2"}`, true},
		{http.StatusBadRequest, `{"error":"invalid_scope"}`, true},
		{http.StatusTooManyRequests, `{"error":"slow_down"}`, false},
		{http.StatusBadGateway, `hunter2`, false},
		{http.StatusTemporaryRedirect, ``, false},
		{http.StatusOK, `{}`, false},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path != "/token" {
				t.Error("the secret followed a redirect")
			}
			w.Header().Set("Location", "/elsewhere")
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(c.status)
			fmt.Fprint(w, c.body)
		}))
		defer server.Close()
		token, err := Options{User: "u", Password: secret.Text("hunter2"), OAuth: OAuth{URL: server.URL + "/token"}}.tokenSource()
		if err == nil {
			_, err = token(t.Context())
		}
		if err == nil || errors.Is(err, kerr.SaslAuthenticationFailed) != c.final || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("status %d gives %v", c.status, err)
		}
	}
}

func TestTokensAreSharedAndRenewed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var fetches atomic.Int64
		var down, slow atomic.Bool
		cache := tokenCache{fetch: func(context.Context) (string, time.Duration, error) {
			n := fetches.Add(1)
			if slow.Load() {
				time.Sleep(5 * time.Second)
			}
			if down.Load() {
				return "", 0, errors.New("down")
			}
			return fmt.Sprint("token ", n), time.Minute, nil
		}}
		want := func(after time.Duration, token string, fetched int64) {
			t.Helper()
			time.Sleep(after)
			var connections sync.WaitGroup
			for range 5 {
				connections.Go(func() {
					ctx, cancel := context.WithTimeout(t.Context(), 3*time.Second)
					defer cancel()
					if got, err := cache.get(ctx); got != token || (err == nil) != (token != "") {
						t.Errorf("got %q, %v, want %q", got, err, token)
					}
				})
			}
			if connections.Wait(); fetches.Load() != fetched {
				t.Fatalf("%d fetches, want %d", fetches.Load(), fetched)
			}
		}
		want(0, "token 1", 1)
		want(29*time.Second, "token 1", 1)
		want(time.Second, "token 2", 2)
		down.Store(true)
		want(40*time.Second, "token 2", 3)
		want(20*time.Second, "", 4)
		down.Store(false)
		slow.Store(true)
		want(time.Second, "", 5) // the connections give up, and the fetch goes on
		want(0, "token 5", 5)
		want(30*time.Second, "token 5", 6)
		want(5*time.Second, "token 6", 6)
	})
}
