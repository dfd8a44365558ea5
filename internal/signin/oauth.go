package signin

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/oauth"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"foldin/internal/secret"
)

// OAuth says where the tokens of OAUTHBEARER come from: from URL, by the client
// credentials grant of RFC 6749, or from a file that something else renews.
type OAuth struct {
	URL        string
	CA         string // a PEM file to trust for URL
	Scopes     []string
	Params     map[string]string // of the request for a token, such as audience
	Token      secret.Value
	Extensions map[string]string // sent to the broker with the token
}

func (o OAuth) asksProvider() bool {
	return o.URL != "" || o.CA != "" || len(o.Scopes) > 0 || len(o.Params) > 0
}

func (o OAuth) isSet() bool { return o.asksProvider() || o.Token.IsSet() || len(o.Extensions) > 0 }

// What RFC 7628 allows in an extension.
var extensionKey, extensionValue = regexp.MustCompile(`^[A-Za-z]+$`), regexp.MustCompile(`^[ -~]+$`)

func (o Options) withToken() (sasl.Mechanism, error) {
	for key, value := range o.OAuth.Extensions {
		if key == "auth" || !extensionKey.MatchString(key) || !extensionValue.MatchString(value) {
			return nil, fmt.Errorf("--kafka-oauth-extension %q must be KEY=VALUE in ASCII, with a key of letters that is not auth", key)
		}
	}
	token, err := o.tokenSource()
	if err != nil {
		return nil, err
	}
	return oauth.Oauth(func(ctx context.Context) (oauth.Auth, error) {
		text, err := token(ctx)
		return oauth.Auth{Token: text, Extensions: o.OAuth.Extensions}, err
	}), nil
}

func (o Options) tokenSource() (func(context.Context) (string, error), error) {
	if o.OAuth.Token.IsSet() {
		if o.OAuth.asksProvider() || o.User != "" || o.Password.IsSet() {
			return nil, errors.New("--kafka-oauth-token-file holds a finished token: leave out the user, the password and the flags that ask for one")
		}
		return func(context.Context) (string, error) { return o.OAuth.Token.Read() }, nil
	}
	if o.OAuth.URL == "" || o.User == "" || !o.Password.IsSet() {
		return nil, errors.New("--kafka-sasl oauthbearer needs --kafka-oauth-url, with the client's id and secret " +
			"as --kafka-user and --kafka-password (or --kafka-password-file), or else --kafka-oauth-token-file")
	}
	p, err := o.newProvider()
	if err != nil {
		return nil, err
	}
	return (&tokenCache{fetch: p.fetch}).get, nil
}

// A provider is an identity provider's token endpoint. It serves one fetch at a time.
type provider struct {
	config clientcredentials.Config // kept, as it learns how the provider wants the secret
	secret secret.Value
	client *http.Client
}

func (o Options) newProvider() (*provider, error) {
	address, err := url.Parse(o.OAuth.URL)
	if err != nil || address.Scheme != "https" && address.Scheme != "http" || address.Host == "" || address.User != nil {
		return nil, errors.New("--kafka-oauth-url must look like https://login.example.com/oauth2/token, with no password in it")
	}
	if o.OAuth.CA != "" && address.Scheme != "https" {
		return nil, errors.New("--kafka-oauth-ca needs an https:// URL")
	}
	files, err := secret.NewTLS("--kafka-oauth", o.OAuth.CA, "", "")
	if err != nil {
		return nil, err
	}
	params := url.Values{}
	for key, value := range o.OAuth.Params {
		if key == "scope" || key == "client_id" || key == "client_secret" {
			return nil, fmt.Errorf("--kafka-oauth-param cannot set %s, which has a flag of its own", key)
		}
		params.Set(key, value)
	}
	return &provider{
		config: clientcredentials.Config{ClientID: o.User, TokenURL: o.OAuth.URL, Scopes: o.OAuth.Scopes, EndpointParams: params},
		secret: o.Password,
		// A redirect would take the client's secret to an address that nobody chose.
		client: &http.Client{Transport: files.Transport(), CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }},
	}, nil
}

// assumedLifetime is that of a token whose provider does not say.
const assumedLifetime = time.Minute

func (p *provider) fetch(ctx context.Context) (token string, lifetime time.Duration, err error) {
	if p.config.ClientSecret, err = p.secret.Read(); err != nil {
		return "", 0, err
	}
	got, err := p.config.Token(context.WithValue(ctx, oauth2.HTTPClient, p.client))
	if err != nil {
		return "", 0, fmt.Errorf("asking %s for a token: %w", p.config.TokenURL, p.explain(err))
	}
	if got.Expiry.IsZero() {
		return got.AccessToken, assumedLifetime, nil
	}
	return got.AccessToken, time.Until(got.Expiry), nil
}

// explain words a provider's answer without its body, which may repeat the request.
func (p *provider) explain(err error) error {
	answer, ok := errors.AsType[*oauth2.RetrieveError](err)
	if !ok {
		return err
	}
	cause := strings.NewReplacer(p.config.ClientSecret, "(secret)", url.QueryEscape(p.config.ClientSecret), "(secret)").
		Replace(answer.ErrorCode + " " + answer.ErrorDescription)
	text := strings.TrimSpace(fmt.Sprintf("it answers %s %.300s", answer.Response.Status, cause))
	if status := answer.Response.StatusCode; answer.ErrorCode != "" && (status == http.StatusBadRequest || status == http.StatusUnauthorized) {
		return refusedError(text)
	}
	return errors.New(text)
}

// A refusedError is a provider's verdict on the client. It counts as a broker's
// refusal of a password does: it stops a program that is starting.
type refusedError string

func (e refusedError) Error() string { return string(e) }
func (refusedError) Unwrap() error   { return kerr.SaslAuthenticationFailed }
