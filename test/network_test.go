package e2e

import (
	"bufio"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

// setTrap opens a listener that nothing may dial: one connection fails the
// scenario. It is every scenario's proxy, so it also catches other hosts.
func setTrap(env *testscript.Env) (address string, err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	caught := make(chan []string)
	go func() {
		var requests []string
		for {
			conn, err := listener.Accept()
			if err != nil {
				caught <- requests
				return
			}
			_ = conn.SetReadDeadline(time.Now().Add(time.Second))
			line, _ := bufio.NewReader(conn).ReadString('\n')
			requests = append(requests, line)
			_ = conn.Close()
		}
	}()
	t := env.T().(testing.TB)
	env.Defer(func() {
		_ = listener.Close()
		if requests := <-caught; len(requests) > 0 {
			t.Errorf("unexpected connections: %q", requests)
		}
	})
	return listener.Addr().String(), nil
}

var downloadSetting = regexp.MustCompile(`(?i)^(\w+_PROXY|SSL_CERT_\w+|\w+_CA_BUNDLE|CONDA_\w+|MAMBA_\w+)$`)

// online lets the scenario download the pinned tools as the user would.
func cmdOnline(ts *testscript.TestScript, _ bool, _ []string) {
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
