package secret

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"foldin/internal/testbed"
)

func TestAFileIsReadAgain(t *testing.T) {
	path := testbed.SecretFile(t, " first \r")
	v, err := FromFlags("--token", "", path)
	if got, _ := v.Read(); err != nil || got != " first " {
		t.Fatalf("got %q, %v", got, err)
	}
	testbed.Rotate(t, path, testbed.SecretFile(t, "second"))
	if got, err := v.Read(); got != "second" {
		t.Errorf("after the rotation got %q, %v", got, err)
	}
	if err := os.Remove(path); err != nil {
		t.Fatal(err)
	}
	if got, err := v.Read(); got != "" || !strings.Contains(fmt.Sprint(err), "--token-file") {
		t.Errorf("without the file got %q, %v", got, err)
	}
}

func TestBadFlagsAreNamedWithoutTheSecret(t *testing.T) {
	for says, flags := range map[string][2]string{
		"not both":      {"hunter2", testbed.SecretFile(t, "hunter2")},
		"is empty":      {"", testbed.SecretFile(t, "")},
		"several lines": {"", testbed.SecretFile(t, "hunter2\nhunter2")},
		"no such file":  {"", t.TempDir() + "/missing"},
		"regular file":  {"", t.TempDir()},
		"larger than":   {"", testbed.SecretFile(t, strings.Repeat("x", maxFileBytes))},
	} {
		_, err := FromFlags("--token", flags[0], flags[1])
		if text := fmt.Sprint(err); !strings.Contains(text, says) || !strings.Contains(text, "--token-file") || strings.Contains(text, "hunter2") {
			t.Errorf("got %v, want %q", err, says)
		}
	}
}

func TestPrintingHidesTheSecret(t *testing.T) {
	v := Text("hunter2")
	if text := fmt.Sprintf("%v %+v %#[2]v", v, struct{ Open, hidden Value }{v, v}); strings.Contains(text, "hunter2") {
		t.Error(text)
	}
}

func TestTransportFollowsBothFiles(t *testing.T) {
	right, wrong := testbed.NewAuthority(t), testbed.NewAuthority(t)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, r.TLS.PeerCertificates[0].Subject.CommonName)
	}))
	server.TLS, server.Config.ErrorLog = right.Mutual(), log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	ca, cert := wrong.CA, right.Issue("first")
	files, err := NewTLS("--x", ca, cert, "")
	if err != nil {
		t.Fatal(err)
	}
	client := http.Client{Transport: files.Transport()}
	want := func(says string) {
		t.Helper()
		var body []byte
		response, err := client.Get(server.URL)
		if err == nil {
			defer response.Body.Close()
			body, err = io.ReadAll(response.Body)
		}
		if got := fmt.Sprint(string(body), err); !strings.Contains(got, says) {
			t.Errorf("got %q, want %q", got, says)
		}
	}
	want("unknown authority")
	testbed.Rotate(t, ca, right.CA)
	want("first")
	testbed.Rotate(t, cert, right.Issue("second"))
	want("second")
}

func TestBadCertificatesAreNamed(t *testing.T) {
	a := testbed.NewAuthority(t)
	pair, text := a.Issue("client"), testbed.SecretFile(t, "text")
	for says, paths := range map[string]pemFiles{
		"--x-ca: " + text:        {ca: text},
		"--x-key needs --x-cert": {key: pair},
		"openssl pkcs12":         {cert: text},
		"no PEM private key":     {cert: a.CA},
		"does not match":         {cert: pair, key: a.Issue("other")},
		"has a passphrase":       {cert: pair, key: testbed.SecretFile(t, "-----BEGIN ENCRYPTED PRIVATE KEY-----")},
	} {
		if _, err := NewTLS("--x", paths.ca, paths.cert, paths.key); !strings.Contains(fmt.Sprint(err), says) {
			t.Errorf("got %v, want %q", err, says)
		}
	}
}
