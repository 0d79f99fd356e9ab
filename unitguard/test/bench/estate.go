package main

import (
	_ "embed"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/rogpeppe/go-internal/txtar"
)

//go:embed estate.txtar
var estateFiles string

const (
	unitText = `include "root" { path = find_in_parent_folders("root.hcl") }
include "service" { path = "../../common/service.hcl" }
%s
inputs = {
  name      = "unit-%d"
  size      = 1
  upstreams = [%s]
}
`
	dependencyText = `dependency "u%[1]d" {
  config_path  = "../%[1]d"
  mock_outputs = { address = "mock" }
}
`
	// The lock files are committed. bare.hcl is the root file with no guard.
	deploy = `cp ../root.hcl ~/bare.hcl; cat ~/unitguard.hcl >>../root.hcl
		git init -qb main ..; terragrunt run --all -- apply; git add ..; git commit -qm deployed`
)

type estate struct {
	units     int
	upstreams func(unit int) []int
	backend   string
}

// inGroups makes groups of five: a network, a database and a cluster on it, an app on both, and its DNS name.
func inGroups(unit int) []int {
	return [][]int{{}, {unit - 1}, {unit - 2}, {unit - 2, unit - 1}, {unit - 1}}[unit%5]
}

func inChain(unit int) []int {
	if unit == 0 {
		return nil
	}
	return []int{unit - 1}
}

// aroundHub has every other unit depend on the first.
func aroundHub(unit int) []int { return inChain(min(unit, 1)) }

func alone(int) []int { return nil }

// write puts the estate below home. With either backend, its states are in the folder state there.
func (e estate) write(home, statesURL string) error {
	location := fmt.Sprintf(`address = "%s`, statesURL)
	if e.backend == "local" {
		location = fmt.Sprintf(`path = "%s/state`, home)
	}
	archive := txtar.Parse([]byte(strings.NewReplacer("BACKEND", e.backend, "LOCATION", location).Replace(estateFiles)))
	for unit := range e.units {
		var blocks, values []string
		for _, upstream := range e.upstreams(unit) {
			blocks = append(blocks, fmt.Sprintf(dependencyText, upstream))
			values = append(values, fmt.Sprintf("dependency.u%d.outputs.address", upstream))
		}
		text := fmt.Appendf(nil, unitText, strings.Join(blocks, ""), unit, strings.Join(values, ", "))
		archive.Files = append(archive.Files, txtar.File{Name: fmt.Sprintf("live/%d/terragrunt.hcl", unit), Data: text})
	}
	hook, err := os.ReadFile("../unitguard.hcl")
	return errors.Join(err, os.WriteFile(home+"/unitguard.hcl", hook, 0o600), txtar.Write(archive, home+"/estate"))
}
