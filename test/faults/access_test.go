//go:build faults

package faults

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"

	"foldin/internal/testbed"
)

const wrongPassword = "not@secret/9:vw"

// keepsSecrets fails the test if text holds a password, plain or escaped. Both
// passwords have the word "secret" next to a character that URLs escape.
func (w *world) keepsSecrets(text string) {
	w.t.Helper()
	if leak := regexp.MustCompile(`.*(k9x|secret(/|%2F)|(@|%40)secret).*`).FindString(text); leak != "" {
		w.t.Errorf("a password shows in: %s", leak)
	}
}

// allSay returns what a consumer and the commands that report have to say.
func (w *world) allSay(c *consumer) string {
	said := []string{c.Output(), w.said("foldin", "status"), w.said("foldin", "status", "--json", "--log-level", "debug")}
	for _, program := range [][]string{{"consumer"}, {"retrain"}, {"foldin", "status"}} {
		said = append(said, w.said(program[0], append(program[1:], "--help")...))
	}
	for _, path := range []string{"/", "/readyz", "/healthz", "/metrics", "/v1/status"} {
		body, _ := c.get(path, http.StatusOK) // a refusal must not leak either
		said = append(said, body)
	}
	return strings.Join(said, "\n")
}

// The user has only the rights that docs/guarantees.md names.
func TestKafkaWithTLSAndSASL(t *testing.T) {
	kafka := testbed.StartSecureKafka(t)
	w := trainedWorld(t, setup{brokers: kafka.Brokers})
	w.env = append(w.env, "FOLDIN_BROKERS="+kafka.Secure, "FOLDIN_KAFKA_CA="+kafka.CA, "FOLDIN_KAFKA_SASL=plain",
		"FOLDIN_KAFKA_USER="+testbed.User, "FOLDIN_KAFKA_PASSWORD="+testbed.Password, "FOLDIN_LOG_LEVEL=debug")
	allowRead := func(resource *kadm.ACLBuilder) {
		created, err := w.admin.CreateACLs(t.Context(),
			resource.ResourcePatternType(kadm.ACLPatternLiteral).Allow("User:"+testbed.User).Operations(kadm.OpRead))
		w.must(err)
		w.must(created[0].Err)
	}
	c := w.consumer()
	w.awaitPage(c, "/readyz", http.StatusServiceUnavailable, w.controlTopic())
	created, err := w.admin.CreateACLs(t.Context(), kadm.NewACLs().Topics(w.controlTopic()).
		ResourcePatternType(kadm.ACLPatternLiteral).Allow("User:"+testbed.User).Operations(kadm.OpRead, kadm.OpWrite, kadm.OpCreate))
	w.must(errors.Join(err, created[0].Err))
	w.awaitPage(c, "/readyz", http.StatusServiceUnavailable, `"`+w.topic+`"`)
	w.awaitPage(c, "/readyz", http.StatusServiceUnavailable, "Topic Authorization Failed")
	allowRead(kadm.NewACLs().Topics(w.topic))
	w.awaitPage(c, "/readyz", http.StatusServiceUnavailable, "Group Authorization Failed")
	allowRead(kadm.NewACLs().Groups(w.namespace))

	for _, mechanism := range []string{"plain", "scram-sha-256", "scram-sha-512"} {
		c.Stop()
		w.dismiss(c)
		w.env = append(w.env, "FOLDIN_KAFKA_SASL="+mechanism)
		c = w.consumer()
		w.send(w.keyed, w.plays(2000)...)
		w.verify()
		w.keepsSecrets(w.allSay(c))
		w.keepsSecrets(w.refuses([]string{"consumer", "--listen", testbed.FreeAddr(t), "--kafka-password", wrongPassword}, "SASL"))
		w.keepsSecrets(w.said("foldin", "status", "--kafka-password", wrongPassword))
	}

	stranger, _ := testbed.Certificate(t)
	for cause, flags := range map[string][]string{"certificate": {"--kafka-ca", stranger}, "TLS": {"--kafka-ca", ""}} {
		said := w.said("foldin", append([]string{"status"}, flags...)...)
		w.mentions(said, cause)
		w.keepsSecrets(said)
	}
	kafka.Nodes[0].Kill()
	w.awaitReadiness(c, http.StatusServiceUnavailable)
	w.keepsSecrets(w.allSay(c))
}

// documentedRules returns the rules of the ACL SETUSER commands in
// docs/guarantees.md: the first is for any Redis, and the second adds to it on a Cluster.
func documentedRules(t *testing.T, commands int) (rules []string) {
	t.Helper()
	for _, command := range found(t, "docs/guarantees.md", `ACL SETUSER foldin ((?:.*\\\n)*.*)`)[:commands] {
		rules = append(rules, regexp.MustCompile(`\+[\w|@]+`).FindAllString(command, -1)...)
	}
	return rules
}

