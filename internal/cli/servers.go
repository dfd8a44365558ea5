package cli

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/sasl"

	"foldin/internal/namespace"
	"foldin/internal/secret"
	"foldin/internal/signin"
	"foldin/internal/store"
	"foldin/internal/stream"
)

// Redis is the flags that name a namespace.
type Redis struct {
	URL               string `name:"redis" default:"redis://127.0.0.1:6379" group:"Redis" help:"redis:// or rediss:// URL of a server or of any Cluster node, or redis+sentinel://host:port,host:port/master."`
	RedisFile         string `name:"redis-file" placeholder:"FILE" group:"Redis" help:"File that holds that URL."`
	RedisPassword     string `name:"redis-password" placeholder:"SECRET" group:"Redis" help:"Password, if the URL has none. Prefer the file or the environment variable, which other users cannot list."`
	RedisPasswordFile string `name:"redis-password-file" placeholder:"FILE" group:"Redis" help:"File that holds the password."`
	RedisCA           string `name:"redis-ca" placeholder:"FILE" group:"Redis" help:"PEM certificates to trust for rediss://, instead of the system's."`
	RedisCert         string `name:"redis-cert" placeholder:"FILE" group:"Redis" help:"PEM client certificate for rediss://."`
	RedisKey          string `name:"redis-key" placeholder:"FILE" group:"Redis" help:"Its PEM key, unless the same file holds it."`
	Namespace         string `default:"foldin" group:"Redis" help:"Key prefix and consumer group, so that brands can share servers."`
}

const defaultRedis = "redis://127.0.0.1:6379" // as in the tag above

// Config checks the flags, and the files that they name.
func (r Redis) Config() (store.Config, error) {
	c := store.Config{URL: r.URL, Namespace: r.Namespace}
	var errs [3]error
	if r.RedisFile != "" {
		if c.URL == defaultRedis {
			c.URL = ""
		}
		c.URLFile, errs[0] = secret.FromFlags("--redis", c.URL, r.RedisFile)
	}
	c.Password, errs[1] = secret.FromFlags("--redis-password", r.RedisPassword, r.RedisPasswordFile)
	if r.RedisCA != "" || r.RedisCert != "" || r.RedisKey != "" {
		c.TLS, errs[2] = secret.NewTLS("--redis", r.RedisCA, r.RedisCert, r.RedisKey)
	}
	if err := errors.Join(errs[:]...); err != nil {
		return store.Config{}, store.SetupError{Err: err}
	}
	return c, nil
}

// Open connects, and fails if Redis cannot be reached.
func (r Redis) Open(ctx context.Context) (*namespace.Namespace, error) {
	c, err := r.Config()
	if err != nil {
		return nil, err
	}
	return namespace.Open(ctx, c)
}

// With calls use with the open namespace.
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
	Topic        string   `placeholder:"NAME" group:"Kafka" help:"Topic of the round events, or several with commas (default: what the namespace remembers, or else rounds)."`
	ControlTopic string   `placeholder:"TOPIC" group:"Kafka" help:"Topic of the decisions about players and games (default: NAMESPACE.control)."`
	TLS          bool     `name:"kafka-tls" group:"Kafka" help:"Connect with TLS."`
	KafkaCA      string   `name:"kafka-ca" placeholder:"FILE" group:"Kafka" help:"PEM certificates to trust, instead of the system's. Implies --kafka-tls."`
	KafkaCert    string   `name:"kafka-cert" placeholder:"FILE" group:"Kafka" help:"PEM client certificate. Implies --kafka-tls."`
	KafkaKey     string   `name:"kafka-key" placeholder:"FILE" group:"Kafka" help:"Its PEM key, unless the same file holds it."`
	SASL         SASL     `embed:"" prefix:"kafka-" group:"Kafka sign-in"`
}

// SASL is the flags of the sign-in to Kafka.
type SASL struct {
	Mechanism    string            `name:"sasl" placeholder:"MECHANISM" help:"plain, scram-sha-256, scram-sha-512, oauthbearer or aws-msk-iam."`
	User         string            `placeholder:"NAME" help:"SASL user, or OAuth client id."`
	Password     string            `placeholder:"SECRET" help:"SASL password, or OAuth client secret. Prefer the file or the environment variable, which other users cannot list."`
	PasswordFile string            `placeholder:"FILE" help:"File that holds the password."`
	URL          string            `name:"oauth-url" placeholder:"URL" help:"The identity provider's token endpoint."`
	CA           string            `name:"oauth-ca" placeholder:"FILE" help:"PEM certificates to trust for it, instead of the system's."`
	Scopes       []string          `name:"oauth-scope" placeholder:"SCOPE" help:"Scopes to ask for."`
	Params       map[string]string `name:"oauth-param" mapsep:"," placeholder:"KEY=VALUE" help:"Further parameters for the provider, such as audience."`
	Extensions   map[string]string `name:"oauth-extension" mapsep:"," placeholder:"KEY=VALUE" help:"SASL extensions for the broker, such as logicalCluster."`
	TokenFile    string            `name:"oauth-token-file" placeholder:"FILE" help:"File with a token that something else renews, instead of a provider."`
}

func (s SASL) mechanism() (sasl.Mechanism, error) {
	password, passwordErr := secret.FromFlags("--kafka-password", s.Password, s.PasswordFile)
	token, tokenErr := secret.FromFlags("--kafka-oauth-token", "", s.TokenFile)
	if err := errors.Join(passwordErr, tokenErr); err != nil {
		return nil, err
	}
	return signin.Options{Name: s.Mechanism, User: s.User, Password: password, OAuth: signin.OAuth{
		URL: s.URL, CA: s.CA, Scopes: s.Scopes, Params: s.Params, Token: token, Extensions: s.Extensions,
	}}.Mechanism()
}

// Config checks the flags, and the files that they name.
func (k Kafka) Config() (stream.Config, error) {
	c := stream.Config{Topic: k.Topic}
	for i, broker := range k.Brokers {
		broker = strings.TrimSpace(broker)
		_, port, err := net.SplitHostPort(broker)
		if _, bad := strconv.ParseUint(port, 10, 16); err != nil || bad != nil || strings.ContainsAny(broker, "@/") {
			return c, fmt.Errorf("--brokers: entry %d must be HOST:PORT, such as 127.0.0.1:9092", i+1)
		}
		c.Brokers = append(c.Brokers, broker)
	}
	if len(c.Brokers) == 0 {
		return c, errors.New("--brokers is empty")
	}
	_, err := stream.SplitTopics("--topic", k.Topic)
	if err = errors.Join(err, stream.CheckTopic("--control-topic", k.ControlTopic)); err != nil {
		return c, err
	}
	if c.SASL, err = k.SASL.mechanism(); err != nil {
		return c, err
	}
	if k.TLS || k.KafkaCA != "" || k.KafkaCert != "" || k.KafkaKey != "" || signin.NeedsTLS(c.SASL) {
		c.TLS, err = secret.NewTLS("--kafka", k.KafkaCA, k.KafkaCert, k.KafkaKey)
	}
	return c, err
}

// Dial checks the flags. It connects only when the result is first used.
func (k Kafka) Dial() (*stream.Kafka, error) {
	c, err := k.Config()
	if err != nil {
		return nil, err
	}
	return stream.Dial(c)
}
