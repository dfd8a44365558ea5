//go:build faults

package faults

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"foldin/internal/testbed"
)

// usesBothClients has kafka-go write a decision and run the group, and kgo fetch.
func (w *world) usesBothClients() {
	w.t.Helper()
	if said := w.said("foldin", "game", "enable", gameID(1)); strings.Contains(said, "unsent") || strings.Contains(said, "foldin:") {
		w.t.Errorf("a decision did not reach Kafka: %s", said)
	}
	w.probe()
}

func (w *world) consumerIsRefused(cause string, flags ...string) {
	w.t.Helper()
	w.keepsSecrets(w.refuses(append([]string{"consumer", "--listen", testbed.FreeAddr(w.t)}, flags...), cause))
}

func TestKafkaSignIn(t *testing.T) {
	authority := testbed.NewAuthority(t)
	provider := testbed.StartProvider(t, authority)
	kafka := testbed.StartSignInKafka(t, authority, provider)
	worldAt := func(t *testing.T, listener string, env ...string) *world {
		w := trainedWorld(t, setup{brokers: kafka.Brokers})
		w.env = append(w.env, "FOLDIN_BROKERS="+listener, "FOLDIN_KAFKA_CA="+authority.CA, "FOLDIN_LOG_LEVEL=debug", "FOLDIN_SESSION_TIMEOUT=6s")
		w.env = append(w.env, env...)
		return w
	}

	t.Run("client certificate", func(t *testing.T) {
		certificate := testbed.NewAuthority(t).Issue("stranger")
		w := worldAt(t, kafka.Mutual, "FOLDIN_KAFKA_CERT="+certificate)
		w.mentions(w.said("foldin", "status", "--kafka-cert", ""), "--kafka-cert")
		c := w.consumer()
		w.awaitPage(c, "/readyz", http.StatusServiceUnavailable, "--kafka-cert")
		testbed.Rotate(t, certificate, authority.Issue("foldin"))
		w.usesBothClients()
		w.verify()
	})

	t.Run("OAuth", func(t *testing.T) {
		const lifetime = 5
		provider.Lifetime.Store(lifetime)
		secret := testbed.SecretFile(t, testbed.Password)
		w := worldAt(t, kafka.OAuth, "FOLDIN_KAFKA_SASL=oauthbearer", "FOLDIN_KAFKA_OAUTH_URL="+provider.URL, "FOLDIN_KAFKA_OAUTH_CA="+authority.CA,
			"FOLDIN_KAFKA_USER="+testbed.User, "FOLDIN_KAFKA_PASSWORD_FILE="+secret, "FOLDIN_KAFKA_OAUTH_PARAM=audience="+testbed.Audience,
			"FOLDIN_KAFKA_OAUTH_EXTENSION=logicalCluster=lkc-1,identityPoolId=pool-1")
		w.consumerIsRefused("invalid_client", "--kafka-password-file", testbed.SecretFile(t, wrongPassword))
		w.consumerIsRefused("invalid_token", "--kafka-oauth-param", "audience=another")
		c := w.consumer()
		w.traffic(steady / 10)
		w.usesBothClients()

		// The client's secret changes too, so no later token comes from the first one.
		provider.Secret.Store(new("next@secret/1"))
		testbed.Rotate(t, secret, testbed.SecretFile(t, "next@secret/1"))
		for range times(2, 10) {
			time.Sleep(lifetime * time.Second)
			w.probe()
		}
		w.readUndisturbed(c)

		// Only a broker that enforces the expiry makes the consumer miss the provider.
		provider.Down.Store(true)
		w.awaitPage(c, "/readyz", http.StatusServiceUnavailable, provider.URL)
		provider.Down.Store(false)
		w.usesBothClients()
		w.verify()
		said := w.allSay(c)
		if w.keepsSecrets(said); strings.Contains(said, "eyJ") {
			t.Error("a token shows in what the programs say")
		}
	})

	t.Run("token file", func(t *testing.T) {
		token := testbed.SecretFile(t, provider.Token(testbed.Audience, -time.Minute))
		w := worldAt(t, kafka.OAuth, "FOLDIN_KAFKA_SASL=oauthbearer", "FOLDIN_KAFKA_OAUTH_TOKEN_FILE="+token)
		w.consumerIsRefused("invalid_token")
		testbed.Rotate(t, token, testbed.SecretFile(t, provider.Token(testbed.Audience, time.Hour)))
		w.consumer()
		w.usesBothClients()
		w.verify()
	})

	t.Run("MSK", func(t *testing.T) {
		for _, variable := range os.Environ() { // so that the test's own file is the only source of credentials
			if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
				t.Setenv(name, "")
			}
		}
		keysOf := func(id, secret string) string {
			return testbed.SecretFile(t, fmt.Sprintf("[default]\naws_access_key_id=%s\naws_secret_access_key=%s\naws_session_token=a+b/c=", id, secret))
		}
		keys := keysOf("FIRST", wrongPassword)
		w := worldAt(t, kafka.MSK.Addr, "FOLDIN_KAFKA_SASL=aws-msk-iam", "AWS_REGION="+testbed.Region,
			"AWS_EC2_METADATA_DISABLED=true", "AWS_CONFIG_FILE="+os.DevNull, "AWS_SHARED_CREDENTIALS_FILE="+keys)
		kafka.MSK.Accept("FIRST", testbed.Password, "a+b/c=")
		w.consumerIsRefused("Access denied")
		testbed.Rotate(t, keys, testbed.SecretFile(t, ""))
		w.mentions(w.said("foldin", "status"), "finding AWS credentials")

		testbed.Rotate(t, keys, keysOf("FIRST", testbed.Password))
		c := w.consumer()
		w.usesBothClients()
		testbed.Rotate(t, keys, keysOf("SECOND", "next@secret/1"))
		kafka.MSK.Accept("SECOND", "next@secret/1", "a+b/c=")
		w.usesBothClients()
		w.verify()
		w.keepsSecrets(w.allSay(c))
	})
}

// The nodes are as Redis sets them up by default: they want a client certificate, and
// name each other by IP addresses, which their own certificate lacks.
func TestClusterWithClientCertificates(t *testing.T) {
	authority := testbed.NewAuthority(t)
	cluster := testbed.StartSecureRedisCluster(t, authority)
	w := newWorld(t, setup{cluster: cluster})
	w.access.RedisCA, w.access.RedisCert = authority.CA, authority.Issue("foldin")
	w.env = append(w.env, "FOLDIN_REDIS_CA="+w.access.RedisCA, "FOLDIN_REDIS_CERT="+w.access.RedisCert)
	stranger := testbed.NewAuthority(t)
	w.consumerIsRefused("--redis-cert", "--redis-cert", "")
	w.consumerIsRefused("--redis-cert", "--redis-cert", stranger.Issue("foldin"))
	w.consumerIsRefused("unknown authority", "--redis-ca", stranger.CA)
	w.consumerIsRefused(`["localhost"]`, "--redis", strings.Replace(cluster.URL, "localhost", "127.0.0.1", 1))
	w.consumer()
	w.send(w.keyed, w.plays(players)...)
	w.verify()
}
