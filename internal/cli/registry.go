package cli

import (
	"errors"

	"foldin/internal/secret"
	"foldin/internal/serde"
)

// Registry is the flags that name a Schema Registry.
type Registry struct {
	URLs         []string `name:"schema-registry" placeholder:"URL" group:"Schema Registry" help:"Read Avro, Protobuf and JSON Schema in Confluent's framing, with the schemas of this registry. Commas part its servers."`
	User         string   `name:"schema-registry-user" placeholder:"NAME" group:"Schema Registry" help:"User or API key."`
	Password     string   `name:"schema-registry-password" placeholder:"SECRET" group:"Schema Registry" help:"Its password. Prefer the file or the environment variable, which other users cannot list."`
	PasswordFile string   `name:"schema-registry-password-file" placeholder:"FILE" group:"Schema Registry" help:"File that holds the password."`
	Token        string   `name:"schema-registry-token" placeholder:"SECRET" group:"Schema Registry" help:"Bearer token, instead of a user."`
	TokenFile    string   `name:"schema-registry-token-file" placeholder:"FILE" group:"Schema Registry" help:"File that holds the token."`
	CA           string   `name:"schema-registry-ca" placeholder:"FILE" group:"Schema Registry" help:"PEM certificates to trust, instead of the system's."`
	Cert         string   `name:"schema-registry-cert" placeholder:"FILE" group:"Schema Registry" help:"PEM client certificate."`
	Key          string   `name:"schema-registry-key" placeholder:"FILE" group:"Schema Registry" help:"Its PEM key, unless the same file holds it."`
}

// Open checks the flags. The registry is nil if they name none, and connects only when it is first used.
func (r Registry) Open() (registry *serde.Registry, err error) {
	c := serde.RegistryConfig{URLs: r.URLs, User: r.User}
	var errs [3]error
	c.Password, errs[0] = secret.FromFlags("--schema-registry-password", r.Password, r.PasswordFile)
	c.Token, errs[1] = secret.FromFlags("--schema-registry-token", r.Token, r.TokenFile)
	if r.CA+r.Cert+r.Key != "" {
		c.TLS, errs[2] = secret.NewTLS("--schema-registry", r.CA, r.Cert, r.Key)
	}
	switch err := errors.Join(errs[:]...); {
	case err != nil:
		return nil, err
	case (c.User != "") != c.Password.IsSet():
		return nil, errors.New("--schema-registry-user and --schema-registry-password go together")
	case c.User != "" && c.Token.IsSet():
		return nil, errors.New("give --schema-registry-user or --schema-registry-token, not both")
	case len(c.URLs) > 0:
		return serde.NewRegistry(c)
	case c.User != "" || c.Token.IsSet() || c.TLS != nil:
		return nil, errors.New("the Schema Registry's credentials need --schema-registry")
	}
	return registry, nil
}
