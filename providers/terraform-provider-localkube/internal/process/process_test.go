package process

import (
	"crypto/rand"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// started runs a shell that waits, with the mark as its $0.
func started(t *testing.T) Server {
	t.Helper()
	server := Server{Program: "sh", Dir: t.TempDir(), Mark: rand.Text()}
	must(t, server.Start("-c", "while sleep 0.1; do :; done", server.Mark))
	t.Cleanup(func() { must(t, server.Stop(server.PID())) })
	return server
}

func TestServerHasItsOwnSessionAndStops(t *testing.T) {
	server := started(t)
	pid := server.PID()
	if group, err := syscall.Getpgid(int(pid)); pid == 0 || err != nil || group != int(pid) {
		t.Fatalf("pid %d is in group %d (%v): an interrupt of the run would reach it", pid, group, err)
	}
	must(t, server.Stop(pid))
	if server.PID() != 0 || !gone(pid) {
		t.Error("it still runs after Stop")
	}
	must(t, server.Stop(pid))
}

func TestReusedPIDIsNotSignalled(t *testing.T) {
	server := Server{Program: "sleep", Dir: t.TempDir(), Mark: rand.Text()}
	stranger := exec.Command("sleep", "600")
	stranger.Dir = server.Dir
	must(t, stranger.Start())
	t.Cleanup(func() { _, _ = stranger.Process.Kill(), stranger.Wait() })
	pid := int32(stranger.Process.Pid)
	must(t, os.WriteFile(server.PIDFile(), []byte(strconv.Itoa(int(pid))), 0o600))

	must(t, server.Stop(pid))

	if server.PID() != 0 || gone(pid) {
		t.Error("it took another process for its own")
	}
}

func TestCopiedFolderDoesNotOwnTheServer(t *testing.T) {
	original := started(t)
	copied := original
	copied.Dir = t.TempDir()
	must(t, os.CopyFS(copied.Dir, os.DirFS(original.Dir)))

	must(t, copied.Stop(original.PID()))

	if copied.PID() != 0 || original.PID() == 0 {
		t.Error("the copy took the original's server for its own")
	}
}

func TestServerGetsNoneOfTheCallersSettings(t *testing.T) {
	t.Setenv("ETCD_LISTEN_CLIENT_URLS", "leaked")
	server := Server{Program: "sh", Dir: t.TempDir(), Mark: rand.Text()}
	must(t, server.Start("-c", `echo "[$ETCD_LISTEN_CLIENT_URLS]"`, server.Mark))
	for server.PID() != 0 {
		time.Sleep(pollInterval)
	}
	if tail := server.LogTail(); !strings.HasSuffix(tail, "[]") {
		t.Error(tail)
	}
}
