package sandbox

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// Bucket is the store's only one.
const Bucket = "team"

const identities = `{"identities": [
	{"name": "admin", "actions": ["Admin", "Read", "Write", "List"],
		"credentials": [{"accessKey": "admin", "secretKey": "admin"}]}
]}`

// Store is an S3 server on loopback.
type Store struct {
	URL string

	dir, filer string
	sockets    []string
	server     *exec.Cmd
}

// StartStore returns once the bucket can be used.
func StartStore() (s *Store, err error) {
	s = &Store{}
	s.dir, err = os.MkdirTemp("", "store")
	if err != nil {
		return nil, err
	}
	s.server = exec.Command("weed", "server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1",
		"-s3", "-s3.config=s3.json", "-s3.port.iceberg=0", "-s3.localSocket=s3.sock", "-filer.localSocket=filer.sock",
		"-master.volumeSizeLimitMB=64", "-master.electionTimeout=1s", "-volume.max=32", "-volume.minFreeSpace=0")
	s.server.Dir, s.server.Env = s.dir, []string{"HOME=" + s.dir, "TMPDIR=" + s.dir}
	err = errors.Join(os.WriteFile(filepath.Join(s.dir, "s3.json"), []byte(identities), 0o600), s.choosePorts())
	if err == nil {
		err = s.server.Start()
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(s.dir))
	}
	// A write through the filer makes the bucket, and shows that the volumes are up.
	for deadline := time.Now().Add(3 * time.Minute); time.Now().Before(deadline); time.Sleep(200 * time.Millisecond) {
		_, refusal := request(http.MethodGet, s.URL+"/"+Bucket, nil)
		if s.Put("ready", []byte("ready")) == nil && strings.Contains(fmt.Sprint(refusal), "403") {
			return s, nil
		}
	}
	return nil, errors.Join(errors.New("the store did not start"), s.Stop())
}

func (s *Store) choosePorts() error {
	for _, service := range []string{"master", "volume", "filer", "s3"} {
		for _, flag := range []string{service + ".port", service + ".port.grpc"} {
			listener, err := net.Listen("tcp", "127.0.0.1:0")
			if err != nil {
				return err
			}
			defer func() { _ = listener.Close() }() // it is held until all are chosen, so that they differ
			port := listener.Addr().(*net.TCPAddr).Port
			s.server.Args = append(s.server.Args, fmt.Sprintf("-%s=%d", flag, port))
			// The server makes these whatever TMPDIR says.
			s.sockets = append(s.sockets, fmt.Sprintf("/tmp/seaweedfs-%s-grpc-%d.sock", service, port))
			switch flag {
			case "s3.port":
				s.URL = "http://" + listener.Addr().String()
			case "filer.port":
				s.filer = "http://" + listener.Addr().String() + "/buckets/" + Bucket + "/"
			}
		}
	}
	return nil
}

// Stop ends the server, and deletes all that it holds.
func (s *Store) Stop() error {
	err := s.server.Process.Kill()
	_ = s.server.Wait() // it reports the kill
	for _, path := range append(s.sockets, s.dir) {
		err = errors.Join(err, os.RemoveAll(path))
	}
	return err
}

// Env returns the variables with which an engine reaches the store.
func (s *Store) Env() map[string]string {
	return map[string]string{"STORE": s.URL, "AWS_ACCESS_KEY_ID": "admin", "AWS_SECRET_ACCESS_KEY": "admin"}
}

// Backend returns the settings of an S3 backend, as HCL. key is an expression.
func (s *Store) Backend(key string) string {
	return fmt.Sprintf(`{
		endpoints = { s3 = %q }
		bucket    = %q
		key       = %s
		region    = "us-east-1"

		use_path_style              = true
		skip_credentials_validation = true
		skip_requesting_account_id  = true
	}`, s.URL, Bucket, key)
}

// Get reads a key without any engine.
func (s *Store) Get(key string) ([]byte, error) { return request(http.MethodGet, s.filer+key, nil) }

// Put writes one.
func (s *Store) Put(key string, text []byte) error {
	_, err := request(http.MethodPut, s.filer+key, text)
	return err
}

func request(method, url string, body []byte) ([]byte, error) {
	asked, err := http.NewRequest(method, url, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	response, err := (&http.Client{Timeout: 20 * time.Second}).Do(asked)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode >= http.StatusBadRequest {
		return nil, fmt.Errorf("%s %s: %s", method, url, response.Status)
	}
	return io.ReadAll(response.Body)
}
