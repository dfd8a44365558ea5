package store

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"slices"

	"foldin/internal/secret"
)

// A tlsDialer opens each connection with the certificates as they are then.
type tlsDialer struct {
	files *secret.TLS // nil for the system's authorities
	hosts []string    // of the URL
}

func (d tlsDialer) dial(ctx context.Context, network, address string) (net.Conn, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if d.files != nil {
		shared, err := d.files.Config()
		if err != nil {
			return nil, err
		}
		config = shared.Clone()
	}
	host, _, _ := net.SplitHostPort(address) // dialling reports an address that does not split
	roots := config.RootCAs
	// Go's own check takes only one name, so verify replaces it.
	config.InsecureSkipVerify = true
	config.VerifyConnection = func(state tls.ConnectionState) error {
		if err := d.verify(state.PeerCertificates, roots, host); err != nil {
			return &tls.CertificateVerificationError{UnverifiedCertificates: state.PeerCertificates, Err: err}
		}
		return nil
	}
	return (&tls.Dialer{NetDialer: &net.Dialer{Timeout: dialTimeout}, Config: config}).DialContext(ctx, network, address)
}

// verify accepts a trusted certificate for host, or for any host of the URL. A Cluster
// and a Sentinel name their nodes by IP address, which certificates seldom list.
func (d tlsDialer) verify(chain []*x509.Certificate, roots *x509.CertPool, host string) error {
	leaf := chain[0] // crypto/tls refuses a server that shows none
	options := x509.VerifyOptions{Roots: roots, Intermediates: x509.NewCertPool()}
	for _, intermediate := range chain[1:] {
		options.Intermediates.AddCert(intermediate)
	}
	if _, err := leaf.Verify(options); err != nil {
		return err
	}
	err := leaf.VerifyHostname(host)
	if err == nil || slices.ContainsFunc(d.hosts, func(name string) bool { return leaf.VerifyHostname(name) == nil }) {
		return nil
	}
	return fmt.Errorf("%w; its names are %q, and the Redis URL must have one of them", err, leaf.DNSNames)
}
