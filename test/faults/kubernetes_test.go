//go:build faults

package faults

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"foldin/internal/testbed"
)

// operatorKind stands in for a definition of the Prometheus Operator's. It takes any fields.
const operatorKind = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[2]ss.monitoring.coreos.com}
spec:
  group: monitoring.coreos.com
  scope: Namespaced
  names: {kind: %[1]s, plural: %[2]ss}
  versions:
    - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
`

// A chart is the Helm chart, with the values of docs/kubernetes.md, on an API server.
type chart struct {
	*world
	cluster *testbed.Kubernetes
	values  []string // as helm's arguments
}

func (c *chart) kubectl(args ...string) string {
	c.t.Helper()
	return c.cluster.Run("kubectl", append([]string{"--namespace", "games", "--warnings-as-errors"}, args...)...)
}

func (c *chart) helm(verb string, more ...string) (string, error) {
	return c.cluster.Try("helm", slices.Concat([]string{verb, "foldin", "./deploy", "--namespace", "games"}, c.values, more)...)
}

// get reads a part of an object as the API server has stored it.
func (c *chart) get(object, path string, into any) {
	c.t.Helper()
	c.must(json.Unmarshal([]byte(c.kubectl("get", object, "--output", "jsonpath={"+path+"}")), into))
}

type probe struct{ HTTPGet struct{ Path string } }

type podSpec struct {
	Containers []struct {
		Command, Args                 []string
		Env                           []struct{ Name, Value string }
		VolumeMounts                  []struct{ Name, MountPath string }
		LivenessProbe, ReadinessProbe probe
	}
	Volumes []struct {
		Name      string
		Projected struct {
			Sources []struct {
				Secret struct {
					Name  string
					Items []struct{ Key, Path string }
				}
			}
		}
	}
}

// mount writes a pod's volumes into folders, and returns the folder of each volume.
func (c *chart) mount(spec podSpec) map[string]string {
	folders := map[string]string{}
	for _, volume := range spec.Volumes {
		folders[volume.Name] = c.t.TempDir()
		for _, source := range volume.Projected.Sources {
			var data map[string]string
			c.get("secret/"+source.Secret.Name, ".data", &data)
			for _, item := range source.Secret.Items {
				content, err := base64.StdEncoding.DecodeString(data[item.Key])
				c.must(cmp.Or(err, os.WriteFile(filepath.Join(folders[volume.Name], item.Path), content, 0o600)))
			}
		}
	}
	return folders
}

// startPod does a kubelet's work without a container: it runs the pod's command with
// its variables and files, on a loopback port, and waits for its probes.
func (c *chart) startPod(object, path string) (pod *consumer, env []string) {
	c.t.Helper()
	var spec podSpec
	c.get(object, path, &spec)
	pod, container, folders := &consumer{addr: testbed.FreeAddr(c.t)}, spec.Containers[0], c.mount(spec)
	changes := []string{"0.0.0.0:8080", pod.addr, "$$", "$"}
	for _, mount := range container.VolumeMounts {
		changes = append(changes, mount.MountPath+"/", folders[mount.Name]+"/")
	}
	native := strings.NewReplacer(changes...)
	command := append([]string{filepath.Join(c.programs, container.Command[0])}, container.Command[1:]...)
	for _, arg := range container.Args {
		command = append(command, native.Replace(arg))
	}
	for _, variable := range container.Env {
		env = append(env, variable.Name+"="+native.Replace(variable.Value))
	}
	pod.Process = testbed.StartProcess(c.t, env, command...)
	for _, p := range []probe{container.LivenessProbe, container.ReadinessProbe} {
		if p.HTTPGet.Path != "" {
			c.awaitPage(pod, p.HTTPGet.Path, http.StatusOK, "")
		}
	}
	return pod, env
}

// answers fails the test unless a call with that token gets the status and the text.
func (c *chart) answers(pod *consumer, call, token string, status int, text string) {
	c.t.Helper()
	method, path, _ := strings.Cut(call, " ")
	request, err := http.NewRequestWithContext(c.t.Context(), method, "http://"+pod.addr+path, strings.NewReader(`{"game_id":"g1"}`))
	c.must(err)
	request.Header = http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}}
	response, err := http.DefaultClient.Do(request)
	c.must(err)
	defer response.Body.Close()
	if body, _ := io.ReadAll(response.Body); response.StatusCode != status || !strings.Contains(string(body), text) {
		c.t.Errorf("%s gives %d %s, want %d %s", call, response.StatusCode, body, status, text)
	}
}

func TestHelmChart(t *testing.T) {
	const reader, admin = "reader-0123456789abcdef", "admin-0123456789abcdef"
	cluster, redis := testbed.StartKubernetes(t), testbed.StartSecureRedis(t, documentedRules(t, 1)...)
	c := &chart{world: newWorld(t, setup{server: redis}), cluster: cluster}
	c.must(redis.Client.ACLSetUser(t.Context(), testbed.User, "~"+c.namespace+":*").Err())
	examples := found(t, "docs/kubernetes.md", "(?s)```yaml\n(.*?)```")
	_, redisAddr, _ := strings.Cut(redis.URL, "@")
	c.values = []string{"--values", c.writeFile("values.yaml", examples[0]), "--values", c.writeFile("here.yaml", fmt.Sprintf(`
