package review

import (
	"maps"
	"slices"

	tfjson "github.com/hashicorp/terraform-json"

	"unitguard/internal/rules"
)

// changesOf also names the outputs that the unit will have.
func changesOf(plan *tfjson.Plan) (changes *Changes, outputs []string) {
	changes = &Changes{Destroys: []string{}, Replaces: []string{}, Outputs: []string{}}
	for _, resource := range plan.ResourceChanges {
		switch actions := resource.Change.Actions; {
		case resource.Mode != tfjson.ManagedResourceMode:
		case actions.Replace():
			changes.Add++
			changes.Destroy++
			changes.Replaces = append(changes.Replaces, resource.Address)
		case actions.Delete():
			changes.Destroy++
			changes.Destroys = append(changes.Destroys, resource.Address)
		case slices.Contains(actions, tfjson.ActionCreate):
			changes.Add++
		case actions.Update():
			changes.Change++
		case !actions.NoOp() || resource.Change.Importing != nil || resource.PreviousAddress != "":
			changes.Other++
		}
	}
	for _, name := range slices.Sorted(maps.Keys(plan.OutputChanges)) {
		change := plan.OutputChanges[name]
		// State does not keep a null.
		will := change.After != nil || change.AfterUnknown != nil && change.AfterUnknown != false
		if will {
			outputs = append(outputs, name)
		}
		if !change.Actions.NoOp() && (will || change.Before != nil) {
			changes.Outputs = append(changes.Outputs, name)
		}
	}
	return changes, outputs
}

// secretsOf lists the text in a plan's sensitive variables and outputs.
func secretsOf(plan *tfjson.Plan) (secrets []string) {
	for name, variable := range plan.Variables {
		if plan.Config != nil && plan.Config.RootModule != nil {
			if declared := plan.Config.RootModule.Variables[name]; declared != nil && declared.Sensitive {
				secrets = append(secrets, rules.Texts(variable.Value)...)
			}
		}
	}
	for _, change := range plan.OutputChanges {
		if change.BeforeSensitive == true || change.AfterSensitive == true {
			secrets = slices.Concat(secrets, rules.Texts(change.Before), rules.Texts(change.After))
		}
	}
	return secrets
}
