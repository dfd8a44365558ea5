package store

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"

	"foldin/internal/secret"
)

// Config names a namespace in a Redis server, Sentinel group or Cluster.
type Config struct {
	// URL is redis[s]://[user:password@]host:port[,host:port...][/database],
	// or redis[s]+sentinel://[user:password@]host:port[,...]/master[/database].
	// A Sentinel URL may add ?sentinel_username=...&sentinel_password=....
	URL       string
	Namespace string

	URLFile  secret.Value // in place of URL; only its user and password may change
	Password secret.Value // if the URL has none
	TLS      *secret.TLS  // for rediss://; nil trusts the system's authorities
}

var (
	namespacePattern = regexp.MustCompile(`^[A-Za-z0-9._:-]{1,100}$`)

	errClusterDatabase = SetupError{Err: errors.New("on a Cluster only database 0 is supported: " +
		"leave the number out of the URL, and keep installations apart with --namespace")}
)

func init() { logging.Disable() } // every failure also reaches a caller, which logs it once

// Open connects, and finds out what the server is and how it shares out keys.
func Open(ctx context.Context, c Config) (*Store, error) {
	if !namespacePattern.MatchString(c.Namespace) {
		return nil, SetupError{Err: fmt.Errorf("namespace %q must be 1 to 100 letters, digits and . _ : -", c.Namespace)}
	}
	options, err := c.options()
	if err != nil {
		return nil, SetupError{Err: err}
	}
	s := &Store{address: strings.Join(options.Addrs, ","), prefix: c.Namespace + ":", buckets: singleBuckets}
	if options.DB != 0 {
		s.address += "/" + strconv.Itoa(options.DB)
	}
	if options.MasterName != "" {
		s.redis = redis.NewFailoverClient(options.Failover())
		if _, err = s.greet(ctx); err == nil {
			err = s.fitShards(ctx) // Redis Enterprise answers as a Sentinel too
		}
	} else {
		err = s.dial(ctx, options)
	}
	if err != nil {
		_ = s.Close() // the failure to connect is the one to report
		if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted || redis.IsAuthError(err) {
			err = SetupError{Err: err}
		} else if secret.CertificateRefused(err) {
			err = SetupError{Err: fmt.Errorf("it wants a client certificate that it trusts, so check --redis-cert: %w", err)}
		}
		return nil, fmt.Errorf("connecting to Redis at %s: %w", s.address, err)
	}
	return s, nil
}

// dial asks the first server that answers what it is.
func (s *Store) dial(ctx context.Context, options *redis.UniversalOptions) (err error) {
	var mode string
	for i, address := range options.Addrs {
		if i > 0 {
			_ = s.Close() // it never connected
		}
		single := options.Simple()
		single.Addr = address
		s.redis = redis.NewClient(single)
		if mode, err = s.greet(ctx); redis.HasErrorPrefix(err, "SELECT is not allowed") {
			return errClusterDatabase
		} else if err == nil {
			break
		}
	}
	switch {
	case err != nil:
		return err
	case mode == "cluster" && options.DB != 0:
		return errClusterDatabase // Valkey has them, but the Cluster client would use database 0
	case mode == "cluster":
		cluster := options.Cluster()
		cluster.ClusterStateReloadInterval = 2 * time.Second
		err = s.Close()
		s.redis, s.buckets = redis.NewClusterClient(cluster), slots
		return err
	case mode == "sentinel":
		return SetupError{Err: errors.New("this is a Sentinel: use redis+sentinel://host:port/master")}
	case len(options.Addrs) > 1:
		return SetupError{Err: errors.New("several addresses need a Cluster or redis+sentinel://")}
	}
	return s.fitShards(ctx)
}

// greet returns the server's mode, and refuses a version that lacks our commands.
func (s *Store) greet(ctx context.Context) (mode string, err error) {
	hello, err := s.redis.Do(ctx, "HELLO", 2).Slice()
	said := map[string]string{}
	for i := 1; i < len(hello); i += 2 {
		said[fmt.Sprint(hello[i-1])] = fmt.Sprint(hello[i])
	}
	if redis.HasErrorPrefix(err, "unknown command") { // a proxy, or Redis 5
		info := s.redis.InfoMap(ctx, "server")
		said["version"], said["mode"], err = info.Item("Server", "redis_version"), info.Item("Server", "redis_mode"), info.Err()
	}
	var major, minor int
	if _, unread := fmt.Sscanf(said["version"], "%d.%d", &major, &minor); unread == nil && (major < 6 || major == 6 && minor < 2) {
		return "", SetupError{Err: fmt.Errorf("it is Redis %s, which lacks commands that Foldin uses: use Redis 7 or later, or Valkey", said["version"])}
	}
	return said["mode"], err
}
