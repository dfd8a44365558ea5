package testbed

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// The account on every secured server. The password needs escaping in a URL.
const (
	User     = "foldin"
	Password = "k9x@secret/7:qz"
)

// An Authority signs the certificates of a test's servers and clients.
type Authority struct {
	CA          string // a PEM file with its own certificate, for others to trust
	certificate *x509.Certificate
	key         *ecdsa.PrivateKey
	t           testing.TB
}

// NewAuthority makes an authority that nobody trusts yet.
func NewAuthority(t testing.TB) *Authority {
	t.Helper()
	a := &Authority{t: t}
	a.certificate, a.key = a.sign(&x509.Certificate{
		Subject: pkix.Name{CommonName: UniqueName()}, KeyUsage: x509.KeyUsageCertSign, BasicConstraintsValid: true, IsCA: true,
	})
	a.CA = writeFile(t, t.TempDir(), "ca.pem", encodePEM("CERTIFICATE", a.certificate.Raw))
	return a
}

// Issue returns a PEM file with a new key and its certificate. A server's
// certificate needs hosts, which are names or IP addresses.
func (a *Authority) Issue(name string, hosts ...string) string {
	a.t.Helper()
	template := &x509.Certificate{Subject: pkix.Name{CommonName: name}, KeyUsage: x509.KeyUsageDigitalSignature}
	for _, host := range hosts {
		if ip := net.ParseIP(host); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else {
			template.DNSNames = append(template.DNSNames, host)
		}
	}
	certificate, key := a.sign(template)
	pkcs8, err := x509.MarshalPKCS8PrivateKey(key)
	must(a.t, err)
	return writeFile(a.t, a.t.TempDir(), name+".pem", encodePEM("PRIVATE KEY", pkcs8)+encodePEM("CERTIFICATE", certificate.Raw))
}

// Mutual returns settings for either end of a connection on which both show a
// certificate of a's. This end's is for 127.0.0.1.
func (a *Authority) Mutual() *tls.Config {
	a.t.Helper()
	file, pool := a.Issue("testbed", "127.0.0.1"), x509.NewCertPool()
	pair, err := tls.LoadX509KeyPair(file, file)
	must(a.t, err)
	pool.AddCert(a.certificate)
	return &tls.Config{Certificates: []tls.Certificate{pair}, RootCAs: pool, ClientCAs: pool, ClientAuth: tls.RequireAndVerifyClientCert}
}

// sign gives template a new key. The authority's first certificate signs itself.
func (a *Authority) sign(template *x509.Certificate) (*x509.Certificate, *ecdsa.PrivateKey) {
	a.t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(a.t, err)
	template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().Add(24*time.Hour)
	parent, parentKey := a.certificate, a.key
	if parent == nil {
		parent, parentKey = template, key
	}
	der, err := x509.CreateCertificate(rand.Reader, template, parent, key.Public(), parentKey)
	must(a.t, err)
	certificate, err := x509.ParseCertificate(der)
	must(a.t, err)
	return certificate, key
}

func encodePEM(kind string, der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
}

// Certificate makes a certificate for 127.0.0.1 from a new authority. It returns
// a PEM file for clients to trust, and one with the key, for a server.
func Certificate(t testing.TB) (ca, keyAndCertificate string) {
	t.Helper()
	a := NewAuthority(t)
	return a.CA, a.Issue("testbed", "127.0.0.1")
}

// SecretFile returns a new file that holds text and a line end.
func SecretFile(t testing.TB, text string) string {
	t.Helper()
	return writeFile(t, t.TempDir(), "secret", text+"\n")
}

// Rotate replaces the file at path with a copy of another, in one step, as Kubernetes does.
func Rotate(t testing.TB, path, other string) {
	t.Helper()
	content, err := os.ReadFile(other)
	must(t, err)
	must(t, os.Rename(writeFile(t, filepath.Dir(path), "next", string(content)), path))
}
