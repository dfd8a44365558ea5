package testbed

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync/atomic"
	"testing"
	"time"
)

// Audience is what a token must be asked for, to be of use with StartSignInKafka.
const Audience = "kafka"

const issuer = "testbed"

// A Provider is an OAuth identity provider. It gives signed tokens to the client
// User, whose secret is at first Password.
type Provider struct {
	URL      string // of the token endpoint, with TLS
	Secret   atomic.Pointer[string]
	Lifetime atomic.Int64 // of new tokens, in seconds
	Down     atomic.Bool
	Issued   atomic.Int64

	keysURL string
	key     *rsa.PrivateKey
}

// StartProvider starts a provider that has a certificate of a's.
func StartProvider(t testing.TB, a *Authority) *Provider {
	t.Helper()
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	must(t, err)
	p := &Provider{key: key}
	p.Secret.Store(new(Password))
	p.Lifetime.Store(3600)
	server := httptest.NewUnstartedServer(http.HandlerFunc(p.answer))
	server.TLS, server.Config.ErrorLog = a.Mutual(), log.New(io.Discard, "", 0)
	server.TLS.ClientAuth = tls.NoClientCert
	server.StartTLS()
	t.Cleanup(server.Close)
	keys := fmt.Sprintf(`{"keys":[{"kty":"RSA","alg":"RS256","use":"sig","kid":"1","e":"AQAB","n":%q}]}`, encodeURL(key.N.Bytes()))
	p.URL, p.keysURL = server.URL+"/token", "file://"+writeFile(t, t.TempDir(), "jwks.json", keys)
	return p
}

var encodeURL = base64.RawURLEncoding.EncodeToString

func (p *Provider) answer(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	user, secret, _ := r.BasicAuth()
	switch {
	case p.Down.Load():
		w.WriteHeader(http.StatusServiceUnavailable)
	case user != User || secret != url.QueryEscape(*p.Secret.Load()) || r.PostFormValue("grant_type") != "client_credentials":
		w.WriteHeader(http.StatusUnauthorized) // it repeats the secret, as a careless provider might
		fmt.Fprintf(w, `{"error":"invalid_client","error_description":%q}`, "no client has "+secret+r.PostFormValue("client_secret"))
	default:
		seconds := p.Lifetime.Load()
		p.Issued.Add(1)
		fmt.Fprintf(w, `{"token_type":"Bearer","expires_in":%d,"access_token":%q}`, seconds,
			p.Token(r.PostFormValue("audience"), time.Duration(seconds)*time.Second))
	}
}

// Token returns a signed JSON Web Token for User.
func (p *Provider) Token(audience string, lifetime time.Duration) string {
	now := time.Now()
	claims := fmt.Appendf(nil, `{"sub":%q,"iss":%q,"aud":%q,"iat":%d,"exp":%d}`, User, issuer, audience, now.Unix(), now.Add(lifetime).Unix())
	text := encodeURL([]byte(`{"alg":"RS256","kid":"1"}`)) + "." + encodeURL(claims)
	digest := sha256.Sum256([]byte(text))
	signature, _ := rsa.SignPKCS1v15(nil, p.key, crypto.SHA256, digest[:]) // it fails only for a key that is too short
	return text + "." + encodeURL(signature)
}
