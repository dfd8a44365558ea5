package web

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A route is one call of the API. Its answer is JSON, or a value to marshal.
type route struct {
	method, path string
	need         right
	limit        time.Duration
	answer       func(*api, context.Context, *http.Request) (any, error)
}

// Ids go in the query and never in the path, where browsers and proxies rewrite
// ids such as ".." and "a/b" even when they are percent-encoded.
var routes = []route{
	{"GET", "/v1/list", read, answerTimeout, (*api).list},
	{"GET", "/v1/recommendations", read, answerTimeout, (*api).recommend},
	{"POST", "/v1/recommendations", read, answerTimeout, (*api).recommendVisitor},
	{"GET", "/v1/similar", read, answerTimeout, (*api).similar},
	{"GET", "/v1/lobby", read, answerTimeout, (*api).lobby},
	{"GET", "/v1/why", read, answerTimeout, (*api).why},
	{"GET", "/v1/rules", read, answerTimeout, (*api).rules},
	{"POST", "/v1/impressions", read, answerTimeout, (*api).impress},
	{"GET", "/v1/player", read, answerTimeout, (*api).player},
	{"GET", "/v1/games", read, answerTimeout, (*api).games},

	{"GET", "/v1/status", read, reportTimeout, (*api).status},
	{"GET", "/v1/experiment", read, reportTimeout, (*api).experiment},
	{"GET", "/v1/exposure", read, reportTimeout, (*api).exposure},
	{"POST", "/v1/demo/play", read, answerTimeout, (*api).play},

	{"POST", "/v1/players/suppress", change, changeTimeout, (*api).suppress},
	{"POST", "/v1/players/restore", change, changeTimeout, (*api).restore},
	{"POST", "/v1/players/erase", change, changeTimeout, (*api).erase},
	{"POST", "/v1/games/disable", change, changeTimeout, (*api).disable},
	{"POST", "/v1/games/enable", change, changeTimeout, (*api).enable},
	{"POST", "/v1/models/rollback", change, changeTimeout, (*api).rollback},
}

//go:embed openapi.yaml dashboard
var assets embed.FS

var files = []struct{ path, name, kind string }{
	{"/", "dashboard/index.html", "text/html"},
	{"/dashboard.css", "dashboard/dashboard.css", "text/css"},
	{"/dashboard.js", "dashboard/dashboard.js", "text/javascript"},
	{"/player.js", "dashboard/player.js", "text/javascript"},
	{"/cards.js", "dashboard/cards.js", "text/javascript"},
	{"/games.js", "dashboard/games.js", "text/javascript"},
	{"/exposure.js", "dashboard/exposure.js", "text/javascript"},
	{"/page.js", "dashboard/page.js", "text/javascript"},
	{"/icon.svg", "dashboard/icon.svg", "image/svg+xml"},
	{"/v1/openapi.yaml", "openapi.yaml", "application/yaml"},
}

// With Trusted Types required and no policy, the page cannot turn text into markup.
const pagePolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// Header values that all answers share.
var (
	noStore    = []string{"no-store"}
	noSniff    = []string{"nosniff"}
	sameOrigin = []string{"same-origin"}
	jsonType   = []string{"application/json"}
)

// A mux maps a path and a method to their handler. Unlike http.ServeMux, it
// never redirects, and its refusals are JSON like all others.
type mux map[string]map[string]http.HandlerFunc

func (m mux) add(method, path string, h http.HandlerFunc) {
	if m[path] == nil {
		m[path] = map[string]http.HandlerFunc{}
	}
	if m[path][method] = h; method == http.MethodGet {
		m[path][http.MethodHead] = h
	}
}

func (m mux) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	h := w.Header()
	h["Cache-Control"], h["X-Content-Type-Options"], h["Cross-Origin-Resource-Policy"] = noStore, noSniff, sameOrigin
	methods := m[r.URL.Path]
	if handle := methods[r.Method]; handle != nil {
		handle(w, r)
		return
	}
	if methods == nil {
		refuse(w, fail(http.StatusNotFound, "no_route", "there is no %.80q: see /v1/openapi.yaml. Ids go in the query, as in /v1/list?player_id=p42", r.URL.Path))
		return
	}
	h.Set("Allow", strings.Join(slices.Sorted(maps.Keys(methods)), ", "))
	refuse(w, fail(http.StatusMethodNotAllowed, "wrong_method", "%s takes %s", r.URL.Path, h.Get("Allow")))
}

