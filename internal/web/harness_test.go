package web_test

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"

	"foldin/internal/control"
	"foldin/internal/daemon"
	"foldin/internal/edition"
	"foldin/internal/events"
	"foldin/internal/model"
	"foldin/internal/namespace"
	"foldin/internal/plays"
	"foldin/internal/sim"
	"foldin/internal/store"
	"foldin/internal/stream"
	"foldin/internal/testbed"
	"foldin/internal/web"
)

const (
	readToken  = "read-0123456789abcdef"
	adminToken = "admin-0123456789abcdef"
)

var (
	platform = sim.New(sim.Config{Players: 120, Games: 70, Pairs: 1400, Seed: 1})
	dataset  = platform.Dataset()
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A world is a namespace with players, a catalogue and a model. Its namespace
// stands for another process than any server's.
type world struct {
	t         *testing.T
	redis     store.Config
	namespace *namespace.Namespace
	tally     *namespace.Tally
	offset    int64
}

func newWorld(t *testing.T) *world { return worldAt(t, testbed.Redis(t)) }

func worldAt(t *testing.T, redis string) *world {
	t.Helper()
	w := &world{t: t, redis: store.Config{URL: redis, Namespace: testbed.Namespace(t)}}
	w.namespace = w.open()
	must(t, w.namespace.Prepare(t.Context()))
	w.amend(func(d *edition.Draft) { d.Catalogue = platform.Catalogue() })
	w.publish(1)
	var err error
	w.tally, err = w.namespace.OpenTally(t.Context(), []store.Partition{{Topic: "past", TopicID: "past"}})
	must(t, err)
	var past []events.Round
	for player, history := range platform.Histories() {
		for _, p := range history {
			past = append(past, events.Round{Player: player, Game: p.Game, Total: p.Total, Time: time.Now().AddDate(0, -1, 0).UnixMilli()})
		}
	}
	w.play(past...)
	return w
}

func (w *world) open() *namespace.Namespace {
	s, err := namespace.Open(w.t.Context(), w.redis)
	must(w.t, err)
	w.t.Cleanup(func() { s.Close() })
	return s
}

func (w *world) operator() control.Operator { return control.Operator{Namespace: w.namespace} }

func (w *world) amend(edit func(*edition.Draft)) {
	w.t.Helper()
	must(w.t, w.namespace.Amend(w.t.Context(), func(d *edition.Draft) error {
		edit(d)
		return nil
	}))
	_, err := w.namespace.Refresh(w.t.Context(), nil)
	must(w.t, err)
}

func (w *world) editGame(id string, edit func(*plays.Game)) {
	w.amend(func(d *edition.Draft) {
		game := d.Catalogue[id]
		edit(&game)
		d.Catalogue[id] = game
	})
}

func (w *world) publish(seed uint64) string {
	settings := model.Defaults(model.KindBlend)
	settings.Factors, settings.Iterations, settings.Seed = 8, 4, seed
	m, err := model.Fit(w.t.Context(), dataset, settings, nil)
	must(w.t, err)
	w.amend(func(d *edition.Draft) { d.Publish(m, false) })
	return m.Version
}

// play counts rounds through the store's commit, without Kafka.
func (w *world) play(rounds ...events.Round) {
	w.t.Helper()
	stretch := namespace.PartitionBatch{End: w.offset + int64(len(rounds))}
	for _, round := range rounds {
		stretch.Messages.Add(&round, time.Now().UnixMilli(), w.offset)
		w.offset++
	}
	_, err := w.tally.Count(w.t.Context(), []namespace.PartitionBatch{stretch}, 0)
	must(w.t, cmp.Or(err, w.tally.CheckPositions(w.t.Context())))
}

func round(player, game string) events.Round {
	return events.Round{Player: player, Game: game, Rounds: 10, Millis: 600_000}
}

// serve starts a server that does not consume, and that nothing tells of changes.
func (w *world) serve(flags web.Flags) *site {
	s := startSite(w.t, flags, (*web.Server).Serve)
	s.server.Attach(web.Parts{Namespace: w.open()})
	return s
}

// consume starts the whole daemon, as the demo does.
func (w *world) consume(flags web.Flags) (s *site, kafka stream.Config, send func(context.Context, ...events.Round) error) {
	t := w.t
	kafka = stream.Config{Brokers: []string{testbed.Kafka(t)}}
	kafka.Topic = testbed.Topic(t, kafka.Brokers[0], 2)
	k, err := stream.Dial(kafka)
	must(t, err)
	producer, err := k.Producer(t.Context())
	must(t, err)
	t.Cleanup(func() {
		producer.Close()
		k.Close()
	})
	config := daemon.Config{Kafka: kafka, SessionTimeout: 10 * time.Second, Consume: true, Redis: w.redis, Play: producer.Send}
	config.FixedTrends = true // tests compare stored lists with those ranked later
	s = startSite(t, flags, func(server *web.Server, ctx context.Context) error {
		return config.Run(ctx, logger(t), server)
	})
	s.awaitReady()
	return s, kafka, producer.Send
}

func logger(t *testing.T) *slog.Logger { return slog.New(slog.NewTextHandler(t.Output(), nil)) }

// A site is a running server. Every call through it is held to openapi.yaml.
type site struct {
	t      *testing.T
	server *web.Server
	url    string
	token  string
}

func startSite(t *testing.T, flags web.Flags, serve func(*web.Server, context.Context) error) *site {
	t.Helper()
	flags.Listen = cmp.Or(flags.Listen, "127.0.0.1:0")
	server, err := flags.Open(logger(t))
	must(t, err)
	stopped := make(chan error, 1)
	go func() { stopped <- serve(server, t.Context()) }()
	t.Cleanup(func() {
		client.CloseIdleConnections()
		must(t, <-stopped)
	})
	return &site{t: t, server: server, url: "http://127.0.0.1:" + testbed.Port(server.Addr()), token: cmp.Or(flags.AdminToken, flags.Token)}
}

func (s *site) awaitReady() {
	testbed.Eventually(s.t, "readiness", func() error { return s.do("GET", "/readyz", "").want(http.StatusOK) })
}

var spec = sync.OnceValue(func() *openapi3.T {
	doc, err := openapi3.NewLoader().LoadFromFile("openapi.yaml")
	if err == nil {
		err = doc.Validate(context.Background())
	}
	if err != nil {
		panic(err)
	}
	return doc
})

var client = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64}}

