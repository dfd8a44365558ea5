package web

import (
	"net"
	"net/http"
	"net/netip"
	"strings"
)

// A right is what a route asks of its caller.
type right int

const (
	anyone  right = iota // the answer is the same everywhere, and holds no data
	monitor              // figures, but nothing about a player
	read
	change
)

// A guard decides who may do what.
type guard struct {
	*tokens
	loopback bool // only this machine can connect
	origins  http.CrossOriginProtection
}

// holds returns the right that the request's token gives.
func (g *guard) holds(r *http.Request) right {
	scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return anyone
	}
	return g.rightOf(strings.TrimSpace(secret))
}

// check says why r lacks a right. A page on another site can reach this port
// in two ways: under its own origin, which its browser admits to, or under its
// own name rebound to this address, which shows in Host. It has no token.
func (g *guard) check(r *http.Request, need right) error {
	if need == anyone {
		return nil
	}
	// Check lets every GET pass, so it is shown the request as a POST.
	if need >= read && g.origins.Check(&http.Request{Method: http.MethodPost, Host: r.Host, Header: r.Header, URL: r.URL}) != nil {
		return fail(http.StatusForbidden, "cross_origin", "pages on other sites may not call this API: call it from your server")
	}
	switch held := g.holds(r); {
	case held >= need, need == monitor && !g.loopback:
		return nil
	case need == change && !g.admin.IsSet():
		return fail(http.StatusForbidden, "changes_off", "operator actions are off: start the server with FOLDIN_ADMIN_TOKEN")
	case need >= read && g.current().err != nil:
		return fail(http.StatusServiceUnavailable, "unavailable", "the server cannot use a file of its tokens: see its log")
	case need == change && held == read:
		return fail(http.StatusForbidden, "read_only", "this token only reads: operator actions need the admin token")
	case need == change:
		return fail(http.StatusUnauthorized, "unauthorized", "send the admin token, as Authorization: Bearer TOKEN")
	case need == read && g.reader.IsSet():
		return fail(http.StatusUnauthorized, "unauthorized", "send the token, as Authorization: Bearer TOKEN")
	case !g.loopback:
		return fail(http.StatusForbidden, "token_not_set", "data is served beyond loopback only with a token: start the server with FOLDIN_TOKEN")
	case !isLocal(r.Host):
		return fail(http.StatusForbidden, "foreign_host", "without a token the host must be localhost or a loopback address, and not %.80q", r.Host)
	}
	return nil
}

// isLocal reports whether host is a name that no other site can own.
func isLocal(host string) bool {
	if name, _, err := net.SplitHostPort(host); err == nil {
		host = name
	}
	if strings.EqualFold(host, "localhost") {
		return true
	}
	addr, err := netip.ParseAddr(strings.Trim(host, "[]"))
	return err == nil && addr.IsLoopback()
}
