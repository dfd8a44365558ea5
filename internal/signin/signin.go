// Package signin has the SASL mechanisms by which Foldin signs in to Kafka. Each
// is a mechanism of franz-go's, which package stream also lends to kafka-go.
// Each gets its secret anew for every connection.
package signin

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"foldin/internal/secret"
)

// The names of the mechanisms, as --kafka-sasl takes them.
const (
	Plain       = "plain"
	Scram256    = "scram-sha-256"
	Scram512    = "scram-sha-512"
	OAuthBearer = "oauthbearer"
	MSKIAM      = "aws-msk-iam"
)

// Options say how to sign in.
type Options struct {
	Name     string       // of the mechanism; "" for none
	User     string       // or OAuth's client id
	Password secret.Value // or OAuth's client secret
	OAuth    OAuth
}

// Mechanism checks o, and contacts nobody. It returns nil if o names no mechanism.
// Share the result among connections, as it keeps tokens while they last.
func (o Options) Mechanism() (sasl.Mechanism, error) {
	name := strings.ReplaceAll(strings.ToLower(o.Name), "_", "-") // Java's clients write AWS_MSK_IAM
	hasAccount := o.User != "" || o.Password.IsSet()
	if name != OAuthBearer && o.OAuth.isSet() {
		return nil, errors.New("the --kafka-oauth flags need --kafka-sasl oauthbearer")
	}
	switch name {
	case "":
		if hasAccount {
			return nil, errIncomplete
		}
		return nil, nil
	case Plain, Scram256, Scram512:
		if o.User == "" || !o.Password.IsSet() {
			return nil, errIncomplete
		}
		return o.withPassword(name), nil
	case OAuthBearer:
		return o.withToken()
	case MSKIAM:
		if hasAccount {
			return nil, errors.New("--kafka-sasl aws-msk-iam takes no user or password: it finds credentials as the AWS tools do")
		}
		return withAWSCredentials(), nil
	}
	return nil, fmt.Errorf("the SASL mechanism %q is not plain, scram-sha-256, scram-sha-512, oauthbearer or aws-msk-iam", o.Name)
}

var errIncomplete = errors.New("--kafka-sasl, --kafka-user and --kafka-password (or --kafka-password-file) go together")

func (o Options) withPassword(name string) sasl.Mechanism {
	if name == Plain {
		return plain.Plain(func(context.Context) (plain.Auth, error) {
			password, err := o.Password.Read()
			return plain.Auth{User: o.User, Pass: password}, err
		})
	}
	account := func(context.Context) (scram.Auth, error) {
		password, err := o.Password.Read()
		return scram.Auth{User: o.User, Pass: password}, err
	}
	if name == Scram256 {
		return scram.Sha256(account)
	}
	return scram.Sha512(account)
}

// NeedsTLS reports whether brokers offer m only over TLS.
func NeedsTLS(m sasl.Mechanism) bool { return m != nil && m.Name() == "AWS_MSK_IAM" }
