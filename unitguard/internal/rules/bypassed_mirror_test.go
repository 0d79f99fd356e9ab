package rules

import "testing"

func TestBypassedMirror(t *testing.T) {
	check(t, asIs, row{"bypassed", func(f *Facts) { f.MirrorBypassed = true }, "TG_PROVIDER_CACHE"})
}