settings: {redis: "rediss://%s@%s", namespace: %s}
consumer: {settings: {brokers: %q, topic: %s, live-trends: false}}
retrain: {settings: {model: als, factors: 8, regularization: 30, alpha: 1.5}, args: [--confidence=log]}
`, testbed.User, redisAddr, c.namespace, c.brokers, c.topic))}

	c.kubectl("create", "namespace", "games")
	c.kubectl("label", "namespace", "games", "pod-security.kubernetes.io/warn=restricted")
	for _, kind := range []string{"ServiceMonitor", "PrometheusRule"} {
		c.kubectl("create", "--filename", c.writeFile("kind.yaml", fmt.Sprintf(operatorKind, kind, strings.ToLower(kind))))
	}
	c.kubectl("create", "secret", "generic", "foldin", "--from-literal=token="+reader, "--from-literal=admin-token="+admin)
	c.kubectl("create", "secret", "generic", "redis", "--from-literal=password="+testbed.Password, "--from-file=ca.crt="+redis.CA)
	c.kubectl("wait", "--for=condition=Established", "customresourcedefinitions", "--all")

	// The server refuses an unknown field, and warns of a pod that is not "restricted".
	for _, example := range examples[1:] {
		manifests, err := c.helm("template", "--values", c.writeFile("more.yaml", example))
		c.must(err)
		c.kubectl("apply", "--dry-run=server", "--validate=strict", "--filename", c.writeFile("all.yaml", manifests))
	}
	for value, cause := range map[string]string{
		"consumer.replica=1": "replica", "image.tag=": "image.tag", "settings.redis=redis://:hunter2@redis": "holds a secret",
		"consumer.settings.kafka-password=hunter2": "holds a secret", "files.admin-token-file.secret=a,files.admin-token-file.key=b": "only reads",
	} {
		_, err := c.helm("template", "--set", value)
		c.mentions(strings.SplitN(fmt.Sprint(err, "\n"), "\n", 2)[1], cause)
	}
	_, err := c.helm("install")
	c.must(err)

	c.importHistory()
	counter, env := c.startPod("deployment/foldin-consumer", ".spec.template.spec")
	api, _ := c.startPod("deployment/foldin-api", ".spec.template.spec")
	c.consumers = append(c.consumers, counter)
	c.kubectl("create", "job", "foldin-first", "--from=cronjob/foldin-retrain")
	if job, _ := c.startPod("job/foldin-first", ".spec.template.spec"); job.Wait() != 0 {
		t.Fatalf("the retrain failed:\n%s", job.Output())
	}
	c.send(c.keyed, c.plays(players)...)
	c.verify()
	c.answers(api, "GET /v1/list?player_id="+playerID(20), reader, http.StatusOK, "personal")
	c.answers(api, "GET /v1/list?player_id="+playerID(20), "", http.StatusUnauthorized, "")
	c.answers(api, "POST /v1/games/enable", admin, http.StatusForbidden, "changes_off")
	c.answers(counter, "POST /v1/games/enable", admin, http.StatusOK, "")
	c.env = env // as under kubectl exec
	c.mentions(c.run("foldin", "status"), c.topic)

	c.checkRules(t)
	_, err = c.helm("upgrade", "--set", "image.tag=next")
	c.must(err)
}

// checkRules runs the tests of deploy/alerts.yml on the chart's form of the rules. Beside
// each series is one of another release, with wild values that must change nothing.
func (c *chart) checkRules(t *testing.T) {
	var rules json.RawMessage
	c.get("prometheusrule/foldin-alerts", ".spec", &rules)
	folder := filepath.Dir(c.writeFile("alerts.yml", string(rules)))
	series := regexp.MustCompile(`\{series: '?(\w+)(?:\{(?:job="foldin")?(.*)\}')?, (values: .*)`)
	tests := series.ReplaceAllString(found(t, "deploy/alerts_test.yml", `(?s)(.+)`)[0],
		`{series: '$1{namespace="games",job="foldin",$2}', $3`+"\n      - "+`{series: '$1{namespace="games",job="other",$2}', values: 1+900000x90}`)
	c.must(os.WriteFile(filepath.Join(folder, "test.yml"), []byte(tests), 0o600))

	var dashboard map[string]string
	c.get("configmap/foldin-dashboard", ".data", &dashboard)
	var queries []map[string]string
	for i, query := range dashboardQueries(t, dashboard["foldin.json"]) {
		queries = append(queries, map[string]string{"record": fmt.Sprint("query", i), "expr": strings.ReplaceAll(query, "$__rate_interval", "1m")})
	}
	asRules, err := json.Marshal(map[string]any{"groups": []any{map[string]any{"name": "dashboard", "rules": queries}}})
	c.must(err)
	for _, command := range [][]string{{"test", "rules", filepath.Join(folder, "test.yml")}, {"check", "rules", c.writeFile("queries.yml", string(asRules))}} {
		if out, err := exec.CommandContext(t.Context(), "promtool", command...).CombinedOutput(); err != nil {
			t.Errorf("promtool %v: %v\n%s", command, err, out)
		}
	}
}
