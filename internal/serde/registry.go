package serde

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/sr"

	"foldin/internal/events"
	"foldin/internal/secret"
)

// The limits on a schema, with all that it refers to.
const (
	maxSchemaBytes = 4 << 20
	maxReferences  = 200
)

const (
	requestTimeout = 5 * time.Second
	retryAfter     = time.Second // how long a failure stands for every caller
	maxSchemas     = 1000        // in a cache

	// A registry's replica learns a schema a little after its producer has used it. So
	// only an answer given this long after a record was written can reject the record.
	replicaLag = 10 * time.Second
	missKept   = time.Minute
)

// RegistryConfig says how to reach a Schema Registry.
type RegistryConfig struct {
	URLs            []string // of one registry's servers, which are tried in turn
	User            string
	Password, Token secret.Value
	TLS             *secret.TLS // nil for the system's certificates
}

// A Registry fetches and compiles schemas. It is safe for concurrent use.
type Registry struct {
	client  *sr.Client
	address string // without any password

	mu       sync.Mutex
	answers  map[schemaID]answer
	failure  error // of the last request
	failedAt time.Time
}

// A schemaID is a number, or a GUID.
type schemaID struct {
	number int
	guid   string
}

func (id schemaID) String() string {
	if id.guid != "" {
		return id.guid
	}
	return strconv.Itoa(id.number)
}

// An answer is a schema, or why records that name it are rejected.
type answer struct {
	schema  schema
	refusal *events.Error
	at      time.Time
}

// NewRegistry checks c. It connects only when it is first used.
func NewRegistry(c RegistryConfig) (*Registry, error) {
	var shown []string
	for _, text := range c.URLs {
		u, err := url.Parse(text)
		if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
			return nil, errors.New("--schema-registry must be a URL such as https://registry:8081")
		}
		u.User = nil
		shown = append(shown, u.String())
	}
	transport := http.DefaultTransport
	if c.TLS != nil {
		transport = c.TLS.Transport()
	}
	client, err := sr.NewClient(sr.URLs(c.URLs...), sr.UserAgent("foldin"), sr.PreReq(c.signIn),
		sr.HTTPClient(&http.Client{Transport: boundedTransport{transport}, Timeout: requestTimeout}))
	if err != nil {
		return nil, fmt.Errorf("--schema-registry: %w", err)
	}
	return &Registry{client: client, address: strings.Join(shown, ","), answers: map[schemaID]answer{}}, nil
}

// signIn reads the secret for each request, so that one which has rotated takes effect.
func (c RegistryConfig) signIn(request *http.Request) error {
	if c.Token.IsSet() {
		token, err := c.Token.Read()
		request.Header.Set("Authorization", "Bearer "+token)
		return err
	}
	password, err := c.Password.Read()
	if c.User != "" {
		request.SetBasicAuth(c.User, password)
	}
	return err
}

// A boundedTransport stops a response that would fill the memory.
type boundedTransport struct{ http.RoundTripper }

func (t boundedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.RoundTripper.RoundTrip(request)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, 8*maxSchemaBytes)
	}
	return response, err
}

// Address names the registry.
func (r *Registry) Address() string { return r.address }

// Check reports a registry that cannot be reached, or that refuses the credentials.
func (r *Registry) Check(ctx context.Context) error {
	_, err := r.client.SupportedTypes(ctx)
	if answer, ok := errors.AsType[*sr.ResponseError](err); ok && answer.StatusCode == http.StatusNotFound { // not every registry has that call
		_, err = r.client.SchemaByID(ctx, 1)
	}
	if err != nil && !isMissing(err) {
		return r.explain(err)
	}
	return nil
}

func (r *Registry) explain(err error) error {
	if answer, ok := errors.AsType[*sr.ResponseError](err); ok {
		advice := ""
		if answer.StatusCode == http.StatusUnauthorized || answer.StatusCode == http.StatusForbidden {
			advice = ": check --schema-registry-user and its password, or --schema-registry-token"
		}
		return fmt.Errorf("the Schema Registry at %s answers %d %.100q%s", r.address, answer.StatusCode, answer.Error(), advice)
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err
	}
	return fmt.Errorf("the Schema Registry at %s cannot be reached: %w", r.address, err)
}

