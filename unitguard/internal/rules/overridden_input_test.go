package rules

import "testing"

func TestOverriddenInput(t *testing.T) {
	then := func(later ...Setting) func(*Facts) {
		return func(f *Facts) { f.Settings["host"] = append(f.Settings["host"], later...) }
	}
	wired := set("extra_arguments", "b")
	wired.Wired = true
	check(t, func(f *Facts) { f.Settings["host"][0].Wired = true },
		row{"the environment", then(set("TF_VAR_host", "")), "host. Unset TF_VAR_host."},
		row{"a file", then(set("a.auto.tfvars", "b")), "a.auto.tfvars sets an input"},
		row{"the same value", then(set("TF_VAR_host", "hunter2")), ""},
		row{"set back", then(set("TF_VAR_host", "b"), set("a.tfvars", "hunter2")), ""},
		row{"wired twice", then(wired), ""},
	)
	check(t, asIs,
		row{"not wired", then(set("TF_VAR_host", "b")), ""},
		row{"wired as an argument", then(wired, set("the command line", "c")), "the command line sets"},
	)
}
