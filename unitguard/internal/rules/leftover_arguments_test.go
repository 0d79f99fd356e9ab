package rules

import "testing"

func TestLeftoverArguments(t *testing.T) {
	exported := func(command, name, value string) func(*Facts) {
		return func(f *Facts) {
			f.run(command)
			f.UserEnv[name] = value
		}
	}
	check(t, asIs,
		row{"a target", exported("apply", "TF_CLI_ARGS", "-lock=true --target a.b"), "Unset TF_CLI_ARGS:"},
		row{"a hidden destroy", exported("apply", "TF_CLI_ARGS_apply", "'-destroy'"), "Unset TF_CLI_ARGS_apply:"},
		row{"an apply that applies nothing", exported("apply", "TF_CLI_ARGS_apply", "-refresh-only"), "-refresh-only"},
		row{"a drift check", exported("plan", "TF_CLI_ARGS_plan", "-refresh-only"), ""},
		row{"another command's", exported("plan", "TF_CLI_ARGS_apply", "-target=a.b"), ""},
		row{"inside a value", exported("apply", "TF_CLI_ARGS", `-var "note=a -target"`), ""},
		row{"their own backend", exported("init", "TF_CLI_ARGS_init", "-backend-config=bucket=b"), ""},
		row{"their own workspace", exported("apply", "TF_WORKSPACE", "staging"), ""},
	)
	check(t, func(f *Facts) { f.State = &State{} },
		row{"our backend", exported("init", "TF_CLI_ARGS_init", "-backend-config=path=p"), "-backend-config"},
		row{"a workspace", exported("apply", "TF_WORKSPACE", "staging"), "Unset TF_WORKSPACE"},
		row{"the default workspace", exported("apply", "TF_WORKSPACE", "default"), ""},
	)
}