type reply struct {
	status int
	header http.Header
	body   string
}

func (r reply) Error() string { return http.StatusText(r.status) + ": " + r.body }

func (r reply) want(status int) error {
	if r.status != status {
		return r
	}
	return nil
}

func (r reply) fault() (code, message string) {
	var body struct {
		Error struct{ Code, Message string }
	}
	_ = json.Unmarshal([]byte(r.body), &body) // a success has no code
	return body.Error.Code, body.Error.Message
}

// do sends a request, with headers as pairs of name and value. It is safe on any goroutine.
func (s *site) do(method, path, body string, headers ...string) reply {
	s.t.Helper()
	request := func() *http.Request {
		r, err := http.NewRequestWithContext(s.t.Context(), method, s.url+path, strings.NewReader(body))
		if err != nil {
			panic(err)
		}
		if body != "" {
			r.Header.Set("Content-Type", "application/json")
		}
		if s.token != "" {
			r.Header.Set("Authorization", "Bearer "+s.token)
		}
		for pair := range slices.Chunk(headers, 2) {
			r.Header.Set(pair[0], pair[1])
		}
		r.Host = cmp.Or(r.Header.Get("Host"), r.Host)
		return r
	}
	response, err := client.Do(request())
	if err != nil {
		return reply{body: err.Error()}
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	if err = cmp.Or(err, conforms(request(), response, data)); err != nil {
		s.t.Errorf("%s %.200s: %v", method, path, err)
	}
	return reply{response.StatusCode, response.Header, string(data)}
}

// conforms checks an answer against the OpenAPI file, and the request too if it was taken.
func conforms(r *http.Request, response *http.Response, body []byte) error {
	item := spec().Paths.Value(r.URL.Path)
	if item == nil || item.GetOperation(r.Method) == nil {
		return nil
	}
	input := &openapi3filter.RequestValidationInput{
		Request: r, Route: &routers.Route{Spec: spec(), PathItem: item, Operation: item.GetOperation(r.Method)},
		Options: &openapi3filter.Options{AuthenticationFunc: openapi3filter.NoopAuthenticationFunc, RejectWhenRequestBodyNotSpecified: true},
	}
	if response.StatusCode == http.StatusOK {
		for name := range r.URL.Query() {
			if input.Route.Operation.Parameters.GetByInAndName("query", name) == nil {
				return reply{body: "the file lacks parameter " + name}
			}
		}
		if err := openapi3filter.ValidateRequest(r.Context(), input); err != nil {
			return err
		}
	}
	return openapi3filter.ValidateResponse(r.Context(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: input, Status: response.StatusCode, Header: response.Header, Body: io.NopCloser(bytes.NewReader(body)),
	})
}

// path makes a path with a query from pairs of name and value.
func path(name string, pairs ...string) string {
	query := url.Values{}
	for pair := range slices.Chunk(pairs, 2) {
		query.Add(pair[0], pair[1])
	}
	return "/v1/" + name + "?" + query.Encode()
}

// An answer has the fields of lists and lobbies.
type answer struct {
	Games              []string
	Scores             []float64
	Source, Model, Arm string
	Reasons            [][]struct {
		Term  string
		Game  string `json:"game_id"`
		Score float64
	}
	Rows []struct {
		Name    string
		Because string `json:"game_id"`
		Games   []string
	}
}

// offered returns every game that the answer puts before a player.
func (a answer) offered() []string {
	games := slices.Clone(a.Games)
	for _, row := range a.Rows {
		games = append(games, row.Games...)
	}
	return games
}

func decode[T any](t *testing.T, r reply) (value T) {
	t.Helper()
	must(t, r.want(http.StatusOK))
	must(t, json.Unmarshal([]byte(r.body), &value))
	return value
}

func (s *site) get(name string, pairs ...string) answer {
	s.t.Helper()
	return decode[answer](s.t, s.do("GET", path(name, pairs...), ""))
}

type object = map[string]any

func (s *site) post(name string, body object) answer {
	s.t.Helper()
	text, err := json.Marshal(body)
	must(s.t, err)
	return decode[answer](s.t, s.do("POST", "/v1/"+name, string(text)))
}

// everywhere returns every answer that can offer games to a player.
func (s *site) everywhere(player string) map[string]answer {
	s.t.Helper()
	return map[string]answer{
		"list":            s.get("list", "player_id", player),
		"recommendations": s.get("recommendations", "player_id", player, "k", "100", "explain", "true"),
		"similar":         s.get("similar", "player_id", player, "game_id", dataset.Games[0], "k", "100"),
		"lobby":           s.get("lobby", "player_id", player, "k", "100"),
	}
}
