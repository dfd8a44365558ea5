package store

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/maintnotifications"
)

const dialTimeout = 3 * time.Second

var (
	urlPattern = regexp.MustCompile(`^redis(s?)(\+sentinel)?://(?:([^/?#]*)@)?([\w.:,\[\]-]+)((?:/[\w.-]+)*)/?(?:\?([^@]*))?$`)

	// The URL may hold a password, so no message repeats any part of it.
	errURL = errors.New("the Redis URL must look like redis://[user:password@]host:6379[/database] (rediss:// for TLS) " +
		"or redis+sentinel://host:26379,host:26379/master, with special characters in the password percent-encoded")
)

// options reads c's files, and has each new connection read its user and password again.
func (c Config) options() (*redis.UniversalOptions, error) {
	o, err := c.currentOptions()
	if err == nil && (c.URLFile.IsSet() || c.Password.InFile()) {
		o.CredentialsProviderContext = func(context.Context) (user, password string, err error) {
			now, err := c.currentOptions()
			if err != nil {
				return "", "", err
			}
			return now.Username, now.Password, nil
		}
	}
	return o, err
}

func (c Config) currentOptions() (o *redis.UniversalOptions, err error) {
	if c.URLFile.IsSet() {
		if c.URL, err = c.URLFile.Read(); err != nil {
			return nil, err
		}
	}
	o, secure, err := parseURL(c.URL)
	switch {
	case err != nil:
		return nil, err
	case c.TLS != nil && !secure:
		return nil, errors.New("--redis-ca and --redis-cert need a rediss:// URL")
	case c.Password.IsSet() && o.Password != "":
		return nil, errors.New("the Redis URL has a password, and so does --redis-password or --redis-password-file: give only one")
	case c.Password.IsSet():
		if o.Password, err = c.Password.Read(); err != nil {
			return nil, err
		}
	}
	if secure {
		dialer := tlsDialer{files: c.TLS}
		for _, address := range o.Addrs {
			host, _, _ := net.SplitHostPort(address) // one that does not split matches no certificate
			dialer.hosts = append(dialer.hosts, host)
		}
		// The dialer does the work. TLSConfig only tells the client to take a node's TLS port.
		o.Dialer, o.TLSConfig = dialer.dial, &tls.Config{MinVersion: tls.VersionTLS12}
	}
	return o, nil
}

func parseURL(text string) (o *redis.UniversalOptions, secure bool, err error) {
	match := urlPattern.FindStringSubmatch(strings.TrimSpace(text))
	if match == nil {
		return nil, false, errURL
	}
	secure, sentinel, user, hosts, path := match[1] != "", match[2] != "", match[3], match[4], strings.Split(match[5], "/")[1:]
	o = &redis.UniversalOptions{
		Protocol: 2, DisableIdentity: true, ContextTimeoutEnabled: true,
		DialTimeout: dialTimeout, DialerRetries: 1, ReadTimeout: 10 * time.Second, WriteTimeout: 10 * time.Second,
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
		return nil, false, errURL
	}
	for host := range strings.SplitSeq(hosts, ",") {
		if _, given, err := net.SplitHostPort(host); err != nil {
			host += ":" + port
		} else if _, err := strconv.ParseUint(given, 10, 16); err != nil {
			return nil, false, errURL
		}
		o.Addrs = append(o.Addrs, host)
	}
	return o, secure, nil
}
