package e2e

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

// account is the one that both stand-ins for AWS report.
const account = "123456789012"

// sts answers the one question that an S3 backend asks of AWS itself: whose credentials these are.
func cmdSTS(ts *testscript.TestScript, _ []string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(w, `<GetCallerIdentityResponse><GetCallerIdentityResult>
			<Arn>arn:aws:iam::%[1]s:user/test</Arn><Account>%[1]s</Account>
			</GetCallerIdentityResult></GetCallerIdentityResponse>`, account)
	}))
	ts.Defer(server.Close)
	ts.Setenv("AWS_ENDPOINT_URL", server.URL)
}

// moto starts a mock of AWS at $MOTO. It is the proxy too, since the provider makes up some host names of its own.
func cmdMoto(ts *testscript.TestScript, _ []string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	ts.Check(err)
	ts.Check(listener.Close())
	url, port := "http://"+listener.Addr().String(), listener.Addr().(*net.TCPAddr).Port
	server := exec.Command(repository+"/.tools/aws/bin/moto_server", "-H", "127.0.0.1", "-p", fmt.Sprint(port))
	server.Env = []string{"HOME=" + ts.Getenv("HOME"), "MOTO_IAM_LOAD_MANAGED_POLICIES=true"}
	ts.Check(server.Start())
	ts.Defer(func() {
		_ = server.Process.Kill()
		_ = server.Wait() // it reports the kill
	})
	for deadline := time.Now().Add(time.Minute); status(http.MethodPut, url+"/team", "") == 0; {
		if time.Now().After(deadline) {
			ts.Fatalf("moto did not start")
		}
		time.Sleep(200 * time.Millisecond)
	}
	for _, name := range []string{"MOTO", "AWS_ENDPOINT_URL", "HTTP_PROXY"} {
		ts.Setenv(name, url)
	}
	ts.Setenv("AWS_ACCESS_KEY_ID", "test-key")
	ts.Setenv("AWS_SECRET_ACCESS_KEY", "test-secret")
}

// production moves to a new repository that holds examples/production, with its providers in the user's own mirror.
func cmdProduction(ts *testscript.TestScript, mirrors []string) {
	root, config := ts.Getenv("WORK")+"/theirs", ""
	ts.Check(os.Rename(ts.Getenv("REPO")+"/examples/production", root))
	for _, mirror := range mirrors {
		config += fmt.Sprintf("filesystem_mirror { path = %q }\n", mirror)
	}
	config = "provider_installation {\n" + config + "}\n"
	ts.Check(os.WriteFile(ts.Getenv("HOME")+"/.terraformrc", []byte(config), 0o600))
	ts.Check(ts.Chdir(root))
	ts.Setenv("PWD", root)
}

func cmdFillIn(ts *testscript.TestScript, args []string) {
	wantArgs(ts, args, 1, "fill-in FILE")
	for empty, value := range map[string]string{
		`account_id   = ""`: `account_id = "` + account + `"`, `region       = ""`: `region = "us-east-1"`,
		`state_bucket = ""`: `state_bucket = "team"`, `subnet_ids   = []`: `subnet_ids = ["subnet-a", "subnet-b"]`,
		`api_allowed_cidrs = []`: `api_allowed_cidrs = ["203.0.113.7/32"]`,
		`admin_role_arns   = []`: `admin_role_arns = ["arn:aws:iam::` + account + `:role/apply"]`,
	} {
		cmdEdit(ts, []string{args[0], empty, value})
	}
}

// TestAWS needs what `make test-aws` installs, so `make test` leaves it out by name.
func TestAWS(t *testing.T) { run(t, "aws") }
