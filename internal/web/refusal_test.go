package web_test

import (
	"net/http"
	"strings"
	"testing"

	"foldin/internal/recommend"
	"foldin/internal/web"
)

func TestBadInputIsNamed(t *testing.T) {
	t.Parallel()
	s := newWorld(t).serve(web.Flags{AdminToken: adminToken})
	const get, post = "/v1/recommendations?player_id=p&", "/v1/recommendations"
	for _, c := range []struct{ path, body, code, says string }{
		{"/v1/list", "", "invalid", "player_id is required"},
		{"/v1/list?player_id=", "", "invalid", "player_id is empty"},
		{"/v1/list?player_id=a&player_id=b", "", "invalid", "player_id is given 2 times"},
		{"/v1/list?player_id=%ff", "", "invalid", "player_id is not UTF-8"},
		{"/v1/list?player_id=50%", "", "invalid", "percent-encoded"},
		{"/v1/list?player_id=a;b", "", "invalid", "percent-encoded"},
		{"/v1/list?player_id=" + strings.Repeat("x", 257), "", "invalid", "longer than 256"},
		{"/v1/list?player_id=p&category=slots", "", "invalid", `no parameter "category"`},
		{"/v1/similar?game_id=g&player_id=", "", "invalid", "player_id is empty"},
		{"/v1/status?x=1", "", "invalid", `no parameter "x"`},
		{get + "markte=US-PA", "", "invalid", `no parameter "markte"`},
		{get + "k=0", "", "invalid", "k is 0"},
		{get + "k=501", "", "invalid", "k is 501"},
		{get + "k=ten", "", "invalid", `k is "ten"`},
		{get + "k=101&explain=true", "", "invalid", "at most 100 with explain"},
		{get + "explain=maybe", "", "invalid", "true or false"},
		{get + "exclude=a&exclude=", "", "invalid", "exclude[1] is empty"},
		{get + strings.Repeat("exclude=a&", 1001), "", "invalid", "at most 1000"},
		{get + "market=" + strings.Repeat("x", 257), "", "invalid", "at most 256 bytes"},
		{"/v1/players/p42/list", "", "no_route", "Ids go in the query"},
		{"/v1/players/erase", "", "wrong_method", "takes POST"},

		{post, `{"history":`, "invalid", "unexpected EOF"},
		{post, `[]`, "invalid", "must be a JSON object"},
		{post, `null`, "invalid", "must be a JSON object"},
		{post, `{} {}`, "invalid", "goes on after"},
		{post, "{\"market\":\"\xff\"}", "invalid", "not UTF-8"},
		{post, `{"k":"5"}`, "invalid", "k cannot be a JSON string"},
		{post + "?k=5", `{}`, "invalid", `no parameter "k"`},
		{post, `{"history":[{"game_id":"a","minutes":5}]}`, "invalid", `unknown field "minutes"`},
		{post, `{"history":[{"game_id":"a"},{}]}`, "invalid", "history[1].game_id is empty"},
		{post, `{"history":[{"game_id":"a","timestamp":"noon"}]}`, "invalid", "history[0].timestamp"},
		{post, `{"history":[{"game_id":1.5}]}`, "invalid", "history.0.game_id cannot be"},
		{post, `{"history":[{"game_id":"a","rounds":-1}]}`, "invalid", "history[0].rounds is -1"},
		{post, `{"history":[{"game_id":"a","seconds":1e300}]}`, "invalid", "history[0].seconds is 1e+300"},
		{post, `{"history":[{}` + strings.Repeat(",{}", 1000) + `]}`, "invalid", "at most 1000"},
		{post, `{"market":"` + strings.Repeat("x", 1<<20) + `"}`, "too_large", "1048576 bytes"},
		{"/v1/players/suppress", `{}`, "invalid", "player_ids has 0 ids"},
		{"/v1/players/suppress", `{"player_ids":"p"}`, "invalid", "player_ids cannot be a JSON string"},
		{"/v1/players/suppress", `{"player_ids":["p",null]}`, "invalid", "player_ids[1] is empty"},
		{"/v1/players/suppress", `{"player_ids":["p"],"until":"soon"}`, "invalid", "until is not a time"},
		{"/v1/players/suppress", `{"player_ids":["p"],"until":"2001-01-01"}`, "invalid", "in the past"},
		{"/v1/players/erase", `{"player_ids":[1` + strings.Repeat(",1", 10_000) + `]}`, "invalid", "want 1 to 10000"},
		{"/v1/games/disable", `{}`, "invalid", "game_id is empty"},
		{"/v1/games/disable", `{"game_id":"tpyo"}`, "invalid", `no game "tpyo"`},
		{"/v1/models/rollback", `{}`, "invalid", "no earlier model"},
		{"/v1/demo/play", `{"player_id":"visitor-1","game_id":"a"}`, "not_demo", "send round events to Kafka"},
	} {
		method := "GET"
		if c.body != "" {
			method = "POST"
		}
		if code, message := s.do(method, c.path, c.body).fault(); code != c.code || !strings.Contains(message, c.says) || strings.Contains(message, "Go ") {
			t.Errorf("%.80s %.80s: got %s: %s; want %s: …%s…", c.path, c.body, code, message, c.code, c.says)
		}
	}
	if got := s.get("list", "player_id", "p").Source; got != recommend.Popular {
		t.Errorf("a refused call left p %s", got)
	}
	if code, _ := s.do("POST", post, "{}", "Content-Type", "text/plain").fault(); code != "not_json" {
		t.Errorf("got %q, want not_json", code)
	}
	must(t, s.do("GET", "/healthz", "", "X-Padding", strings.Repeat("x", 80<<10)).want(http.StatusRequestHeaderFieldsTooLarge))
}

