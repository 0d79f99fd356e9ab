package state

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"unitguard/internal/engine"
	"unitguard/internal/fixture"
	"unitguard/internal/terragrunt"
	"unitguard/internal/unitconfig"
)

const bucket = `remote_state = { backend = "gcs", config = { bucket = "a" } };`

// cached returns a reader and a unit whose cache init has set up as recorded. There is no Terragrunt to ask.
func cached(t *testing.T, unit, recorded string) (Reader, string) {
	t.Helper()
	dir := fixture.Dir(t, fixture.Files{
		"terragrunt.hcl": fixture.HCL(unit), "elsewhere": deployedFile, "tofu": "#!/bin/sh\necho '" + deployedFile + "'",
	})
	fixture.Write(t, filepath.Join(dir, terragrunt.CacheDir, terragrunt.CacheName(dir), "download"), fixture.Files{
		".terragrunt-module-manifest": "", ".terraform/terraform.tfstate": recorded,
	})
	env := map[string]string{"TG_TF_PATH": dir + "/tofu"}
	return Reader{
		Terragrunt: terragrunt.Invocation{Program: dir + "/none", Dir: dir, Env: env},
		Config:     unitconfig.Context{Env: env},
	}, dir
}

func TestACacheIsBelievedOnlyWithTheBackendThatTheUnitHasNow(t *testing.T) {
	const recorded = `{"backend": {"type": "gcs", "config": {"bucket": "a", "prefix": null}}}`
	generated := func(name string) string {
		return fmt.Sprintf(
			`generate "b" {;path = "b.tf";contents = "terraform {\nbackend \"gcs\" { bucket = \"%s\" }\n}";}`,
			name,
		)
	}
	const extra = `terraform {;extra_arguments "a" {;commands = ["init", "output"];%s;};}`
	for _, c := range []struct {
		unit, recorded string
		want           trust
	}{
		{bucket, recorded, proven},
		{generated("a"), recorded, proven},
		{bucket, "", stale},
		{generated("a"), "", stale},
		{generated("b"), recorded, stale},
		{"", recorded, stale},
		{strings.Replace(bucket, `"a"`, `"b"`, 1), recorded, stale},
		{strings.Replace(bucket, `"a"`, `"a", prefix = "new"`, 1), recorded, stale},
		{strings.Replace(bucket, "gcs", "s3", 1), recorded, stale},
		{bucket + `engine { source = "a" }`, recorded, stale},
		{bucket + `terraform { source = run_cmd("a") }`, recorded, stale},
		{bucket + fmt.Sprintf(extra, `env_vars = { TF_WORKSPACE = "a" }`), recorded, stale},
		{strings.Replace(bucket, `"a"`, `run_cmd("a")`, 1), recorded, unproven},
		{bucket + fmt.Sprintf(extra, `arguments = ["-backend-config=file"]`), recorded, unproven},
	} {
		r, dir := cached(t, c.unit, c.recorded)
		fixture.Equal(t, c.unit, r.source(dir).trust, c.want)
		r.Terragrunt.Args = []string{"--iam-assume-role=a"} // so that no other way is open
		read := r.Read(t.Context(), dir, nil, OwnWorkspace)
		fixture.Equal(t, c.unit+" is read", read.Status(), map[bool]Status{true: Deployed, false: Unknown}[c.want == proven])
	}
}

func TestTheBackendIsAskedDirectlyOnlyWithOurOwnCredentials(t *testing.T) {
	for unit, want := range map[string]Status{bucket: Deployed, bucket + `iam_role = "a"`: Unknown} {
		r, dir := cached(t, unit, "")
		fixture.Equal(t, unit, r.Read(t.Context(), dir, nil, OwnWorkspace).Status(), want)
	}
}

func TestAWorkspaceThatDoesNotExistIsNotPulled(t *testing.T) {
	dir := fixture.Dir(t, fixture.Files{
		".terraform/terraform.tfstate": `{"backend": {"type": "s3"}}`,
		"tofu": "#!/bin/sh\n[ $1 = workspace ] && printf '  default\\n* blue\\n' && exit\n" +
			"echo $TF_WORKSPACE >>pulled; [ $TF_WORKSPACE = default ] || echo '" + deployedFile + "'",
	})
	e := engine.Engine{Program: dir + "/tofu", Dir: dir, Env: engine.Env{"TF_WORKSPACE": "green"}}
	held := readWorkspaces(t.Context(), e, EveryWorkspace)
	fixture.Equal(t, "its own, and the others", fmt.Sprint(held.Status() == Empty, len(held.Others)), "true 1")
	fixture.Equal(t, "what was pulled", fixture.Read(dir, "pulled"), "default\nblue\n")
}

func TestALocalFileIsReadWhereTheUnitNamesIt(t *testing.T) {
	r, dir := cached(
		t,
		`remote_state = { backend = "local", config = { path = "${get_terragrunt_dir()}/elsewhere" } }`,
		"",
	)
	fixture.Equal(
		t,
		"with a cache from init -backend=false",
		r.Read(t.Context(), dir, nil, OwnWorkspace).Status(),
		Deployed,
	)
}

func TestMayBe(t *testing.T) {
	declares := func(unit string) Declared {
		r, dir := cached(t, unit, "")
		return r.source(dir).declared
	}
	for unit, want := range map[string]bool{
		bucket: true, strings.Replace(bucket, `"a"`, `"b"`, 1): false, strings.Replace(bucket, `"a"`, `run_cmd("x")`, 1): true,
		strings.Replace(bucket, `"a"`, `"a", access_token = "new"`, 1): true, "": false,
	} {
		fixture.Equal(t, unit, declares(bucket).MayBe(declares(unit)), want)
	}
}

func TestAStaleCacheIsNotBelievedWhenTerragruntStartsTheEngineInIt(t *testing.T) {
	for name, want := range map[string]Status{"a": Deployed, "earlier": Unknown} {
		r, dir := cached(t, bucket, `{"backend": {"type": "gcs", "config": {"bucket": "`+name+`"}}}`)
		w := &watcher{source: r.source(dir), dir: dir}
		w.look = func(e engine.Engine) Workspaces { return readWorkspaces(t.Context(), e, OwnWorkspace) }
		workDir := filepath.Join(dir, terragrunt.CacheDir, terragrunt.CacheName(dir), "download")
		e := engine.Engine{Program: dir + "/tofu", Dir: workDir, Env: r.Terragrunt.Env}
		fixture.Equal(t, name, w.inCache(e).Status(), want)
	}
}
