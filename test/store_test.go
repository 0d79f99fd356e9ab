package e2e

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

var buckets = []string{"team", "shared", "staging", "prod"}

// identities has an administrator, and two roles for each bucket. A role's name is also both of its keys,
// and each may read the bucket shared.
func identities() []byte {
	all := []object{identity("test-key", "test-secret", "Admin", "Read", "Write", "List")}
	for _, b := range buckets {
		all = append(all, identity(b+"-plan", b+"-plan", "Read:"+b, "List:"+b, "Read:shared", "List:shared"),
			identity(b+"-apply", b+"-apply", "Read:"+b, "List:"+b, "Read:shared", "List:shared", "Write:"+b))
	}
	text, _ := json.Marshal(object{"identities": all})
	return text
}

func identity(key, secret string, actions ...string) object {
	return object{"name": key, "actions": actions, "credentials": []object{{"accessKey": key, "secretKey": secret}}}
}

// store starts an S3 server with those buckets for this scenario alone.
// $STORE is its URL.
func cmdStore(ts *testscript.TestScript, _ []string) {
	dir := ts.Getenv("WORK") + "/store"
	ts.Check(os.Mkdir(dir, 0o700))
	ts.Check(os.WriteFile(dir+"/s3.json", identities(), 0o600))
	server := exec.Command("weed", "server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1",
		"-s3", "-s3.config=s3.json", "-s3.port.iceberg=0", "-s3.localSocket=s3.sock", "-filer.localSocket=filer.sock",
		"-master.volumeSizeLimitMB=8", "-master.electionTimeout=1s", "-volume.max=32", "-volume.minFreeSpace=0")

	urls, held := map[string]string{}, []net.Listener{}
	for _, service := range []string{"master", "volume", "filer", "s3"} {
		for _, flag := range []string{service + ".port", service + ".port.grpc"} {
			listener, err := net.Listen("tcp", "127.0.0.1:0")
			ts.Check(err)
			held, urls[flag] = append(held, listener), "http://"+listener.Addr().String()
			port := listener.Addr().(*net.TCPAddr).Port
			server.Args = append(server.Args, fmt.Sprintf("-%s=%d", flag, port))
			// It makes these whatever TMPDIR says.
			ts.Defer(func() { _ = os.Remove(fmt.Sprintf("/tmp/seaweedfs-%s-grpc-%d.sock", service, port)) })
		}
	}
	for _, listener := range held {
		ts.Check(listener.Close())
	}

	var log strings.Builder
	server.Dir, server.Env, server.Stderr = dir, []string{"HOME=" + dir, "TMPDIR=" + dir}, &log
	ts.Check(server.Start())
	reaped := sync.OnceValue(server.Wait)
	go func() { _ = reaped() }()
	stop := func() {
		_ = server.Process.Kill()
		_ = reaped()
	}
	ts.Defer(stop)

	// A write through the filer makes the bucket, and shows that the volumes are up.
	for deadline := time.Now().Add(3 * time.Minute); ; time.Sleep(200 * time.Millisecond) {
		isMissing := func(bucket string) bool {
			return status(http.MethodPut, urls["filer.port"]+"/buckets/"+bucket+"/ready", "ready") != http.StatusCreated
		}
		if !slices.ContainsFunc(buckets, isMissing) &&
			status(http.MethodGet, urls["s3.port"]+"/team", "") == http.StatusForbidden {
			break
		}
		if time.Now().After(deadline) {
			stop()
			ts.Fatalf("the store did not start:\n%s", &log)
		}
	}
	ts.Setenv("STORE", urls["s3.port"])
	ts.Setenv("AWS_ACCESS_KEY_ID", "test-key")
	ts.Setenv("AWS_SECRET_ACCESS_KEY", "test-secret")
}

// expiringLogins puts the store behind a proxy that refuses every request while the file $WORK/expired exists.
func cmdExpiringLogins(ts *testscript.TestScript, _ []string) {
	store, err := url.Parse(ts.Getenv("STORE"))
	ts.Check(err)
	proxy, expired := httputil.NewSingleHostReverseProxy(store), ts.Getenv("WORK")+"/expired"
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if exists(expired) {
			http.Error(w, "<Error><Code>AccessDenied</Code><Message>expired</Message></Error>", http.StatusForbidden)
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	ts.Defer(server.Close)
	ts.Setenv("STORE", server.URL)
}

// status returns 0 if nothing answers.
func status(method, url, body string) int {
	request, err := http.NewRequest(method, url, strings.NewReader(body))
	if err != nil {
		return 0
	}
	response, err := (&http.Client{Timeout: 20 * time.Second}).Do(request)
	if err != nil {
		return 0
	}
	_ = response.Body.Close()
	return response.StatusCode
}
