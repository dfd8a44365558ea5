package cli

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"os"
	"regexp"
	"strconv"
	"strings"

	"foldin/internal/namespace"
	"foldin/internal/store"
	"foldin/internal/stream"
)

// Redis is the flags that name a namespace.
type Redis struct {
	URL       string `name:"redis" default:"redis://127.0.0.1:6379" group:"Redis" help:"redis:// or rediss:// URL of a server or of any Cluster node, or redis+sentinel://host:port,host:port/master."`
	RedisCA   string `name:"redis-ca" placeholder:"FILE" group:"Redis" help:"PEM certificates to trust for rediss://, instead of the system's."`
	Namespace string `default:"foldin" group:"Redis" help:"Key prefix and consumer group, so that brands can share servers."`
}

// Config checks the flags, and reads the certificates.
func (r Redis) Config() (store.Config, error) {
	authorities, err := readCAs("--redis-ca", r.RedisCA)
	if err != nil {
		return store.Config{}, store.SetupError{Err: err}
	}
	if authorities != nil && !strings.HasPrefix(r.URL, "rediss") {
		return store.Config{}, store.SetupError{Err: errors.New("--redis-ca needs a rediss:// URL")}
	}
	return store.Config{URL: r.URL, Namespace: r.Namespace, CAs: authorities}, nil
}

// Open connects, and fails if Redis cannot be reached.
func (r Redis) Open(ctx context.Context) (*namespace.Namespace, error) {
	c, err := r.Config()
	if err != nil {
		return nil, err
	}
	return namespace.Open(ctx, c)
}

// With calls use with an open store.
func (r Redis) With(ctx context.Context, use func(*namespace.Namespace) error) error {
	s, err := r.Open(ctx)
	if err != nil {
		return err
	}
	defer s.Close()
	return use(s)
}

// Kafka is the flags that name a topic.
type Kafka struct {
	Brokers      []string `default:"127.0.0.1:9092" placeholder:"HOST:PORT" group:"Kafka" help:"Brokers to start from (default: 127.0.0.1:9092)."`
	Topic        string   `placeholder:"NAME" group:"Kafka" help:"Topic of the round events (default: the one that the namespace remembers, or else rounds)."`
	ControlTopic string   `placeholder:"TOPIC" group:"Kafka" help:"Topic of the decisions about players and games (default: NAMESPACE.control)."`
	TLS          bool     `name:"kafka-tls" group:"Kafka" help:"Connect with TLS."`
	KafkaCA      string   `name:"kafka-ca" placeholder:"FILE" group:"Kafka" help:"PEM certificates to trust, instead of the system's. Implies --kafka-tls."`
	SASL         string   `name:"kafka-sasl" placeholder:"MECHANISM" group:"Kafka" help:"plain, scram-sha-256 or scram-sha-512."`
	User         string   `name:"kafka-user" placeholder:"NAME" group:"Kafka" help:"SASL user."`
	Password     string   `name:"kafka-password" placeholder:"SECRET" group:"Kafka" help:"SASL password. Prefer the environment variable, which other users cannot list."`
}

var topicPattern = regexp.MustCompile(`^[A-Za-z0-9._-]{1,249}$`)

// Config checks the flags, and reads the certificates.
func (k Kafka) Config() (stream.Config, error) {
	c := stream.Config{Topic: k.Topic, SASL: strings.ToLower(k.SASL), User: k.User, Password: k.Password}
	for i, broker := range k.Brokers {
		broker = strings.TrimSpace(broker)
		_, port, err := net.SplitHostPort(broker)
		if _, bad := strconv.ParseUint(port, 10, 16); err != nil || bad != nil || strings.ContainsAny(broker, "@/") {
			return c, fmt.Errorf("--brokers: entry %d must be HOST:PORT, such as 127.0.0.1:9092", i+1)
		}
		c.Brokers = append(c.Brokers, broker)
	}
	switch {
	case len(c.Brokers) == 0:
		return c, errors.New("--brokers is empty")
	case k.Topic != "" && !topicPattern.MatchString(k.Topic):
		return c, fmt.Errorf("--topic %q must be letters, digits and . _ -", k.Topic)
	case k.ControlTopic != "" && !topicPattern.MatchString(k.ControlTopic):
		return c, fmt.Errorf("--control-topic %q must be letters, digits and . _ -", k.ControlTopic)
	case (k.SASL == "") != (k.User == "") || (k.SASL == "") != (k.Password == ""):
		return c, errors.New("--kafka-sasl, --kafka-user and --kafka-password go together")
	}
	authorities, err := readCAs("--kafka-ca", k.KafkaCA)
	if err != nil {
		return c, err
	}
	if k.TLS || authorities != nil {
		c.TLS = &tls.Config{RootCAs: authorities, MinVersion: tls.VersionTLS12}
	}
	return c, nil
}

// Dial checks the flags. It connects only when the result is first used.
func (k Kafka) Dial() (*stream.Kafka, error) {
	c, err := k.Config()
	if err != nil {
		return nil, err
	}
	return stream.Dial(c)
}

// readCAs returns nil, which means the system's, if path is empty.
func readCAs(flag, path string) (pool *x509.CertPool, err error) {
	if path == "" {
		return pool, nil
	}
	pem, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", flag, err)
	}
	if pool = x509.NewCertPool(); !pool.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("%s: %s holds no PEM certificate", flag, path)
	}
	return pool, nil
}
