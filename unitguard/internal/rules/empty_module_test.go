package rules

import "testing"

func TestEmptyModule(t *testing.T) {
	check(t, func(f *Facts) { f.Module.Files = []string{"provider.tf"} },
		row{"only generated files", asIs, "holds no .tf file"},
		row{"made of generated code", func(f *Facts) { f.HasSource = false }, ""},
		row{"no source and no code", func(f *Facts) { f.HasSource, f.Module.Addresses = false, nil }, "holds no .tf file"},
	)
}