// schema returns the schema of a record that was written at that time. An error is an
// *events.Error if the record must be rejected. Any other means that it must wait.
func (r *Registry) schema(ctx context.Context, id schemaID, written time.Time) (schema, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	a, known := r.answers[id]
	early := func() bool { // a time far ahead is a wrong clock, which must not hold the partition up
		return a.refusal.Reason == unknownSchema && a.at.Sub(written) < replicaLag && time.Until(written) < replicaLag
	}
	if age := time.Since(a.at); !known || a.refusal != nil && (age > missKept || early() && age > retryAfter) {
		if time.Since(r.failedAt) < retryAfter {
			return nil, r.failure
		}
		var err error
		if a, err = r.fetch(ctx, id); err != nil {
			if err = r.explain(err); ctx.Err() == nil {
				r.failure, r.failedAt = err, time.Now()
			}
			return nil, err
		}
		if len(r.answers) >= maxSchemas {
			clear(r.answers)
		}
		r.answers[id] = a
	}
	switch {
	case a.refusal == nil:
		return a.schema, nil
	case early():
		return nil, fmt.Errorf("the Schema Registry at %s has no schema %v yet", r.address, id)
	}
	return nil, a.refusal
}

const unknownSchema = "unknown_schema"

var errSchemaTooLarge = fmt.Errorf("it has more than %d bytes or %d references", maxSchemaBytes, maxReferences)

// fetch fails only if the registry has given no clear answer.
func (r *Registry) fetch(ctx context.Context, id schemaID) (a answer, err error) {
	var main sr.Schema
	if id.guid == "" {
		main, err = r.client.SchemaByID(ctx, id.number)
	} else {
		var found sr.SubjectSchema
		found, err = r.client.SchemaByGUID(ctx, id.guid)
		main = found.Schema
	}
	if err == nil && main.Schema == "" {
		return a, errors.New("its answer holds no schema")
	}
	references := referenceList{client: r.client, bytes: len(main.Schema), seen: map[sr.SchemaReference]bool{}}
	if err == nil && main.Type != sr.TypeJSON { // JSON can be read without them
		err = references.add(ctx, main.References)
	}
	switch {
	case isMissing(err):
		a.refusal = &events.Error{Reason: unknownSchema, Detail: fmt.Sprintf("the Schema Registry at %s lacks schema %v, or one that it refers to", r.address, id)}
	case err != nil && !errors.Is(err, errSchemaTooLarge):
		return a, err
	default:
		if err == nil {
			a.schema, err = compile(main, references.schemas)
		}
		if err != nil {
			a.refusal = &events.Error{Reason: "bad_schema", Detail: fmt.Sprintf("schema %v cannot be used: %.300v", id, err)}
		}
	}
	a.at = time.Now()
	return a, nil
}

// isMissing goes by the registry's own codes. A bare 404 comes from a wrong URL or a proxy.
func isMissing(err error) bool {
	answer, ok := errors.AsType[*sr.ResponseError](err)
	return ok && (answer.ErrorCode == sr.ErrSchemaNotFound.Code || answer.ErrorCode == sr.ErrSubjectNotFound.Code || answer.ErrorCode == sr.ErrVersionNotFound.Code)
}

// A reference is a schema under the name by which another refers to it.
type reference struct{ name, text string }

// A referenceList is all that a schema refers to, each after those that it refers to itself.
type referenceList struct {
	client  *sr.Client
	seen    map[sr.SchemaReference]bool
	bytes   int
	schemas []reference
}

func (l *referenceList) add(ctx context.Context, references []sr.SchemaReference) error {
	if l.bytes > maxSchemaBytes {
		return errSchemaTooLarge
	}
	for _, ref := range references {
		if l.seen[ref] {
			continue
		}
		if l.seen[ref] = true; len(l.seen) > maxReferences {
			return errSchemaTooLarge
		}
		// Records outlive the deletion of their schema's version.
		found, err := l.client.SchemaByVersion(sr.WithParams(ctx, sr.ShowDeleted), ref.Subject, ref.Version)
		if err != nil {
			return err
		}
		l.bytes += len(found.Schema.Schema)
		if err := l.add(ctx, found.References); err != nil {
			return err
		}
		l.schemas = append(l.schemas, reference{ref.Name, found.Schema.Schema})
	}
	return nil
}
