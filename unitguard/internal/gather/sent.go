package gather

import (
	"encoding/json"
	"errors"

	"unitguard/internal/rules"
)

// sentInputs finds what the configuration meant by each input that the engine may read differently.
func (h *Hook) sentInputs() error {
	f := &h.Facts
	if !h.look.HasDependencies() || f.Destroys() || f.SavedPlan() != "" {
		return nil
	}
	f.Sent = map[string]any{}
	for name, variable := range f.Module.Variables {
		text, isSet := h.engine.Env["TF_VAR_"+name]
		_, parses := variable.Parse(text)
		// init minds only what it cannot read, and may come before a teardown.
		mayChange := f.Evaluates() && variable.ReadsExpression() && (variable.TakesAnything() || rules.Fragile(text))
		if !isSet || parses && !mayChange {
			continue
		}
		config, err := h.second.Config()
		if err != nil {
			return err
		}
		var sent any
		if rendered := config.Inputs[name]; rendered != nil {
			if err := json.Unmarshal(rendered, &sent); err != nil {
				return errors.New("input " + name + " could not be read")
			}
			f.Sent[name] = sent
		}
	}
	if len(f.Sent) > 0 && f.Settings == nil {
		if err := h.settings(); err != nil {
			return err
		}
	}
	for _, outputs := range h.second.AllOutputs() {
		for _, value := range outputs {
			f.UpstreamText = append(f.UpstreamText, rules.Texts(value)...)
		}
	}
	return nil
}
