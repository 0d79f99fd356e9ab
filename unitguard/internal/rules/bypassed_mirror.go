package rules

func bypassedMirror(f Facts) string {
	if !f.MirrorBypassed {
		return ""
	}
	return "TG_PROVIDER_CACHE (--provider-cache) replaces this unit's CLI configuration, and so bypasses its " +
		"provider mirror. Unset it."
}