func (s *Server) handler() http.Handler {
	m := mux{}
	get := func(path string, need right, h http.HandlerFunc) {
		m.add(http.MethodGet, path, func(w http.ResponseWriter, r *http.Request) {
			if err := s.guard.check(r, need); err != nil {
				refuse(w, err)
			} else {
				h(w, r)
			}
		})
	}
	get("/healthz", anyone, func(w http.ResponseWriter, _ *http.Request) { probe(w, nil) })
	get("/readyz", monitor, func(w http.ResponseWriter, r *http.Request) { probe(w, s.ready(r.Context())) })
	get("/metrics", monitor, s.metrics.handler().ServeHTTP)
	for _, f := range files {
		get(f.path, anyone, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", f.kind+"; charset=utf-8")
			w.Header().Set("Content-Security-Policy", pagePolicy)
			http.ServeFileFS(w, r, assets, f.name)
		})
	}
	for _, route := range routes {
		m.add(route.method, route.path, s.call(route))
	}
	return m
}

func probe(w http.ResponseWriter, err error) {
	if err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
	} else {
		_, _ = io.WriteString(w, "ok\n") // the prober has gone
	}
}

func (s *Server) call(route route) http.HandlerFunc {
	name := route.method + " " + route.path
	succeeded := s.metrics.requests.WithLabelValues(name, "200")
	return func(w http.ResponseWriter, r *http.Request) {
		start := time.Now()
		body, err := s.answer(route, w, r)
		if err == nil {
			send(w, http.StatusOK, body)
			succeeded.Observe(time.Since(start).Seconds())
			return
		}
		status := refuse(w, err)
		if status >= http.StatusInternalServerError && r.Context().Err() != nil {
			return // the caller left, which is no fault here
		}
		s.metrics.requests.WithLabelValues(name, strconv.Itoa(status)).Observe(time.Since(start).Seconds())
		if last := s.faults.Load(); status >= http.StatusInternalServerError && start.Unix() >= last+10 && s.faults.CompareAndSwap(last, start.Unix()) {
			s.log.Warn("an API call failed", "route", name, "reason", err)
		}
	}
}

func (s *Server) answer(route route, w http.ResponseWriter, r *http.Request) ([]byte, error) {
	if err := s.guard.check(r, route.need); err != nil {
		return nil, err
	}
	a := s.api.Load()
	if a == nil {
		return nil, *s.waiting.Load()
	}
	if route.limit > answerTimeout {
		if err := http.NewResponseController(w).SetWriteDeadline(time.Now().Add(route.limit + writeTimeout)); err != nil {
			return nil, err
		}
	}
	// An action is not left half done because its caller has gone.
	ctx := r.Context()
	if route.need == change {
		ctx = context.WithoutCancel(ctx)
	}
	deadline := time.Now().Add(route.limit)
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	if r.Method == http.MethodPost {
		body := &meteredBody{ReadCloser: r.Body, ctx: ctx, places: a.bodies}
		if route.need == change {
			body.places = a.actionBodies
		}
		defer body.release()
		r = r.WithContext(r.Context()) // a copy, as the server looks at its own body afterwards
		r.Body = body
	}
	value, err := route.answer(a, ctx, r)
	if _, refused := errors.AsType[*apiError](err); err != nil && !refused && !time.Now().Before(deadline) {
		return nil, fail(http.StatusServiceUnavailable, "timeout", "no answer within %v, with Redis at %s: %v", route.limit, a.Namespace.Address(), err)
	}
	if body, ok := value.([]byte); ok || err != nil {
		return body, err
	}
	return json.Marshal(value)
}

func send(w http.ResponseWriter, status int, body []byte) {
	h := w.Header()
	h["Content-Type"], h["Content-Length"] = jsonType, []string{strconv.Itoa(len(body) + 1)}
	w.WriteHeader(status)
	_, _ = w.Write(body) // the caller has gone
	_, _ = io.WriteString(w, "\n")
}
