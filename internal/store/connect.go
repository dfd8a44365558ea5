package store

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
	"github.com/redis/go-redis/v9/maintnotifications"
)

// Config names a namespace in a Redis server, Sentinel group or Cluster.
type Config struct {
	// URL is redis[s]://[user:password@]host:port[,host:port...][/database],
	// or redis[s]+sentinel://[user:password@]host:port[,...]/master[/database].
	// A Sentinel URL may add ?sentinel_username=...&sentinel_password=....
	URL       string
	Namespace string
	CAs       *x509.CertPool // for TLS; nil means the system's
}

var (
	namespacePattern = regexp.MustCompile(`^[A-Za-z0-9._:-]{1,100}$`)
	urlPattern       = regexp.MustCompile(`^redis(s?)(\+sentinel)?://(?:([^/?#]*)@)?([\w.:,\[\]-]+)((?:/[\w.-]+)*)/?(?:\?([^@]*))?$`)

	// The URL may hold a password, so no message repeats any part of it.
	errURL = errors.New("the Redis URL must look like redis://[user:password@]host:6379[/database] (rediss:// for TLS) " +
		"or redis+sentinel://host:26379,host:26379/master, with special characters in the password percent-encoded")

	errClusterDatabase = SetupError{Err: errors.New("on a Cluster only database 0 is supported: " +
		"leave the number out of the URL, and keep installations apart with --namespace")}
)

func init() { logging.Disable() } // every failure also reaches a caller, which logs it once

// Open connects, and finds out whether the server is part of a Cluster.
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
		err = s.redis.Ping(ctx).Err()
	} else {
		err = s.dial(ctx, options)
	}
	if err != nil {
		_ = s.Close() // the failure to connect is the one to report
		if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted || redis.IsAuthError(err) {
			err = SetupError{Err: err}
		}
		return nil, fmt.Errorf("connecting to Redis at %s: %w", s.address, err)
	}
	return s, nil
}

// dial asks the first server that answers what it is.
func (s *Store) dial(ctx context.Context, options *redis.UniversalOptions) (err error) {
	for i, address := range options.Addrs {
		if i > 0 {
			_ = s.Close() // it never connected
		}
		single := options.Simple()
		single.Addr = address
		s.redis = redis.NewClient(single)
		var hello []any
		if hello, err = s.redis.Do(ctx, "HELLO", 2).Slice(); redis.HasErrorPrefix(err, "SELECT is not allowed") {
			return errClusterDatabase
		} else if err != nil {
			continue
		}
		switch i := slices.Index(hello, any("mode")); {
		case i >= 0 && hello[i+1] == "cluster" && options.DB != 0:
			err = errClusterDatabase // Valkey has them, but the Cluster client would use database 0
		case i >= 0 && hello[i+1] == "cluster":
			cluster := options.Cluster()
			cluster.ClusterStateReloadInterval = 2 * time.Second
			err = s.Close()
			s.redis, s.buckets = redis.NewClusterClient(cluster), slots
		case i >= 0 && hello[i+1] == "sentinel":
			err = SetupError{Err: errors.New("this is a Sentinel: use redis+sentinel://host:port/master")}
		case len(options.Addrs) > 1:
			err = SetupError{Err: errors.New("several addresses need a Cluster or redis+sentinel://")}
		}
		break
	}
	return err
}

func (c Config) options() (*redis.UniversalOptions, error) {
	match := urlPattern.FindStringSubmatch(strings.TrimSpace(c.URL))
	if match == nil {
		return nil, errURL
	}
	secure, sentinel, user, hosts, path := match[1] != "", match[2] != "", match[3], match[4], strings.Split(match[5], "/")[1:]
	o := &redis.UniversalOptions{
		Protocol: 2, DisableIdentity: true, ContextTimeoutEnabled: true,
		DialTimeout: 3 * time.Second, DialerRetries: 1, ReadTimeout: 10 * time.Second, WriteTimeout: 10 * time.Second,
		ReadBufferSize: 64 << 10, WriteBufferSize: 64 << 10,
		MaintNotificationsConfig: &maintnotifications.Config{Mode: maintnotifications.ModeDisabled},
	}
	name, password, _ := strings.Cut(user, ":")
	var errs [4]error
	o.Username, errs[0] = url.PathUnescape(name)
	o.Password, errs[1] = url.PathUnescape(password)
	var query url.Values
	query, errs[2] = url.ParseQuery(match[6])
	port := "6379"
	if sentinel && len(path) > 0 {
		o.MasterName, path, port = path[0], path[1:], "26379"
		o.SentinelUsername, o.SentinelPassword = query.Get("sentinel_username"), query.Get("sentinel_password")
		query.Del("sentinel_username")
		query.Del("sentinel_password")
	}
	if len(path) > 0 {
		o.DB, errs[3] = strconv.Atoi(path[0])
	}
	if errors.Join(errs[:]...) != nil || len(path) > 1 || len(query) > 0 || sentinel && o.MasterName == "" {
		return nil, errURL
	}
	for host := range strings.SplitSeq(hosts, ",") {
		if _, given, err := net.SplitHostPort(host); err != nil {
			host += ":" + port
		} else if _, err := strconv.ParseUint(given, 10, 16); err != nil {
			return nil, errURL
		}
		o.Addrs = append(o.Addrs, host)
	}
	if secure {
		o.TLSConfig = &tls.Config{RootCAs: c.CAs, MinVersion: tls.VersionTLS12}
	}
	return o, nil
}