// Every route is tried, so that a new one cannot be left open.
func TestWhoMayCall(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	both := web.Flags{Token: readToken, AdminToken: adminToken}
	public := func(f web.Flags) web.Flags {
		f.Listen = "0.0.0.0:0"
		return f
	}
	bearer := func(token string, more ...string) []string { return append(more, "Authorization", "Bearer "+token) }
	const allowed = ""
	for _, c := range []struct {
		name                  string
		flags                 web.Flags
		headers               []string
		monitor, read, change string
	}{
		{"default", web.Flags{}, nil, allowed, allowed, "changes_off"},
		{"localhost", web.Flags{}, []string{"Host", "LocalHost:8080"}, allowed, allowed, "changes_off"},
		{"IPv6 loopback", web.Flags{}, []string{"Host", "[::1]:8080"}, allowed, allowed, "changes_off"},
		{"an empty token, with none set", web.Flags{}, bearer(""), allowed, allowed, "changes_off"},
		{"only changes have a token", web.Flags{AdminToken: adminToken}, nil, allowed, allowed, "unauthorized"},
		{"no token", both, nil, allowed, "unauthorized", "unauthorized"},
		{"wrong token", both, bearer(readToken + "x"), allowed, "unauthorized", "unauthorized"},
		{"reader", both, bearer(readToken), allowed, allowed, "read_only"},
		{"admin", both, bearer(adminToken), allowed, allowed, allowed},
		{"behind a proxy", both, bearer(readToken, "Host", "recs.example"), allowed, allowed, "read_only"},
		{"public, with none set", public(web.Flags{}), nil, allowed, "token_not_set", "changes_off"},
		{"public, by name", public(both), []string{"Host", "recs.example"}, allowed, "unauthorized", "unauthorized"},
		{"public reader", public(both), bearer(readToken), allowed, allowed, "read_only"},
		{"another site", web.Flags{}, []string{"Sec-Fetch-Site", "cross-site"}, allowed, "cross_origin", "cross_origin"},
		{"another port", web.Flags{}, []string{"Sec-Fetch-Site", "same-site"}, allowed, "cross_origin", "cross_origin"},
		{"an old browser", both, bearer(adminToken, "Origin", "http://other.example"), allowed, "cross_origin", "cross_origin"},
		{"a rebound name", web.Flags{AdminToken: adminToken}, []string{"Host", "other.example:8080", "Origin", "http://other.example:8080"}, "foreign_host", "foreign_host", "unauthorized"},
		{"a name that starts well", web.Flags{}, []string{"Host", "localhost.other.example"}, "foreign_host", "foreign_host", "changes_off"},
	} {
		s := w.serve(c.flags)
		s.token = ""
		wanted := map[string]string{"GET /healthz": allowed, "GET /": allowed, "GET /v1/openapi.yaml": allowed, "GET /readyz": c.monitor, "GET /metrics": c.monitor}
		for route, changes := range web.Routes() {
			if wanted[route] = c.read; changes {
				wanted[route] = c.change
			}
		}
		for route, want := range wanted {
			method, path, _ := strings.Cut(route, " ")
			r := s.do(method, path+"?unknown", "", c.headers...)
			code, _ := r.fault()
			if r.status != http.StatusUnauthorized && r.status != http.StatusForbidden {
				code = allowed
			}
			if code != want || r.status == 0 || r.status >= 500 || r.header.Get("Access-Control-Allow-Origin") != "" {
				t.Errorf("%s, %s: got %v, want %q", c.name, route, r, want)
			}
		}
	}
}

func TestBadFlagsAreNamed(t *testing.T) {
	taken := startSite(t, web.Flags{}, (*web.Server).Serve).server.Addr()
	for says, flags := range map[string]web.Flags{
		"--token must be 16":       {Listen: "127.0.0.1:0", Token: "hunter2"},
		"--admin-token must be 16": {Listen: "127.0.0.1:0", AdminToken: "hunter2 hunter2 hunter2"},
		"must differ":              {Listen: "127.0.0.1:0", Token: "hunter2-hunter2-", AdminToken: "hunter2-hunter2-"},
		"must be HOST:PORT":        {Listen: ""},
		"choose another address":   {Listen: taken},
	} {
		if _, err := flags.Open(logger(t)); err == nil || !strings.Contains(err.Error(), says) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want %q and no secret", err, says)
		}
	}
}
