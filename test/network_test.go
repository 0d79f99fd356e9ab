package e2e

import (
	"bufio"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

// trap is a listener that nothing may dial: a connection that the scenario does
// not claim fails it. It is every scenario's proxy, so it also catches other hosts.
type trap struct {
	sync.Mutex
	requests []string
}

func (t *trap) take() (requests []string) {
	t.Lock()
	defer t.Unlock()
	requests, t.requests = t.requests, nil
	return requests
}

func setTrap(env *testscript.Env) (address string, err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	caught, done := &trap{}, make(chan struct{})
	env.Values["trap"] = caught
	go func() {
		defer close(done)
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			_ = conn.SetReadDeadline(time.Now().Add(time.Second))
			line, _ := bufio.NewReader(conn).ReadString('\n')
			caught.Lock()
			caught.requests = append(caught.requests, line)
			caught.Unlock()
			_ = conn.Close()
		}
	}()
	t := env.T().(testing.TB)
	env.Defer(func() {
		_ = listener.Close()
		<-done
		if requests := caught.take(); len(requests) > 0 {
			t.Errorf("unexpected connections: %q", requests)
		}
	})
	return listener.Addr().String(), nil
}

func cmdDialled(ts *testscript.TestScript, _ []string) {
	if len(ts.Value("trap").(*trap).take()) == 0 {
		ts.Fatalf("nothing was dialled")
	}
}

var downloadSetting = regexp.MustCompile(`(?i)^(\w+_PROXY|SSL_CERT_\w+|\w+_CA_BUNDLE|CONDA_\w+|MAMBA_\w+)$`)

// online lets the scenario download the pinned tools as the user would.
func cmdOnline(ts *testscript.TestScript, _ []string) {
	ts.Setenv("HTTP_PROXY", "")
	ts.Setenv("HTTPS_PROXY", "")
	if condarc := filepath.Join(os.Getenv("HOME"), ".condarc"); exists(condarc) {
		ts.Setenv("CONDARC", condarc)
	}
	for _, setting := range os.Environ() {
		if name, value, _ := strings.Cut(setting, "="); downloadSetting.MatchString(name) {
			ts.Setenv(name, value)
		}
	}
}
