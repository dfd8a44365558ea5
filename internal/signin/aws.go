package signin

import (
	"cmp"
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/smithy-go/logging"
	"github.com/twmb/franz-go/pkg/sasl"
	mskiam "github.com/twmb/franz-go/pkg/sasl/aws"
)

// sessionName is that of an assumed role, unless the AWS settings give one. The SDK
// would make a new one for each renewal, and a broker refuses a connection that
// signs in again under another name.
const sessionName = "foldin"

// withAWSCredentials signs in to Amazon MSK with the first credentials that the AWS
// SDK finds: in the environment, a web identity, the shared files, or the role of
// the container or instance.
func withAWSCredentials() sasl.Mechanism {
	var renewing atomic.Pointer[aws.Config] // kept only if its credentials expire, so that a file of keys is read again
	return mskiam.ManagedStreamingIAM(func(ctx context.Context) (auth mskiam.Auth, err error) {
		ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
		defer cancel()
		settings := renewing.Load()
		if settings == nil {
			if settings, err = loadAWSSettings(ctx); err != nil {
				return auth, fmt.Errorf("reading the AWS settings: %w", err)
			}
			renewing.Store(settings)
		}
		found, err := settings.Credentials.Retrieve(ctx)
		if !found.CanExpire && ctx.Err() == nil { // after a timeout the SDK goes on, and the next attempt has its result
			renewing.Store(nil)
		}
		if err != nil {
			return auth, fmt.Errorf("finding AWS credentials: %w", err)
		}
		return mskiam.Auth{AccessKey: found.AccessKeyID, SecretKey: found.SecretAccessKey, SessionToken: found.SessionToken, UserAgent: "foldin"}, nil
	})
}

func loadAWSSettings(ctx context.Context) (*aws.Config, error) {
	settings, err := config.LoadDefaultConfig(ctx,
		config.WithLogger(logging.Nop{}), // every failure also reaches a caller
		config.WithCredentialsCacheOptions(func(o *aws.CredentialsCacheOptions) { o.ExpiryWindow = 5 * time.Minute }),
		config.WithAssumeRoleCredentialOptions(func(o *stscreds.AssumeRoleOptions) { o.RoleSessionName = cmp.Or(o.RoleSessionName, sessionName) }),
		config.WithWebIdentityRoleCredentialOptions(func(o *stscreds.WebIdentityRoleOptions) { o.RoleSessionName = cmp.Or(o.RoleSessionName, sessionName) }),
	)
	return &settings, err
}
