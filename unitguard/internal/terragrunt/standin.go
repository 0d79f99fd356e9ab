package terragrunt

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"

	"unitguard/internal/engine"
)

// During a second evaluation, Terragrunt runs this program as its engine. The first time, the stand-in
// passes each command on and keeps each dependency's outputs. After that it only answers from what it
// kept, so the caller can change those outputs and see what changes with them.
const (
	answersVariable = "UNITGUARD_ANSWERS"
	engineVariable  = "UNITGUARD_ENGINE"
	replayVariable  = "UNITGUARD_REPLAY"
)

// IsStandIn reports whether this process runs below a second evaluation.
func IsStandIn() bool { return os.Getenv(answersVariable) != "" }

// answer is what `output -json` printed in one folder.
type answer struct {
	Dir     string
	Outputs map[string]output
}

type output struct {
	Type  json.RawMessage `json:"type"`
	Value json.RawMessage `json:"value"`
}

// StandIn handles one command.
func StandIn(args []string) error {
	replay := os.Getenv(replayVariable) != ""
	cmd := exec.Command(os.Getenv(engineVariable), args...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	switch {
	case args[0] == "check", replay && args[0] == "init": // a dependency's own hook has nothing to guard here
		return nil
	case args[0] != "output":
		return cmd.Run()
	}

	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	path, kept := filepath.Join(os.Getenv(answersVariable), answerName(dir)), answer{dir, map[string]output{}}
	if replay {
		err = engine.ReadJSON(path, &kept)
	} else {
		var printed bytes.Buffer
		cmd.Stdout = &printed
		if err = cmd.Run(); err == nil {
			// Terraform may print a warning before the object, or after it.
			start := max(0, bytes.IndexByte(printed.Bytes(), '{'))
			err = json.NewDecoder(bytes.NewReader(printed.Bytes()[start:])).Decode(&kept.Outputs)
		}
		if err == nil {
			err = engine.WriteJSON(path, kept)
		}
	}
	if err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(kept.Outputs)
}

// answerName is the same for one dependency in every evaluation. One that has no cache
// is read in a folder with a random number for a name, where only its backend tells it apart.
func answerName(dir string) string {
	key := []byte(dir)
	if _, err := strconv.ParseUint(filepath.Base(dir), 10, 64); err == nil {
		module, _ := engine.ReadModule(dir)
		key = []byte(filepath.Dir(dir))
		for _, name := range module.Files {
			text, _ := os.ReadFile(filepath.Join(dir, name))
			key = append(key, text...)
		}
	}
	return fmt.Sprintf("%x", sha256.Sum256(key))
}
