package testbed

import (
	"context"
	"crypto/sha256"
	"crypto/tls"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	signer "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Region is where the stand-in for MSK is.
const Region = "eu-west-1"

// MSK stands in for the sign-in of Amazon MSK, in front of a real broker. It passes
// a connection on once the AWS SDK's own signer agrees with the client's signature.
type MSK struct {
	Addr   string // needs TLS
	broker string

	mu          sync.Mutex
	credentials aws.Credentials
	signedIn    []net.Conn
}

func startMSK(t testing.TB, a *Authority, broker string) *MSK {
	t.Helper()
	m, config := &MSK{Addr: FreeAddr(t), broker: broker}, a.Mutual()
	config.ClientAuth = tls.NoClientCert
	listener, err := tls.Listen("tcp", m.Addr, config)
	must(t, err)
	serve(t, listener, m.relay)
	return m
}

// Accept makes these the only valid credentials, and ends every connection.
func (m *MSK) Accept(id, secret, sessionToken string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.credentials = aws.Credentials{AccessKeyID: id, SecretAccessKey: secret, SessionToken: sessionToken}
	for _, client := range m.signedIn {
		_ = client.Close()
	}
	m.signedIn = nil
}

func (m *MSK) relay(client net.Conn) {
	broker, err := net.Dial("tcp", m.broker)
	if err != nil {
		return
	}
	var replies sync.WaitGroup
	defer replies.Wait()
	defer broker.Close()
	replies.Go(func() {
		_, _ = io.Copy(client, broker)
		_ = client.Close()
	})
	if m.signIn(client, broker) {
		_, _ = io.Copy(broker, client)
	}
}

// signIn answers the requests of SASL itself, and lets only ApiVersions reach the broker.
func (m *MSK) signIn(client, broker net.Conn) bool {
	for {
		frame := make([]byte, 4)
		if _, err := io.ReadFull(client, frame); err != nil || binary.BigEndian.Uint32(frame) > 1<<16 {
			return false
		}
		frame = slices.Concat(frame, make([]byte, binary.BigEndian.Uint32(frame)))
		if _, err := io.ReadFull(client, frame[4:]); err != nil {
			return false
		}
		switch request := parseRequest(frame).(type) {
		case *kmsg.ApiVersionsRequest:
			_, _ = broker.Write(frame) // a failure ends the replies, and so the connection
		case *kmsg.SASLHandshakeRequest:
			response := &kmsg.SASLHandshakeResponse{Version: request.Version, SupportedMechanisms: []string{"AWS_MSK_IAM"}}
			if request.Mechanism != "AWS_MSK_IAM" {
				response.ErrorCode = kerr.UnsupportedSaslMechanism.Code
			}
			respond(client, frame, response)
		case *kmsg.SASLAuthenticateRequest:
			response := &kmsg.SASLAuthenticateResponse{Version: request.Version, SASLAuthBytes: []byte(`{"version":"2020_10_22","request-id":"1"}`)}
			if !m.admit(client, request.SASLAuthBytes) {
				response.ErrorCode, response.ErrorMessage = kerr.SaslAuthenticationFailed.Code, new("Access denied")
			}
			respond(client, frame, response)
			return response.ErrorCode == 0
		default:
			return false
		}
	}
}

// A request's frame is its size, key, version, correlation id and client id, and then its body.
func parseRequest(frame []byte) kmsg.Request {
	request := kmsg.RequestForKey(int16(binary.BigEndian.Uint16(frame[4:])))
	request.SetVersion(int16(binary.BigEndian.Uint16(frame[6:])))
	body := frame[14+max(0, int16(binary.BigEndian.Uint16(frame[12:]))):]
	if request.IsFlexible() {
		body = body[1:] // no tags
	}
	if request.ReadFrom(body) != nil {
		return nil
	}
	return request
}

func respond(client net.Conn, request []byte, response kmsg.Response) {
	frame := append(make([]byte, 4), request[8:12]...)
	if response.IsFlexible() {
		frame = append(frame, 0)
	}
	frame = response.AppendTo(frame)
	binary.BigEndian.PutUint32(frame, uint32(len(frame)-4))
	_, _ = client.Write(frame) // the next read fails too
}

func (m *MSK) admit(client net.Conn, payload []byte) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	var got map[string]string
	if json.Unmarshal(payload, &got) != nil || got["version"] != "2020_10_22" {
		return false
	}
	at, err := time.Parse("20060102T150405Z", got["x-amz-date"])
	if err != nil {
		return false
	}
	host, _, _ := strings.Cut(m.Addr, ":")
	query := url.Values{"Action": {"kafka-cluster:Connect"}, "X-Amz-Expires": {got["x-amz-expires"]}}
	request := &http.Request{Method: http.MethodGet, Header: http.Header{}, URL: &url.URL{Scheme: "kafka", Host: host, Path: "/", RawQuery: query.Encode()}}
	signed, _, err := signer.NewSigner().PresignHTTP(context.Background(), m.credentials, request, fmt.Sprintf("%x", sha256.Sum256(nil)), "kafka-cluster", Region, at)
	if err != nil || !strings.HasSuffix(signed, "X-Amz-Signature="+got["x-amz-signature"]) {
		return false
	}
	m.signedIn = append(m.signedIn, client)
	return true
}
