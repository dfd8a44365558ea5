package secret

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync"
)

// TLS is a client's side of TLS: whom it trusts, and the certificate that it
// shows. It is safe for concurrent use.
type TLS struct {
	prefix string // of its flags
	paths  pemFiles

	mu       sync.Mutex
	contents pemFiles // what config was made from
	config   *tls.Config
}

type pemFiles struct{ ca, cert, key string }

// NewTLS takes the paths that the flags PREFIX-ca, PREFIX-cert and PREFIX-key
// give, and checks the files. Without ca it trusts the system's authorities,
// without cert it shows no certificate, and without key the key is in cert.
func NewTLS(prefix, ca, cert, key string) (*TLS, error) {
	if key != "" && cert == "" {
		return nil, fmt.Errorf("%s-key needs %[1]s-cert", prefix)
	}
	t := &TLS{prefix: prefix, paths: pemFiles{ca, cert, key}}
	if _, err := t.Config(); err != nil {
		return nil, err
	}
	return t, nil
}

// Config reads the files, and returns the settings for one new connection.
// While the files stay the same, so does the result: clone it to change it.
func (t *TLS) Config() (*tls.Config, error) {
	var now pemFiles
	var errs [3]error
	now.ca, errs[0] = t.read("-ca", t.paths.ca)
	now.cert, errs[1] = t.read("-cert", t.paths.cert)
	now.key, errs[2] = t.read("-key", t.paths.key)
	if err := cmp.Or(errs[:]...); err != nil {
		return nil, err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.config == nil || now != t.contents {
		config, err := t.parse(now)
		if err != nil {
			return nil, err
		}
		t.config, t.contents = config, now
	}
	return t.config, nil
}

func (t *TLS) read(suffix, path string) (string, error) {
	if path == "" {
		return "", nil
	}
	return readFile(t.prefix+suffix, path)
}

func (t *TLS) parse(pem pemFiles) (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if t.paths.ca != "" {
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM([]byte(pem.ca)) {
			return nil, fmt.Errorf("%s-ca: %s holds no PEM certificate", t.prefix, t.paths.ca)
		}
	}
	if t.paths.cert == "" {
		return config, nil
	}
	if t.paths.key == "" {
		pem.key = pem.cert
	}
	keyPath := cmp.Or(t.paths.key, t.paths.cert)
	switch {
	case !strings.Contains(pem.cert, "BEGIN CERTIFICATE"):
		return nil, fmt.Errorf("%s-cert: %s holds no PEM certificate (convert a keystore with: openssl pkcs12 -noenc)", t.prefix, t.paths.cert)
	case !strings.Contains(pem.key, "PRIVATE KEY"):
		return nil, fmt.Errorf("%s holds no PEM private key: name the certificate's key with %s-key", keyPath, t.prefix)
	case strings.Contains(pem.key, "BEGIN ENCRYPTED") || strings.Contains(pem.key, ",ENCRYPTED"):
		return nil, fmt.Errorf("%s-key: the key in %s has a passphrase (remove it with: openssl pkey)", t.prefix, keyPath)
	}
	pair, err := tls.X509KeyPair([]byte(pem.cert), []byte(pem.key))
	if err != nil {
		return nil, fmt.Errorf("%s-cert %s with the key in %s: %w", t.prefix, t.paths.cert, keyPath, err)
	}
	// With Config.Certificates, Go would withhold one from an authority that the
	// server does not list, and the server would say that none was given.
	config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &pair, nil }
	return config, nil
}

// CertificateRefused reports whether err is a server's alert about the client's
// certificate: that it is missing, expired or not trusted.
func CertificateRefused(err error) bool {
	alert, ok := errors.AsType[*net.OpError](err)
	return ok && alert.Op == "remote error" && strings.Contains(alert.Err.Error(), "certificate") // crypto/tls hides the alert's type
}

// Transport returns an HTTP transport that follows the files.
func (t *TLS) Transport() http.RoundTripper { return &transport{files: t} }

type transport struct {
	files *TLS

	mu      sync.Mutex
	config  *tls.Config // what current was made from
	current *http.Transport
}

func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	config, err := t.files.Config()
	if err != nil {
		if request.Body != nil {
			_ = request.Body.Close() // as a RoundTripper must
		}
		return nil, err
	}
	return t.using(config).RoundTrip(request)
}

func (t *transport) using(config *tls.Config) *http.Transport {
	t.mu.Lock()
	defer t.mu.Unlock()
	if config != t.config {
		if t.current != nil {
			t.current.CloseIdleConnections()
		}
		t.config, t.current = config, http.DefaultTransport.(*http.Transport).Clone()
		t.current.TLSClientConfig = config.Clone()
	}
	return t.current
}