// useEverything goes through every feature that talks to Redis, and then asks
// the servers whether they had to refuse anything.
func (w *world) useEverything(servers ...*testbed.RedisServer) *consumer {
	w.t.Helper()
	c := w.consumer("--log-level", "debug")
	w.importHistory()
	w.run("foldin", "import", "games", "--partial", w.writeFile("games.csv", "game_id,markets\ng1,US-PA\n"))
	w.retrain()
	w.consumer()
	w.awaitMembers(2)
	w.traffic(steady, unkeyed())
	w.send(w.keyed, event{Player: "junk", Rounds: 1}, event{Player: playerID(50), Game: "launched", Rounds: 1})
	w.probe()
	w.retrain()
	w.erase("junk")
	for _, command := range []string{
		"player suppress p20 --for 2s", "player suppress p21", "player restore p21",
		"game disable g2", "game enable g2", "model list", "model rollback", "recommend p22",
		"experiment start trial popular current", "experiment report", "experiment stop",
	} {
		w.run("foldin", strings.Fields(command)...)
	}
	for _, path := range []string{"/v1/list?player_id=p22", "/v1/lobby?player_id=p22", "/v1/status"} {
		w.awaitPage(c, path, http.StatusOK, "")
	}
	w.awaitListSource("p20", "personal")
	w.verify()
	for _, server := range servers {
		refusals, err := server.Client.ACLLog(w.t.Context(), 100).Result()
		w.must(err)
		for _, r := range refusals {
			w.t.Errorf("the documented rule does not allow the %s %s", r.Reason, r.Object)
		}
	}
	return c
}

func TestRedisWithTLSAndTheLeastRights(t *testing.T) {
	server := testbed.StartSecureRedis(t, documentedRules(t, 1)...)
	w := newWorld(t, setup{server: server})
	w.must(server.Client.ACLSetUser(t.Context(), testbed.User, "~"+w.namespace+":*").Err())
	c := w.useEverything(server)
	w.keepsSecrets(w.allSay(c))

	right := url.UserPassword(testbed.User, testbed.Password).String()
	stranger, _ := testbed.Certificate(t)
	for cause, flags := range map[string][]string{
		"WRONGPASS":       {"--redis", strings.Replace(server.URL, right, url.UserPassword(testbed.User, wrongPassword).String(), 1)},
		"percent-encoded": {"--redis", strings.Replace(server.URL, right, testbed.User+":"+testbed.Password, 1)},
		"certificate":     {"--redis-ca", stranger},
	} {
		for _, command := range [][]string{{"consumer", "--listen", testbed.FreeAddr(t)}, {"retrain"}, {"foldin", "export", "history"}} {
			w.keepsSecrets(w.refuses(append(command, flags...), cause))
		}
	}
	server.Kill()
	w.awaitReadiness(c, http.StatusServiceUnavailable)
	w.keepsSecrets(w.allSay(c))
}

func TestClusterWithTheLeastRights(t *testing.T) {
	cluster := testbed.StartRedisCluster(t)
	w := newWorld(t, setup{cluster: cluster})
	nodes := slices.Concat(cluster.Masters, cluster.Replicas)
	for _, node := range nodes {
		rules := append(documentedRules(t, 2), "on", ">"+testbed.Password, "~"+w.namespace+":*")
		w.must(node.Client.ACLSetUser(t.Context(), testbed.User, rules...).Err())
	}
	w.env = append(w.env, "FOLDIN_REDIS=redis://"+url.UserPassword(testbed.User, testbed.Password).String()+"@"+nodes[0].Addr)
	w.keepsSecrets(w.allSay(w.useEverything(nodes...)))
}

// A script cannot roll back, so a command that is refused in the middle of the
// commit must leave nothing that the next attempt would count again.
func TestRightsWithdrawnUnderTraffic(t *testing.T) {
	w := trainedWorld(t, setup{})
	w.consumer()
	w.traffic(steady)
	ctx := t.Context()
	for command := range strings.FieldsSeq("mset hset hincrby sadd lpush ltrim") {
		w.probe()
		w.must(w.redis.ACLLogReset(ctx).Err())
		w.must(w.redis.ACLSetUser(ctx, "default", "-"+command).Err())
		w.send(w.keyed, event{Player: "junk", Rounds: 1}, event{Player: "without " + command, Game: gameID(1), Rounds: 1})
		testbed.Eventually(t, "a refusal of "+command, func() error {
			if refusals, err := w.redis.ACLLog(ctx, 1).Result(); len(refusals) == 0 {
				return cmp.Or(err, errors.New("none yet"))
			}
			return nil
		})
		w.must(w.redis.ACLSetUser(ctx, "default", "+"+command).Err())
	}
	w.verify()
}

func (w *world) awaitListSource(id, source string) {
	w.t.Helper()
	testbed.Eventually(w.t, "a list that is "+source, func() error {
		lists, err := w.lists(id)
		if err == nil && lists[0].Source != source {
			err = fmt.Errorf("%q has %v", id, lists[0])
		}
		return err
	})
}
