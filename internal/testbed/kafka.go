package testbed

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
)

// KafkaCluster is an Apache Kafka that one test owns.
type KafkaCluster struct {
	Brokers string     // comma-separated, with no TLS and no login
	Nodes   []*Process // by node id; each is a broker and a controller
	Dirs    []string   // by node id; each keeps its log in "data"
	Secure  string     // from StartSecureKafka: the address that needs TLS and SASL
	CA      string     // from StartSecureKafka: the certificate to trust
	t       testing.TB
}

// quickJVM trades peak speed for a small heap and a quick start.
const quickJVM = "KAFKA_OPTS=-Xmx384m -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData"

// StartKafka starts a cluster of one node or three. Three survive the loss of
// any one, and notice it within three seconds.
func StartKafka(t testing.TB, nodes int) *KafkaCluster {
	t.Helper()
	return startKafka(t, nodes, "", "")
}

// StartKafkaBehind starts one node with a second listener, and returns its address.
// Clients that come through it are told to go to proxy, which the test provides.
func StartKafkaBehind(t testing.TB, proxy string) (c *KafkaCluster, listener string) {
	t.Helper()
	listener = FreeAddr(t)
	return startKafka(t, 1, ",PROXIED://"+listener, fmt.Sprintf(`
listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,PROXIED:PLAINTEXT
advertised.listeners=PLAINTEXT://%s,PROXIED://%s
`, ownAddress, proxy)), listener
}

// ownAddress stands for a node's first listener in its further settings.
const ownAddress = "{address}"

// StartSecureKafka starts one node with a second listener, which needs TLS and
// takes User and Password by SASL PLAIN, SCRAM-SHA-256 and SCRAM-SHA-512.
// User has no rights until the test grants them, through the first listener.
// Settings are further lines of the node's properties.
func StartSecureKafka(t testing.TB, settings ...string) *KafkaCluster {
	t.Helper()
	addr := FreeAddr(t)
	ca, keystore := Certificate(t)
	c := startKafka(t, 1, ",SASL_SSL://"+addr, fmt.Sprintf(`
listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL_SSL:SASL_SSL
authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer
super.users=User:ANONYMOUS
ssl.keystore.type=PEM
ssl.keystore.location=%s
sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256,SCRAM-SHA-512
listener.name.sasl_ssl.plain.sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required user_%s=%q;
listener.name.sasl_ssl.scram-sha-256.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;
listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;
`, keystore, User, Password)+strings.Join(settings, "\n")+"\n")
	c.Secure, c.CA = addr, ca
	admin := Admin(t, c.Brokers)
	for _, mechanism := range []kadm.ScramMechanism{kadm.ScramSha256, kadm.ScramSha512} {
		altered, err := admin.AlterUserSCRAMs(t.Context(), nil,
			[]kadm.UpsertSCRAM{{User: User, Password: Password, Mechanism: mechanism, Iterations: 4096}})
		must(t, err)
		must(t, altered.Error())
	}
	return c
}

// SignInKafka is one node with three further listeners. Everybody has every right.
type SignInKafka struct {
	*KafkaCluster
	Mutual string // needs TLS and a client certificate
	OAuth  string // needs TLS and a token by OAUTHBEARER, and hangs up once that has expired
	MSK    *MSK   // a stand-in for Amazon's sign-in, in front of the third
}

// StartSignInKafka starts a node that trusts a's certificates and p's tokens.
func StartSignInKafka(t testing.TB, a *Authority, p *Provider) *SignInKafka {
	t.Helper()
	k, behindMSK := &SignInKafka{Mutual: FreeAddr(t), OAuth: FreeAddr(t)}, FreeAddr(t)
	k.MSK = startMSK(t, a, behindMSK)
	listeners := fmt.Sprintf(",MUTUAL://%s,OAUTH://%s,MSK://", k.Mutual, k.OAuth)
	k.KafkaCluster = startKafka(t, 1, listeners+behindMSK, fmt.Sprintf(`
listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,MUTUAL:SSL,OAUTH:SASL_SSL,MSK:PLAINTEXT
advertised.listeners=PLAINTEXT://%s
ssl.keystore.type=PEM
ssl.keystore.location=%s
ssl.truststore.type=PEM
ssl.truststore.location=%s
listener.name.mutual.ssl.client.auth=required
connections.max.reauth.ms=3600000
sasl.enabled.mechanisms=OAUTHBEARER
listener.name.oauth.oauthbearer.sasl.jaas.config=org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required;
listener.name.oauth.oauthbearer.sasl.server.callback.handler.class=org.apache.kafka.common.security.oauthbearer.OAuthBearerValidatorCallbackHandler
sasl.oauthbearer.jwks.endpoint.url=%s
sasl.oauthbearer.expected.audience=%s
sasl.oauthbearer.expected.issuer=%s
sasl.oauthbearer.clock.skew.seconds=0
`, ownAddress+listeners+k.MSK.Addr, a.Issue("kafka", "127.0.0.1"), a.CA, p.keysURL, Audience, issuer),
		"-Dorg.apache.kafka.sasl.oauthbearer.allowed.urls="+p.keysURL)
	return k
}

func startKafka(t testing.TB, nodes int, moreListeners, moreSettings string, jvmOptions ...string) *KafkaCluster {
	t.Helper()
	NeedReal(t)
	var brokers, controllers, voters []string
	for id := range nodes {
		brokers, controllers = append(brokers, FreeAddr(t)), append(controllers, FreeAddr(t))
		voters = append(voters, fmt.Sprintf("%d@%s", id, controllers[id]))
	}
	c := &KafkaCluster{Brokers: strings.Join(brokers, ","), t: t}
	for id := range nodes {
		dir := t.TempDir()
		writeFile(t, dir, "node.properties", fmt.Sprintf(`
node.id=%d
listeners=PLAINTEXT://%s,CONTROLLER://%s%s
controller.quorum.voters=%s
offsets.topic.replication.factor=%[6]d
transaction.state.log.replication.factor=%[6]d
min.insync.replicas=%d
broker.heartbeat.interval.ms=500
broker.session.timeout.ms=3000
log.cleaner.enable=false
%s`, id, brokers[id], controllers[id], moreListeners, strings.Join(voters, ","), nodes, nodes/2+1, strings.ReplaceAll(moreSettings, ownAddress, brokers[id])))
		c.Dirs = append(c.Dirs, dir)
		c.Nodes = append(c.Nodes, StartProcess(t, []string{quickJVM + " " + strings.Join(jvmOptions, " ")}, services(), "kafka", dir))
	}
	c.Await()
	return c
}

// Await waits until every node serves as a broker.
func (c *KafkaCluster) Await() {
	c.t.Helper()
	for id, addr := range strings.Split(c.Brokers, ",") {
		c.Nodes[id].await("Kafka at "+addr, func() error {
			ctx, cancel := context.WithTimeout(c.t.Context(), patience)
			defer cancel()
			if err := dial(ctx, addr); err != nil {
				return err
			}
			cluster, err := Admin(c.t, addr).BrokerMetadata(ctx) // a client would repeat its first answer
			if err == nil && len(cluster.Brokers) != len(c.Nodes) {
				return fmt.Errorf("it knows %d of %d brokers", len(cluster.Brokers), len(c.Nodes))
			}
			return err
		})
	}
}
