package testbed

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Kubernetes is a real API server with its etcd. It has no nodes and no
// controllers, so it checks and stores objects, and runs none.
type Kubernetes struct {
	programs string
	env      []string
	t        testing.TB
}

// StartKubernetes skips the test unless FOLDIN_TEST_KUBERNETES names a folder
// with etcd, kube-apiserver, kubectl and helm.
func StartKubernetes(t testing.TB) *Kubernetes {
	t.Helper()
	k := &Kubernetes{programs: os.Getenv("FOLDIN_TEST_KUBERNETES"), t: t}
	if k.programs == "" {
		t.Skip("needs an API server: run .ci/run kubernetes")
	}
	dir, addr, etcd, peers := t.TempDir(), FreeAddr(t), "http://"+FreeAddr(t), "http://"+FreeAddr(t)
	ca, keystore := Certificate(t)
	token := UniqueName()
	StartProcess(t, nil, filepath.Join(k.programs, "etcd"), "--data-dir", filepath.Join(dir, "etcd"),
		"--listen-client-urls", etcd, "--advertise-client-urls", etcd,
		"--listen-peer-urls", peers, "--initial-advertise-peer-urls", peers, "--initial-cluster", "default="+peers)
	server := StartProcess(t, nil, filepath.Join(k.programs, "kube-apiserver"), "--etcd-servers", etcd,
		"--bind-address", "127.0.0.1", "--advertise-address", "127.0.0.1", "--secure-port", Port(addr), "--endpoint-reconciler-type", "none",
		"--tls-cert-file", keystore, "--tls-private-key-file", keystore, "--cert-dir", dir,
		"--token-auth-file", writeFile(t, dir, "tokens.csv", token+",admin,1,system:masters\n"),
		"--service-account-issuer", "testbed", "--service-account-key-file", keystore, "--service-account-signing-key-file", keystore,
		"--service-cluster-ip-range", "10.0.0.0/24")
	config := writeFile(t, dir, "kubeconfig", fmt.Sprintf(`
clusters: [{name: test, cluster: {server: "https://%s", certificate-authority: %q}}]
users: [{name: test, user: {token: %s}}]
contexts: [{name: test, context: {cluster: test, user: test}}]
current-context: test
`, addr, ca, token))
	k.env = []string{"KUBECONFIG=" + config, "HOME=" + dir} // none of the developer's own clusters or settings
	server.await("the API server", func() error {
		if err := dial(t.Context(), addr); err != nil {
			return err
		}
		_, err := k.Try("kubectl", "get", "--raw", "/readyz")
		return err
	})
	return k
}

// Try runs kubectl or helm in the project's folder. An error holds what it said.
func (k *Kubernetes) Try(program string, args ...string) (stdout string, err error) {
	cmd := exec.CommandContext(k.t.Context(), filepath.Join(k.programs, program), args...)
	var said bytes.Buffer
	cmd.Env, cmd.Dir, cmd.Stderr = k.env, Root(), &said
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s %v: %w\n%s%s", program, args, err, out, &said)
	}
	return string(out), err
}

// Run is Try for a command that must succeed.
func (k *Kubernetes) Run(program string, args ...string) string {
	k.t.Helper()
	out, err := k.Try(program, args...)
	must(k.t, err)
	return out
}
